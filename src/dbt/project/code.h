/* What a microbatch model's raw code tells: its SQL if that fits the template subset, and in any
 * case which parents it reads whole and whether it reads itself. */
#pragma once

#include "setup.h"

/* `json` is the node in the digest. `parents` are the digest's nodes that it names, one for each of
 * its dependencies and in the same order. */
void mb_dbt_code_read(const MbProject *project, MbNode *node, const json_t *json,
                      const GPtrArray *parents);

/* Drops the node's SQL and hooks, so that only dbt can render them. The first reason is kept. */
void mb_dbt_refuse_sql(MbNode *node, const char *format, ...) G_GNUC_PRINTF(2, 3);
