#include "session_zone.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

#include <stdatomic.h>

#define UNKNOWN                                                                                    \
    "cannot learn the time zone of dbt's session, for which event_time_zone can stand in"

enum {
    VALUE_COLUMN = 1
};

static bool needs_zone(const MbTable *table)
{
    return table->event_time != NULL && mb_table_awaits_zone(table);
}

static bool receive_zone(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    const MbRows *rows = answer->rows;
    bool is_one_setting = rows->height == 1 && rows->width > VALUE_COLUMN;
    const char *name = is_one_setting ? mb_rows_text(rows, 0, VALUE_COLUMN) : NULL;
    if (name == NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the warehouse names none");
    }
    const MbZone *zone = mb_zone_find(name, NULL);
    if (zone == NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "this machine knows no zone '%s'", name);
    }
    mb_log(MB_LOG_DEBUG, "dbt's session is in %s", name);
    const MbZone *unknown = NULL;
    atomic_compare_exchange_strong(&question->table->dbt_session->zone, &unknown, zone);
    return true;
}

static bool is_asked(const MbReader *reader)
{
    mb_foreach (const MbQuestion, question, reader->questions) {
        if (question->receive == receive_zone && mb_question_is_wanted(question)) {
            return true;
        }
    }
    return false;
}

void mb_ask_session_zone(MbReader *reader, const MbTable *table, MbTimeout timeout, GError **error)
{
    if (!needs_zone(table) || is_asked(reader)) {
        return;
    }
    GPtrArray *statements = g_ptr_array_new_with_free_func(g_free);
    g_ptr_array_add(statements, g_strdup(mb_sql_users_zone(reader->dialect)));
    mb_reader_ask(reader, (MbQuestion){.ask = MB_ASK_ROWS,
                                       .table = table,
                                       .statements = statements,
                                       .doing = g_strdup(UNKNOWN),
                                       .timeout = timeout,
                                       .receive = receive_zone,
                                       .error = error});
}

bool mb_session_zone_check(const MbTable *table, GError **error)
{
    return !needs_zone(table) || mb_fail(error, MB_ERROR_WAREHOUSE, UNKNOWN);
}
