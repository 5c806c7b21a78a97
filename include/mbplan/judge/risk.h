/* What rebuilding a batch would put at risk, by what it read then and what is there now. */
#pragma once

#include "mbplan/judge/finding.h"

/* A batch, or a part of it whose counts are on record for another window, as after a change of
 * batch size. */
typedef struct {
    guint batch;
    const MbReplayedSpan *span; /* NULL where the ledger has nothing. */
    MbWindowCounts now;
    bool is_looked_at;
    bool is_vacant; /* It has no counts on record, and is known to hold no rows. */
} MbRiskPart;

static inline const MbEntry *mb_risk_part_record(const MbRiskPart *part)
{
    return part->span != NULL ? mb_replayed_counts(part->span) : NULL;
}

static inline const MbEntry *mb_risk_part_comparison(const MbRiskPart *part)
{
    return part->span != NULL ? part->span->comparison : NULL;
}

/* Whether the part's last build counted every input as it read it. */
bool mb_risk_part_knows_what_it_read(const MbModel *model, const MbRiskPart *part);

/* Whether an input has lost rows since the counts that are on record. */
bool mb_risk_part_shows_loss(const MbRiskPart *part);

typedef struct {
    MbLossFound found;
    int64_t rows_lost;   /* Of the table's, if the loss is of an input. */
    bool has_all_inputs; /* Each has rows for it, and has lost none. */
    bool was_never_built;
    bool knows_inputs; /* What it read is known, and has not been lost against the user's will. */
    bool wrote_rows;
    int64_t rows_due; /* As in MbReplaceCounts. */
} MbRisk;

static inline bool mb_risk_is_accounted_for(const MbRisk *risk)
{
    return risk->knows_inputs && risk->wrote_rows;
}

/* Adds one part of the batch, with the loss that was found in it. It may take over that loss's
 * note. */
void mb_risk_add(MbRisk *risk, const MbModel *model, const MbRiskPart *part, MbLossFound *found);
