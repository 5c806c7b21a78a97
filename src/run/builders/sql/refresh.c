/* A full refresh builds a staging table, and switches over to it once every batch has succeeded.
 * Until then neither the table nor its history changes. The ledger knows only the staging table's
 * name, so that the next run can drop it if this one dies.
 *
 * The switch and its record cannot share a transaction. But where the switch drops the staging
 * table as it commits, whoever finds the name marked as switching and the table gone knows that it
 * did. Elsewhere nothing tells, so a switch that gave no answer is taken to have happened. */
#include "parts.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/dialect/write/alter.h"
#include "run/counts/inputs.h"
#include "run/guards/erasure.h"

#include <string.h>

/* The ledger's note of a staging table is its name, with this in front once the switch may have
 * been sent. That is part of the ledger's format, and only this file reads or writes it. */
#define SWITCHING "switching:"

/* No other run, whatever its ledger, will pick the same. */
static char *new_staging_name(void)
{
    g_autofree char *uuid = g_uuid_string_random();
    return g_strdup_printf("mbplan_new_%.8s%.4s", uuid, uuid + 9);
}

static MbRelation beside(const MbModel *model, char *name)
{
    return mb_relation_beside(&model->table.relation, name);
}

/* The note stays for as long as the table may be there, or may yet appear. */
static bool drop_staging(MbWorker *worker, const MbBuild *build, char *name, GError **error)
{
    MbRelation staging = beside(build->model, name);
    g_autoptr(GPtrArray) statements = mb_sql_drop(build->sql.dialect, &staging);
    if (!mb_warehouse_tidy(worker->warehouse, statements)) {
        mb_log(MB_LOG_WARNING, "%s: could not drop the scratch table %s; the next run will",
               build->model->name, name);
        return true;
    }
    return build->may_be_created_late ||
           mb_journal_staging(worker->session, build->model, NULL, error);
}

/* For a switch that leaves the staging table, after its record has cleared the note of it. */
static bool drop_switched(MbWorker *worker, const MbBuild *build, char *name, GError **error)
{
    return mb_journal_staging(worker->session, build->model, name, error) &&
           drop_staging(worker, build, name, error);
}

/* Finds out what became of a switch that gave no answer. */
static bool ask_if_switched(MbWorker *worker, const MbBuild *build, char *name, bool *switched,
                            GError **error)
{
    MbRelation staging = beside(build->model, name);
    g_auto(MbLookup) lookup = {0};
    if (!mb_warehouse_lookup(worker->warehouse, mb_model_lookup_timeout(build->model), &staging,
                             &lookup, error)) {
        g_prefix_error(error, "cannot tell whether the full refresh of %s switched over: ",
                       build->model->name);
        return false;
    }
    *switched = lookup.found == MB_FOUND_NOTHING;
    return *switched || mb_journal_staging(worker->session, build->model, name, error);
}

/* The table is whole, but what each batch read and wrote died with the run. */
static bool record_lost_switch(MbSession *session, const MbModel *model, GError **error)
{
    const MbClock *clock = &session->options->clock;
    MbWindow window = mb_model_writable(model, clock->now);
    g_autoptr(GPtrArray) entries = mb_entries_new();
    if (!mb_window_is_empty(window)) {
        MbEntry *entry = mb_entry_new(window, MB_ENTRY_FAILED, MB_ORIGIN_RUN, mb_clock_read(clock));
        entry->note = g_strdup("a full refresh replaced its rows, and died before recording them");
        g_ptr_array_add(entries, entry);
    }
    mb_log(MB_LOG_WARNING,
           "%s: a full refresh replaced the table and died before recording that, so its batches "
           "count as failed until they are rebuilt",
           model->name);
    return mb_journal_refresh(session, model, entries, error);
}

