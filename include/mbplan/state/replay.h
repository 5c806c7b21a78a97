/* The rules that turn entries into states. They apply instant by instant, so history outlives a
 * change of batch size, and in order of rank, so the order of import does not matter. */
#pragma once

#include "mbplan/state/coverage.h"
#include "mbplan/state/entry.h"

/* A span over which the same entries apply. It points into the replayed entries. */
typedef struct {
    MbWindow window;
    MbState state;
    const MbEntry *decided_by; /* The highest-ranking attempt or word; else a finding. */
    const MbEntry *built_by;   /* The last success since any void, or NULL. */
    const MbEntry *finding;    /* The latest on built_by, by read_at, or NULL. */
    const MbEntry *comparison; /* The same among the findings about a diff. */
    const MbEntry *audited; /* What last audited these rows: a finding or their build; or NULL. */

    bool proved_whole;      /* A finding showed that built_by missed nothing. */
    const char *definition; /* That of built_by, unless its rows were since declared current. */
    bool is_declared_current;

    /* The latest entry that looked at what a rebuild would lose, or NULL. */
    const MbEntry *loss_seen_by;

    /* What the table and its inputs are known to have held: built_by if it recorded its inputs,
     * else the first finding on it that did, else NULL. */
    const MbEntry *baseline;

    /* The written_at of the last success that changed these rows, or MB_TIME_MIN. */
    MbTime changed_at;
} MbReplayedSpan;

/* The entry with the counts to compare today's with, or NULL. A finding that has counts repeats the
 * baseline's, with any that it lacked. */
static inline const MbEntry *mb_replayed_counts(const MbReplayedSpan *span)
{
    return span->finding != NULL && span->finding->inputs != NULL ? span->finding : span->baseline;
}

/* The loss that counts have shown. A diff may have seen another: see `comparison`. */
MbLoss mb_replayed_loss(const MbReplayedSpan *span);

/* Whether `success` changed the rows of `before`, which is as the earlier entries left it.
 * `last_success` is the one before, even if a full refresh has voided it; or NULL. */
typedef bool (*MbChangeRule)(const MbReplayedSpan *before, const MbEntry *last_success,
                             const MbEntry *success);

/* The MbReplayedSpan inside `within`, in time order. `entries` may be in any order, and must
 * include all that overlap `within`. Time that no entry covers is in no span. `is_change` is needed
 * only for changed_at, and may be NULL. */
GArray *mb_replay(const GPtrArray *entries, MbWindow within, MbChangeRule is_change);

/* The span of a replay that holds `time`, or NULL. */
const MbReplayedSpan *mb_replayed_at(const GArray *replay, MbTime time);

/* A loop that points `span` at each span of `replay` that overlaps `within`.
 * NOLINTBEGIN(bugprone-macro-parentheses) */
#define mb_foreach_replayed(span, replay, within)                                                  \
    for (const MbReplayedSpan *span = mb_replayed_next(replay, within, NULL); span != NULL;        \
         span = mb_replayed_next(replay, within, span))
/* NOLINTEND(bugprone-macro-parentheses) */
const MbReplayedSpan *mb_replayed_next(const GArray *replay, MbWindow within,
                                       const MbReplayedSpan *last);

/* The rank that a finding needs, to be about this span. That may be NULL where there is none. */
MbTime mb_replayed_rank(const MbReplayedSpan *span);

/* The replay as merged MbSpan, the missing ones left out unless they have a loss. */
GArray *mb_replayed_to_spans(const GArray *spans);
