/* The verdict on one built window, from what it held then and holds now. */
#pragma once

#include "mbplan/state/replay.h"
#include "verify/inspector.h"

/* Adjacent pieces that one success decides, and that are measured together. */
typedef struct {
    MbWindow window;   /* What a finding would cover. */
    MbWindow measured; /* The window of the counts on record, which may have outlived part of it. */
    const MbReplayedSpan *span;
    bool was_late; /* An earlier attempt here was found late. */
} MbCase;

/* Sets `finding` to the entry to add, or to NULL if the ledger says as much already; and `passed`
 * if the case is finished, and nothing is amiss. */
bool mb_judge(const MbInspector *inspector, const MbModel *model, const MbCase *subject,
              MbEntry **finding, bool *passed, GError **error);

/* A finding that makes today's counts the baseline of `part`, of a case that passed. */
MbEntry *mb_judge_baseline(const MbInspector *inspector, const MbModel *model,
                           const MbCase *subject, MbWindow part);
