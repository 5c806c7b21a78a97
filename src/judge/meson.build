sources += files(
  'finding.c', 'staleness.c')
