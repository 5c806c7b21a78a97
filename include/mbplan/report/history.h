/* One model's states, and the entries behind them. */
#pragma once

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/range.h"
#include "mbplan/report/page.h"
#include "mbplan/state/entry.h"

typedef struct {
    const MbModel *model;
    MbTime now;
    guint limit; /* How many of the newest spans and entries to show; 0 for all. */
    MbCoverage *coverage;
    MbWindow window;    /* What `spans` covers. */
    GArray *spans;      /* MbBatchSpan in time order, which point into the coverage. */
    GPtrArray *entries; /* MbEntry, oldest first. */
    char *advice;       /* On the lookback, or NULL. */
} MbHistory;

/* The index of the first item to show, of a list of `count`. */
static inline guint mb_history_first(const MbHistory *history, guint count)
{
    return history->limit > 0 && count > history->limit ? count - history->limit : 0;
}

/* Any other notice is told by an entry, or is about no batch in particular. */
static inline bool mb_history_shows_notice(const MbHistory *history, const MbNotice *notice)
{
    return g_str_equal(notice->kind, MB_NOTICE_LOW_VOLUME) &&
           mb_window_overlaps(notice->window, history->window);
}

void mb_history_print_text(const MbPage *page, const MbHistory *history, const char *target);
void mb_history_print_json(const MbPage *page, const MbHistory *history, const char *target);

/* Confirms the entry that `record` added. */
void mb_recorded_print_text(const MbPage *page, const MbModel *model, const MbEntry *entry,
                            const char *target);
void mb_recorded_print_json(const MbPage *page, const MbModel *model, const MbEntry *entry,
                            MbTime now, const char *target);
