naive = files('naive.c')
suites += {
  'measure': files('test_measure.c'),
  'replay': files('test_replay.c') + naive,
}
