foreach part : ['compared', 'entries', 'exchange', 'file', 'locks', 'log', 'merge']
  suites += {'ledger_' + part: files('test_' + part + '.c', 'fixture.c', 'lines.c') + naive}
endforeach
