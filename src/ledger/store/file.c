/* Opening and closing: telling a ledger from any other file, creating it and migrating it. */
#include "ledger/internal.h"

#include <errno.h>
#include <pthread.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file's user_version is the number of these that it has been through. */
static const char *const migrations[] = {"schema.sql"};

enum {
    APPLICATION_ID = 0x4D42504C, /* "MBPL" */
    FORMAT = G_N_ELEMENTS(migrations),
    BUSY_SECONDS = 60,
    CHECKED_AT_OPEN_BYTES = 2 << 20, /* Above this, reading it all would slow every command. */
};

/* ---- Errors ---- */

bool mb_ledger_damaged(MbLedger *ledger, const char *symptom, GError **error)
{
    ledger->refused = true;
    return mb_fail(error, MB_ERROR_LEDGER,
                   "the ledger %s is damaged (%s); restore a backup, or move it aside and start "
                   "anew with `mbplan import` or `mbplan adopt`",
                   ledger->path, symptom);
}

static bool refuse_foreign(MbLedger *ledger, GError **error)
{
    ledger->refused = true;
    return mb_fail(error, MB_ERROR_LEDGER,
                   "%s is not an mbplan ledger, or is a damaged one; move it aside, or name "
                   "another file with --ledger",
                   ledger->path);
}

static bool refuse_newer(MbLedger *ledger, int64_t format, GError **error)
{
    ledger->refused = true;
    return mb_fail(error, MB_ERROR_LEDGER,
                   "the ledger %s was written by a newer mbplan: it has format %" G_GINT64_FORMAT
                   ", and this one reads up to %d; upgrade mbplan",
                   ledger->path, format, FORMAT);
}

static bool cannot_use(const MbLedger *ledger, const char *cause, const char *remedy,
                       GError **error)
{
    return mb_fail(error, MB_ERROR_LEDGER, "cannot use the ledger %s: %s; %s", ledger->path, cause,
                   remedy);
}

#define CHECK_ACCESS "check the permissions of the file and its folder, or use --ledger"

bool mb_ledger_failed(MbLedger *ledger, sqlite3 *db, GError **error)
{
    const char *cause = sqlite3_errmsg(db);
    switch (sqlite3_errcode(db)) {
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
        return mb_ledger_damaged(ledger, cause, error);
    case SQLITE_BUSY:
        return cannot_use(ledger, cause, "try again once the process that writes it has finished",
                          error);
    case SQLITE_FULL:
    case SQLITE_IOERR:
        return cannot_use(ledger, cause, "check its disk for free space and faults", error);
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
    case SQLITE_PERM:
        return cannot_use(ledger, cause, CHECK_ACCESS, error);
    default:
        return cannot_use(ledger, cause, "if it was changed by hand, restore a backup", error);
    }
}

static bool execute(MbLedger *ledger, const char *script, GError **error)
{
    return sqlite3_exec(ledger->db, script, NULL, NULL, NULL) == SQLITE_OK ||
           mb_ledger_failed(ledger, ledger->db, error);
}

/* ---- Connecting ---- */

sqlite3 *mb_ledger_connect(MbLedger *ledger, GError **error)
{
    /* Readers too ask for write access. It takes that to remove the -wal and -shm files again. */
    int flags = SQLITE_OPEN_READWRITE | SQLITE_OPEN_URI | SQLITE_OPEN_NOMUTEX |
                (ledger->mode == MB_LEDGER_WRITE ? SQLITE_OPEN_CREATE : 0);
    sqlite3 *db = NULL;
    if (sqlite3_open_v2(ledger->uri, &db, flags, NULL) != SQLITE_OK) {
        mb_ledger_failed(ledger, db, error);
        sqlite3_close(db);
        return NULL;
    }
    sqlite3_busy_timeout(db, BUSY_SECONDS * 1000);
    return db;
}

static bool connect_to(MbLedger *ledger, const char *uri, GError **error)
{
    sqlite3_close(ledger->db);
    g_free(ledger->uri);
    ledger->uri = g_strdup(uri);
    ledger->db = mb_ledger_connect(ledger, error);
    return ledger->db != NULL;
}

/* The file's path with links resolved, which is the same however it was reached. */
static const char *real_path(const MbLedger *ledger)
{
    return sqlite3_db_filename(ledger->db, "main");
}

static bool log_has_content(const MbLedger *ledger)
{
    g_autofree char *path = g_strconcat(real_path(ledger), "-wal", NULL);
    struct stat status;
    return stat(path, &status) == 0 && status.st_size > 0;
}

