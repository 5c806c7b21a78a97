sources += files(
  'expression.c', 'filter.c', 'jinja.c', 'print.c', 'sql_text.c', 'value.c')
