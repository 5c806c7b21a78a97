/* What a dbt job may touch, for a shared store without leases: see mb_ledger_expect(). With any
 * other ledger these do nothing. */
#pragma once

#include "mbplan/dbt/process/launch.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"

typedef struct {
    MbLedger *ledger;
    const MbProject *project;
    const MbDbtLaunch *launch;
    MbTime now;
} MbDbtJob;

/* Before dbt starts. `models` are the microbatch models that it will build. */
void mb_dbt_job_announce(MbDbtJob job, const GPtrArray *models);

/* dbt has begun `batch`. If that was not foreseen, nor were the batches that will follow it. */
void mb_dbt_job_expect_from(MbDbtJob job, const MbModel *model, MbWindow batch);
