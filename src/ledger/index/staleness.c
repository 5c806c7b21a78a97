#include "mbplan/ledger/staleness.h"

#include "ledger/internal.h"

#include <jansson.h>

bool mb_ledger_staleness(MbLedger *ledger, MbSeries series, MbStaleness *staleness, GError **error)
{
    *staleness = (MbStaleness){.spans = mb_spans_new()};
    g_auto(MbQuery) row = mb_query(ledger->db,
                                   "SELECT id, unsettled_lo, unsettled_hi, stale_premises "
                                   "FROM series WHERE target = ?1 AND model = ?2",
                                   MB_PARAMS(MB_PARAM_SERIES(series)));
    if (!mb_query_next(&row)) {
        return mb_query_ok(&row, error);
    }
    staleness->unsettled = mb_window_intersect(mb_query_window(&row, 1), MB_ALL_TIME);
    staleness->premises = g_strdup(mb_query_text(&row, 3));
    g_auto(MbQuery) spans = mb_query(
        ledger->db, "SELECT lo, hi, as_of, note FROM stale_spans WHERE series = ?1 ORDER BY lo",
        MB_PARAMS(mb_param_int(mb_query_int(&row, 0))));
    while (mb_query_next(&spans)) {
        MbSpan span = {
            .window = mb_query_window(&spans, 0),
            .state = MB_STATE_STALE,
            .as_of = mb_query_int(&spans, 2),
            .note = (char *)mb_query_text(&spans, 3),
        };
        mb_spans_append(staleness->spans, &span);
    }
    return mb_query_ok(&spans, error);
}

void mb_staleness_clear(MbStaleness *staleness)
{
    g_clear_pointer(&staleness->premises, g_free);
    g_clear_pointer(&staleness->spans, g_array_unref);
}

bool mb_ledger_store_staleness(MbLedger *ledger, MbSeries series, const MbStaleness *staleness,
                               GError **error)
{
    int64_t id = 0;
    if (!mb_database_check_writing(ledger->db, error) ||
        !mb_series_find(ledger->db, series, &id, error)) {
        return false;
    }
    bool ok =
        mb_query_run(ledger->db, "UPDATE series SET stale_premises = ?2 WHERE id = ?1",
                     MB_PARAMS(mb_param_int(id), mb_param_text(staleness->premises)), error) &&
        mb_query_run(ledger->db, "DELETE FROM stale_spans WHERE series = ?1",
                     MB_PARAMS(mb_param_int(id)), error);
    for (guint i = 0; ok && i < staleness->spans->len; i++) {
        const MbSpan *span = &g_array_index(staleness->spans, MbSpan, i);
        ok = mb_query_run(ledger->db, "INSERT INTO stale_spans VALUES (?1, ?2, ?3, ?4, ?5)",
                          MB_PARAMS(mb_param_int(id), MB_PARAM_WINDOW(span->window),
                                    mb_param_int(span->as_of), mb_param_text(span->note)),
                          error);
    }
    return ok;
}

bool mb_ledger_settle(MbLedger *ledger, const char *target, const char *const *models,
                      GError **error)
{
    json_auto_t *list = json_array();
    for (; *models != NULL; models++) {
        json_array_append_new(list, json_string(*models));
    }
    g_autofree char *names = json_dumps(list, JSON_COMPACT);
    return mb_database_check_writing(ledger->db, error) &&
           mb_query_run(ledger->db, "settle.sql",
                        MB_PARAMS(mb_param_text(target), mb_param_text(names)), error);
}
