sources += files(
  'advice.c', 'calendar.c', 'choose.c', 'gaps.c', 'news.c', 'plan.c', 'range.c', 'report.c',
  'schedule.c', 'stale.c', 'stretch.c', 'survey.c')
