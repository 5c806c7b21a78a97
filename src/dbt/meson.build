sources += files(
  'command.c', 'credit.c', 'events.c', 'log.c', 'options.c', 'recorder.c', 'recreated.c',
  'remark.c', 'results.c', 'tail.c', 'user_log.c',
  'project/code.c', 'project/drafts.c', 'project/names.c', 'project/profile.c',
  'project/resolve.c', 'project/setup.c',
  'project/manifest/cache.c', 'project/manifest/check.c', 'project/manifest/digest.c',
  'project/manifest/file.c')
