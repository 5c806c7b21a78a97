sources += files(
  'attempt.c', 'check.c', 'check_incrementals.c', 'checksums.c', 'claim.c', 'compile.c',
  'conditions.c', 'counts_after_dbt.c', 'counts_before_dbt.c', 'erasure.c', 'estimate.c',
  'first_build.c', 'guard.c', 'input_counts.c', 'jobs.c', 'journal.c', 'locks_before_dbt.c',
  'pace.c', 'plan_of_dbt.c', 'pool.c', 'program.c', 'readiness.c', 'rewrites.c', 'risks.c',
  'run.c', 'schedule.c', 'shrink.c', 'warnings.c', 'watch_dbt.c', 'builders/builders.c',
  'builders/classic_skipped.c', 'builders/command.c', 'builders/dbt/builder.c',
  'builders/dbt/guard.c', 'builders/dbt/launch.c', 'builders/direct/classic.c',
  'builders/direct/classic_write.c', 'builders/direct/microbatch.c', 'builders/direct/table.c',
  'builders/sql/builder.c', 'builders/sql/columns.c', 'builders/sql/hooks.c',
  'builders/sql/reads.c', 'builders/sql/recount.c', 'builders/sql/refresh.c',
  'builders/sql/replace.c')