bool mb_refresh_recover(MbWorker *worker, const MbModel *model, char *note, GError **error)
{
    const MbBuild *build = mb_session_build(worker->session, model);
    if (!g_str_has_prefix(note, SWITCHING)) {
        return drop_staging(worker, build, note, error);
    }
    char *name = note + strlen(SWITCHING);
    if (!mb_sql_switch_drops_staging(build->sql.dialect)) {
        return record_lost_switch(worker->session, build->model, error) &&
               drop_switched(worker, build, name, error);
    }
    bool switched = false;
    if (!ask_if_switched(worker, build, name, &switched, error)) {
        return false;
    }
    return switched ? record_lost_switch(worker->session, build->model, error)
                    : drop_staging(worker, build, name, error);
}

bool mb_refresh_begin(MbWorker *worker, MbBuild *build, MbWindow first_batch, GError **error)
{
    const MbModel *model = build->model;
    if (build->table_exists && model->frozen_before != MB_TIME_MIN &&
        (!mb_columns_check_time_type(build, error) || !mb_columns_widen(worker, build, error))) {
        return false;
    }
    build->staging = beside(model, new_staging_name());
    build->sql.into = &build->staging;
    build->staged = mb_entries_new();
    if (!mb_journal_staging(worker->session, model, build->staging.name, error)) {
        return false;
    }
    /* Dropping first makes a retry safe; the name is this run's alone. */
    g_autoptr(GPtrArray) statements = mb_sql_drop(build->sql.dialect, &build->staging);
    g_ptr_array_extend_and_steal(statements, mb_sql_create(&build->sql, first_batch));
    if (model->reads_this && build->table_exists && model->frozen_before != MB_TIME_MIN) {
        g_ptr_array_extend_and_steal(statements, mb_sql_copy_frozen(&build->sql));
    }
    g_autoptr(GError) failure = NULL;
    if (!mb_warehouse_run(worker->warehouse, mb_model_timeout(model), statements, &failure)) {
        build->may_be_created_late = failure->code != MB_ERROR_WAREHOUSE;
        g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                                   "cannot create the scratch table: ");
        return false;
    }
    return true;
}

MbEntry *mb_void_entry(const MbSession *session, const MbModel *model, MbTime as_of)
{
    MbWindow thawed = {model->frozen_before, MB_TIME_MAX};
    MbEntry *entry = mb_entry_new(thawed, MB_ENTRY_VOID, MB_ORIGIN_RUN, as_of);
    if (session->presence[model->index] == MB_TABLE_ABSENT) {
        entry->loss.kind = MB_LOSS_TABLE;
    }
    return entry;
}

/* The void goes first and is dated with the earliest batch, so it outranks the old history and the
 * new attempts outrank it. */
static bool record_switch(MbSession *session, const MbBuild *build, GError **error)
{
    MbEntry *void_entry = mb_void_entry(session, build->model, MB_TIME_MAX);
    mb_foreach_ptr (const MbEntry, entry, build->staged) {
        void_entry->rank = void_entry->as_of = MIN(void_entry->as_of, entry->as_of);
        void_entry->read_at = MIN(void_entry->read_at, entry->read_at);
    }
    g_ptr_array_insert(build->staged, 0, void_entry);
    return mb_journal_refresh(session, build->model, build->staged, error);
}

/* It copies every batch, so one batch's timeout does not apply. A commit goes by itself, or the
 * server could reach it long after this run has died; and only once, since on a new connection it
 * would succeed with nothing to commit. */
static bool send_switch(MbWorker *worker, const MbBuild *build, GError **error)
{
    g_autoptr(MbReplacement) statements = mb_sql_switch(&build->sql);
    MbTimeout no_limit = {build->model->retries, 0};
    bool commits = statements->prepare->len > 0;
    return mb_warehouse_run(worker->warehouse, no_limit, statements->prepare, error) &&
           mb_warehouse_run(worker->warehouse, commits ? (MbTimeout){0} : no_limit,
                            statements->apply, error);
}

typedef enum {
    NOT_SWITCHED,
    SWITCHED,
    IN_DOUBT, /* The next run settles it. */
} Switch;

