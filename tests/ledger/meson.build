foreach part : ['entries', 'exchange', 'file', 'locks', 'log']
  suites += {'ledger_' + part: files('test_' + part + '.c', 'fixture.c') + naive}
endforeach
