/* One model's states, and the entries behind them. */
#pragma once

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/pasteable.h"
#include "mbplan/report/page.h"
#include "mbplan/state/entry.h"

typedef struct {
    const MbModel *model;
    MbTime now;
    const GArray *spans;      /* MbBatchSpan, in time order. */
    const GPtrArray *entries; /* MbEntry, oldest first. */
    const char *advice;       /* On the lookback, or NULL. */
    guint limit;              /* How many of the newest of each to show; 0 for all. */
} MbHistory;

/* The index of the first item to show, of a list of `count`. */
static inline guint mb_history_first(const MbHistory *history, guint count)
{
    return history->limit > 0 && count > history->limit ? count - history->limit : 0;
}

void mb_history_print_text(const MbPage *page, const MbHistory *history,
                           const MbInvocation *invocation);
void mb_history_print_json(const MbPage *page, const MbHistory *history,
                           const MbInvocation *invocation);
