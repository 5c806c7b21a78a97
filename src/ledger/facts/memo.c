/* What one report leaves for the next. */
#include "common.h"

#include "mbplan/ledger/facts.h"

/* Keys are sorted, so that equal values have equal text. Writing rounds fractions, and may round
 * one up past the largest that can be read back, so only a value that survives it is taken. */
static bool read_value(const json_t *line, const char *key, json_t **value, GError **error)
{
    const json_t *given = json_object_get(line, key);
    g_autofree char *text = json_dumps(given, MB_LINE_FORMAT | JSON_SORT_KEYS);
    *value = json_is_object(given) ? json_loads(text, 0, NULL) : NULL;
    return json_equal(given, *value) ||
           mb_line_refuse(line, key, "leave it as it was exported", error);
}

const MbFactKind mb_kind_memo = {
    "memo",
    {
        {"kind", mb_fact_text, MB_FIELD_IN_UID},
        {"key", mb_fact_text, MB_FIELD_IN_UID},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
        {"value", read_value, MB_FIELD_REQUIRED},
    },
};

static json_t *line_for(MbMemoName name)
{
    json_t *line = json_pack("{s:s}", "kind", name.kind);
    mb_line_put_text(line, "key", name.key);
    return line;
}

bool mb_ledger_memo(MbLedger *ledger, MbMemoName name, json_t **value, GError **error)
{
    json_auto_t *line = line_for(name);
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_memo, (MbSeries){name.target, ""}, line, &fact, error);
    *value = json_incref(json_object_get(fact, "value"));
    return ok;
}

bool mb_ledger_set_memo(MbLedger *ledger, MbMemoName name, const json_t *value, MbTime now,
                        GError **error)
{
    json_auto_t *line = line_for(name);
    json_object_set(line, "value", (json_t *)value);
    return mb_facts_set(ledger, &mb_kind_memo, (MbSeries){name.target, ""}, line, now, error);
}
