sources += files(
  'adapter.c', 'alter.c', 'audits.c', 'check.c', 'column.c', 'condition.c', 'create.c', 'diff.c',
  'diff_columns.c', 'diff_layers.c', 'names.c', 'pruning.c', 'readiness.c', 'recursion.c',
  'registry.c', 'render.c', 'replace.c', 'row_counts.c', 'script.c', 'slice_summary.c', 'slices.c',
  'strays.c', 'widen.c', 'write.c', 'engines/bigquery.c', 'engines/bigquery_tables.c',
  'engines/databricks.c', 'engines/duckdb.c', 'engines/postgres.c', 'engines/redshift.c',
  'engines/snowflake.c', 'engines/sqlite.c', 'engines/trino.c')
