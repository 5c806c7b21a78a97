sources += files(
  'adopt.c', 'compiler.c', 'history.c', 'inspector.c', 'judging.c', 'losses.c', 'published.c',
  'refreshed.c', 'verify.c', 'watch.c', 'counts/audits.c', 'counts/checksums.c',
  'counts/layouts.c', 'counts/retention.c', 'counts/rows.c', 'diff/batches.c', 'diff/classic.c',
  'diff/classic_record.c', 'diff/comparer.c', 'diff/diff.c', 'diff/lanes.c', 'diff/pool.c',
  'diff/queue.c', 'diff/record.c', 'diff/round.c', 'diff/rows.c', 'diff/slices.c',
  'reader/choose.c', 'reader/dbt.c', 'reader/driver.c', 'reader/gather.c', 'reader/questions.c',
  'reader/reader.c', 'reader/session_zone.c')
