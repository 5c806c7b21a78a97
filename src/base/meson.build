sources += files(
  'definition.c', 'error.c', 'folder.c', 'http.c', 'json_builder.c', 'json_stream.c', 'layout.c',
  'layout_of_bigquery.c', 'log.c', 'process.c', 'relation.c', 'secret.c', 'text.c', 'yaml.c')
