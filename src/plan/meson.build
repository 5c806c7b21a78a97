sources += files(
  'advice.c', 'basis.c', 'batch_spans.c', 'calendar.c', 'calls.c', 'cause_groups.c', 'causes.c',
  'choose.c', 'dbt_work.c', 'diff.c', 'due.c', 'gap_list.c', 'gaps.c', 'incident_command.c',
  'incidents.c', 'inherit.c', 'job_vars.c', 'make.c', 'news.c', 'notices.c', 'pasteable.c',
  'plan.c', 'proposals.c', 'range.c', 'repairs.c', 'report.c', 'survey.c', 'waiting.c',
  'load/holds.c', 'load/low_volume.c', 'load/retries.c', 'load/staleness.c', 'load/survey.c')
