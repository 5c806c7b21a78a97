sources += files(
  'adapter.c', 'audits.c', 'check.c', 'column.c', 'condition.c', 'names.c', 'pruning.c',
  'readiness.c', 'recursion.c', 'registry.c', 'render.c', 'row_counts.c', 'diff/columns.c',
  'diff/diff.c', 'diff/layers.c', 'diff/slice_summary.c', 'diff/slices.c', 'engines/bigquery.c',
  'engines/bigquery_tables.c', 'engines/databricks.c', 'engines/duckdb.c', 'engines/postgres.c',
  'engines/redshift.c', 'engines/snowflake.c', 'engines/sqlite.c', 'engines/trino.c',
  'write/alter.c', 'write/create.c', 'write/replace.c', 'write/script.c', 'write/strays.c',
  'write/widen.c', 'write/write.c')
