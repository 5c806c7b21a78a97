foreach name : ['grid', 'parse', 'period', 'tiling', 'windows', 'workdays', 'zone']
  suites += {'time_' + name: files('test_@0@.c'.format(name), 'fixtures.c')}
endforeach
