foreach part : ['adoption', 'definition', 'finding', 'loss', 'shrink', 'stale', 'strays']
  suites += {'judge_' + part: files('test_' + part + '.c') + world}
endforeach
