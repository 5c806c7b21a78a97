/* What the parts of a run share. */
#pragma once

#include "mbplan/run/builder.h"
#include "mbplan/run/options.h"
#include "mbplan/run/schedule.h"
#include "mbplan/verify/counts/retention.h"
#include "mbplan/verify/counts/rows.h"
#include "mbplan/verify/reader/choose.h"
#include "mbplan/verify/reader/questions.h"

#include <pthread.h>

typedef struct MbCounts MbCounts;

/* One model on its way through a run. Its prepare and finish tasks have it to themselves; the
 * build tasks in between only read it. */
typedef struct {
    const MbModel *model;
    const MbBuilder *builder;
    bool is_locked;
    MbLookup lookup;  /* As the table was before the run; nothing, if it was not looked up. */
    GError *obstacle; /* Found before planning. It becomes the error of the model's step. */
    bool table_exists;
    bool marked_first_build;
    MbSqlModel sql;
    GArray *output; /* Owns sql.output. */
    char *defect;   /* The model's query does not compile, so every batch fails with this. */

    /* What risks.c has counted; under the session's `assessing`. */
    MbRowCounts *own_rows;
    MbRetentions *retentions;
    GError *own_rows_error; /* These two are of questions that it has put ahead. */
    MbRetentions *retentions_asked;

    GPtrArray *checksums; /* The MbEntry that checksums.c has begun, or NULL. */

    /* The MbBatch of a classic model that were replaced without being planned, or NULL. They join
     * its step once the schedule is over. */
    GArray *unplanned;

    /* A full refresh. It owns the name only. */
    MbRelation staging;
    bool may_be_created_late; /* Its creation gave no answer, and the server may still be at it. */
    GPtrArray *staged;        /* MbEntry, kept until the switch; under the session's mutex. */
} MbBuild;

typedef struct {
    const MbRunOptions *options;
    MbRequest request;        /* The options', or that of a second pass. */
    const MbProject *project; /* These two are the options', for short. */
    MbLedger *ledger;
    GPtrArray *models; /* Those that it plans for. */
    MbSurvey *survey;
    MbPlan *plan;
    MbBuild *builds; /* By MbModel.index, like `presence`. */
    MbPresence *presence;
    MbCounts *counts;
    guint workers;       /* 0 until the pool starts. */
    bool cannot_look;    /* dbt can reach the warehouse, and mbplan cannot. */
    GHashTable *rebuilt; /* The MbModel of the unbatched tables that dbt has rebuilt. */

    pthread_mutex_t assessing; /* Taken before `mutex`, where both are. */

    /* Guards the ledger, the plan's outcomes, the observer and the two below. It is never held
     * while the warehouse works. */
    pthread_mutex_t mutex;
    GHashTable *scanned; /* The MbTable that were searched for unreadable times. */
    MbSchedule *schedule;
} MbSession;

/* A thread's view of the session. */
struct MbWorker {
    MbSession *session;
    MbReader *reader;       /* NULL if no model needs the warehouse. */
    MbWarehouse *warehouse; /* The reader's, for writing. */
    const MbModel *serving; /* Whose jobs the warehouse starts. */

    /* The last session that jobs.c has noted, interned, and for which model. */
    const char *noted_session;
    const MbModel *noted_for;
};

static inline MbBuild *mb_session_build(const MbSession *session, const MbModel *model)
{
    return &session->builds[model->index];
}

static inline bool mb_session_is_stopped(const MbSession *session)
{
    return g_cancellable_is_cancelled(session->options->stop);
}

/* Whether it is the first pass of a regular run. */
static inline bool mb_session_is_scheduled(const MbSession *session)
{
    const MbRequest *request = &session->request;
    return !request->backfill && request->before == NULL && !mb_range_is_given(request->range);
}

/* Gives the worker a reader and a warehouse, unless it has them. It does not connect yet. */
static inline bool mb_worker_open(MbWorker *worker, bool read_only, GError **error)
{
    const MbSession *session = worker->session;
    if (worker->reader == NULL) {
        worker->reader =
            mb_project_reader(session->project, read_only, session->options->stop, error);
        worker->warehouse = worker->reader != NULL ? worker->reader->warehouse : NULL;
    }
    return worker->reader != NULL;
}

/* DuckDB lets one process at a time have a file. */
static inline void mb_worker_make_way_for_dbt(const MbWorker *worker)
{
    if (worker->warehouse != NULL) {
        mb_warehouse_hang_up(worker->warehouse);
    }
}

