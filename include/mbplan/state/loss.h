/* Why rebuilding a window would lose rows. This is apart from the window's state: one that is late,
 * or even missing, may also hold the only copy of rows that have left its input. */
#pragma once

#include <stdbool.h>

/* From the least grave to the most. The ledger stores these numbers. */
typedef enum {
    MB_LOSS_NONE = 0,
    MB_LOSS_UNEXPLAINED = 1, /* A repair gave fewer rows, and nothing shows that it should. */
    MB_LOSS_DELETED = 2,     /* Rows have left an input that still has older ones. */
    MB_LOSS_EXPIRED = 3,     /* The input no longer reaches back this far. */
    MB_LOSS_EMPTIED = 4,     /* The input has no rows at all, as in the middle of a reload. */
    MB_LOSS_TABLE = 5,       /* The model's own table is gone. */
} MbLossKind;

#define MB_LOSS_KIND_COUNT (MB_LOSS_TABLE + 1)

typedef struct {
    MbLossKind kind;
    const char *input; /* The key of the input that lost the rows, interned; or NULL. */
} MbLoss;

/* Whether it is an input that has lost rows. */
static inline bool mb_loss_is_of_input(MbLoss loss)
{
    return MB_LOSS_DELETED <= loss.kind && loss.kind <= MB_LOSS_EMPTIED;
}

static inline bool mb_loss_equal(MbLoss a, MbLoss b)
{
    return a.kind == b.kind && a.input == b.input;
}
