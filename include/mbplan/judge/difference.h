/* How a batch differs from a rebuild, and what the ledger makes of that. */
#pragma once

#include "mbplan/judge/finding.h"

/* The two sides are multisets: a row that is there twice and expected once is one too many. */
typedef struct {
    MbWindow window;
    int64_t rows, expected_rows;
    int64_t only_in_table, only_expected;
    int64_t copies;  /* Of those only in the table, the ones that repeat an expected row. */
    int64_t changed; /* Pairs of a row only in the table and one only expected. */

    int64_t moved; /* Of a classic model's other rows, those whose key has another time now. */
    bool is_tied;  /* A key moves between it and rows that no repair may replace. */

    /* Never NULL once compared. */
    GStrv columns;     /* Those in which the pairs differ. */
    GStrv load_stamps; /* Those that were left out. */
    GStrv plain_times; /* Those that this batch or another has shown to be no load stamps. */
} MbDifference;

void mb_difference_clear(MbDifference *difference);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbDifference, mb_difference_clear)

/* Makes each list that is NULL an empty one. */
void mb_difference_start_lists(MbDifference *difference);

static inline bool mb_difference_is_none(const MbDifference *difference)
{
    return difference->only_in_table + difference->only_expected == 0;
}

/* The rows that a rebuild would remove, and put nothing in the place of. */
static inline int64_t mb_difference_lost(const MbDifference *difference)
{
    return difference->only_in_table - difference->copies - difference->changed - difference->moved;
}

/* Whether it is only in rows that `on_shrink` says to keep. */
bool mb_difference_is_kept(const MbModel *model, const MbDifference *difference, MbLoss loss);

/* "1,150 rows, 1,204 expected: 54 are missing" */
char *mb_difference_describe(const MbDifference *difference);

/* Whether an equal batch needs a success in the ledger, which it does unless that would say nothing
 * new. `span` is the one that holds its start, or NULL. */
bool mb_judge_needs_proof(const MbModel *model, const MbReplayedSpan *span, MbWindow batch);

/* That success. Its `read_at` is left to the caller. */
MbEntry *mb_judge_proof(const MbModel *model, const MbWindowCounts *counts, bool has_odd_strays);

/* The entry with the checksums of the batch's last repair, if they are worth taking again. */
const MbEntry *mb_judge_repair_checksums(const MbModel *model, const MbReplayedSpan *span,
                                         MbWindow batch);

/* Whether the judging of that batch needs the checksum of its rows. */
bool mb_judge_wants_checksum(const MbModel *model, const MbReplayedSpan *span,
                             const MbDifference *difference);

/* Whether an equal batch has become so by an edit of its rows since it was found to differ. What
 * has read those is then stale. `checksums` may be NULL. */
bool mb_judge_was_mended(const MbReplayedSpan *span, const MbEntry *checksums);

typedef struct {
    const MbDifference *difference;
    MbLoss loss; /* What a rebuild would lose, unless counts have shown that already. */

    /* mb_judge_repair_checksums(), and the same as they are now. Without the first, the second has
     * no inputs, and may be NULL too. */
    const MbEntry *repaired, *checksums;
    MbTime at;
} MbDifferenceFound;

/* The finding for a batch that differs. It has yet to be given the rank of what it judges. */
MbEntry *mb_judge_difference(const MbModel *model, const MbDifferenceFound *found);

/* A copy of that finding for the part of its window that `span` covers, which may be NULL where the
 * ledger has nothing. NULL if the ledger says as much already, or something more urgent. */
MbEntry *mb_judge_place_difference(const MbEntry *finding, const MbReplayedSpan *span,
                                   MbWindow part, bool is_in_reach);
