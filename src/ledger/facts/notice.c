/* A notice about a model's table, as against one attempt. One that is withdrawn stays as a fact
 * with no detail, so that a merge cannot bring it back. */
#include "common.h"

#include "mbplan/base/json.h"
#include "mbplan/ledger/facts.h"

static bool read_detail(const json_t *line, const char *key, json_t **value, GError **error)
{
    const char *text = NULL;
    bool ok = mb_line_text(line, key, &text, error);
    *value = text != NULL ? json_string(text) : NULL;
    return ok;
}

static json_t *window_json(MbWindow window)
{
    json_t *object = json_object();
    mb_line_put_time(object, "start", window.start);
    mb_line_put_time(object, "end", window.end);
    return object;
}

enum {
    MOST_WINDOWS = 1000 /* More are joined with their neighbours, so that the line stays short. */
};

/* [{"start", "end"}, ...]: the parts of the notice's window that it concerns, if not all. */
static bool read_windows(const json_t *line, const char *key, json_t **value, GError **error)
{
    static const char *const ends[] = {"start", "end", NULL};
    const json_t *given = json_object_get(line, key);
    json_auto_t *windows = json_array();
    if (given != NULL && !json_is_null(given) && !json_is_array(given)) {
        return mb_line_refuse(line, key, "give a list, as it was exported", error);
    }
    for (size_t i = 0; i < json_array_size(given); i++) {
        const json_t *item = json_array_get(given, i);
        MbWindow window = {0};
        if (!mb_line_require(item, ends, error) ||
            !mb_line_time(item, "start", NULL, &window.start, error) ||
            !mb_line_time(item, "end", NULL, &window.end, error) ||
            (mb_window_is_empty(window) &&
             !mb_line_refuse(item, "end", "it must be after 'start'", error))) {
            return false;
        }
        json_array_append_new(windows, window_json(window));
    }
    *value = json_array_size(windows) > 0 ? json_incref(windows) : NULL;
    return true;
}

const MbFactKind mb_kind_notice = {
    "notice",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"kind", mb_fact_text, MB_FIELD_IN_UID},
        {"start", mb_fact_time, MB_FIELD_REQUIRED},
        {"end", mb_fact_time, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
        {"detail", read_detail, MB_FIELD_OPTIONAL},
        {"windows", read_windows, MB_FIELD_OPTIONAL},
    },
};

static MbWindow window_of(const json_t *fact)
{
    return (MbWindow){mb_fact_time_of(fact, "start"), mb_fact_time_of(fact, "end")};
}

static json_t *line_of(MbSeries series, const MbNotice *notice)
{
    json_t *line = window_json(notice->window);
    mb_line_put_text(line, "kind", notice->kind);
    mb_line_put_text(line, "model", series.model);
    mb_line_put_time(line, "at", notice->at);
    mb_line_put_text(line, "detail", notice->detail);
    return line;
}

bool mb_ledger_add_notice(MbLedger *ledger, MbSeries series, const MbNotice *notice, GError **error)
{
    json_auto_t *line = line_of(series, notice);
    return mb_facts_merge(ledger, &mb_kind_notice, series, line, NULL, error);
}

static json_t *list_windows(const MbWindows *where)
{
    json_t *windows = json_array();
    guint step = (where->len + MOST_WINDOWS - 1) / MOST_WINDOWS;
    for (guint i = 0; where->len > 1 && i < where->len; i += step) {
        MbWindow joined = {where->at[i].start, where->at[MIN(i + step, where->len) - 1].end};
        json_array_append_new(windows, window_json(joined));
    }
    return windows;
}

bool mb_ledger_set_notice(MbLedger *ledger, MbSeries series, const MbSearch *search, GError **error)
{
    json_auto_t *kind = json_pack("{s:s}", "kind", search->kind);
    json_auto_t *known = NULL;
    if (!mb_facts_find(ledger, &mb_kind_notice, series, kind, &known, error)) {
        return false;
    }
    bool is_found = search->where->len > 0;
    bool stands = mb_json_text(known, "detail") != NULL &&
                  mb_window_overlaps(window_of(known), search->searched);
    if (!is_found && !stands) {
        return true;
    }
    MbNotice notice = {search->kind, is_found ? mb_windows_hull(search->where) : search->searched,
                       is_found ? (char *)search->detail : NULL,
                       MAX(search->at, mb_fact_time_of(known, "at") + 1)};
    json_auto_t *line = line_of(series, &notice);
    json_object_set_new(line, "windows", list_windows(search->where));
    return mb_facts_merge(ledger, &mb_kind_notice, series, line, NULL, error);
}

bool mb_ledger_notices(MbLedger *ledger, MbSeries series, GArray *notices, GError **error)
{
    json_auto_t *facts = mb_facts_list(ledger, &mb_kind_notice, series, error);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        const json_t *windows = json_object_get(fact, "windows");
        const char *detail = mb_json_text(fact, "detail");
        for (size_t j = 0; detail != NULL && j < MAX(json_array_size(windows), 1); j++) {
            MbNotice notice = {g_intern_string(mb_json_text(fact, "kind")),
                               window_of(windows != NULL ? json_array_get(windows, j) : fact),
                               g_strdup(detail), mb_fact_time_of(fact, "at")};
            g_array_append_val(notices, notice);
        }
    }
    return facts != NULL;
}
