sources += files(
  'adoption.c', 'classic.c', 'definition.c', 'difference.c', 'finding.c', 'load_stamp.c', 'loss.c',
  'observed.c', 'parent_loss.c', 'retry.c', 'risk.c', 'shrink.c', 'staleness.c', 'strays.c',
  'volume.c')
