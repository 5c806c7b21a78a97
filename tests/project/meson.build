foreach name : ['templates', 'settings', 'targets', 'files', 'lineage', 'select', 'dbt',
                'definition', 'warnings', 'unwatched', 'env_file', 'aggregation']
  suites += {'project_' + name: files('test_' + name + '.c', 'fixtures.c')}
endforeach
