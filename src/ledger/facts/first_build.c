/* Whether a model's first build is unfinished. */
#include "common.h"

#include "mbplan/ledger/facts.h"

const MbFactKind mb_kind_first_build = {
    "first_build",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"unfinished", mb_fact_flag, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_first_build(MbLedger *ledger, MbSeries series, bool *unfinished, GError **error)
{
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_first_build, series, NULL, &fact, error);
    *unfinished = json_is_true(json_object_get(fact, "unfinished"));
    return ok;
}

bool mb_ledger_set_first_build(MbLedger *ledger, MbSeries series, bool unfinished, GError **error)
{
    bool was_unfinished = false;
    if (!mb_ledger_first_build(ledger, series, &was_unfinished, error)) {
        return false;
    }
    if (unfinished == was_unfinished) {
        return true;
    }
    const MbEdit *edit = mb_edit_open(ledger->edits, series, error);
    json_auto_t *line = json_pack("{s:b}", "unfinished", unfinished);
    mb_line_put_text(line, "model", series.model);
    return edit != NULL &&
           mb_facts_set(ledger, &mb_kind_first_build, series, line, MAX(*edit->clock, 0), error);
}
