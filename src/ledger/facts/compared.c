/* When `diff` last compared each part of a model's time. This is one fact, and not an entry for
 * each batch, so that a diff every night does not grow the ledger. */
#include "common.h"

#include "mbplan/ledger/facts.h"

enum {
    MOST_SPANS = 500 /* `gaps` reads them all. */
};

static json_t *spans_json(const GArray *spans)
{
    json_t *list = json_array();
    mb_foreach (const MbComparedSpan, span, spans) {
        json_t *item = json_object();
        mb_line_put_time(item, "start", span->window.start);
        mb_line_put_time(item, "end", span->window.end);
        mb_line_put_time(item, "at", span->at);
        json_array_append_new(list, item);
    }
    return list;
}

static bool parse_spans(const json_t *list, GArray *spans, GError **error)
{
    static const char *const required[] = {"start", "end", "at", NULL};
    for (size_t i = 0; i < json_array_size(list); i++) {
        const json_t *item = json_array_get(list, i);
        MbComparedSpan span = {0};
        if (!mb_line_require(item, required, error) ||
            !mb_line_time(item, "start", NULL, &span.window.start, error) ||
            !mb_line_time(item, "end", NULL, &span.window.end, error) ||
            !mb_line_time(item, "at", NULL, &span.at, error)) {
            return false;
        }
        if (mb_window_is_empty(span.window)) {
            return mb_line_refuse(item, "end", "it must be after 'start'", error);
        }
        mb_compared_put(spans, span);
    }
    return true;
}

/* [{"start", "end", "at"}, ...] */
static bool read_spans(const json_t *line, const char *key, json_t **value, GError **error)
{
    const json_t *given = json_object_get(line, key);
    if (!json_is_array(given)) {
        return mb_line_refuse(line, key, "give a list, as it was exported", error);
    }
    g_autoptr(GArray) spans = mb_compared_new();
    bool ok = parse_spans(given, spans, error);
    *value = ok ? spans_json(spans) : NULL;
    return ok;
}

const MbFactKind mb_kind_compared = {
    "compared",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
        {"windows", read_spans, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_compared(MbLedger *ledger, MbSeries series, GArray *spans, GError **error)
{
    json_auto_t *fact = NULL;
    return mb_facts_find(ledger, &mb_kind_compared, series, NULL, &fact, error) &&
           parse_spans(json_object_get(fact, "windows"), spans, error);
}

bool mb_ledger_add_compared(MbLedger *ledger, MbSeries series, const GArray *spans, GError **error)
{
    g_autoptr(GArray) all = mb_compared_new();
    if (!mb_ledger_compared(ledger, series, all, error)) {
        return false;
    }
    mb_foreach (const MbComparedSpan, span, spans) {
        mb_compared_put(all, *span);
    }
    mb_compared_limit(all, MOST_SPANS);
    json_auto_t *line = json_pack("{s:o}", "windows", spans_json(all));
    mb_line_put_text(line, "model", series.model);
    return mb_facts_set(ledger, &mb_kind_compared, series, line, mb_compared_latest(spans), error);
}
