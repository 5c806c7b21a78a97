/* A model's coverage, put together from its spans, its lock and its facts. */
#include "ledger/index/spans.h"
#include "ledger/records/note.h"
#include "running.h"

#include "mbplan/ledger/facts.h"

static void fail_running_spans(MbCoverage *coverage)
{
    g_autoptr(GArray) stored = coverage->spans;
    coverage->spans = mb_spans_new();
    for (guint i = 0; i < stored->len; i++) {
        MbSpan span = g_array_index(stored, MbSpan, i);
        if (span.state == MB_STATE_RUNNING) {
            span.state = MB_STATE_FAILED;
            span.note = (char *)MB_NOTE_DIED;
        }
        mb_spans_append(coverage->spans, &span);
    }
}

/* The current transaction sees its own entries. */
static bool catch_up(MbLedger *ledger, MbSeries series, GError **error)
{
    MbEdit *edit = g_hash_table_lookup(ledger->edits->by_series, &series);
    return edit == NULL || (mb_database_check_writing(ledger->db, error) &&
                            mb_spans_refresh(ledger->db, edit, error));
}

MbCoverage *mb_ledger_coverage(MbLedger *ledger, MbSeries series, GError **error)
{
    g_auto(MbSnapshot) snapshot = {0};
    g_autoptr(MbCoverage) coverage = mb_coverage_new();
    bool died = false;
    if (!catch_up(ledger, series, error) || !mb_snapshot_take(&snapshot, ledger->db, error) ||
        !mb_spans_read(ledger->db, series, coverage, error) ||
        !mb_ledger_first_build(ledger, series, &coverage->first_build_unfinished, error) ||
        !mb_ledger_checked(ledger, series, &coverage->checked, error) ||
        !mb_ledger_compared(ledger, series, coverage->compared, error) ||
        !mb_ledger_notices(ledger, series, coverage->notices, error) ||
        (mb_spans_have(coverage->spans, MB_STATE_RUNNING) &&
         !mb_running_have_died(ledger, series, &died, error))) {
        return NULL;
    }
    if (died) {
        fail_running_spans(coverage);
    }
    mb_note_mask_spans(coverage->spans);
    coverage->has_history |= coverage->first_build_unfinished;
    return g_steal_pointer(&coverage);
}
