/* One model's part of the ledger, cut into the windows that --verify counts. */
#pragma once

#include "mbplan/judge/finding.h"
#include "mbplan/plan/answers.h"
#include "mbplan/verify/options.h"

/* A part of one batch that holds no recorded build. */
typedef struct {
    MbWindow window;
    const MbReplayedSpan *span; /* NULL where the ledger has nothing. */
} MbUnbuiltWindow;

/* What is running or was accepted is in neither list. Both are in time order. */
typedef struct {
    MbWindow window;
    GPtrArray *entries;
    GArray *spans;   /* MbReplayedSpan */
    GArray *built;   /* MbBuiltWindow */
    GArray *unbuilt; /* MbUnbuiltWindow; none if nothing at all is built, except for a diff. */
    int64_t last_id; /* Among the entries. */
} MbBuiltHistory;

bool mb_built_history_read(MbBuiltHistory *history, const MbInspectOptions *options,
                           const MbInspection *inspection, GError **error);
void mb_built_history_clear(MbBuiltHistory *history);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbBuiltHistory, mb_built_history_clear)

/* The MbWindow in which a built window meets each of today's batches, if its counts span several.
 */
GArray *mb_finer_windows(const MbModel *model, const MbBuiltWindow *built);

/* The time in `window` that has been attempted, or that someone has spoken for, since the entry
 * `last_id`. What was seen of it before then may be of rows that are gone. */
MbWindows *mb_attempted_since(const MbInspectOptions *options, const MbModel *model,
                              MbWindow window, int64_t last_id, GError **error);
