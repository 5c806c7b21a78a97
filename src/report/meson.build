sources += files(
  'check.c', 'csv.c', 'dbt.c', 'document.c', 'estimate.c', 'gaps.c', 'history.c', 'html.c',
  'html_charts.c', 'html_text.c', 'inspection.c', 'listing.c', 'nightly.c', 'nightly_json.c',
  'outcome.c', 'outline.c', 'page.c', 'plan.c', 'prometheus.c', 'prose.c', 'ready.c', 'shell.c',
  'sql.c', 'status.c', 'status_json.c', 'words.c')

sources += import('gnome').compile_resources('report_files',
  '../../share/report/report.gresource.xml', source_dir: '../../share/report', c_name: 'mb_report')
