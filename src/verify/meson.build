sources += files(
  'adopt.c', 'inspector.c', 'project_warehouse.c', 'row_counts.c', 'verify.c')
