/* The nightly report, in each of its formats. */
#pragma once

#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/plan/report.h"
#include "mbplan/report/incidents.h"
#include "mbplan/report/page.h"

typedef struct {
    const MbReport *report;
    const MbInvocation *invocation;
    const char *repair_all;   /* The one command that repairs everything; NULL if none would. */
    const GPtrArray *volumes; /* MbVolume, for HTML's charts of rows; NULL leaves those out. */
} MbNightly;

static inline MbOverview mb_nightly_overview(const MbNightly *nightly)
{
    const MbReport *report = nightly->report;
    return (MbOverview){report->survey, report->gaps, report->incidents, nightly->invocation};
}

typedef void (*MbNightlyFormat)(const MbPage *page, const MbNightly *nightly);

/* What `format` prints, without colour. */
char *mb_nightly_render(MbNightlyFormat format, const MbNightly *nightly);

void mb_nightly_print_text(const MbPage *page, const MbNightly *nightly);
void mb_nightly_print_markdown(const MbPage *page, const MbNightly *nightly);
void mb_nightly_print_html(const MbPage *page, const MbNightly *nightly);
void mb_nightly_print_json(const MbPage *page, const MbNightly *nightly);
void mb_nightly_print_csv(const MbPage *page, const MbNightly *nightly);
void mb_nightly_print_prometheus(const MbPage *page, const MbNightly *nightly);

/* The sentences that the formats share, as plain text that each must escape in its own way. */

/* "3 gaps in 2 of 14 models on prod: 1 new, 2 still open; 1 repaired" or "No gaps in ...". */
char *mb_nightly_verdict(const MbReport *report);

/* The verdict after the number of incidents, for the one line that a notification shows. */
char *mb_nightly_headline(const MbNightly *nightly);

/* "new", "open for 3 days" or "grew, open for 3 days". */
char *mb_nightly_age(const MbReport *report, guint gap);

/* What to paste for that backfill: the repair; or `record` or `adopt` where no repair would
 * work. `lead` gets the words that introduce it. */
char *mb_nightly_remedy(const MbNightly *nightly, guint backfill, char **lead);

/* What was verified and what was not, a sentence each. */
GStrv mb_nightly_verification(const MbReport *report);
