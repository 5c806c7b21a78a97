sources += files(
  'connection.c', 'driver.c', 'jwt.c', 'keys.c', 'registry.c', 'rest.c', 'results.c',
  'warehouse.c', 'bigquery/api.c', 'bigquery/auth.c', 'bigquery/driver.c', 'bigquery/job.c',
  'duckdb/driver.c', 'duckdb/file.c', 'duckdb/library.c', 'postgres/catalog.c',
  'postgres/connect.c', 'postgres/driver.c', 'postgres/error.c', 'postgres/flush.c',
  'postgres/round_trip.c', 'postgres/takeover.c', 'snowflake/catalog.c', 'snowflake/driver.c',
  'snowflake/job.c', 'snowflake/login.c', 'snowflake/result.c', 'sqlite/driver.c',
  'trino/connect.c', 'trino/driver.c', 'trino/query.c', 'trino/write.c')
