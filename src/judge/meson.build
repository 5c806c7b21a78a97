sources += files(
  'adoption.c', 'definition.c', 'finding.c', 'loss.c', 'parent_loss.c', 'shrink.c', 'staleness.c',
  'strays.c')
