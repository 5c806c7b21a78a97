/* Two builders that merge into one window at once both insert its rows. So `mbplan dbt` takes the
 * locks of its models before dbt starts. It must run in the end, though, even without them. */
#pragma once

#include "mbplan/base/clock.h"
#include "mbplan/ledger/ledger.h"
#include "mbplan/project/project.h"
#include "mbplan/time/windows.h"

/* The models whose locks were not to be had. */
typedef struct MbContested MbContested;

/* Waits for up to `wait` in all. The locks last until the ledger is closed. Trouble is only logged.
 */
MbContested *mb_locks_before_dbt_take(MbLedger *ledger, const MbProject *project,
                                      const GPtrArray *models, int64_t wait);
void mb_contested_free(MbContested *contested);

/* Fails the windows of `built` that another run has been building meanwhile. `job` is this run's.
 */
bool mb_contested_settle(const MbContested *contested, MbLedger *ledger, MbSeries series,
                         const MbWindows *built, const char *job, MbTime now, GError **error);
