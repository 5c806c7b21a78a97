#include "series.h"

#include <string.h>

static guint hash_series(const void *key)
{
    const MbSeries *series = key;
    return g_str_hash(series->target) * 31 + g_str_hash(series->model);
}

static gboolean same_series(const void *a, const void *b)
{
    const MbSeries *first = a;
    const MbSeries *second = b;
    return strcmp(first->model, second->model) == 0 && strcmp(first->target, second->target) == 0;
}

static void free_edit(void *value)
{
    MbEdit *edit = value;
    g_free((char *)edit->series.target);
    g_free((char *)edit->series.model);
    g_free(edit);
}

MbEdits *mb_edits_new(MbDatabase *db)
{
    MbEdits *edits = g_new(MbEdits, 1);
    *edits = (MbEdits){
        .db = db,
        .all = g_ptr_array_new_with_free_func(free_edit),
        .by_series = g_hash_table_new(hash_series, same_series),
        .clocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    return edits;
}

void mb_edits_forget(MbEdits *edits)
{
    g_hash_table_remove_all(edits->by_series);
    g_hash_table_remove_all(edits->clocks);
    g_ptr_array_set_size(edits->all, 0);
    edits->last_id = 0;
}

void mb_edits_free(MbEdits *edits)
{
    g_hash_table_unref(edits->by_series);
    g_hash_table_unref(edits->clocks);
    g_ptr_array_unref(edits->all);
    g_free(edits);
}

bool mb_series_find(MbDatabase *db, MbSeries series, int64_t *id, GError **error)
{
    *id = 0;
    return mb_query_number(db, "SELECT id FROM series WHERE target = ?1 AND model = ?2",
                           MB_PARAMS(MB_PARAM_SERIES(series)), id, error);
}

static bool find_or_add(MbDatabase *db, MbSeries series, int64_t *id, GError **error)
{
    return mb_series_find(db, series, id, error) &&
           (*id != 0 || (mb_query_run(db, "INSERT INTO series (target, model) VALUES (?1, ?2)",
                                      MB_PARAMS(MB_PARAM_SERIES(series)), error) &&
                         mb_series_find(db, series, id, error)));
}

static MbTime *open_clock(MbEdits *edits, const char *target, GError **error)
{
    MbTime *clock = g_hash_table_lookup(edits->clocks, target);
    MbTime latest = MB_TIME_MIN;
    if (clock == NULL && mb_query_number(edits->db, "SELECT latest FROM clocks WHERE target = ?1",
                                         MB_PARAMS(mb_param_text(target)), &latest, error)) {
        clock = g_memdup2(&latest, sizeof latest);
        g_hash_table_insert(edits->clocks, g_strdup(target), clock);
    }
    return clock;
}

MbEdit *mb_edit_open(MbEdits *edits, MbSeries series, GError **error)
{
    if (!mb_database_check_writing(edits->db, error)) {
        return NULL;
    }
    MbEdit *edit = g_hash_table_lookup(edits->by_series, &series);
    if (edit != NULL) {
        return edit;
    }
    if (edits->all->len == 0 &&
        !mb_query_number(edits->db, "SELECT id FROM last_entry", NULL, &edits->last_id, error)) {
        return NULL;
    }
    int64_t id = 0;
    MbTime *clock = open_clock(edits, series.target, error);
    if (clock == NULL || !find_or_add(edits->db, series, &id, error)) {
        return NULL;
    }
    edit = g_new(MbEdit, 1);
    *edit = (MbEdit){{g_strdup(series.target), g_strdup(series.model)}, .id = id, .clock = clock};
    g_ptr_array_add(edits->all, edit);
    g_hash_table_insert(edits->by_series, &edit->series, edit);
    return edit;
}

bool mb_edits_store_counters(const MbEdits *edits, GError **error)
{
    GHashTableIter clocks;
    void *target = NULL;
    void *clock = NULL;
    g_hash_table_iter_init(&clocks, edits->clocks);
    while (g_hash_table_iter_next(&clocks, &target, &clock)) {
        if (!mb_query_run(edits->db,
                          "INSERT INTO clocks VALUES (?1, ?2) "
                          "ON CONFLICT DO UPDATE SET latest = ?2 WHERE latest < ?2",
                          MB_PARAMS(mb_param_text(target), mb_param_int(*(MbTime *)clock)),
                          error)) {
            return false;
        }
    }
    return edits->all->len == 0 || mb_query_run(edits->db,
                                                "INSERT INTO last_entry (rowid, id) VALUES (1, ?1) "
                                                "ON CONFLICT DO UPDATE SET id = ?1 WHERE id < ?1",
                                                MB_PARAMS(mb_param_int(edits->last_id)), error);
}
