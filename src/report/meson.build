sources += files(
  'basis.c', 'blocks.c', 'diff.c', 'gaps.c', 'incidents.c', 'nightly.c', 'outline.c', 'page.c',
  'picture.c', 'status.c', 'words.c', 'html/charts.c', 'html/html.c', 'html/models.c',
  'html/page.c', 'html/summary.c', 'json/answers.c', 'json/diff.c', 'json/document.c',
  'json/gaps.c', 'json/import.c', 'json/plan.c', 'json/states.c', 'load/history.c',
  'load/nightly.c', 'load/volume.c', 'script/shell.c', 'script/sql.c', 'text/answers.c',
  'text/blocks.c', 'text/csv.c', 'text/diff.c', 'text/gaps.c', 'text/history.c', 'text/import.c',
  'text/listing.c', 'text/outcome.c', 'text/plan.c', 'text/prometheus.c', 'text/status.c')

sources += import('gnome').compile_resources('report_files',
  '../../share/report/report.gresource.xml', source_dir: '../../share/report', c_name: 'mb_report')
