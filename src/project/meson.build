sources += files(
  'config.c', 'draft.c', 'graph.c', 'layer.c', 'lineage.c', 'model.c', 'notify.c', 'order.c',
  'project.c', 'references.c', 'resolve.c', 'select.c', 'selector.c', 'setting_readers.c',
  'settings.c', 'target.c',
  'standalone/models.c', 'standalone/properties.c')
