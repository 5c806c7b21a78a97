sources += files(
  'adopt.c', 'audits.c', 'checksums.c', 'compiler.c', 'dbt_reader.c', 'driver_reader.c',
  'gather.c', 'history.c', 'inspector.c', 'judging.c', 'layouts.c', 'losses.c', 'project_reader.c',
  'published.c', 'questions.c', 'reader.c', 'refreshed.c', 'retention.c', 'row_counts.c',
  'session_zone.c', 'verify.c', 'watch.c', 'diff/batches.c', 'diff/classic.c',
  'diff/classic_record.c', 'diff/comparer.c', 'diff/diff.c', 'diff/lanes.c', 'diff/pool.c',
  'diff/queue.c', 'diff/record.c', 'diff/round.c', 'diff/rows.c', 'diff/slices.c')
