/* Series, and what a transaction keeps in memory about those that it writes to. Spans and clocks
 * are stored once at its end, which is what makes a large import fast. */
#include "ledger/internal.h"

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

GHashTable *mb_edits_new(void)
{
    return g_hash_table_new_full(hash_series, same_series, NULL, free_edit);
}

bool mb_series_find(MbLedger *ledger, MbSeries series, int64_t *id, GError **error)
{
    *id = 0;
    return mb_query_number(ledger, "SELECT id FROM series WHERE target = ?1 AND model = ?2",
                           MB_PARAMS(mb_param_text(series.target), mb_param_text(series.model)), id,
                           error);
}

static bool find_or_add(MbLedger *ledger, MbSeries series, int64_t *id, GError **error)
{
    if (!mb_series_find(ledger, series, id, error)) {
        return false;
    }
    return *id != 0 ||
           (mb_query_run(ledger, "INSERT INTO series (target, model) VALUES (?1, ?2)",
                         MB_PARAMS(mb_param_text(series.target), mb_param_text(series.model)),
                         error) &&
            mb_series_find(ledger, series, id, error));
}

static MbTime *open_clock(MbLedger *ledger, const char *target, GError **error)
{
    MbTime *clock = g_hash_table_lookup(ledger->clocks, target);
    MbTime latest = MB_TIME_MIN;
    if (clock == NULL && mb_query_number(ledger, "SELECT latest FROM clocks WHERE target = ?1",
                                         MB_PARAMS(mb_param_text(target)), &latest, error)) {
        clock = g_memdup2(&latest, sizeof latest);
        g_hash_table_insert(ledger->clocks, g_strdup(target), clock);
    }
    return clock;
}

MbEdit *mb_edit_open(MbLedger *ledger, MbSeries series, GError **error)
{
    if (!mb_ledger_check_writing(ledger, error)) {
        return NULL;
    }
    MbEdit *edit = g_hash_table_lookup(ledger->edits, &series);
    if (edit != NULL) {
        return edit;
    }
    if (g_hash_table_size(ledger->edits) == 0 &&
        !mb_query_number(ledger, "SELECT id FROM last_entry", NULL, &ledger->last_id, error)) {
        return NULL;
    }
    int64_t id = 0;
    MbTime *clock = open_clock(ledger, series.target, error);
    if (clock == NULL || !find_or_add(ledger, series, &id, error)) {
        return NULL;
    }
    edit = g_new(MbEdit, 1);
    *edit = (MbEdit){
        .series = {g_strdup(series.target), g_strdup(series.model)},
        .id = id,
        .clock = clock,
    };
    g_hash_table_insert(ledger->edits, &edit->series, edit);
    return edit;
}

bool mb_edits_flush(MbLedger *ledger, GError **error)
{
    GHashTableIter each;
    void *key;
    void *value;
    for (g_hash_table_iter_init(&each, ledger->edits);
         g_hash_table_iter_next(&each, NULL, &value);) {
        if (!mb_spans_refresh(ledger, value, error)) {
            return false;
        }
    }
    for (g_hash_table_iter_init(&each, ledger->clocks);
         g_hash_table_iter_next(&each, &key, &value);) {
        if (!mb_query_run(ledger,
                          "INSERT INTO clocks VALUES (?1, ?2) "
                          "ON CONFLICT DO UPDATE SET latest = ?2 WHERE latest < ?2",
                          MB_PARAMS(mb_param_text(key), mb_param_int(*(MbTime *)value)), error)) {
            return false;
        }
    }
    return g_hash_table_size(ledger->edits) == 0 ||
           mb_query_run(ledger, "UPDATE last_entry SET id = ?1 WHERE id < ?1",
                        MB_PARAMS(mb_param_int(ledger->last_id)), error);
}

bool mb_ledger_set_first_build(MbLedger *ledger, MbSeries series, bool unfinished, GError **error)
{
    int64_t id = 0;
    if (!mb_series_find(ledger, series, &id, error)) {
        return false;
    }
    if (id == 0 && !unfinished) {
        return true; /* Adding the series would give it a history. */
    }
    const MbEdit *edit = mb_edit_open(ledger, series, error);
    return edit != NULL &&
           mb_query_run(ledger,
                        "UPDATE series SET first_build = ?2, "
                        "    first_build_at = max(?3, coalesce(first_build_at + 1, 0)) "
                        "WHERE id = ?1 AND first_build <> ?2",
                        MB_PARAMS(mb_param_int(edit->id), mb_param_int(unfinished),
                                  mb_param_int(*edit->clock)),
                        error);
}

bool mb_series_merge_first_build(MbLedger *ledger, MbSeries series, bool unfinished, MbTime at,
                                 bool *added, GError **error)
{
    const MbEdit *edit = mb_edit_open(ledger, series, error);
    if (edit == NULL ||
        !mb_query_run(ledger,
                      "UPDATE series SET first_build = ?2, first_build_at = ?3 WHERE id = ?1 AND "
                      "(first_build_at IS NULL OR (?3, ?2) > (first_build_at, first_build))",
                      MB_PARAMS(mb_param_int(edit->id), mb_param_int(unfinished), mb_param_int(at)),
                      error)) {
        return false;
    }
    *added = sqlite3_changes(ledger->db) > 0;
    return true;
}
