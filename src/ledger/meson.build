sources += files(
  'columns.c', 'entries.c', 'exchange.c', 'file.c', 'hold.c', 'jobs.c', 'line.c',
  'line_columns.c', 'line_entry.c', 'line_first_build.c', 'lines_ahead.c', 'memos.c', 'merge.c',
  'notices.c', 'query.c', 'scratch.c', 'series.c', 'spans.c', 'staleness.c', 'transaction.c')

sql_folder = meson.project_source_root() / 'sql'
sources += import('gnome').compile_resources('sql', sql_folder / 'sql.gresource.xml',
  source_dir: '../../sql', c_name: 'mb_sql')
