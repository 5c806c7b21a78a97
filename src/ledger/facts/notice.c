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

const MbFactKind mb_kind_notice = {
    "notice",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"kind", mb_fact_text, MB_FIELD_IN_UID},
        {"start", mb_fact_time, MB_FIELD_REQUIRED},
        {"end", mb_fact_time, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
        {"detail", read_detail, MB_FIELD_OPTIONAL},
    },
};

static MbWindow window_of(const json_t *fact)
{
    return (MbWindow){mb_fact_time_of(fact, "start"), mb_fact_time_of(fact, "end")};
}

bool mb_ledger_add_notice(MbLedger *ledger, MbSeries series, const MbNotice *notice, GError **error)
{
    json_auto_t *line = json_pack("{s:s}", "kind", notice->kind);
    mb_line_put_text(line, "model", series.model);
    mb_line_put_time(line, "start", notice->window.start);
    mb_line_put_time(line, "end", notice->window.end);
    mb_line_put_time(line, "at", notice->at);
    mb_line_put_text(line, "detail", notice->detail);
    return mb_facts_merge(ledger, &mb_kind_notice, series, line, NULL, error);
}

bool mb_ledger_set_notice(MbLedger *ledger, MbSeries series, MbWindow searched,
                          const MbNotice *notice, GError **error)
{
    json_auto_t *line = json_pack("{s:s}", "kind", notice->kind);
    json_auto_t *known = NULL;
    if (!mb_facts_find(ledger, &mb_kind_notice, series, line, &known, error)) {
        return false;
    }
    bool stands =
        mb_json_text(known, "detail") != NULL && mb_window_overlaps(window_of(known), searched);
    MbNotice newest = *notice;
    newest.window = notice->detail != NULL ? notice->window : searched;
    newest.at = MAX(notice->at, mb_fact_time_of(known, "at") + 1);
    return (notice->detail == NULL && !stands) ||
           mb_ledger_add_notice(ledger, series, &newest, error);
}

bool mb_ledger_notices(MbLedger *ledger, MbSeries series, GArray *notices, GError **error)
{
    json_auto_t *facts = mb_facts_list(ledger, &mb_kind_notice, series, error);
    for (size_t i = 0; i < json_array_size(facts); i++) {
        const json_t *fact = json_array_get(facts, i);
        MbNotice notice = {g_intern_string(mb_json_text(fact, "kind")), window_of(fact),
                           g_strdup(mb_json_text(fact, "detail")), mb_fact_time_of(fact, "at")};
        if (notice.detail != NULL) {
            g_array_append_val(notices, notice);
        }
    }
    return facts != NULL;
}
