/* Everything that a report says, as plain data for every format and every channel. */
#pragma once

#include "mbplan/plan/answers.h"
#include "mbplan/plan/diff.h"
#include "mbplan/plan/gaps/news.h"
#include "mbplan/plan/incidents/incidents.h"

typedef struct {
    const MbModel *model;
    char *text;
} MbAdvice;

/* Its lists are in dependency order, then by time. */
typedef struct {
    MbSurvey *survey;
    MbGaps *gaps;
    MbIncidents *incidents; /* The new ones come first. */
    GArray *ages;           /* An MbGapAge for each gap. */
    GArray *estimates;      /* For each backfill, int64_t microseconds or MB_UNKNOWN. */
    GArray *repaired;       /* MbBatches */
    GArray *advice;         /* MbAdvice */
    MbTime previous;        /* When the last report was made; MB_TIME_MIN if this is the first. */

    /* The caller sets these. With --verify, one of the two is not NULL. */
    const GArray *verified; /* MbInspection */
    const GError *verify_error;

    /* With --diff, one or both of these. */
    const GArray *diffs; /* MbModelDiff */
    const GError *diff_error;

    GPtrArray *memos; /* Private: what to remember of each model. */
} MbReport;

static inline const MbGap *mb_report_gap(const MbReport *report, guint index)
{
    return &g_array_index(report->gaps->gaps, MbGap, index);
}

static inline const MbGapAge *mb_report_age(const MbReport *report, guint index)
{
    return &g_array_index(report->ages, MbGapAge, index);
}

/* Sets `incidents`, once the gaps have their ages. */
void mb_report_find_incidents(MbReport *report);

guint mb_report_count_new(const MbReport *report);

/* Whether --verify or --diff was asked for. */
bool mb_report_tried_verify(const MbReport *report);

/* Whether one was, and failed for any model. */
bool mb_report_verify_failed(const MbReport *report);

/* No gap is known, and no doubt. */
bool mb_report_is_fine(const MbReport *report);

/* How many rows a model's latest batches hold. */
typedef struct {
    MbWindow window; /* Whole batches. */
    guint batches;

    /* One for each batch: the count of its last success. It is MB_UNKNOWN if there was none, if
     * that counted nothing, or if it built some other window, such as a whole range. */
    int64_t rows[];
} MbVolume;
