sources += files(
  'advice.c', 'batch_spans.c', 'calendar.c', 'calls.c', 'choose.c', 'gaps.c', 'news.c',
  'pasteable.c', 'plan.c', 'range.c', 'report.c', 'survey.c',
  'load/staleness.c', 'load/survey.c')
