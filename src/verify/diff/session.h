/* What the parts of a diff share.
 *
 * A diff goes in rounds, each of a few batches of one model. A round verifies them by their counts,
 * which shows what has expired and gives an equal batch its baseline. It then compares them, and
 * records the result. So memory is that of one round, and whatever ends the diff costs at most one.
 */
#pragma once

#include "queue.h"
#include "verify/history.h"
#include "verify/inspector.h"

#include "mbplan/verify/comparer.h"
#include "mbplan/verify/diff.h"

/* What is kept of a model from one of its rounds to the next. */
typedef struct {
    MbComparer *comparer;           /* NULL until a batch is to be compared. */
    GStrv load_stamps, plain_times; /* Those of all its batches so far. NULL for none. */
    int failures_in_a_row;
} MbModelState;

typedef struct {
    const MbDiffOptions *options;
    MbSurvey *survey; /* From before the first round. */
    MbDiffQueue *queue;
    MbModelState *models;  /* By MbModel.index. */
    GPtrArray *readers;    /* One for each thread. The first is the calling thread's. */
    MbInspector inspector; /* Of the model whose round came last. */
    MbTime compared_at;    /* What the ledger is told. */
    bool has_made_stale;   /* A proof may have, since the survey. */

    MbAllowance allowance;
    int64_t deadline; /* On the monotonic clock, or 0. */

    /* Under the mutex of pool.c while that works. */
    int64_t started; /* Batches that count against the limit. */
    int64_t done, total;
} MbDiffSession;

typedef struct {
    MbDifference difference;
    bool is_stale;
    bool is_compared;
    GError *error;
    MbEntry *checksums; /* Of now, where mb_judge_wants_checksum(). Or NULL. */
} MbRoundBatch;

typedef struct {
    MbDiffSession *session;
    MbModelDiff *diff;
    MbModelState *state;
    GArray *batches; /* MbRoundBatch */
    MbBuiltHistory history;

    /* Where the ledger stood before anything was read. */
    int64_t last_id;
    MbTime read_at;
} MbRound;

/* round.c: does a round of those MbQueuedBatch. An error here ends the diff. */
bool mb_round_play(MbDiffSession *session, MbModelDiff *diff, const GArray *queued, GError **error);

/* pool.c. The first compares the round's batches, as far as the limits allow. */
void mb_round_compare(MbRound *round);
bool mb_diff_may_go_on(const MbDiffSession *session);
void mb_diff_advance(MbDiffSession *session, int64_t batches);

/* record.c: judges the batches that were compared, and adds them to the ledger and to the diff. */
bool mb_round_record(MbRound *round, GError **error);
