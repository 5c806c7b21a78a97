#include "file.h"

#include "ledger/records/fields.h"
#include "lock_file.h"

#include "mbplan/base/error.h"

#include <errno.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

enum {
    APPLICATION_ID = 0x4D42504C,     /* "MBPL" */
    FORMAT = 2,                      /* The file's user_version. A new file has 0. */
    CHECKED_AT_OPEN_BYTES = 2 << 20, /* Above this, reading it all would slow every command. */
};

/* For each older format: the scripts that let it be read as it is, and those that upgrade it. */
static const struct {
    const char *read[2];
    const char *upgrade[5];
} older_formats[FORMAT] = {
    {{"schema.sql"}, {"schema.sql"}},
    {{"format_1.sql"}, {"format_1.sql", "upgrade_1_begin.sql", "schema.sql", "upgrade_1_end.sql"}},
};

/* ---- Connecting ---- */

static bool is_writable(const MbDatabase *db)
{
    g_autofree char *folder = g_path_get_dirname(sqlite3_db_filename(db->connection, "main"));
    return sqlite3_db_readonly(db->connection, "main") == 0 && access(folder, W_OK) == 0;
}

static bool connect_to_file(MbDatabase *db, GError **error)
{
    g_autofree char *here = g_get_current_dir();
    g_autofree char *absolute =
        g_path_is_absolute(db->path) ? g_strdup(db->path) : g_build_filename(here, db->path, NULL);
    g_autofree char *uri = g_filename_to_uri(absolute, NULL, NULL);
    if (!mb_database_connect(db, uri, error)) {
        return false;
    }
    if (is_writable(db)) {
        return true;
    }
    if (db->writes) {
        return mb_database_cannot_use(db, "it is read-only", MB_CHECK_ACCESS, error);
    }
    /* Here SQLite either cannot make its side files or cannot remove them. With nothing in the
     * write-ahead log the file is complete, and is read without them. */
    g_autofree char *immutable = g_strconcat(uri, "?immutable=1", NULL);
    return mb_database_has_wal(db) || mb_database_connect(db, immutable, error);
}

/* ---- Telling whose file it is ---- */

static bool refuse_foreign(MbDatabase *db, GError **error)
{
    db->refused = true;
    return mb_fail(error, MB_ERROR_LEDGER,
                   "%s is not an mbplan ledger, or is a damaged one; move it aside, or name "
                   "another file with --ledger",
                   db->path);
}

static bool refuse_newer(MbDatabase *db, int64_t format, GError **error)
{
    db->refused = true;
    return mb_fail(error, MB_ERROR_LEDGER,
                   "the ledger %s was written by a newer mbplan: it has format %" G_GINT64_FORMAT
                   ", and this one reads up to %d; upgrade mbplan",
                   db->path, format, FORMAT);
}

static int64_t big_endian_at(const unsigned char *bytes)
{
    uint32_t value;
    memcpy(&value, bytes, sizeof value);
    return GUINT32_FROM_BE(value);
}

/* Any statement would let SQLite recover or checkpoint a file that is not ours, so this comes
 * first. It reads through SQLite's own descriptor: closing another would drop SQLite's locks. */
static bool check_header(MbDatabase *db, GError **error)
{
    enum {
        HEADER_BYTES = 100,
        USER_VERSION_AT = 60,
        APPLICATION_ID_AT = 68
    };
    static const char magic[] = "SQLite format 3";
    unsigned char header[HEADER_BYTES] = {0};
    sqlite3_file *file = NULL;
    sqlite3_file_control(db->connection, "main", SQLITE_FCNTL_FILE_POINTER, &file);
    int code = file->pMethods->xRead(file, header, sizeof header, 0);
    if (code != SQLITE_OK && code != SQLITE_IOERR_SHORT_READ) {
        return mb_database_cannot_use(db, sqlite3_errstr(code), "check its disk for faults", error);
    }
    if (memcmp(header, magic, sizeof magic) != 0 ||
        big_endian_at(header + APPLICATION_ID_AT) != APPLICATION_ID) {
        return refuse_foreign(db, error);
    }
    int64_t format = big_endian_at(header + USER_VERSION_AT);
    return format <= FORMAT || refuse_newer(db, format, error);
}

