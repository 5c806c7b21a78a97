/* How and when --verify last compared a model's table with the ledger. */
#include "common.h"

#include "ledger/records/fields.h"
#include "mbplan/base/json.h"
#include "mbplan/ledger/facts.h"

static bool read_method(const json_t *line, const char *key, json_t **value, GError **error)
{
    int by = -1;
    bool ok = mb_line_word(line, key, mb_checked_by_names, &by, error);
    *value = by >= 0 ? json_string(mb_checked_by_names[by]) : NULL;
    return ok;
}

const MbFactKind mb_kind_checked = {
    "checked",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"by", read_method, MB_FIELD_REQUIRED},
        {"partial", mb_fact_flag, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_checked(MbLedger *ledger, MbSeries series, MbChecked *checked, GError **error)
{
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_checked, series, NULL, &fact, error);
    *checked = (MbChecked){0};
    if (fact != NULL) {
        int by = 0;
        mb_line_word(fact, "by", mb_checked_by_names, &by, NULL);
        *checked = (MbChecked){(MbCheckedBy)by, mb_fact_time_of(fact, "at"),
                               json_is_true(json_object_get(fact, "partial"))};
    }
    return ok;
}

bool mb_ledger_set_checked(MbLedger *ledger, MbSeries series, MbChecked checked, GError **error)
{
    json_auto_t *line = json_pack("{s:s, s:b}", "by", mb_checked_by_names[checked.by], "partial",
                                  checked.is_partial);
    mb_line_put_text(line, "model", series.model);
    return mb_facts_set(ledger, &mb_kind_checked, series, line, checked.at, error);
}
