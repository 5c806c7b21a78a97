#include "mbplan/ledger/sharing.h"

#include "announce.h"
#include "commit.h"
#include "fetch.h"
#include "groups.h"
#include "leases.h"
#include "ledger/running.h"
#include "ledger/store/lock_file.h"
#include "rivals.h"
#include "send.h"

#include "mbplan/base/log.h"
#include "mbplan/base/text.h"

static void free_model(void *element)
{
    MbSharedModel *model = element;
    mb_windows_free(model->expected);
    mb_windows_free(model->announced);
    g_free(model);
}

MbSharing *mb_sharing_new(MbStore *store, MbSharingOptions options)
{
    options.path = g_strdup(options.path);
    options.target = g_strdup(options.target);
    MbSharing *sharing = g_new(MbSharing, 1);
    *sharing = (MbSharing){
        .store = store,
        .options = options,
        .models = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_model),
        .unleased = g_array_new(FALSE, FALSE, sizeof(MbUnleased)),
        .is_behind = true,
    };
    return sharing;
}

void mb_sharing_free(MbSharing *sharing)
{
    mb_ledger_close(sharing->own);
    sharing->store->free(sharing->store);
    g_free((char *)sharing->options.path);
    g_free((char *)sharing->options.target);
    g_hash_table_unref(sharing->models);
    g_array_unref(sharing->unleased);
    g_free(sharing);
}

void mb_sharing_attach(MbSharing *sharing, MbLedger *ledger)
{
    ledger->sharing = sharing;
    ledger->knows_leases = sharing->has_looked;
    ledger->before_commit = ledger->db->writes ? mb_share_before_commit : NULL;
}

bool mb_sharing_has_found_rival(const MbSharing *sharing)
{
    return sharing->has_found_rival;
}

/* ---- The start and the end of a command ---- */

typedef bool (*Work)(MbLedger *ledger, GError **error);

/* What `work` has done is kept even if it fails, so that a long upload need not start again. */
static bool in_transaction(MbLedger *ledger, Work work, GError **error)
{
    if (!mb_ledger_begin(ledger, error)) {
        return false;
    }
    bool ok = work(ledger, error);
    return mb_ledger_end(ledger, true, ok ? error : NULL) && ok;
}

/* Opens the sharing code's own connection to the ledger, once. While it is open, SQLite does not
 * checkpoint each time another connection closes. */
static MbLedger *open_own(MbSharing *sharing, GError **error)
{
    if (sharing->own == NULL) {
        sharing->own = mb_ledger_open(sharing->options.path, MB_LEDGER_WRITE, error);
    }
    if (sharing->own != NULL) {
        sharing->own->sharing = sharing;
    }
    return sharing->own;
}

/* The plan of a run that died is never withdrawn, since its last records may have been lost. From
 * now on it counts here as it does elsewhere. */
static bool abandon_dead_plans(MbLedger *ledger, GError **error)
{
    const MbSharing *sharing = ledger->sharing;
    g_autoptr(GPtrArray) models = mb_query_texts(
        ledger->db, "SELECT DISTINCT model FROM entries_in_flight WHERE (target, origin) = (?, ?)",
        MB_PARAMS(mb_param_text(sharing->options.target), mb_param_int(MB_ORIGIN_PLAN)), error);
    bool ok = models != NULL;
    for (guint i = 0; ok && i < models->len; i++) {
        MbSeries series = mb_shared_series(sharing, models->pdata[i]);
        bool is_alive = false;
        ok = mb_lock_file_test(ledger->db, &series, &is_alive, error) &&
             (is_alive || mb_running_abandon(ledger, series, error));
    }
    return ok;
}

static bool fetch_first(MbLedger *ledger, GError **error)
{
    return mb_groups_begin(ledger, error) && abandon_dead_plans(ledger, error) &&
           mb_fetch(ledger, error);
}

static bool send_all(MbLedger *ledger, GError **error)
{
    return mb_send(ledger, false, error);
}

static bool refuse_any(G_GNUC_UNUSED const MbRecord *record, G_GNUC_UNUSED int64_t seq,
                       G_GNUC_UNUSED void *context, G_GNUC_UNUSED GError **error)
{
    return false;
}

/* A file that cannot tell, as one of format 1, has never been shared. */
bool mb_sharing_has_loose_ends(const MbSharing *sharing)
{
    const char *target = sharing->options.target;
    g_autoptr(MbLedger) ledger = mb_ledger_open(sharing->options.path, MB_LEDGER_READ, NULL);
    int64_t is_running = 0;
    return ledger == NULL || !mb_local_read_unsent(ledger->db, target, refuse_any, NULL, NULL) ||
           !mb_query_number(ledger->db, "SELECT 1 FROM running_elsewhere WHERE target = ?1",
                            MB_PARAMS(mb_param_text(target)), &is_running, NULL) ||
           is_running != 0;
}

