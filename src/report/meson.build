sources += files(
  'basis.c', 'diff.c', 'gaps.c', 'nightly.c', 'outline.c', 'page.c', 'status.c', 'words.c',
  'html/charts.c', 'html/markup.c', 'html/page.c', 'json/answers.c', 'json/diff.c',
  'json/document.c', 'json/gaps.c', 'json/import.c', 'json/plan.c', 'json/states.c',
  'load/history.c', 'load/nightly.c', 'load/volume.c', 'script/shell.c', 'script/sql.c',
  'text/answers.c', 'text/csv.c', 'text/diff.c', 'text/gaps.c', 'text/history.c', 'text/import.c',
  'text/listing.c', 'text/nightly.c', 'text/outcome.c', 'text/plan.c', 'text/prometheus.c',
  'text/status.c')

sources += import('gnome').compile_resources('report_files',
  '../../share/report/report.gresource.xml', source_dir: '../../share/report', c_name: 'mb_report')
