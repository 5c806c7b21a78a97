target: dev
targets:
  dev: &local {type: sqlite, path: warehouse.db, attach: {raw: raw.db}}
  prod: *local
  cloud: *local
  shared: *local
  leased: *local
defaults: {begin: 2025-03-01, batch_size: day}
models:
  clicks: {timezone: America/New_York, begin: 2025-03-08, end: 2025-03-10, batch_size: hour}
  files:
    end: 2025-03-04
    command: "true"
    wait_for: {command: test "$MBPLAN_BATCH_LABEL" != 2025-03-02}
  audited:
    audits:
      - not_null: [total]
      - {name: plausible, sql: "select * from {{ this }} where total > 500", severity: warn}
  history: {end: 2025-03-07}
