sources += files(
  'error.c', 'http.c', 'log.c', 'pause.c', 'place.c', 'process.c', 'relation.c', 'secret.c',
  'text.c', 'yaml.c')
