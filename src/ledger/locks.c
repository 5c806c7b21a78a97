/* A hold is a lock on one byte of <ledger>.lock, at an offset that the series' names give. The
 * locks belong to the open file, so the kernel drops them when the process ends, however it ends,
 * and two ledgers in one process exclude each other too. The file stays empty and is never removed,
 * since a process that had it open would go on locking a file that nobody else can see. */
#include "internal.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

static int64_t offset_of(MbSeries series)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_SHA256);
    g_checksum_update(hash, (const guchar *)series.target, (gssize)strlen(series.target) + 1);
    g_checksum_update(hash, (const guchar *)series.model, -1);
    uint64_t digest[4];
    gsize length = sizeof digest;
    g_checksum_get_digest(hash, (guint8 *)digest, &length);
    return (int64_t)(GUINT64_FROM_LE(digest[0]) >> 2);
}

static struct flock byte_lock(short type, int64_t offset)
{
    return (struct flock){.l_type = type, .l_whence = SEEK_SET, .l_start = offset, .l_len = 1};
}

static bool lock_failed(const MbLedger *ledger, int cause, GError **error)
{
    return mb_fail(error, MB_ERROR_LEDGER,
                   "cannot use the ledger's lock file %s: %s; check its permissions, and that it "
                   "is on a local disk",
                   ledger->lock_path, g_strerror(cause));
}

/* ---- Asking ---- */

/* It opens the file anew, so that this ledger's own holds show like anyone's. */
static bool is_held(const MbLedger *ledger, MbSeries series, bool *held, GError **error)
{
    *held = false;
    int file = open(ledger->lock_path, O_RDONLY | O_CLOEXEC);
    if (file < 0) {
        return errno == ENOENT || lock_failed(ledger, errno, error);
    }
    struct flock lock = byte_lock(F_WRLCK, offset_of(series));
    bool ok = fcntl(file, F_OFD_GETLK, &lock) == 0 || lock_failed(ledger, errno, error);
    close(file);
    *held = lock.l_type != F_UNLCK;
    return ok;
}

/* Asks the ledger as it is now, whatever snapshot is open, about a row of `in_flight`. */
static bool has_outcome_by_now(MbLedger *ledger, const MbQuery *in_flight, bool *finished,
                               GError **error)
{
    if (ledger->witness == NULL) {
        ledger->witness = mb_ledger_connect(ledger, error);
        if (ledger->witness == NULL) {
            return false;
        }
    }
    sqlite3_stmt *statement = NULL;
    int code =
        sqlite3_prepare_v2(ledger->witness,
                           "SELECT 1 FROM entries WHERE (series, reach, lo, uid) = (?, ?, ?, ?) "
                           "AND status <> 0",
                           -1, &statement, NULL);
    if (code == SQLITE_OK) {
        for (int i = 0; i < sqlite3_bind_parameter_count(statement); i++) {
            sqlite3_bind_int64(statement, i + 1, mb_query_int(in_flight, i));
        }
        code = sqlite3_step(statement);
    }
    *finished = code == SQLITE_ROW;
    bool ok = *finished || code == SQLITE_DONE || mb_ledger_failed(ledger, ledger->witness, error);
    sqlite3_finalize(statement);
    return ok;
}

bool mb_holder_alive(MbLedger *ledger, MbSeries series, int64_t series_id, bool *alive,
                     GError **error)
{
    *alive = false;
    g_auto(MbQuery) in_flight = mb_query(ledger, "SELECT * FROM in_flight WHERE series = ?1",
                                         MB_PARAMS(mb_param_int(series_id)));
    if (!mb_query_next(&in_flight)) {
        return mb_query_ok(&in_flight, error);
    }
    /* A free lock alone proves nothing: the holder may have finished and left since the snapshot.
     * It died only if its entries still have no outcome after the lock was seen free. */
    bool ok = is_held(ledger, series, alive, error);
    for (bool more = true; ok && more && !*alive; more = mb_query_next(&in_flight)) {
        ok = has_outcome_by_now(ledger, &in_flight, alive, error);
    }
    return ok && mb_query_ok(&in_flight, error);
}

/* ---- Taking ---- */

/* The hull of the windows in flight, which is empty if there are none. */
static bool window_in_flight(MbLedger *ledger, MbSeries series, MbWindow *window, GError **error)
{
    g_auto(MbQuery) query =
        mb_query(ledger,
                 "SELECT min(e.lo), max(e.hi) FROM series AS s "
                 "CROSS JOIN in_flight AS f ON f.series = s.id "
                 "CROSS JOIN entries AS e USING (series, reach, lo, uid) "
                 "WHERE s.target = ?1 AND s.model = ?2",
                 MB_PARAMS(mb_param_text(series.target), mb_param_text(series.model)));
    if (mb_query_next(&query)) {
        *window = (MbWindow){mb_query_int(&query, 0), mb_query_int(&query, 1)};
    }
    return mb_query_ok(&query, error);
}

static bool ground_entries(MbLedger *ledger, MbSeries series, MbWindow window, GError **error)
{
    MbEdit *edit = mb_edit_open(ledger, series, error);
    if (edit == NULL) {
        return false;
    }
    edit->dirty = window;
    return mb_query_run(ledger, "DELETE FROM in_flight WHERE series = ?1",
                        MB_PARAMS(mb_param_int(edit->id)), error);
}

/* Whatever is in flight when the lock was free has lost its process. */
static bool clear_up_after_last_holder(MbLedger *ledger, MbSeries series, GError **error)
{
    MbWindow window = {0};
    if (!window_in_flight(ledger, series, &window, error)) {
        return false;
    }
    return mb_window_is_empty(window) ||
           (mb_ledger_begin(ledger, error) &&
            mb_ledger_end(ledger, ground_entries(ledger, series, window, error), error));
}

static bool open_lock_file(MbLedger *ledger, GError **error)
{
    if (ledger->mode != MB_LEDGER_WRITE) {
        return mb_ledger_check_writing(ledger, error);
    }
    if (ledger->lock_file < 0) {
        ledger->lock_file = open(ledger->lock_path, O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    }
    return ledger->lock_file >= 0 || lock_failed(ledger, errno, error);
}

bool mb_ledger_lock(MbLedger *ledger, MbSeries series, bool *taken, GError **error)
{
    int64_t offset = offset_of(series);
    *taken = g_hash_table_contains(ledger->holds, &offset);
    if (*taken) {
        return true;
    }
    if (!open_lock_file(ledger, error)) {
        return false;
    }
    struct flock lock = byte_lock(F_WRLCK, offset);
    if (fcntl(ledger->lock_file, F_OFD_SETLK, &lock) != 0) {
        return errno == EAGAIN || errno == EACCES || lock_failed(ledger, errno, error);
    }
    g_hash_table_add(ledger->holds, g_memdup2(&offset, sizeof offset));
    *taken = clear_up_after_last_holder(ledger, series, error);
    if (!*taken) {
        mb_ledger_unlock(ledger, series);
    }
    return *taken;
}

void mb_ledger_unlock(MbLedger *ledger, MbSeries series)
{
    int64_t offset = offset_of(series);
    if (g_hash_table_remove(ledger->holds, &offset)) {
        struct flock lock = byte_lock(F_UNLCK, offset);
        fcntl(ledger->lock_file, F_OFD_SETLK, &lock);
    }
}
