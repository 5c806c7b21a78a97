sources += files(
  'aggregation.c', 'code.c', 'config.c', 'definition.c', 'folder.c', 'gate_templates.c', 'gates.c',
  'model.c', 'project.c', 'read.c', 'target.c', 'unwatched.c', 'vars.c', 'graph/graph.c',
  'graph/lineage.c', 'graph/order.c', 'graph/references.c', 'graph/unbatched.c', 'select/select.c',
  'select/selector.c', 'settings/calendar.c', 'settings/channel.c', 'settings/gates.c',
  'settings/layer.c', 'settings/partitions.c', 'settings/readers.c', 'settings/resolve.c',
  'settings/store.c', 'settings/table.c', 'standalone/front_end.c', 'standalone/models.c',
  'standalone/properties.c', 'warnings/no_effect.c', 'warnings/null_vars.c')
