/* What the counts alone say about batches that nobody recorded. */
#pragma once

#include "mbplan/judge/finding.h"

/* How often a model's table has as many rows as its inputs. */
typedef struct {
    int64_t windows, equal;
} MbRowMatches;

void mb_row_matches_add(MbRowMatches *matches, const MbWindowCounts *counts);

/* From a model's entries. A window is equal if any of them that counted both sides found it so. */
MbRowMatches mb_row_matches_on_record(const GPtrArray *entries);

bool mb_is_one_to_one(const MbModel *model, MbRowMatches matches);

/* Whether a diff has proved an empty batch right, though no count could have. */
bool mb_is_sparse(const GPtrArray *entries);

/* What is known around a batch of which the ledger knows nothing. */
typedef struct {
    bool before_hole; /* No later batch has rows, up to the next missing one or up to the end. */
    bool is_one_to_one;
    bool may_be_unready; /* The model has conditions, and no later batch has rows. */
    bool is_day_off;     /* By the model's calendar. */
    bool is_sparse;      /* It is classic, and known to yield no rows for some batches. */
    bool has_run_after;  /* It is classic, and dbt has run it since the batch ended. */
    bool awaits_dbt;     /* It is classic, and an input has rows that came after that run. */
} MbSurroundings;

/* The state that adoption gives it. `doubt` gets the reason for MB_STATE_PARTIAL. */
MbState mb_judge_unrecorded(const MbWindowCounts *counts, MbSurroundings around, char **doubt);