/* The header may lag behind the write-ahead log, so this has the last word. */
static bool read_format(MbDatabase *db, int64_t *format, GError **error)
{
    return mb_query_number(db, "PRAGMA user_version", NULL, format, error) &&
           (*format >= 0 || refuse_foreign(db, error)) &&
           (*format <= FORMAT || refuse_newer(db, *format, error));
}

static bool check_pages(MbDatabase *db, const char *pragma, GError **error)
{
    g_auto(MbQuery) query = mb_query(db, pragma, NULL);
    if (!mb_query_next(&query)) {
        return mb_query_ok(&query, error);
    }
    const char *verdict = mb_query_text(&query, 0);
    const char *last_line = strrchr(verdict, '\n');
    return strcmp(verdict, "ok") == 0 ||
           mb_database_damaged(db, last_line != NULL ? last_line + 1 : verdict, error);
}

bool mb_file_check(MbDatabase *db, GError **error)
{
    return check_pages(db, "PRAGMA integrity_check(1)", error);
}

static bool check_small_file(MbDatabase *db, off_t size, GError **error)
{
    return size > CHECKED_AT_OPEN_BYTES || check_pages(db, "PRAGMA quick_check(1)", error);
}

/* ---- Older formats ---- */

/* The SQL function line_time(): a time as a record's line has it. */
static void line_time(sqlite3_context *call, int count, sqlite3_value **arguments)
{
    (void)count;
    json_auto_t *value = mb_line_time_value(sqlite3_value_int64(arguments[0]));
    if (json_is_string(value)) {
        sqlite3_result_text(call, json_string_value(value), -1, SQLITE_TRANSIENT);
    } else {
        sqlite3_result_int64(call, json_integer_value(value));
    }
}

static bool run_scripts(MbDatabase *db, const char *const *scripts, GError **error)
{
    bool ok = sqlite3_create_function(db->connection, "line_time", 1, SQLITE_UTF8, NULL, line_time,
                                      NULL, NULL) == SQLITE_OK ||
              mb_database_failed(db, error);
    for (; ok && *scripts != NULL; scripts++) {
        ok = mb_query_script(db, *scripts, error);
    }
    return ok;
}

/* This version takes locks only on a file that it has upgraded. So a lock on an older file is an
 * older mbplan's, whose run would lose its tables half way. */
static bool check_not_in_use(MbDatabase *db, GError **error)
{
    bool locked = false;
    return mb_lock_file_test(db, NULL, &locked, error) &&
           (!locked || mb_database_cannot_use(
                           db, "it needs an upgrade, and an older mbplan is building with it",
                           "try again when that run ends", error));
}

/* It is one transaction, so a process that is killed on the way leaves the older file whole. */
static bool upgrade(MbDatabase *db, MbDeriveIndex derive, GError **error)
{
    g_autofree char *stamp = g_strdup_printf("PRAGMA application_id = %d; PRAGMA user_version = %d",
                                             APPLICATION_ID, FORMAT);
    int64_t format = 0; /* Read anew under the write lock: another process may have done it. */
    if (!mb_database_begin(db, error)) {
        return false;
    }
    bool ok = read_format(db, &format, error) &&
              (format == 0 || format == FORMAT || check_not_in_use(db, error)) &&
              (format == FORMAT || (run_scripts(db, older_formats[format].upgrade, error) &&
                                    derive(db, error) && mb_query_script(db, stamp, error)));
    return mb_database_end(db, ok, error);
}

/* ---- Opening ---- */

/* An older file is read in one snapshot from now on, since a writer may upgrade it at any moment
 * and take its tables away. A statement that is left unfinished keeps the snapshot. */