static bool is_writable(const MbLedger *ledger)
{
    g_autofree char *folder = g_path_get_dirname(real_path(ledger));
    return sqlite3_db_readonly(ledger->db, "main") == 0 && access(folder, W_OK) == 0;
}

static bool connect_to_file(MbLedger *ledger, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute = g_path_is_absolute(ledger->path)
                                    ? g_strdup(ledger->path)
                                    : g_build_filename(here, ledger->path, NULL);
    g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
    if (!connect_to(ledger, uri, error)) {
        return false;
    }
    ledger->lock_path = g_strconcat(real_path(ledger), ".lock", NULL);
    if (is_writable(ledger)) {
        return true;
    }
    if (ledger->mode == MB_LEDGER_WRITE) {
        return cannot_use(ledger, "it is read-only", CHECK_ACCESS, error);
    }
    /* Here SQLite either cannot make its side files or cannot remove them. With nothing in the
     * log the file is complete, and is read without them. */
    g_autofree char *immutable = g_strconcat(uri, "?immutable=1", NULL);
    return log_has_content(ledger) || connect_to(ledger, immutable, error);
}

/* ---- Telling whose file it is ---- */

static int64_t big_endian_at(const unsigned char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_BE(value);
}

/* Any statement would let SQLite recover or checkpoint a file that is not ours, so this comes
 * first. It reads through SQLite's own descriptor: closing another would drop SQLite's locks. */
static bool check_header(MbLedger *ledger, GError **error)
{
    enum {
        HEADER_BYTES = 100,
        USER_VERSION_AT = 60,
        APPLICATION_ID_AT = 68
    };
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_BYTES] = {0};
    sqlite3_file *file = NULL;
    sqlite3_file_control(ledger->db, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    int code = file->pMethods->xRead(file, header, sizeof header, 0);
    if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) {
        return cannot_use(ledger, sqlite3_errstr(code), "check its disk for faults", error);
    }
    if (memcmp(header, magic, sizeof magic) != 0 ||
        big_endian_at(header + APPLICATION_ID_AT) != APPLICATION_ID) {
        return refuse_foreign(ledger, error);
    }
    int64_t format = big_endian_at(header + USER_VERSION_AT);
    return format <= FORMAT || refuse_newer(ledger, format, error);
}

/* The header may lag behind the log, so this has the last word. A new file has format 0. */
static bool read_format(MbLedger *ledger, int64_t *format, GError **error)
{
    return mb_query_number(ledger, "PRAGMA user_version", NULL, format, error) &&
           (*format >= 0 || refuse_foreign(ledger, error)) &&
           (*format <= FORMAT || refuse_newer(ledger, *format, error));
}

static bool check_pages(MbLedger *ledger, const char *pragma, GError **error)
{
    g_auto(MbQuery) query = mb_query(ledger, pragma, NULL);
    if (!mb_query_next(&query)) {
        return mb_query_ok(&query, error);
    }
    const char *verdict = mb_query_text(&query, 0);
    const char *last_line = strrchr(verdict, '\n');
    return strcmp(verdict, "ok") == 0 ||
           mb_ledger_damaged(ledger, last_line != NULL ? last_line + 1 : verdict, error);
}

bool mb_ledger_check(MbLedger *ledger, GError **error)
{
    return check_pages(ledger, "PRAGMA integrity_check(1)", error);
}

/* ---- Creating and migrating ---- */

static bool apply_migrations(MbLedger *ledger, GError **error)
{
    int64_t format = 0; /* Read anew under the write lock: another process may have done it. */
    if (!read_format(ledger, &format, error)) {
        return false;
    }
    for (; format < FORMAT; format++) {
        if (!execute(ledger, mb_query_file(migrations[format]), error)) {
            return false;
        }
    }
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, FORMAT);
    return execute(ledger, stamp, error);
}

static bool migrate(MbLedger *ledger, GError **error)
{
    return mb_ledger_begin(ledger, error) &&
           mb_ledger_end(ledger, apply_migrations(ledger, error), error);
}

/* This follows the first migration, so that the file's header names it a ledger from its first
 * write. The switch does not wait for other connections as statements do, hence the loop. */
