sources += files(
  'era.c', 'grid.c', 'label.c', 'parse.c', 'period.c', 'wall.c', 'windows.c', 'workdays.c',
  'zone.c')
