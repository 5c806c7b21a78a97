sources += files(
  'artifacts/credit.c', 'artifacts/events.c', 'artifacts/flags.c', 'artifacts/invocations.c',
  'artifacts/log.c', 'artifacts/outcomes.c', 'artifacts/recreated.c', 'artifacts/remarks.c',
  'artifacts/results.c', 'artifacts/telemetry.c', 'compile/answer.c', 'compile/apply.c',
  'compile/by_flags.c', 'compile/cache.c', 'compile/compile.c', 'compile/refusals.c',
  'compile/with_module.c', 'process/command.c', 'process/errand.c', 'process/launch.c',
  'process/options.c', 'process/query.c', 'process/recorder.c', 'process/selection.c',
  'process/tail.c', 'process/user_log.c', 'process/warnings.c', 'project/check_manifest.c',
  'project/classic.c', 'project/code.c', 'project/code_signs.c', 'project/column_name.c',
  'project/definition.c', 'project/direct.c', 'project/env_file.c', 'project/ephemeral.c',
  'project/files.c', 'project/front_end.c', 'project/manifest/cache.c',
  'project/manifest/digest.c', 'project/manifest/drafts.c', 'project/manifest/file.c',
  'project/manifest/macros.c', 'project/manifest/names.c', 'project/manifest/vars.c',
  'project/nodes.c', 'project/profile.c', 'project/resolve.c', 'project/setup.c',
  'project/tests.c', 'project/vars_read.c')

sources += import('gnome').compile_resources('reader_files',
  '../../share/reader/reader.gresource.xml', source_dir: '../../share/reader', c_name: 'mb_reader')
sources += import('gnome').compile_resources('compiler_files',
  '../../share/compiler/compiler.gresource.xml', source_dir: '../../share/compiler',
  c_name: 'mb_compiler')
