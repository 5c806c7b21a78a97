#include "mbplan/ledger/locks.h"

#include "running.h"

bool mb_ledger_lock(MbLedger *ledger, MbSeries series, bool *taken, GError **error)
{
    g_autofree char *name = mb_series_name(series);
    *taken = g_hash_table_contains(ledger->locked, name);
    if (*taken) {
        return true;
    }
    if (!ledger->db->writes) {
        return mb_database_check_writing(ledger->db, error);
    }
    if (!ledger->store->lock(ledger->store, series, taken, error)) {
        return false;
    }
    if (*taken && !mb_running_abandon(ledger, series, error)) {
        ledger->store->unlock(ledger->store, series);
        *taken = false;
        return false;
    }
    if (*taken) {
        g_hash_table_add(ledger->locked, g_steal_pointer(&name));
    }
    return true;
}

void mb_ledger_unlock(MbLedger *ledger, MbSeries series)
{
    g_autofree char *name = mb_series_name(series);
    if (g_hash_table_remove(ledger->locked, name)) {
        ledger->store->unlock(ledger->store, series);
    }
}

bool mb_ledger_add_lock_note(MbLedger *ledger, MbSeries series, const char *kind, const char *text,
                             GError **error)
{
    return mb_database_check_writing(ledger->db, error) &&
           mb_query_run(
               ledger->db, "INSERT OR REPLACE INTO lock_notes VALUES (?1, ?2, ?3, ?4)",
               MB_PARAMS(MB_PARAM_SERIES(series), mb_param_text(kind), mb_param_text(text)), error);
}

bool mb_ledger_drop_lock_notes(MbLedger *ledger, MbSeries series, const char *kind,
                               const char *text, GError **error)
{
    return mb_database_check_writing(ledger->db, error) &&
           mb_query_run(
               ledger->db,
               "DELETE FROM lock_notes WHERE target = ?1 AND model = coalesce(?2, model) "
               "AND kind = ?3 AND value = coalesce(?4, value)",
               MB_PARAMS(MB_PARAM_SERIES(series), mb_param_text(kind), mb_param_text(text)), error);
}

GPtrArray *mb_ledger_lock_notes(MbLedger *ledger, MbSeries series, const char *kind, GError **error)
{
    g_autoptr(GPtrArray) texts = g_ptr_array_new_with_free_func(g_free);
    g_auto(MbQuery) rows = mb_query(
        ledger->db, "SELECT value FROM lock_notes WHERE target = ?1 AND model = ?2 AND kind = ?3",
        MB_PARAMS(MB_PARAM_SERIES(series), mb_param_text(kind)));
    while (mb_query_next(&rows)) {
        g_ptr_array_add(texts, g_strdup(mb_query_text(&rows, 0)));
    }
    return mb_query_ok(&rows, error) ? g_steal_pointer(&texts) : NULL;
}
