#include "mbplan/run/around_dbt/locks.h"

#include "mbplan/base/log.h"
#include "mbplan/base/text.h"
#include "mbplan/ledger/locks.h"
#include "mbplan/plan/survey.h"

#define BETWEEN_TRIES (100 * G_TIME_SPAN_MILLISECOND)

struct MbContested {
    GHashTable *names;
    MbTime since; /* By the ledger's clock. */
};

/* A ledger that fails is no reason to wait. Recording will say what is wrong with it. */
static bool try_lock(MbLedger *ledger, MbSeries series)
{
    bool taken = false;
    return !mb_ledger_lock(ledger, series, &taken, NULL) || taken;
}

static bool wait_for_lock(MbLedger *ledger, MbSeries series, int64_t deadline)
{
    bool taken = try_lock(ledger, series);
    if (!taken && deadline > g_get_monotonic_time()) {
        mb_log(MB_LOG_WARNING, "%s is building %s, so dbt waits for it, for up to %s",
               mb_ledger_lock_owner(ledger), series.model,
               mb_duration(deadline - g_get_monotonic_time() + BETWEEN_TRIES).text);
    }
    while (!taken && deadline > g_get_monotonic_time()) {
        g_usleep(BETWEEN_TRIES);
        taken = try_lock(ledger, series);
    }
    return taken;
}

/* Every job takes them in the project's order, and a repair never waits, so none waits in a ring.
 */
MbContested *mb_locks_before_dbt_take(MbLedger *ledger, const MbProject *project,
                                      const GPtrArray *models, int64_t wait)
{
    MbContested *contested = g_new(MbContested, 1);
    *contested =
        (MbContested){g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL), MB_TIME_MIN};
    int64_t deadline = g_get_monotonic_time() + wait;
    mb_foreach_ptr (const MbModel, model, models) {
        if (!wait_for_lock(ledger, mb_series(project, model), deadline)) {
            mb_log(MB_LOG_WARNING,
                   "dbt starts though another run is still building %s; the batches that both "
                   "build will be gaps",
                   model->name);
            g_hash_table_add(contested->names, g_strdup(model->name));
        }
    }
    mb_ledger_clock(ledger, project->target.name, &contested->since, NULL);
    return contested;
}

void mb_contested_free(MbContested *contested)
{
    g_hash_table_unref(contested->names);
    g_free(contested);
}

static bool is_rival(const MbContested *contested, const MbEntry *entry, const char *job)
{
    bool is_attempt = entry->status == MB_ENTRY_RUNNING || entry->status == MB_ENTRY_SUCCESS ||
                      entry->status == MB_ENTRY_FAILED;
    return is_attempt && !mb_entry_only_looked(entry) && g_strcmp0(entry->job, job) != 0 &&
           (entry->status == MB_ENTRY_RUNNING || entry->written_at > contested->since);
}

static bool fail_shared(const MbContested *contested, MbLedger *ledger, MbSeries series,
                        const MbWindows *built, const char *job, MbTime now, GError **error)
{
    g_autoptr(GPtrArray) entries = mb_ledger_entries(ledger, series, mb_windows_hull(built), error);
    bool ok = entries != NULL;
    for (guint i = 0; ok && i < entries->len; i++) {
        const MbEntry *other = entries->pdata[i];
        if (is_rival(contested, other, job) && mb_windows_overlap(built, other->window)) {
            g_autoptr(MbEntry) entry =
                mb_entry_new(other->window, MB_ENTRY_FAILED, MB_ORIGIN_RUN, now);
            entry->note = g_strdup(MB_NOTE_BUILT_TWICE);
            ok = mb_ledger_add_own(ledger, series, entry, error);
        }
    }
    return ok;
}

bool mb_contested_settle(const MbContested *contested, MbLedger *ledger, MbSeries series,
                         const MbWindows *built, const char *job, MbTime now, GError **error)
{
    return !g_hash_table_contains(contested->names, series.model) ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger, fail_shared(contested, ledger, series, built, job, now, error),
                          error));
}
