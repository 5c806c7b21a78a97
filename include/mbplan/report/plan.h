/* A plan and what became of it, for people, programs, shells and SQL clients. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/report/page.h"

/* A row for each run of batches, and a line with the total. */
void mb_plan_print_text(const MbPage *page, const MbPlan *plan, const char *target);

/* The line for one finished batch. The model's name is padded to `name_width`. */
void mb_outcome_print_batch(const MbPage *page, const MbModel *model, const MbBatch *batch,
                            int name_width);

/* What was not built and why, then a summary of one line. */
void mb_outcome_print_text(const MbPage *page, const MbPlan *plan, const char *target,
                           int64_t elapsed, bool interrupted);

/* Batches that were executed come with their outcome. `estimates` may be NULL. */
void mb_plan_print_json(const MbPage *page, const MbPlan *plan, const GArray *estimates, MbTime now,
                        const MbInvocation *invocation);

/* The script changes to `folder` first, unless that is NULL. */
void mb_plan_print_shell(const MbPage *page, const MbPlan *plan, const MbInvocation *invocation,
                         const char *folder);

typedef struct {
    const MbSurvey *survey;
    const MbDialect *dialect;
    MbKnownColumns *known_columns;
    bool allow_create;
} MbScriptOptions;

/* Prints the whole script or, on an error, nothing. */
bool mb_plan_print_sql(const MbPage *page, const MbPlan *plan, const MbScriptOptions *options,
                       GError **error);
