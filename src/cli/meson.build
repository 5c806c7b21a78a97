cli_sources = files(
  'advice.c', 'arguments.c', 'command_table.c', 'complete.c', 'context.c', 'execute.c', 'flags.c',
  'foreground.c', 'help.c', 'inspect.c', 'interrupt.c', 'main.c', 'man.c', 'preview.c',
  'progress.c', 'publish.c', 'sample.c', 'terminal.c',
  'commands/adopt.c', 'commands/backfill.c', 'commands/check.c', 'commands/dbt.c',
  'commands/export.c', 'commands/gaps.c', 'commands/help.c', 'commands/history.c',
  'commands/import.c', 'commands/init.c', 'commands/record.c', 'commands/report.c',
  'commands/status.c')

cli_sources += import('gnome').compile_resources('init_files',
  '../../share/init/init.gresource.xml', source_dir: '../../share/init')
cli_sources += import('gnome').compile_resources('man_files',
  '../../share/man/man.gresource.xml', source_dir: '../../share/man')
