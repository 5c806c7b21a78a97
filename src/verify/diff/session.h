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

#include "mbplan/verify/classic.h"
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
    MbModelState *models; /* By MbModel.index. */
    MbClassicLook *look;  /* Set if the diff is a repair's. */
    MbTime compared_at;   /* What the ledger is told. */
    bool has_made_stale;  /* A proof may have, since the survey. */

    MbAllowance allowance;
    int64_t deadline; /* On the monotonic clock, or 0. */

    /* Under the mutex of pool.c while that works. */
    int64_t started; /* Batches that count against the limit. */
    int64_t done, total;
} MbDiffSession;

/* Plays one round after another. Through dbt, several lanes share each start: see gather.h. */
typedef struct {
    GPtrArray *readers;    /* One for each thread. The first is the calling thread's. */
    MbInspector inspector; /* Of the model whose round came last. */
    guint most_gathered;   /* Through dbt, how many of its batches may share a start. */
} MbLane;

typedef struct {
    MbDifference difference;
    MbLoss loss; /* What a rebuild would lose, as far as the comparison shows. */
    bool is_stale;
    bool is_compared;
    GError *error;
    MbEntry *checksums; /* Of now, where mb_judge_wants_checksum(). Or NULL. */
} MbRoundBatch;

typedef struct {
    MbDiffSession *session;
    MbLane *lane;
    MbModelDiff *diff;
    MbModelState *state;
    GArray *batches; /* MbRoundBatch */
    MbBuiltHistory history;

    /* Where the ledger stood before anything was read. */
    int64_t last_id;
    MbTime read_at;
} MbRound;

static inline MbReader *mb_round_reader(const MbRound *round)
{
    return round->lane->readers->pdata[0];
}

/* lanes.c: plays all rounds, and counts the batches that are open. */
bool mb_lanes_play(MbDiffSession *session, MbReader *reader, GArray *diffs, GError **error);

/* Each plays a round. An error here ends the diff. A classic model's round is
 * to have all of its batches, since it costs the same for any number. */
bool mb_play_batches(MbRound *round, GError **error);
bool mb_play_classic(MbRound *round, GError **error);

/* round.c has what those two share. */
MbRound mb_round_begin(MbDiffSession *session, MbLane *lane, MbModelDiff *diff,
                       const GArray *queued);
void mb_round_clear(MbRound *round);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbRound, mb_round_clear)

/* Notes where the ledger stands, and leaves out the batches that are not to be compared. */
bool mb_round_open(MbRound *round, GError **error);

/* Reads the ledger again, and leaves out more. A loss counts only once the batches `are_verified`.
 */
bool mb_round_sift(MbRound *round, bool are_verified, GError **error);
void mb_round_leave_out(MbRound *round, guint index, MbLeftOut reason);

/* These two leave no batches if the model cannot be compared. The second makes its comparer. */
bool mb_round_verify(MbRound *round, GError **error);
bool mb_round_prepare(MbRound *round, GError **error);

/* Both take over `failure`, which is the model's unless it ends the whole diff. The first also
 * drops the model's other batches. The second records those that were compared, whatever has
 * failed. */
bool mb_round_give_up(MbRound *round, GError **failure, GError **error);
bool mb_round_conclude(MbRound *round, GError **failure, GError **error);

/* pool.c. The first compares the round's batches, as far as the limits allow. */
void mb_round_compare(MbRound *round);
bool mb_diff_may_go_on(const MbDiffSession *session);
void mb_diff_advance(MbDiffSession *session, int64_t batches);

/* record.c: judges the batches that were compared, and adds them to the ledger and to the diff. */
bool mb_round_record(MbRound *round, GError **error);

/* classic_record.c: what else a classic model's judged MbClassicWindow show. */
bool mb_classic_record(const MbRound *round, const MbClassicQuery *query, const GArray *windows,
                       bool is_of_all_time, GError **error);

/* MbClassicQuery.has_lost_input, as an earlier comparison has recorded it. */
bool mb_classic_had_lost_input(const MbRound *round, bool *had, GError **error);

/* Whether the round has only some of a classic model's batches. */
static inline bool mb_classic_is_part(const MbRound *round)
{
    return mb_range_is_given(round->session->options->inspect.range) || round->diff->limited;
}
