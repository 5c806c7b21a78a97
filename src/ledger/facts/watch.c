/* That a classic incremental model is watched, and how far back its rows are known to go. */
#include "common.h"

#include "mbplan/ledger/facts.h"

const MbFactKind mb_kind_watch = {
    "watch",
    {
        {"model", mb_fact_text, MB_FIELD_REQUIRED},
        {"oldest", mb_fact_time, MB_FIELD_REQUIRED},
        {"at", mb_fact_time, MB_FIELD_REQUIRED},
    },
};

bool mb_ledger_watched_from(MbLedger *ledger, MbSeries series, MbTime *oldest, GError **error)
{
    json_auto_t *fact = NULL;
    bool ok = mb_facts_find(ledger, &mb_kind_watch, series, NULL, &fact, error);
    *oldest = fact != NULL ? mb_fact_time_of(fact, "oldest") : MB_TIME_MAX;
    return ok;
}

bool mb_ledger_watch(MbLedger *ledger, MbSeries series, MbTime oldest, MbTime now, GError **error)
{
    json_auto_t *line = json_object();
    mb_line_put_text(line, "model", series.model);
    mb_line_put_time(line, "oldest", oldest);
    return mb_facts_set(ledger, &mb_kind_watch, series, line, now, error);
}