static bool read_format_and_keep_it(MbDatabase *db, int64_t *format, GError **error)
{
    MbQuery unfinished = mb_query(db, "SELECT count(*) FROM sqlite_schema", NULL);
    mb_query_next(&unfinished);
    bool ok = mb_query_ok(&unfinished, error) && read_format(db, format, error);
    if (!ok || *format == FORMAT) {
        mb_query_clear(&unfinished);
    }
    return ok;
}

static bool open_for_reading(MbDatabase *db, off_t size, GError **error)
{
    int64_t format = 0;
    return (size == 0 ||
            (connect_to_file(db, error) && check_header(db, error) &&
             read_format_and_keep_it(db, &format, error) && check_small_file(db, size, error))) &&
           (format > 0 || mb_database_connect(db, ":memory:", error)) &&
           (format == FORMAT || run_scripts(db, older_formats[format].read, error)) &&
           mb_query_script(db, "PRAGMA query_only = ON", error);
}

static bool create_file(MbDatabase *db, GError **error)
{
    g_autofree char *folder = g_path_get_dirname(db->path);
    if (g_mkdir_with_parents(folder, 0777) != 0) {
        return mb_database_cannot_use(db, g_strerror(errno), MB_CHECK_ACCESS, error);
    }
    return connect_to_file(db, error);
}

/* This follows the creation of the tables, so that the file's header names it a ledger from its
 * first write. The switch does not wait for other connections as statements do, hence the loop. */
static bool use_write_ahead_log(MbDatabase *db, GError **error)
{
    int64_t deadline = g_get_monotonic_time() + MB_BUSY_SECONDS * MB_SECOND;
    int code;
    while ((code = sqlite3_exec(db->connection, "PRAGMA journal_mode = WAL", NULL, NULL, NULL)) ==
               SQLITE_BUSY &&
           g_get_monotonic_time() < deadline) {
        g_usleep((gulong)g_random_int_range(1000, 5000));
    }
    return code == SQLITE_OK || mb_database_failed(db, error);
}

static bool open_for_writing(MbDatabase *db, off_t size, MbDeriveIndex derive, GError **error)
{
    /* With a write-ahead log, NORMAL keeps the file whole through a power cut, at the risk of the
     * last commits. The cache, in KiB, fits the pages of an import that hops between models. */
    static const char tuning[] = "PRAGMA synchronous = NORMAL; PRAGMA cache_size = -16384";
    int64_t format = 0;
    bool connected = size == 0
                         ? create_file(db, error)
                         : connect_to_file(db, error) && check_header(db, error) &&
                               read_format(db, &format, error) && check_small_file(db, size, error);
    return connected && mb_query_script(db, tuning, error) &&
           (format == FORMAT || upgrade(db, derive, error)) && use_write_ahead_log(db, error);
}

/* A file that is not there has size 0: both are a ledger yet to be made. */
static bool measure(const MbDatabase *db, off_t *size, GError **error)
{
    struct stat status;
    if (stat(db->path, &status) != 0) {
        return errno == ENOENT ||
               mb_database_cannot_use(db, g_strerror(errno), MB_CHECK_ACCESS, error);
    }
    *size = status.st_size;
    return S_ISREG(status.st_mode) ||
           mb_database_cannot_use(db, "it is not a file", "name a file with --ledger", error);
}

MbDatabase *mb_file_open(const char *path, MbDeriveIndex derive, GError **error)
{
    g_autoptr(MbDatabase) db = mb_database_new(path, derive != NULL);
    off_t size = 0;
    bool opened =
        measure(db, &size, error) && (derive != NULL ? open_for_writing(db, size, derive, error)
                                                     : open_for_reading(db, size, error));
    return opened ? g_steal_pointer(&db) : NULL;
}

MbDatabase *mb_file_open_again(const MbDatabase *db, GError **error)
{
    g_autoptr(MbDatabase) again = mb_database_new(db->path, false);
    return open_for_reading(again, CHECKED_AT_OPEN_BYTES + 1, error) ? g_steal_pointer(&again)
                                                                     : NULL;
}
