/* The types of target that have a driver, and what each can do. `type` may always be NULL. */
#pragma once

#include <stdbool.h>

typedef struct MbDriver MbDriver;

/* NULL if there is none. */
const MbDriver *mb_driver_find(const char *type);

/* Whether mbplan can connect to this type of target. */
bool mb_warehouse_has_driver(const char *type);

/* Whether several connections can write at once to any gain. */
bool mb_warehouse_writes_in_parallel(const char *type);

/* Whether the engine can tell what a statement would read without running it. */
bool mb_warehouse_estimates(const char *type);