static Switch switch_over(MbWorker *worker, MbBuild *build, GError **error)
{
    if (!build->table_exists) {
        mb_known_columns_put(build->sql.known_columns, &build->model->table, NULL);
        if (!mb_first_build_mark(worker->session, build, error)) {
            return NOT_SWITCHED;
        }
    }
    g_autofree char *mark = g_strconcat(SWITCHING, build->staging.name, NULL);
    if (!mb_journal_staging(worker->session, build->model, mark, error)) {
        return NOT_SWITCHED;
    }
    g_autoptr(GError) failure = NULL;
    if (send_switch(worker, build, &failure)) {
        return SWITCHED;
    }
    bool switched = false;
    bool known = mb_sql_switch_drops_staging(build->sql.dialect)
                     ? ask_if_switched(worker, build, build->staging.name, &switched, NULL)
                     : failure->code == MB_ERROR_WAREHOUSE &&
                           mb_warehouse_jobs(worker->warehouse)->open == NULL;
    if (switched) {
        return SWITCHED;
    }
    g_propagate_prefixed_error(error, g_steal_pointer(&failure),
                               known ? "cannot switch to the refreshed rows: "
                                     : "the switch to the refreshed rows broke off, and the next "
                                       "run will find out whether it took place: ");
    return known ? NOT_SWITCHED : IN_DOUBT;
}

/* Nothing in the staging table counts, so nothing may be reported as a success. */
static void discard_batches(MbSession *session, const MbStep *step)
{
    pthread_mutex_lock(&session->mutex);
    for (guint i = 0; i < step->batches->len; i++) {
        MbBatch *batch = mb_step_batch(step, i);
        if (batch->status == MB_BATCH_SUCCESS) {
            batch->status = MB_BATCH_SKIPPED;
            batch->error = g_strdup(
                "built in the scratch table and discarded: the full refresh did not finish");
        }
    }
    pthread_mutex_unlock(&session->mutex);
}

static bool yields_rows(const MbStep *step)
{
    mb_foreach (const MbBatch, batch, step->batches) {
        if (batch->rows > 0) {
            return true;
        }
    }
    return false;
}

/* The table may spell its columns otherwise than the staging table did, so the checksums are taken
 * only now. The switch is recorded even if the table cannot be looked at. */
static bool conclude_switch(MbWorker *worker, MbBuild *build, GError **error)
{
    g_autoptr(GError) failure = NULL;
    if (mb_look_at_table(worker, build, &failure) && build->model->table.checksum) {
        mb_counts_record_checksums(worker, build->model, build->staged);
    }
    return record_switch(worker->session, build, error) &&
           (mb_sql_switch_drops_staging(build->sql.dialect) ||
            drop_switched(worker, build, build->staging.name, error)) &&
           (failure != NULL ? mb_fail_with(error, &failure)
                            : mb_journal_columns(worker->session, build, error));
}

bool mb_refresh_end(MbWorker *worker, const MbStep *step, GError **error)
{
    MbBuild *build = mb_session_build(worker->session, step->model);
    bool complete = step->error == NULL && !mb_session_is_stopped(worker->session) &&
                    mb_step_count(step, MB_BATCH_SUCCESS) == step->batches->len;
    bool switches =
        complete && (yields_rows(step) || mb_erasure_check_emptying(worker, step, error));
    Switch outcome = switches ? switch_over(worker, build, error) : NOT_SWITCHED;
    build->sql.into = &build->model->table.relation;
    if (outcome == SWITCHED) {
        return conclude_switch(worker, build, error);
    }
    discard_batches(worker->session, step);
    if (outcome == IN_DOUBT) {
        return false;
    }
    if (complete) {
        drop_staging(worker, build, build->staging.name, NULL);
        return false;
    }
    mb_log(MB_LOG_WARNING, "%s: the full refresh did not finish, so the table is as it was",
           build->model->name);
    return drop_staging(worker, build, build->staging.name, error);
}
