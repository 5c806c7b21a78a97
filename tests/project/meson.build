foreach name : ['templates', 'settings', 'targets', 'files', 'lineage', 'select', 'dbt',
                'definition']
  suites += {'project_' + name: files('test_' + name + '.c', 'fixtures.c')}
endforeach
