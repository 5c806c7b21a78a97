foreach part : ['adoption', 'classic', 'definition', 'difference', 'finding', 'load_stamp', 'loss',
                'observed', 'shrink', 'stale', 'strays', 'word_of_dbt']
  suites += {'judge_' + part: files('test_' + part + '.c') + world}
endforeach
