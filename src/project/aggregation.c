#include "mbplan/project/aggregation.h"

#include <glib.h>

#define ROW_NUMBER "\\brow_number\\s*\\(\\s*\\)\\s*over\\b"

static bool matches(const char *pattern, const char *sql)
{
    return g_regex_match_simple(pattern, sql, G_REGEX_CASELESS, 0);
}

MbAggregation mb_aggregation_of(const char *sql)
{
    if (matches(ROW_NUMBER "(*SKIP)(*FAIL)|\\)\\s*over\\b", sql)) {
        return MB_AGGREGATION_WINDOWS;
    }
    if (matches("\\bgroup[\\s_]+by\\b", sql)) { /* dbt_utils has a macro group_by(). */
        return MB_AGGREGATION_GROUPS;
    }
    return matches(ROW_NUMBER "|\\bdistinct\\s+on\\b", sql) ? MB_AGGREGATION_PICKS
                                                            : MB_AGGREGATION_NONE;
}

/* The call is in the item of the select list that has the column's name. */
bool mb_aggregates_column(const char *sql, const char *column)
{
    g_autofree char *name = g_regex_escape_string(column, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\b(min|max)\\s*(\\(([^()]++|(?2))*\\))((?!\\b(from|select)\\b)[^,])*[\\s\"`]%s\\b", name);
    return matches(pattern, sql);
}