static bool use_write_ahead_log(MbLedger *ledger, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + BUSY_SECONDS * MB_SECOND;
    int code;
    while ((code = sqlite3_exec(ledger->db, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) ==
               SQLITE_BUSY &&
           g_get_monotonic_time() < deadline) {
        g_usleep((gulong)g_random_int_range(1000, 5000));
    }
    return code == SQLITE_OK || mb_ledger_failed(ledger, ledger->db, error);
}

/* ---- Opening ---- */

static bool open_existing(MbLedger *ledger, off_t size, int64_t *format, GError **error)
{
    return connect_to_file(ledger, error) && check_header(ledger, error) &&
           read_format(ledger, format, error) &&
           (size > CHECKED_AT_OPEN_BYTES || check_pages(ledger, "PRAGMA quick_check(1)", error));
}

/* A reader may not migrate the file, so it migrates a copy in memory, which may be of nothing. */
static bool copy_into_memory(MbLedger *ledger, GError **error)
{
    sqlite3 *copy = NULL;
    int code = sqlite3_open(":memory:", &copy);
    if (code == SQLITE_OK && ledger->db != NULL) {
        sqlite3_backup *backup = sqlite3_backup_init(copy, "main", ledger->db, "main");
        code = backup != NULL ? sqlite3_backup_step(backup, -1) : sqlite3_errcode(copy);
        sqlite3_backup_finish(backup);
    }
    g_hash_table_remove_all(ledger->statements);
    sqlite3_close(ledger->db);
    ledger->db = copy;
    return code == SQLITE_OK || code == SQLITE_DONE ||
           cannot_use(ledger, sqlite3_errstr(code), "try again", error);
}

static bool open_for_reading(MbLedger *ledger, off_t size, GError **error)
{
    int64_t format = 0;
    return (size == 0 || open_existing(ledger, size, &format, error)) &&
           (format == FORMAT || (copy_into_memory(ledger, error) && migrate(ledger, error))) &&
           execute(ledger, "PRAGMA query_only = ON", error);
}

static bool create_file(MbLedger *ledger, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(ledger->path);
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        return cannot_use(ledger, g_strerror(errno), CHECK_ACCESS, error);
    }
    return connect_to_file(ledger, error);
}

static bool open_for_writing(MbLedger *ledger, off_t size, GError **error)
{
    /* With a log, NORMAL keeps the file whole through a power cut, at the risk of the last
     * commits. The cache, in KiB, fits the pages of an import that hops between models. */
    static const char tuning[] = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384";
    int64_t format = 0;
    return (size == 0 ? create_file(ledger, error) : open_existing(ledger, size, &format, error)) &&
           execute(ledger, tuning, error) && (format == FORMAT || migrate(ledger, error)) &&
           use_write_ahead_log(ledger, error);
}

/* A file that is not there has size 0: both are a ledger yet to be made. */
static bool measure(const MbLedger *ledger, off_t *size, GError **error)
{
    struct stat status;
    if (stat(ledger->path, &status) != 0) {
        return errno == ENOENT || cannot_use(ledger, g_strerror(errno), CHECK_ACCESS, error);
    }
    *size = status.st_size;
    return S_ISREG(status.st_mode) ||
           cannot_use(ledger, "it is not a file", "name a file with --ledger", error);
}

static void finalize_statement(void *statement)
{
    sqlite3_finalize(statement);
}

/* SQLite takes a lock around every allocation to keep statistics that nothing here reads. It
 * declines this, harmlessly, if it is already in use. */
static void stop_counting_memory(void)
{
    sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
}

MbLedger *mb_ledger_open(const char *path, MbLedgerMode mode, GError **error)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, stop_counting_memory);
    g_autoptr(MbLedger) ledger = g_new(MbLedger, 1);
    *ledger = (MbLedger){
        .path = g_strdup(path),
        .mode = mode,
        .statements = g_hash_table_new_full(NULL, NULL, NULL, finalize_statement),
        .lock_file = -1,
        .holds = g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL),
        .edits = mb_edits_new(),
        .clocks = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, g_free),
    };
    off_t size = 0;
    bool opened = measure(ledger, &size, error) &&
                  (mode == MB_LEDGER_WRITE ? open_for_writing(ledger, size, error)
                                           : open_for_reading(ledger, size, error));
    return opened ? g_steal_pointer(&ledger) : NULL;
}

void mb_ledger_close(MbLedger *ledger)
{
    if (ledger == NULL) {
        return;
    }
    /* Closing folds the log into the file and removes it. An empty log changes nothing. */
    if (ledger->refused && log_has_content(ledger)) {
        sqlite3_db_config(ledger->db, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, NULL);
    }
    g_hash_table_unref(ledger->statements);
    sqlite3_close(ledger->witness);
    sqlite3_close(ledger->db);
    if (ledger->lock_file >= 0) {
        close(ledger->lock_file);
    }
    g_hash_table_unref(ledger->holds);
    g_hash_table_unref(ledger->edits);
    g_hash_table_unref(ledger->clocks);
    g_free(ledger->uri);
    g_free(ledger->lock_path);
    g_free(ledger->path);
    g_free(ledger);
}
