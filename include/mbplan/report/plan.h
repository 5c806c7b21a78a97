/* A plan, for people, programs, shells and SQL clients. */
#pragma once

#include "mbplan/dialect/dialect.h"
#include "mbplan/plan/pasteable.h"
#include "mbplan/report/page.h"

/* A row for each run of batches, and a line with the total. */
void mb_plan_print_text(const MbPage *page, const MbPlan *plan, const char *target);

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
