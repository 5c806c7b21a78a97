sources += files(
  'channel.c', 'config.c', 'draft.c', 'graph.c', 'layer.c', 'lineage.c', 'model.c', 'order.c',
  'project.c', 'references.c', 'resolve.c', 'select.c', 'selector.c', 'target.c',
  'settings/readers.c', 'settings/table.c',
  'standalone/models.c', 'standalone/properties.c')
