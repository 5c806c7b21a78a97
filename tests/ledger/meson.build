foreach part : ['entries', 'exchange', 'file', 'locks']
  suites += {'ledger_' + part: files('test_' + part + '.c', 'fixture.c') + naive}
endforeach
