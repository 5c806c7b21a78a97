/* Whatever a repair builds must get the vars that its job gives it, or its rows will differ from
 * their neighbours. One command has one set of vars, and the tables may be of several jobs. */
#pragma once

#include "mbplan/plan/survey.h"

/* The vars that these MbModel need, if the command lacks any of them; otherwise NULL. The command
 * may give other values, or say with '{}' that it wants none. */
const char *mb_survey_lacking_vars(const MbSurvey *survey, const GPtrArray *tables);

/* Fails with MB_ERROR_REFUSED if those `vars` are not NULL. */
bool mb_check_no_vars_lack(const char *vars, GError **error);

typedef struct {
    const char *vars; /* For a proposed command; NULL if it needs none, or they hold a secret. */
    bool spares_children; /* Their jobs have other values, so they need commands of their own. */
    bool is_in_conflict;  /* So has a table that the repair cannot leave out. */
} MbRepairVars;

MbRepairVars mb_survey_repair_vars(const MbSurvey *survey, const MbModel *model, bool refreshes);

/* Whether any table that a repair of the model and its children may build reads a var. */
bool mb_repair_reads_vars(const MbProject *project, const MbModel *model);
