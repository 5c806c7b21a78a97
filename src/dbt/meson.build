sources += files(
  'artifacts/credit.c', 'artifacts/events.c', 'artifacts/flags.c', 'artifacts/log.c',
  'artifacts/recreated.c', 'artifacts/remarks.c', 'artifacts/results.c',
  'process/command.c', 'process/launch.c', 'process/options.c', 'process/recorder.c',
  'process/tail.c', 'process/user_log.c',
  'project/check_manifest.c', 'project/code.c', 'project/definition.c', 'project/front_end.c',
  'project/nodes.c', 'project/profile.c', 'project/resolve.c', 'project/setup.c',
  'project/manifest/cache.c', 'project/manifest/digest.c', 'project/manifest/file.c',
  'project/manifest/names.c')
