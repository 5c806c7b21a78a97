/* The parts of the builder that runs mbplan's own SQL. */
#pragma once

#include "mbplan/verify/counts/audits.h"
#include "run/journal.h"

/* Looks the model's table up again. */
static inline bool mb_look_at_table(MbWorker *worker, MbBuild *build, GError **error)
{
    g_auto(MbLookup) lookup = {0};
    mb_ask_lookup(worker->reader, &build->model->table, mb_model_lookup_timeout(build->model),
                  build->sql.known_columns, &lookup, error);
    if (!mb_reader_send(worker->reader)) {
        return false;
    }
    build->table_exists = lookup.found == MB_FOUND_TABLE;
    build->sql.into_is_plain = lookup.is_plain;
    return true;
}

static inline bool mb_always_look_up(MbWorker *worker, const MbModel *model)
{
    (void)worker, (void)model;
    return true;
}

/* builder.c. The first looks at the inputs, runs the pre-hooks, and sets the build's `output` or
 * its `defect`. */
bool mb_sql_builder_describe(MbWorker *worker, const MbStep *step, GError **error);
bool mb_sql_builder_build(MbWorker *worker, const MbTask *tasks, guint count, GError **error);

/* columns.c. The last two are for a table of dbt's, and the last fails where dbt would do more than
 * write it. */
bool mb_columns_check_time_type(const MbBuild *build, GError **error);
bool mb_columns_reconcile(MbWorker *worker, const MbBuild *build, bool *altered, GError **error);
bool mb_columns_widen(MbWorker *worker, const MbBuild *build, GError **error);
bool mb_columns_has_retired(const MbBuild *build);
bool mb_columns_check_unchanged(const MbBuild *build, GError **error);

/* refresh.c */
bool mb_refresh_begin(MbWorker *worker, MbBuild *build, MbWindow first_batch, GError **error);
bool mb_refresh_end(MbWorker *worker, const MbStep *step, GError **error);
bool mb_refresh_recover(MbWorker *worker, const MbModel *model, char *note, GError **error);

/* hooks.c. The second does nothing unless a batch has succeeded. */
bool mb_hooks_run_pre(MbWorker *worker, const MbStep *step, GError **error);
bool mb_hooks_run_post(MbWorker *worker, const MbStep *step, GError **error);

/* reads.c sees to it that the counts in a task's entries are of what its query reads. */
typedef struct {
    const MbTask *task;
    GPtrArray *entries;
    GPtrArray *inputs;      /* The MbInput that the writing statement counts. */
    GPtrArray *counts;      /* An MbRowCounts for each of those. */
    GPtrArray *expressions; /* Likewise, for MbSqlModel.input_counts. */
    bool has_moved;         /* The last failure was that an input lost rows after it was counted. */
    bool has_written;       /* Some try has committed. */
} MbReads;

MbReads mb_reads_begin(MbWorker *worker, const MbTask *task, GPtrArray *entries);
void mb_reads_clear(MbReads *reads);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbReads, mb_reads_clear)

/* Before the commit: takes what the expression at `index` gave. */
bool mb_reads_take(const MbSession *session, MbReads *reads, guint index, const char *text,
                   GError **error);

/* After it, given the rows of each batch: counts again what the statement could not count. */
bool mb_reads_confirm(MbWorker *worker, MbReads *reads, const int64_t *rows, GError **error);

/* replace.c. `risks` has an MbRisk for each batch. */
bool mb_replace_window(MbWorker *worker, MbReads *reads, const GArray *risks,
                       MbRowsWritten *rows_written, GError **error);

/* mb_warehouse_try() with the model's timeout and zone. */
bool mb_try_as_model(const MbWorker *worker, const MbModel *model, MbWork work, void *context,
                     GError **error);

/* Fails if a tally's MB_TALLY_LEFT is not 0. */
bool mb_check_delete(int64_t left, GError **error);

/* These fail if an audit does. The first sends the replacement's own queries for them, and the
 * second takes the tally of its `apply`. `audited` may be NULL. */
bool mb_run_audits(MbConn *conn, const MbReplacement *statements, MbAudited *audited,
                   GError **error);
bool mb_check_audits(MbAudited *audited, const MbRows *rows, GError **error);

/* Abandons it unless it was `applied`, cleans up, and returns `applied`. */
bool mb_replacement_end(const MbWorker *worker, const MbReplacement *statements, bool applied);

/* Where dbt writes rows that are dated outside their batch, mbplan cannot do as it would. */
static inline bool mb_dbt_writes_strays(const MbProject *project)
{
    return project->dbt != NULL && !mb_target_traits(project->target.type).drops_strays;
}
bool mb_refuse_strays(const MbModel *model, MbWindow window, int64_t rows, GError **error);

/* recount.c: has --verify expect what the step's batches hold now. */
bool mb_recount_step(MbWorker *worker, const MbStep *step, GError **error);

/* refresh.c: the entry that ends a model's history. If its table was not there it says so, since
 * the children may hold rows that cannot be built again. */
MbEntry *mb_void_entry(const MbSession *session, const MbModel *model, MbTime as_of);
