/* Which batches to build, and what became of them. */
#pragma once

#include "mbplan/judge/shrink.h"
#include "mbplan/plan/gaps/gaps.h"
#include "mbplan/plan/request.h"

typedef enum {
    MB_BATCH_PLANNED,
    MB_BATCH_SUCCESS,
    MB_BATCH_FAILED,
    MB_BATCH_SKIPPED,
    MB_BATCH_WAITING,
} MbBatchStatus;

const char *mb_batch_status_name(MbBatchStatus status);

typedef struct {
    MbWindow window;
    bool is_regular;    /* A regular run builds it anyway. */
    bool is_repair;     /* mbplan chose it, so it must not wipe what the source no longer has. */
    bool is_needed;     /* It is a failure if the batch must be left as it is, to keep its rows. */
    bool differed;      /* A diff has found that it does, with or without a cure. */
    bool was_waiting;   /* The ledger has it so. */
    bool is_incidental; /* With --due: it is built only if one that was waiting is now ready. */

    MbBatchStatus status;
    bool is_withheld; /* It was failed or skipped to keep its rows. */
    bool is_futile;   /* It landed, and is wrong in a way that building it again would not mend. */
    int64_t rows;     /* These three are MB_UNKNOWN until it has run, and may stay so. */
    int64_t stray_rows;
    int64_t duration;
    bool has_odd_strays; /* See judge/strays.h. */
    char *error;         /* Why it failed, was skipped or waits. */
    char *warning;       /* Of its audits, if it succeeded. */
} MbBatch;

GArray *mb_batches_new(void); /* Of MbBatch. */

/* It was skipped to keep its rows, which its readers may go on to use. */
static inline bool mb_batch_is_kept(const MbBatch *batch)
{
    return batch->is_withheld && batch->status == MB_BATCH_SKIPPED;
}

static inline MbPurpose mb_batch_purpose(const MbBatch *batch)
{
    return batch->is_repair ? MB_FOR_REPAIR : batch->is_regular ? MB_FOR_REGULAR : MB_FOR_RANGE;
}

/* One model's part of a plan. */
typedef struct {
    const MbModel *model;
    GArray *batches;  /* MbBatch in time order; at least one. */
    bool first_build; /* The table is taken to be absent, or its first build was cut short. */
    bool from_begin;  /* A first build that nothing narrows, of which no batch has landed. */
    bool full_refresh;
    bool newest_first;
    int64_t fed_batches; /* How many are there only because a parent's repair feeds them. */

    /* A run must first find out which batches are ready. While it goes on, those that are not are
     * in `unready`, and `batches` may be empty. */
    bool may_wait;
    GArray *unready;

    /* For a model of dbt's. The arrays are empty for any other, and the first two are of MbModel.
     */
    GPtrArray *between; /* The tables to rebuild before it, with the views that go with them. */
    GPtrArray *views;   /* Those that its full refresh drops. */
    bool runs_tests;    /* As in MbJob. */
    GPtrArray *tests;   /* The MbDbtTest to run besides those that dbt selects with it. */
    const char *lacking_vars; /* Of a repair: see mb_survey_lacking_vars(). */

    bool by_ranges; /* Set by a run: see MbBuilder.takes_ranges. */
    /* Set by a run: what kept the whole model from being built, or a hook or switch that failed. */
    GError *error;
} MbStep;

static inline MbBatch *mb_step_batch(const MbStep *step, guint index)
{
    return &g_array_index(step->batches, MbBatch, index);
}

/* From its first batch to its last. */
static inline MbWindow mb_step_window(const MbStep *step)
{
    return (MbWindow){mb_step_batch(step, 0)->window.start,
                      mb_step_batch(step, step->batches->len - 1)->window.end};
}

guint mb_step_count(const MbStep *step, MbBatchStatus status);
guint mb_step_count_kept(const MbStep *step);

/* The step's batches as MbBatches. */
GArray *mb_step_adjacent_batches(const MbStep *step);

typedef struct {
    GPtrArray *steps;    /* MbStep, in dependency order. */
    int64_t batches;     /* In all steps. */
    int64_t left_out;    /* Batches beyond max_batches. */
    int64_t room;        /* What that leaves for those that were waiting and are found ready. */
    GPtrArray *notices;  /* Sentences for the user: a range was widened, a batch is frozen. */
    GPtrArray *warnings; /* Likewise, of batches that are left out to keep their rows. */

    /* The MbModel of which a regular run also builds the batches that it has itself made stale. */
    GPtrArray *may_go_stale;

    /* The MbModel of dbt's unbatched tables that a repair leaves out of date. With
     * MbRequest.downstream, `rebuilt_after` has the plain ones, and their views, in their place. */
    GPtrArray *downstream, *rebuilt_after;

    bool leaves_gaps; /* Some batches are held, or a test has failed. */
} MbPlan;

/* `presence` is by MbModel.index, or NULL. Errors are MB_ERROR_INPUT. */
MbPlan *mb_plan_make(const MbSurvey *survey, const MbRequest *request, const MbPresence *presence,
                     GError **error);
MbPlan *mb_plan_new(void); /* It has no steps. */
void mb_plan_free(MbPlan *plan);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbPlan, mb_plan_free)

/* Sets `downstream` and `rebuilt_after`: by the batches that have succeeded, once it has run. */
void mb_plan_find_downstream(MbPlan *plan, const MbSurvey *survey, bool rebuilds, bool has_run);

/* Whether any step does. */
bool mb_plan_runs_tests(const MbPlan *plan);

/* Moves `batches`, which are in time order, into the step. Each takes the place of its like. */
void mb_plan_add_batches(MbPlan *plan, MbStep *step, GArray *batches);

/* Moves the step's batches that have a status already to its `unready`, and then back. The first
 * also drops the incidental ones, if they have nothing to go with, and those for which there is no
 * `room`. */
void mb_plan_set_aside_unready(MbPlan *plan, MbStep *step);
void mb_plan_take_back_unready(MbPlan *plan);

/* Moves the steps of a second pass into the plan, in the same way. */
void mb_plan_absorb(MbPlan *plan, MbPlan *second);
