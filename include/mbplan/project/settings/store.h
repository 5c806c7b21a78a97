/* The setting `ledger_store`: where a target's ledger is shared. */
#pragma once

#include "mbplan/project/target.h"

typedef struct {
    bool is_set;
    char *url;          /* NULL if the store is the warehouse. */
    const char *engine; /* As a type of target; NULL if the warehouse is unknown. */

    /* What is wrong with it, or NULL. Opening the store fails with that, but the project loads, so
     * that `mbplan dbt` can still record. */
    GError *mistake;
} MbStoreSetting;

/* `written` is the target in mbplan.yml. The URL and its password are registered as secrets, and
 * no error quotes them. */
MbStoreSetting mb_store_setting_read(MbValue written, const MbTarget *target);
void mb_store_setting_clear(MbStoreSetting *setting);

static inline bool mb_store_setting_has_leases(const MbStoreSetting *setting)
{
    return setting->is_set && g_strcmp0(setting->engine, "postgres") == 0;
}
