/* What it takes to read tables through one of dbt's adapters, in place of a driver. */
#pragma once

#include "mbplan/dialect/dialect.h"

typedef struct {
    const char *type; /* As dbt names it. */
    const MbDialect *dialect;
    const char *session;    /* Puts the session in UTC, where the dialect needs that; or NULL. */
    const char *for_models; /* In its place, leaves it in the zone that dbt builds in; or NULL. */

    /* Where the adapter blurs types, a query for (name, type) as the driver spells them. "{}"
     * stands for the table's name as a string in the first, and for a query in the second. */
    const char *columns_of_table, *columns_of_query;

    bool has_marks; /* Its SQL holds the marks below, for which the reader puts dbt's macros. */
} MbAdapter;

/* Any adapter can be read: one that mbplan does not know, through dbt's own portable macros. */
MbAdapter mb_adapter_find(const char *type);

/* Control characters, since no SQL has a use for them. */
#define MB_SQL_MARK_SECONDS_OF "\x01" /* The seconds from 1970 to the time up to the next mark. */
#define MB_SQL_MARK_END "\x02"
#define MB_SQL_MARK_TIMESTAMP "\x03" /* The name of that type. */
#define MB_SQL_MARK_QUOTE "\x04"     /* On either side of a name. */
