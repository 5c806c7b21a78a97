sources += files(
  'import.c', 'inputs.c', 'new_ledger.c')
