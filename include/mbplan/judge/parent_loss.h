/* Tells from a parent's history why a child finds fewer rows in it than it read. */
#pragma once

#include "mbplan/judge/loss.h"

/* An input has fewer rows in a window than when a model read it. */
typedef struct {
    const MbTable *input;
    MbWindow window;
    MbTime read_at;
    int64_t rows_left;
    MbTime lost_oldest; /* The oldest row that was read, if it is gone. Otherwise MB_TIME_MIN. */
    const MbZone *zone; /* The model's. */
} MbShortfall;

/* Whether it could be the doing of this parent of `model`. */
bool mb_loss_may_concern(const MbModel *model, const MbParent *parent,
                         const MbShortfall *shortfall);

/* Whether it is, given the parent's MbEntry in that window. */
bool mb_loss_is_explained(const MbParent *parent, const GPtrArray *entries,
                          const MbShortfall *shortfall);

/* Whether the rows that are gone were only those of a batch that the parent had not finished. */
bool mb_loss_was_provisional(const GPtrArray *entries, const MbShortfall *shortfall);

/* Whether a parent's own input has expired in the window, given the parent's MbEntry there. Rows
 * that the parent has lost are then gone for good. */
bool mb_loss_has_expired_above(const GPtrArray *entries, const MbShortfall *shortfall);

/* Whether the parent's table was destroyed, and then built again from fewer rows. Nobody chose to
 * lose the rest, and the child may have the last copy, even if a total hides that from its counts.
 */
bool mb_loss_was_restored_in_part(const GPtrArray *entries, const MbShortfall *shortfall);
