sources += files(
  'adopt.c', 'driver_reader.c', 'history.c', 'inspector.c', 'judging.c', 'losses.c',
  'questions.c', 'reader.c', 'retention.c', 'row_counts.c', 'verify.c')
