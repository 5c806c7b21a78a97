sources += files(
  'cursor.c', 'expression.c', 'filter.c', 'jinja.c', 'print.c', 'scan.c', 'sql_text.c', 'value.c')
