/* The tables and views around the batched models. Each is an MbModel too, with only its name, its
 * table and its `dbt` of any use. */
#pragma once

#include "mbplan/project/project.h"

/* All that reads the model at any depth, batched or not, in dependency order. */
GPtrArray *mb_project_below(const MbProject *project, const MbModel *model);

/* dbt's unbatched tables that have rows from `models`, directly or through one another. It stops at
 * a batched model, and lists but does not pass one that a run of dbt would not bring up to date. */
GPtrArray *mb_project_tables_below(const MbProject *project, const GPtrArray *models);

/* `tables`, and the views that the engine drops when dbt replaces those. */
GPtrArray *mb_project_with_views(const MbProject *project, const GPtrArray *tables);

/* The MbDbtTest that would stop the model or its children in a whole `dbt build`, and that dbt does
 * not select with it: those of its inputs, and those that compare it with another table. One that
 * also reads something below it is left for that, which is yet to be repaired. */
GPtrArray *mb_project_tests_around(const MbProject *project, const MbModel *model);
