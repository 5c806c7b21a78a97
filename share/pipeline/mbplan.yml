targets:
  shop: {type: duckdb, path: shop.duckdb}

defaults:
  begin: 2025-05-01
  grace: 10 minutes           # Time for cron to get to a batch that has just ended.
  # The shops are closed on other days, so no file comes. MBPLAN_DAY_OFF tells a command so.
  calendar: {days: [mon, tue, wed, thu, fri], holidays: [2025-05-26]}
  # An hour waits for the rest of its day, and then for the file.
  wait_timeout: 2 days

models:
  raw_sales:
    batch_size: day
    event_time: sold_at
    command: ./load
    wait_for:
      command: test -f "landing/$MBPLAN_BATCH_LABEL.csv" || test -n "$MBPLAN_DAY_OFF"
    wait_timeout: 12 hours    # After noon, yesterday's file is overdue.
    low_volume: 0.5           # Say so if it has under half of that weekday's usual rows.

  hourly_sales:
    audits:
      - not_null: [store, amount]
      - unique: [id]

  daily_revenue:
    audits:
      - name: known_stores
        sql: select * from {{ this }} where region is null
        severity: warn
