sources += files(
  'era.c', 'grid.c', 'label.c', 'parse.c', 'period.c', 'wall.c', 'windows.c', 'zone.c')
