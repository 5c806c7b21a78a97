sources += files(
  'alter.c', 'bigquery.c', 'column.c', 'condition.c', 'create.c', 'databricks.c', 'dialect.c',
  'duckdb.c', 'layout.c', 'names.c', 'postgres.c', 'precision.c', 'price.c', 'redshift.c',
  'refill.c', 'render.c', 'replace.c', 'row_counts.c', 'script.c', 'snowflake.c', 'sqlite.c',
  'trino.c', 'write.c')
