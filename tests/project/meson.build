foreach name : ['templates', 'settings', 'targets', 'files', 'lineage', 'select', 'dbt',
                'definition', 'warnings', 'unwatched']
  suites += {'project_' + name: files('test_' + name + '.c', 'fixtures.c')}
endforeach
