sources += files(
  'compared.c', 'coverage.c', 'entry.c', 'measure.c', 'replay.c')
