target: dev
targets:
  dev: &local {type: sqlite, path: warehouse.db, attach: {raw: raw.db}}
  prod: *local
  cloud: *local
models:
  clicks: {timezone: America/New_York, begin: 2025-03-08, end: 2025-03-10, batch_size: hour}
