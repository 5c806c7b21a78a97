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
