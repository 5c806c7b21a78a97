#include "running.h"

#include "ledger/index/entries.h"
#include "ledger/store/file.h"

#define RUNNING_NOTES "lock_notes WHERE target = ?1 AND model = ?2 AND kind = 'running'"
#define IN_FLIGHT "entries_in_flight WHERE target = ?1 AND model = ?2"

bool mb_running_begin(MbLedger *ledger, MbSeries series, int64_t seq, GError **error)
{
    return mb_query_run(ledger->db, "INSERT INTO lock_notes VALUES (?1, ?2, 'running', ?3)",
                        MB_PARAMS(MB_PARAM_SERIES(series), mb_param_int(seq)), error);
}

bool mb_running_end(MbLedger *ledger, MbSeries series, const MbEntry *entry, GError **error)
{
    return mb_query_run(
        ledger->db,
        "DELETE FROM " RUNNING_NOTES " AND value IN (SELECT i.seq FROM series AS s "
        "CROSS JOIN reaches AS r ON r.series = s.id CROSS JOIN entry_index AS i "
        "USING (series, reach) WHERE (s.target, s.model, lo, uid) = (?1, ?2, ?3, ?4))",
        MB_PARAMS(MB_PARAM_SERIES(series), mb_param_int(entry->window.start),
                  mb_param_int(entry->uid)),
        error);
}

/* Goes through `rows`, which is at its first, and asks the file as it is now. That takes another
 * connection, since this one is in a snapshot. */
static bool none_has_ended(MbLedger *ledger, MbSeries series, MbQuery *rows, bool *none,
                           GError **error)
{
    g_autoptr(MbDatabase) now = mb_file_open_again(ledger->db, error);
    int64_t id = 0;
    if (now == NULL || !mb_series_find(now, series, &id, error)) {
        return false;
    }
    do {
        MbEntry like = {.window = mb_query_window(rows, 0), .uid = mb_query_int(rows, 2)};
        g_autoptr(MbEntry) entry = NULL;
        if (!mb_index_find_entry(now, id, &like, &entry, error)) {
            return false;
        }
        *none = entry == NULL || entry->status == MB_ENTRY_RUNNING;
    } while (*none && mb_query_next(rows));
    return mb_query_ok(rows, error);
}

/* A free lock alone proves nothing: its owner may have finished and left since the snapshot. It
 * died only if its entries still have no outcome after the lock was seen free. */
bool mb_running_have_died(MbLedger *ledger, MbSeries series, bool *died, GError **error)
{
    g_auto(MbQuery) rows = mb_query(ledger->db, "SELECT lo, hi, uid FROM " IN_FLIGHT,
                                    MB_PARAMS(MB_PARAM_SERIES(series)));
    bool locked = false;
    *died = false;
    if (!mb_query_next(&rows)) {
        return mb_query_ok(&rows, error);
    }
    return ledger->store->is_locked(ledger->store, series, &locked, error) &&
           (locked || none_has_ended(ledger, series, &rows, died, error));
}

static bool window_in_flight(MbLedger *ledger, MbSeries series, MbWindow *window, GError **error)
{
    g_auto(MbQuery) row = mb_query(ledger->db, "SELECT min(lo), max(hi) FROM " IN_FLIGHT,
                                   MB_PARAMS(MB_PARAM_SERIES(series)));
    *window = mb_query_next(&row) ? mb_query_window(&row, 0) : (MbWindow){0};
    return mb_query_ok(&row, error);
}

static bool drop_notes(MbLedger *ledger, MbSeries series, MbWindow window, GError **error)
{
    MbEdit *edit = mb_edit_open(ledger->edits, series, error);
    if (edit == NULL) {
        return false;
    }
    edit->dirty = window;
    return mb_query_run(ledger->db, "DELETE FROM " RUNNING_NOTES,
                        MB_PARAMS(MB_PARAM_SERIES(series)), error);
}

bool mb_running_abandon(MbLedger *ledger, MbSeries series, GError **error)
{
    MbWindow window;
    return window_in_flight(ledger, series, &window, error) &&
           (mb_window_is_empty(window) ||
            (mb_ledger_begin(ledger, error) &&
             mb_ledger_end(ledger, drop_notes(ledger, series, window, error), error)));
}
