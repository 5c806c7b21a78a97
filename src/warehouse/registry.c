/* The table of drivers. Each is defined by the driver.c of its folder. */
#include "mbplan/warehouse/registry.h"

#include "driver.h"

extern const MbDriver mb_driver_bigquery, mb_driver_duckdb, mb_driver_postgres, mb_driver_snowflake,
    mb_driver_sqlite, mb_driver_trino;

static const MbDriver *const drivers[] = {
    &mb_driver_bigquery,  &mb_driver_duckdb, &mb_driver_postgres,
    &mb_driver_snowflake, &mb_driver_sqlite, &mb_driver_trino,
};

const MbDriver *mb_driver_find(const char *type)
{
    for (size_t i = 0; i < G_N_ELEMENTS(drivers); i++) {
        if (g_strcmp0(drivers[i]->type, type) == 0) {
            return drivers[i];
        }
    }
    return NULL;
}

bool mb_warehouse_has_driver(const char *type)
{
    return mb_driver_find(type) != NULL;
}

bool mb_warehouse_writes_in_parallel(const char *type)
{
    const MbDriver *driver = mb_driver_find(type);
    return driver != NULL && driver->writes_in_parallel;
}

bool mb_warehouse_estimates(const char *type)
{
    const MbDriver *driver = mb_driver_find(type);
    return driver != NULL && driver->estimate != NULL;
}
