/* What may be done to a window whose rebuild would lose rows. judge/loss.h finds those. */
#pragma once

#include "mbplan/judge/loss.h"

/* The `on_shrink` that applies to what the model has lost from that input; never UNSET. */
MbOnShrink mb_shrink_policy(const MbModel *model, MbLoss loss);

/* Whether it is `keep` for any input. */
bool mb_shrink_keeps_any(const MbModel *model);

/* Why a batch is to be built. */
typedef enum {
    MB_FOR_RANGE,   /* The user asked for it: a range, a first build or a full refresh. */
    MB_FOR_REGULAR, /* It is within the lookback of a regular run. */
    MB_FOR_REPAIR,  /* mbplan chose it. */
} MbPurpose;

bool mb_shrink_permits(const MbModel *model, MbLoss loss, MbPurpose purpose, bool allow_shrink);

/* What ends a gap that has a loss. */
typedef enum {
    MB_REMEDY_REPAIR,
    MB_REMEDY_ALLOW_SHRINK,
    MB_REMEDY_ACCEPT,
    MB_REMEDY_FULL_REFRESH,
    MB_REMEDY_WAIT,
    MB_REMEDY_TEST, /* No loss leads to these two. */
    MB_REMEDY_STOP_WAITING,
} MbRemedy;

MbRemedy mb_shrink_remedy(const MbModel *model, MbLoss loss);

/* Among losses of one kind, the graver is the one that is harder to follow. Failing that it is a
 * source's, since a parent's rows may come back with its repair. */
bool mb_shrink_is_graver(const MbModel *model, MbLoss loss, MbLoss than);

/* What a repair would do to a batch's rows, where those can be counted before the commit. */
typedef struct {
    int64_t old_rows; /* In all the batches that share the statement. */
    int64_t new_rows; /* In this one. */
    bool is_in_group;
    bool was_never_built;

    /* Its last build wrote rows, and nothing that this read has been lost against the user's will.
     */
    bool is_accounted_for;

    int64_t
        rows_due; /* What a diff found that a repair would keep, if no count could show a loss. */
} MbReplaceCounts;

/* These two return why a repair without --allow-shrink must not go ahead, or NULL if it may. The
 * second is for a builder whose rows cannot be seen in time, and leaves `new_rows` unread. */
char *mb_shrink_refuse_result(MbReplaceCounts counts);
char *mb_shrink_refuse_unseen(const MbModel *model, const MbEntry *attempt, MbReplaceCounts counts);

bool mb_shrink_reads_nothing(const MbModel *model, const MbEntry *attempt);
