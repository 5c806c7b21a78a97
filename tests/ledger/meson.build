foreach part : ['entries', 'exchange', 'file', 'hold']
  suites += {'ledger_' + part: files('test_' + part + '.c', 'fixture.c') + naive}
endforeach