static void set_clock(const MbSharing *sharing)
{
    MbClock *clock = sharing->options.clock;
    if (clock->frozen) {
        return;
    }
    if (ABS(sharing->skew) >= MB_MINUTE) {
        mb_log(MB_LOG_NOTICE, "this machine's clock is %s %s the ledger store's, which counts",
               mb_duration(ABS(sharing->skew)).text, sharing->skew > 0 ? "behind" : "ahead of");
    }
    clock->now += sharing->skew - clock->skew;
    clock->skew = sharing->skew;
}

bool mb_sharing_fetch(MbSharing *sharing, bool *has_news, GError **error)
{
    sharing->is_in_use = true;
    MbLedger *ledger = open_own(sharing, error);
    if (ledger == NULL || !in_transaction(ledger, fetch_first, error)) {
        return false;
    }
    set_clock(sharing);
    *has_news = sharing->has_news;
    g_autoptr(GError) unsent = NULL;
    if (!sharing->options.never_sends && !in_transaction(ledger, send_all, &unsent)) {
        mb_log(MB_LOG_NOTICE, "the local ledger has records that other machines cannot see yet: %s",
               unsent->message);
    }
    sharing->last_sent_at = g_get_monotonic_time();
    return true;
}

static bool send_and_release(MbLedger *ledger, GError **error)
{
    MbSharing *sharing = ledger->sharing;
    g_autoptr(GList) names = g_hash_table_get_keys(sharing->models);
    bool ok = send_all(ledger, error);
    for (const GList *name = names; ok && name != NULL; name = name->next) {
        ok = mb_lease_release(ledger, mb_shared_series(sharing, name->data), error);
    }
    return ok;
}

bool mb_sharing_flush(MbSharing *sharing, GError **error)
{
    if (!sharing->is_in_use) {
        return true;
    }
    MbLedger *ledger = open_own(sharing, error);
    if (ledger == NULL || !in_transaction(ledger, send_and_release, error)) {
        g_prefix_error(error, "what was recorded is only in %s, until a later command sends it: ",
                       sharing->options.path);
        return false;
    }
    return mb_ledger_check_leases(ledger, error);
}

/* ---- For work on a ledger ---- */

bool mb_ledger_refresh(MbLedger *ledger, GError **error)
{
    const MbSharing *sharing = ledger->sharing;
    return sharing == NULL || !sharing->is_in_use || sharing->options.is_optional ||
           g_hash_table_size(ledger->locked) > 0 || in_transaction(ledger, mb_fetch, error);
}

bool mb_ledger_has_leases(const MbLedger *ledger)
{
    return ledger->sharing != NULL && ledger->sharing->store->leasing != NULL;
}

void mb_ledger_catch_up(MbLedger *ledger)
{
    const MbSharing *sharing = ledger->sharing;
    if (sharing != NULL && sharing->is_in_use && !mb_sharing_is_left_alone(sharing)) {
        mb_fetch(ledger, NULL);
    }
}

void mb_ledger_hear_of_children(MbLedger *ledger, MbTime now)
{
    MbTime latest = MB_TIME_MIN;
    if (mb_ledger_has_leases(ledger) &&
        mb_ledger_clock(ledger, ledger->sharing->options.target, &latest, NULL) && latest >= now) {
        mb_ledger_catch_up(ledger);
    }
}

void mb_ledger_expect(MbLedger *ledger, MbSeries series, MbWindow window)
{
    if (ledger->sharing == NULL || mb_ledger_has_leases(ledger)) {
        return;
    }
    g_autofree char *name = mb_series_name(series);
    if (g_hash_table_contains(ledger->locked, name)) {
        MbSharedModel *model = mb_shared_model(ledger->sharing, series.model);
        mb_windows_add(model->expected, window);
        mb_windows_remove_all(model->expected, model->announced);
    }
}

bool mb_ledger_announce(MbLedger *ledger, GError **error)
{
    if (ledger->sharing == NULL || !mb_announce_is_due(ledger->sharing)) {
        return true;
    }
    if (!mb_ledger_begin(ledger, error)) {
        return false;
    }
    mb_ledger_insist_on_sharing(ledger);
    return mb_ledger_end(ledger, true, error);
}

void mb_ledger_insist_on_sharing(MbLedger *ledger)
{
    ledger->must_be_shared = true;
}

bool mb_ledger_check_leases(const MbLedger *ledger, GError **error)
{
    return !mb_ledger_has_leases(ledger) ||
           ledger->sharing->store->leasing->check(ledger->sharing->store, error);
}

void mb_ledger_stop_on_lost_lease(const MbLedger *ledger, GCancellable *stop)
{
    if (mb_ledger_has_leases(ledger)) {
        ledger->sharing->store->leasing->stop_on_loss(ledger->sharing->store, stop);
    }
}

void mb_ledger_builds_in_turn(MbLedger *ledger, MbSeries series)
{
    if (ledger->sharing != NULL) {
        mb_shared_model(ledger->sharing, series.model)->builds_in_turn = true;
    }
}
