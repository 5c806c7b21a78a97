sources += files(
  'classic_runs.c', 'import.c', 'inputs.c', 'new_ledger.c')
