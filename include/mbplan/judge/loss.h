/* Tells whether rows have left an input, and how. A source may let its old rows expire, and a table
 * that was built from them then holds the only copy. Any other loss is a deletion, which the table
 * ought to follow. */
#pragma once

#include "mbplan/project/model.h"
#include "mbplan/state/replay.h"

/* What `inputs` has on record for that input of the model's `window`, margins included; or NULL. */
static inline const MbMeasure *mb_input_count(const GArray *inputs, const MbModel *model,
                                              const MbInput *input, MbWindow window)
{
    return mb_inputs_find(inputs, input->table->key,
                          mb_model_reads(model, input->before, input->after, window));
}

/* Where to count that input, to compare it with `record`, which is of `window` or NULL. The margins
 * may have been edited since, and a count can only be compared over the time that it was of. */
static inline MbWindow mb_input_window(const MbEntry *record, const MbModel *model,
                                       const MbInput *input, MbWindow window)
{
    const MbInputCount *then = record != NULL && mb_window_equal(record->window, window)
                                   ? mb_inputs_of(record->inputs, input->table->key)
                                   : NULL;
    return then != NULL ? then->window : mb_model_reads(model, input->before, input->after, window);
}

/* ---- Rows that a parent's rebuild left out ---- */

/* An input has fewer rows in a window than when a model read it. */
typedef struct {
    const MbTable *input;
    MbWindow window;
    MbTime read_at;
    int64_t rows_left;
} MbShortfall;

/* Whether it could be the doing of this parent of `model`. */
bool mb_loss_may_concern(const MbModel *model, const MbParent *parent,
                         const MbShortfall *shortfall);

/* Whether it is, given the parent's MbEntry in that window. */
bool mb_loss_is_explained(const MbParent *parent, const GPtrArray *entries,
                          const MbShortfall *shortfall);

/* Whether the rows that are gone were only those of a batch that the parent had not finished. */
bool mb_loss_was_provisional(const GPtrArray *entries, const MbShortfall *shortfall);

/* ---- Expiry ---- */

/* Whether a parent's own input has expired in the window, given the parent's MbEntry there. Rows
 * that the parent has lost are then gone for good. */
bool mb_loss_has_expired_above(const GPtrArray *entries, const MbShortfall *shortfall);

/* Whether the parent's table was destroyed, and then built again from fewer rows. Nobody chose to
 * lose the rest, and the child may have the last copy, even if a total hides that from its counts.
 */
bool mb_loss_was_restored_in_part(const GPtrArray *entries, const MbShortfall *shortfall);

/* How many rows one window read from an input, and how many the input has there now. */
typedef struct {
    MbWindow window;
    int64_t then, now;
    MbWindow counted; /* With its margins. */
} MbRowsRead;

/* The time up to which the windows have all lost most of their rows, or MB_TIME_MIN. `windows` has
 * an MbRowsRead for each that was built, in time order, and `rows_before` counts the input's rows
 * before the first. */
MbTime mb_loss_thinned_until(const GArray *windows, int64_t rows_before);

/* How far back one input of a model still reaches. */
typedef struct {
    MbTime oldest;        /* Its oldest row; MB_TIME_MAX if it is empty. */
    MbTime thinned_until; /* See above. */
    MbTime table_oldest;  /* Likewise for the model's own table. */
} MbRetention;

/* One input of one window, then and now. */
typedef struct {
    MbWindow window;
    const MbMeasure *then; /* NULL if no count is on record. */
    bool was_read;    /* `then` is what a build read, and not a baseline that was taken later. */
    bool was_expired; /* It has been found expired before, or its parent has. */
    MbMeasure now;
    MbMeasure table; /* The model's own rows. */
    bool has_lost_own_rows;
    bool has_other_rows; /* Another input has rows in the window. */
} MbEvidence;

/* Whether rows that were counted `then` are gone, even if as many others have come. */
bool mb_loss_shows(const MbMeasure *then, const MbMeasure *now);

/* Whether there may be a loss. Only then is the retention worth a query. */
bool mb_loss_is_possible(const MbEvidence *evidence);

MbLossKind mb_loss_classify(const MbEvidence *evidence, const MbRetention *retention);

/* "raw.orders has 0 rows, 1,150 when built" */
char *mb_loss_describe(const MbTable *input, const MbEvidence *evidence);
