sources += files(
  'batch_spans.c', 'calendar.c', 'diff.c', 'inherit.c', 'plan.c', 'range.c', 'report.c',
  'survey.c', 'waiting.c', 'commands/calls.c', 'commands/job_vars.c', 'commands/pasteable.c',
  'commands/remainder.c', 'gaps/advice.c', 'gaps/basis.c', 'gaps/gaps.c', 'gaps/list.c',
  'gaps/news.c', 'gaps/notices.c', 'gaps/proposals.c', 'incidents/causes.c', 'incidents/command.c',
  'incidents/groups.c', 'incidents/incidents.c', 'load/holds.c', 'load/low_volume.c',
  'load/retries.c', 'load/staleness.c', 'load/survey.c', 'steps/choose.c', 'steps/dbt_work.c',
  'steps/due.c', 'steps/make.c', 'steps/repairs.c')
