sources += files(
  'adopt.c', 'driver_reader.c', 'inspector.c', 'losses.c', 'questions.c', 'reader.c',
  'row_counts.c', 'verify.c')
