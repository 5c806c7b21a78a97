sources += files(
  'command.c', 'credit.c', 'events.c', 'log.c', 'options.c', 'recorder.c', 'recreated.c',
  'remark.c', 'results.c', 'tail.c', 'user_log.c')
