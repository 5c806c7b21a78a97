sources += files(
  'config.c', 'dbt_code.c', 'dbt_drafts.c', 'dbt_names.c', 'dbt_resolve.c', 'dbt_setup.c',
  'draft.c', 'expression.c', 'filter.c', 'graph.c', 'jinja.c', 'layer.c', 'lineage.c', 'link.c',
  'manifest.c', 'manifest_cache.c', 'manifest_file.c', 'manifest_fit.c', 'model.c', 'notify.c',
  'order.c', 'print.c', 'profile.c', 'project.c', 'properties.c', 'resolve.c', 'select.c',
  'selector.c', 'setting_readers.c', 'settings.c', 'sql_text.c', 'standalone.c', 'target.c',
  'value.c')
