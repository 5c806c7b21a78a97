#include "mbplan/dbt/artifacts/recreated.h"
#include "mbplan/ledger/facts.h"

static const MbEntry *latest_void(const GPtrArray *entries)
{
    const MbEntry *latest = NULL;
    mb_foreach_ptr (const MbEntry, entry, entries) {
        if (entry->status == MB_ENTRY_VOID && (latest == NULL || entry->rank > latest->rank)) {
            latest = entry;
        }
    }
    return latest;
}

static bool stands_since(const MbCoverage *coverage, MbTime time)
{
    mb_foreach (const MbNotice, notice, coverage->notices) {
        if (g_str_equal(notice->kind, MB_NOTICE_RECREATED) && notice->at >= time) {
            return true;
        }
    }
    return false;
}

bool mb_recreated_review(MbLedger *ledger, const char *target, const MbModel *model, char **raised,
                         GError **error)
{
    *raised = NULL;
    MbSeries series = {target, model->name};
    MbWindow only_voids = {MB_TIME_MAX - 1, MB_TIME_MAX};
    g_autoptr(GPtrArray) entries = mb_ledger_entries(ledger, series, only_voids, error);
    const MbEntry *rebuild = entries != NULL ? latest_void(entries) : NULL;
    if (rebuild == NULL) {
        return entries != NULL;
    }
    MbNotice notice = {.kind = MB_NOTICE_RECREATED, .at = rebuild->as_of + 1};
    if (rebuild->origin != MB_ORIGIN_DBT || !rebuild->regular) {
        MbSearch search = {notice.kind, MB_ALL_TIME, &(MbWindows){0}, NULL, notice.at};
        return mb_ledger_set_notice(ledger, series, &search, error);
    }
    bool had_history = false;
    g_autoptr(MbCoverage) coverage = mb_ledger_coverage(ledger, series, error);
    if (coverage == NULL ||
        !mb_ledger_succeeded_before(ledger, series, rebuild->as_of, &had_history, error)) {
        return false;
    }
    if (!had_history || stands_since(coverage, notice.at)) {
        return true;
    }
    notice.window = (MbWindow){MB_TIME_MIN, mb_grid_batch(&model->grid, notice.at).end};
    notice.detail = g_strdup_printf("dbt built the table from scratch at %s, though nobody asked "
                                    "for a full refresh; what it held before is gone",
                                    mb_time_iso(notice.at).text);
    *raised = notice.detail;
    return mb_ledger_add_notice(ledger, series, &notice, error);
}
