/* That compiling a model showed that --direct must not write it. `gaps` never compiles, and needs
 * this to propose only what will work. */
#include "common.h"

#include "mbplan/base/json.h"
#include "mbplan/base/secret.h"
#include "mbplan/ledger/facts.h"

const MbFactKind mb_kind_refusal = {
    "refusal",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"reason", mb_fact_text, MB_FIELD_OPTIONAL},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_refusal(MbLedger *ledger, MbSeries series, const char **reason, GError **error)
{
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_refusal, series, NULL, &fact, error);
    *reason = g_intern_string(mb_json_text(fact, "reason"));
    return ok;
}

bool mb_ledger_set_refusal(MbLedger *ledger, MbSeries series, const char *reason, MbTime now,
                           GError **error)
{
    const char *last = NULL;
    g_autofree char *masked = mb_secret_redact_message(reason);
    json_auto_t *line = json_object();
    mb_line_put_text(line, "model", series.model);
    mb_line_put_text(line, "reason", masked);
    return mb_ledger_refusal(ledger, series, &last, error) &&
           (g_strcmp0(last, masked) == 0 ||
            mb_facts_set(ledger, &mb_kind_refusal, series, line, now, error));
}
