#include "entries.h"

#include "ledger/store/local.h"

static int64_t reach_of(MbWindow window)
{
    int64_t reach = 1;
    while (reach < window.end - window.start) {
        reach *= 2;
    }
    return reach;
}

/* Four parameters: the key of entry_index. */
#define KEY_OF(series_id, entry)                                                                   \
    mb_param_int(series_id), mb_param_int(reach_of((entry)->window)),                              \
        mb_param_int((entry)->window.start), mb_param_int((entry)->uid)

static bool note_reach(MbDatabase *db, MbEdit *edit, int64_t reach, GError **error)
{
    bool is_stored = (edit->reaches & reach) != 0;
    edit->reaches |= reach;
    return is_stored ||
           mb_query_run(db, "INSERT INTO reaches VALUES (?1, ?2) ON CONFLICT DO NOTHING",
                        MB_PARAMS(mb_param_int(edit->id), mb_param_int(reach)), error);
}

static bool note_success(MbDatabase *db, MbEdit *edit, GError **error)
{
    bool is_stored = edit->has_success;
    edit->has_success = true;
    return is_stored ||
           mb_query_run(db, "UPDATE series SET has_success = 1 WHERE id = ?1 AND NOT has_success",
                        MB_PARAMS(mb_param_int(edit->id)), error);
}

bool mb_index_put_entry(MbEdits *edits, MbSeries series, const MbEntry *entry, int64_t seq,
                        GError **error)
{
    MbEdit *edit = mb_edit_open(edits, series, error);
    if (edit == NULL) {
        return false;
    }
    edits->last_id = MAX(edits->last_id, entry->id);
    edit->dirty = mb_window_hull(edit->dirty, entry->window);
    MbTime latest = MAX(entry->read_at, entry->written_at);
    if (latest < MB_TIME_MAX) { /* A clock at the end of time could never tick again. */
        *edit->clock = MAX(*edit->clock, latest);
    }
    return mb_query_run(edits->db, "INSERT OR REPLACE INTO entry_index VALUES (?, ?, ?, ?, ?)",
                        MB_PARAMS(KEY_OF(edit->id, entry), mb_param_int(seq)), error) &&
           note_reach(edits->db, edit, reach_of(entry->window), error) &&
           (entry->status != MB_ENTRY_SUCCESS || note_success(edits->db, edit, error));
}

bool mb_index_find_entry(MbDatabase *db, int64_t series_id, const MbEntry *like, MbEntry **found,
                         GError **error)
{
    g_auto(MbQuery) row =
        mb_query(db, "SELECT * FROM current_entries WHERE (series, reach, lo, uid) = (?, ?, ?, ?)",
                 MB_PARAMS(KEY_OF(series_id, like)));
    *found = NULL;
    return mb_query_next(&row) ? (*found = mb_local_read_entry(&row, NULL, error)) != NULL
                               : mb_query_ok(&row, error);
}

GPtrArray *mb_index_entries(MbDatabase *db, MbSeries series, MbWindow window, GError **error)
{
    g_autoptr(GPtrArray) entries = mb_entries_new();
    if (mb_window_is_empty(window)) {
        return g_steal_pointer(&entries);
    }
    g_auto(MbQuery) row = mb_query(db, "entries_overlapping.sql",
                                   MB_PARAMS(MB_PARAM_SERIES(series), MB_PARAM_WINDOW(window)));
    while (mb_query_next(&row)) {
        MbEntry *entry = mb_local_read_entry(&row, NULL, error);
        if (entry == NULL) {
            return NULL;
        }
        if (entry->status == MB_ENTRY_RUNNING && !mb_local_is_in_flight(&row)) {
            mb_entry_mark_died(entry);
        }
        g_ptr_array_add(entries, entry);
    }
    return mb_query_ok(&row, error) ? g_steal_pointer(&entries) : NULL;
}
