foreach part : ['adoption', 'definition', 'difference', 'finding', 'load_stamp', 'loss', 'shrink',
                'stale', 'strays']
  suites += {'judge_' + part: files('test_' + part + '.c') + world}
endforeach
