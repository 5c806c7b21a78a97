foreach part : ['adoption', 'classic', 'definition', 'difference', 'finding', 'load_stamp', 'loss',
                'observed', 'retry', 'shrink', 'stale', 'strays', 'volume', 'word_of_dbt']
  suites += {'judge_' + part: files('test_' + part + '.c') + world}
endforeach
