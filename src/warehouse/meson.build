sources += files(
  'duckdb.c', 'duckdb_file.c', 'duckdb_library.c', 'jwt.c', 'keys.c', 'link.c', 'rest.c', 'rows.c',
  'sqlite.c', 'warehouse.c')
sources += files('postgres.c', 'postgres_catalog.c', 'postgres_connect.c', 'postgres_error.c',
                 'postgres_exchange.c')
sources += files('trino.c', 'trino_connect.c', 'trino_query.c', 'trino_write.c')
sources += files('bigquery.c', 'bigquery_api.c', 'bigquery_auth.c', 'bigquery_job.c')
sources += files('snowflake.c', 'snowflake_catalog.c', 'snowflake_job.c', 'snowflake_login.c',
                 'snowflake_result.c')
