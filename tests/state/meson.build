naive = files('naive.c')
suites += {
  'compared': files('test_compared.c'),
  'measure': files('test_measure.c'),
  'replay': files('test_replay.c') + naive,
}
