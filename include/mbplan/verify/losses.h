/* Applies the rules of judge/loss.h to one window of a model, with what the ledger knows of it and
 * of its parents. */
#pragma once

#include "mbplan/judge/finding.h"
#include "mbplan/verify/counts/retention.h"

typedef struct {
    MbLedger *ledger;
    const MbProject *project;
    const MbModel *model;
    MbRetentions *retentions;

    /* Set when a window could not be judged without the model's retention, and so was given no
     * loss. Ask for that, and search again. */
    bool lacks_retention;

    /* Before a rebuild, every window that holds rows of unknown origin is looked into. Otherwise
     * only those whose counts suggest a loss: enough where all of a table's windows are searched
     * together. */
    bool is_before_rebuild;
    bool sees_few_windows; /* So it cannot count on an earlier one to ask for the retention. */

    /* When a parent last got a new table, once the search has looked. */
    bool knows_new_tables;
    MbTime new_table_at;
} MbLossSearch;

/* Sets `new_table_at`, which mb_losses_find() otherwise does. A window that was read before then
 * may have lost rows though its counts show none. */
bool mb_losses_find_new_tables(MbLossSearch *search, GError **error);

/* `span` is NULL where the ledger has nothing. `now` must count the inputs over the window of the
 * span's counts, if it has any. */
bool mb_losses_find(MbLossSearch *search, const MbReplayedSpan *span, const MbWindowCounts *now,
                    MbLossFound *found, GError **error);
