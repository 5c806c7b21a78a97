sources += files(
  'inputs.c', 'new_ledger.c')
