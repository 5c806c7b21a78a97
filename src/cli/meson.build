cli_sources = files(
  'adopt.c', 'advice.c', 'arguments.c', 'backfill.c', 'check.c', 'complete.c', 'context.c', 'dbt.c',
  'execute.c', 'export.c', 'foreground.c', 'gaps.c', 'help.c', 'history.c', 'import.c', 'init.c',
  'inspect.c', 'intake.c', 'interrupt.c', 'main.c', 'man.c', 'plan.c', 'preview.c', 'progress.c',
  'receipt.c', 'record.c', 'report.c', 'run.c', 'staging.c', 'status.c', 'table.c', 'terminal.c')

cli_sources += import('gnome').compile_resources('init_files',
  '../../share/init/init.gresource.xml', source_dir: '../../share/init')
cli_sources += import('gnome').compile_resources('man_files',
  '../../share/man/man.gresource.xml', source_dir: '../../share/man')
