/* The order in which a diff takes batches. */
#pragma once

#include "mbplan/plan/diff.h"
#include "mbplan/plan/survey.h"

typedef struct {
    MbWindow window;
    bool is_stale; /* By a parent's change, which the model's own entries do not show. */
} MbQueuedBatch;

typedef struct MbDiffQueue MbDiffQueue;

/* Has the batches of each of `diffs` that is not skipped, and counts those that the survey shows to
 * be left out. They go model by model or, if `by_need`, those that most need it first. */
MbDiffQueue *mb_diff_queue_new(const MbSurvey *survey, GArray *diffs, bool by_need);
void mb_diff_queue_free(MbDiffQueue *queue);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbDiffQueue, mb_diff_queue_free)

int64_t mb_diff_queue_length(const MbDiffQueue *queue);

/* The one whose batch is next, or NULL at the end. */
MbModelDiff *mb_diff_queue_peek(const MbDiffQueue *queue);

/* Up to `most` MbQueuedBatch, as long as they are of that one model. */
GArray *mb_diff_queue_take(MbDiffQueue *queue, guint most);

/* The same, wherever in the queue they are. The rest of that model is dropped. */
GArray *mb_diff_queue_take_model(MbDiffQueue *queue, guint most);

/* Drops what is left of a model. */
void mb_diff_queue_drop(MbDiffQueue *queue, const MbModelDiff *diff);

/* Moves them to the end, unless the queue is in the order of the models. */
void mb_diff_queue_put_off(MbDiffQueue *queue, const MbModelDiff *diff);

/* The time to record for what is compared now. It is later than the others even if the clock stands
 * still, so that the turns go round. */
MbTime mb_diff_queue_next_turn(const MbSurvey *survey);
