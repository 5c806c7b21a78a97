#include "internal.h"

static bool in_transaction(const MbLedger *ledger)
{
    return sqlite3_get_autocommit(ledger->db) == 0;
}

bool mb_ledger_check_writing(MbLedger *ledger, GError **error)
{
    return (ledger->mode == MB_LEDGER_WRITE && in_transaction(ledger)) ||
           mb_fail(error, MB_ERROR_LEDGER, "the ledger %s has no transaction open for writing",
                   ledger->path);
}

bool mb_ledger_begin(MbLedger *ledger, GError **error)
{
    /* A writer takes its lock at once, since only then can it wait for another writer. */
    const char *begin = ledger->mode == MB_LEDGER_WRITE ? "BEGIN IMMEDIATE" : "BEGIN";
    return mb_query_run(ledger, begin, NULL, error);
}

static bool commit(MbLedger *ledger, GError **error)
{
    return (ledger->mode == MB_LEDGER_READ ||
            (mb_ledger_check_writing(ledger, error) && mb_edits_flush(ledger, error))) &&
           mb_query_run(ledger, "COMMIT", NULL, error);
}

bool mb_ledger_end(MbLedger *ledger, bool keep, GError **error)
{
    bool kept = keep && commit(ledger, error);
    if (in_transaction(ledger)) {
        mb_query_run(ledger, "ROLLBACK", NULL, NULL);
    }
    g_hash_table_remove_all(ledger->edits);
    g_hash_table_remove_all(ledger->clocks);
    return kept;
}

bool mb_snapshot_take(MbSnapshot *snapshot, MbLedger *ledger, GError **error)
{
    if (in_transaction(ledger)) {
        return true;
    }
    snapshot->opened_on = ledger;
    return mb_query_run(ledger, "BEGIN", NULL, error);
}

void mb_snapshot_clear(MbSnapshot *snapshot)
{
    if (snapshot->opened_on != NULL) {
        mb_ledger_end(snapshot->opened_on, false, NULL);
    }
}
