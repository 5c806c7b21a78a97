/* The last step of verifying and of adopting: judge each model by the counts, and record the
 * result. The ledger is not held while a model is judged, and only briefly for each part of the
 * result, so that runs can go on meanwhile. */
#pragma once

#include "inspector.h"

#include "mbplan/ledger/facts.h"
#include "mbplan/verify/losses.h"

/* Where it is empty, the notice of that kind is withdrawn. */
typedef struct {
    const char *kind;
    MbWindows *where;
    char *detail;
} MbNoticeFound;

/* One model while it is judged. */
typedef struct {
    const MbInspector *inspector;
    MbInspection *inspection;
    MbLossSearch losses;
    GPtrArray *entries; /* The MbEntry to add, in order. */

    /* The latest entry that was taken into account. Where attempts have come in since, nothing is
     * added: it would be about rows that are gone. */
    int64_t last_id;

    GArray *notices;   /* The MbNoticeFound to set. */
    MbChecked checked; /* To set, unless it is by the ledger. */
    void *context;
} MbJudging;

/* It writes nothing, and is called again if it turns out to need the model's retention. */
typedef bool (*MbJudgeModel)(MbJudging *judging, GError **error);

/* Judges each model that has been counted, and remembers the columns that were seen. */
bool mb_judge_inspections(MbInspector *inspector, MbJudgeModel judge_one, void *context,
                          GError **error);
