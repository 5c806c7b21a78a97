sources += files(
  'attempt.c', 'claim.c', 'compile.c', 'first_build.c', 'jobs.c', 'journal.c', 'pace.c', 'pool.c',
  'program.c', 'run.c', 'schedule.c', 'warnings.c', 'around_dbt/counts_after.c',
  'around_dbt/counts_before.c', 'around_dbt/locks.c', 'around_dbt/plan.c', 'around_dbt/watch.c',
  'builders/builders.c', 'builders/classic_skipped.c', 'builders/command.c',
  'builders/dbt/builder.c', 'builders/dbt/guard.c', 'builders/dbt/launch.c',
  'builders/direct/classic.c', 'builders/direct/classic_write.c', 'builders/direct/microbatch.c',
  'builders/direct/table.c', 'builders/sql/builder.c', 'builders/sql/columns.c',
  'builders/sql/hooks.c', 'builders/sql/reads.c', 'builders/sql/recount.c',
  'builders/sql/refresh.c', 'builders/sql/replace.c', 'check/check.c', 'check/estimate.c',
  'check/incrementals.c', 'counts/checksums.c', 'counts/inputs.c', 'counts/rewrites.c',
  'guards/creation.c', 'guards/erasure.c', 'guards/risks.c', 'guards/shrink.c',
  'waiting/conditions.c', 'waiting/readiness.c')
