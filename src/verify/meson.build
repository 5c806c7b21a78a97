sources += files(
  'adopt.c', 'inspector.c', 'losses.c', 'project_warehouse.c', 'questions.c', 'reader.c',
  'row_counts.c', 'verify.c')
