/* That --direct must not write a model. `gaps` neither compiles nor runs it, and needs this to
 * propose only what will work. */
#include "common.h"

#include "mbplan/base/json.h"
#include "mbplan/base/secret.h"
#include "mbplan/ledger/facts.h"

const MbFactKind mb_kind_refusal = {
    "refusal",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"reason", mb_fact_text, MB_FIELD_OPTIONAL},
        {"definition", mb_fact_text, MB_FIELD_OPTIONAL},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_refusal(MbLedger *ledger, MbSeries series, MbRefusal *refusal, GError **error)
{
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_refusal, series, NULL, &fact, error);
    *refusal = (MbRefusal){g_intern_string(mb_json_text(fact, "reason")),
                           g_intern_string(mb_json_text(fact, "definition"))};
    return ok;
}

bool mb_ledger_set_refusal(MbLedger *ledger, MbSeries series, MbRefusal refusal, MbTime now,
                           GError **error)
{
    MbRefusal last;
    g_autofree char *masked = mb_secret_redact_message(refusal.reason);
    json_auto_t *line = json_object();
    mb_line_put_text(line, "model", series.model);
    mb_line_put_text(line, "reason", masked);
    mb_line_put_text(line, "definition", refusal.definition);
    return mb_ledger_refusal(ledger, series, &last, error) &&
           ((g_strcmp0(last.reason, masked) == 0 && last.definition == refusal.definition) ||
            mb_facts_set(ledger, &mb_kind_refusal, series, line, now, error));
}
