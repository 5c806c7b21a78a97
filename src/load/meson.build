sources += files(
  'project.c')
