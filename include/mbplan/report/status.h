/* What `status` shows: the state of each model's batches over time. */
#pragma once

#include "mbplan/plan/batch_spans.h"
#include "mbplan/plan/gaps/gaps.h"
#include "mbplan/report/page.h"

enum {
    MB_STATUS_LEAST_COLUMNS = 40 /* Room for a month's name, and a character for each day. */
};

typedef struct {
    const MbSurvey *survey;
    const MbGaps *gaps;
    const MbWindow *windows; /* For each of the survey's models, its expected batches in range. */
    bool has_start;          /* If not, the text shows only the latest part of the windows. */
    int columns;
} MbStatus;

/* Works out the `windows` of a status. */
bool mb_status_windows(const MbSurvey *survey, MbRange range, MbWindow *windows, GError **error);

/* The MbBatchSpan in the window of the survey's model at `index`. */
GArray *mb_status_spans(const MbStatus *status, guint index);

/* A calendar if there is one model, and otherwise a strip for each. */
void mb_status_print_text(const MbPage *page, const MbStatus *status);

void mb_status_print_json(const MbPage *page, const MbStatus *status);
