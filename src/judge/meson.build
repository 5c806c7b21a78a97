sources += files(
  'finding.c', 'shrink.c', 'staleness.c')
