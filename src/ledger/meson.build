sources += files(
  'columns.c', 'entries.c', 'exchange.c', 'jobs.c', 'ledger.c', 'lines_ahead.c', 'locks.c',
  'scratch.c',
  'index/series.c', 'index/spans.c', 'index/staleness.c',
  'kinds/columns.c', 'kinds/first_build.c', 'kinds/memo.c', 'kinds/notice.c',
  'records/entry.c', 'records/fields.c', 'records/merge.c',
  'store/database.c', 'store/file.c')

sql_folder = meson.project_source_root() / 'sql'
sources += import('gnome').compile_resources('sql', sql_folder / 'sql.gresource.xml',
  source_dir: '../../sql', c_name: 'mb_sql')
