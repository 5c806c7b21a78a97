world = files('world.c')
foreach part : ['advice', 'gaps', 'news', 'plan', 'proposals', 'repairs', 'schedule']
  suites += {part: files('test_' + part + '.c') + world}
endforeach
