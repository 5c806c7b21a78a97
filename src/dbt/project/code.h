/* What a microbatch model's raw code tells: its SQL if that fits the template subset, and in any
 * case which parents it reads whole and whether it reads itself. */
#pragma once

#include "mbplan/dbt/project/setup.h"
#include "mbplan/project/draft.h"

/* `node` is in the digest. `draft` has one dependency for each of `parents`, the digest's nodes
 * that it names, in the same order. */
void mb_dbt_code_read(MbDraft *draft, const json_t *node, const GPtrArray *parents,
                      const MbConfig *config);