/* For the SQL of a model or its hooks, which may depend on the session's zone. NULL ends that. */
static inline void mb_worker_take_zone_of(const MbWorker *worker, const MbModel *model)
{
    mb_warehouse_set_zone(worker->warehouse,
                          model != NULL ? mb_table_query_zone(&model->table) : NULL);
}

/* Counts now, for one of the build's tables. */
static inline bool mb_worker_count(MbWorker *worker, const MbBuild *build, MbRowCounts *counts,
                                   GError **error)
{
    return mb_row_counts_ask(counts, worker->reader, build->sql.known_columns,
                             mb_model_timeout(build->model), error) &&
           mb_reader_send(worker->reader);
}

static inline bool mb_table_has_rows(MbWorker *worker, const MbBuild *build, bool *has_rows,
                                     GError **error)
{
    mb_ask_has_rows(worker->reader, &build->model->table, mb_model_lookup_timeout(build->model),
                    build->sql.known_columns, has_rows, error);
    return mb_reader_send(worker->reader);
}

/* What came of a build task. */
typedef struct {
    int64_t *rows; /* One per batch. */
    int64_t stray_rows;
    bool has_odd_strays;
} MbRowsWritten;

/* claim.c: locks the models, and looks their tables up. Trouble with
 * one alone becomes its build's obstacle; an error is for trouble that every model would meet. */
bool mb_claim(MbWorker *worker, const GPtrArray *models, GError **error);

/* compile.c. The first gives the plan's models for --direct their SQL. The second does so again for
 * a step whose macros ask about tables that the run may have changed since, as the last tells. */
bool mb_session_compile(MbWorker *worker, GError **error);
bool mb_session_compile_again(MbWorker *worker, const MbStep *step, GError **error);
bool mb_step_compiles_again(const MbSession *session, const MbStep *step);

/* pool.c: does the whole plan, with `first` and as many more workers as are of use. */
void mb_pool_work(MbWorker *first);

/* readiness.c. The first sets aside the batches that are not ready, and records them. The second
 * records them again, for a step that may have voided the model's history since. */
bool mb_readiness_check(MbWorker *worker, MbStep *step, GError **error);
bool mb_readiness_record(MbSession *session, const MbStep *step, GError **error);

/* attempt.c: records the task's batches as running, has `write` build them, and records how that
 * went. An error of `write` is the batches', and an error here is the step's. */
typedef bool (*MbWriteWindow)(MbWorker *worker, const MbTask *task, GPtrArray *entries,
                              MbRowsWritten *rows_written, GError **error);
bool mb_attempt(MbWorker *worker, const MbTask *task, MbWriteWindow write, GError **error);

/* The same for quick tasks of one step, with one commit of the ledger before them all and one
 * after. It may leave batches planned, which must then be built one by one. */
bool mb_attempt_several(MbWorker *worker, const MbTask *tasks, guint count, MbWriteWindow write,
                        GError **error);

/* first_build.c. The last two suit a builder's `prepare` and `finish`. */
bool mb_first_build_mark(MbSession *session, MbBuild *build, GError **error);
bool mb_first_build_begin(MbWorker *worker, const MbStep *step, GError **error);
bool mb_first_build_end(MbWorker *worker, const MbStep *step, GError **error);

/* checksums.c. They come after a builder's `prepare` and its `finish`. */
void mb_checksums_begin(MbWorker *worker, const MbStep *step);
bool mb_checksums_end(MbWorker *worker, const MbStep *step, GError **error);

/* rewrites.c: sets MbEntry.rewrites on a regular batch that has just been written. */
void mb_rewrites_note(MbWorker *worker, const MbModel *model, MbEntry *entry);

/* warnings.c */
void mb_warn_of_left_out(const MbPlan *plan);

/* jobs.c. Call the second only with the model's lock, and before any worker starts. */
void mb_jobs_watch(MbWorker *worker, const MbModel *model);
bool mb_jobs_settle(MbWorker *worker, const MbModel *model, GError **error);

static inline MbBatch *mb_task_batch(const MbTask *task, guint index)
{
    return mb_step_batch(task->step, task->first + index);
}

static inline MbWindow mb_task_window(const MbTask *task)
{
    return (MbWindow){mb_task_batch(task, 0)->window.start,
                      mb_task_batch(task, task->count - 1)->window.end};
}
