/* The rules about lost rows. A source may expire its old rows, and the table may then hold the only
 * copy, so a repair that mbplan chose must not rebuild from what is left.
 *
 * Each mb_shrink_refuse_*() returns why a repair must not go ahead, or NULL if it may. The sentence
 * leads up to the command that would rebuild the batch all the same. */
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

/* An input has fewer rows in a window than when a model read it. */
typedef struct {
    const MbTable *input;
    MbWindow window;
    MbTime read_at;
    int64_t rows_left;
} MbLoss;

/* Whether the loss could be the doing of this parent of `model`. */
bool mb_shrink_may_concern(const MbModel *model, const MbParent *parent, const MbLoss *loss);

/* Whether it is, given the parent's MbEntry in the loss's window. */
bool mb_shrink_is_explained(const MbParent *parent, const GPtrArray *entries, const MbLoss *loss);

/* Before any repair, for each input. */
char *mb_shrink_refuse_input(const MbTable *input, MbMeasure then, MbMeasure now, bool explained);

/* Where the new rows can be counted before they replace the old. */
typedef struct {
    int64_t old_rows; /* In all the batches that share the statement. */
    int64_t new_rows; /* In this one. */
    bool is_in_group;
    bool was_never_built;
} MbReplaceCounts;

char *mb_shrink_refuse_result(MbReplaceCounts counts);

/* Where they cannot. `old_rows` matters only to a batch that reads nothing. */
bool mb_shrink_reads_nothing(const MbModel *model, const MbEntry *attempt);
char *mb_shrink_refuse_unseen(const MbModel *model, const MbEntry *attempt, int64_t old_rows);
