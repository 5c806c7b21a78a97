/* The SQLite driver. Its keys are `path`, `attach` (schema name to file), `schema` and
 * `busy_timeout` (seconds to wait for another process's lock). */
#include "warehouse/driver.h"

#include "mbplan/base/digest.h"
#include "mbplan/base/error.h"
#include "mbplan/base/json.h"

#include <errno.h>
#include <sqlite3.h>
#include <string.h>
#include <sys/stat.h>

#define IN_MEMORY ":memory:"

enum {
    DEFAULT_BUSY_SECONDS = 10,
    BUSY_PAUSE_MICROSECONDS = 2000,
    STEPS_BETWEEN_CHECKS = 10000,
};

typedef struct {
    MbConn base;
    sqlite3 *db;
    const char *path;
    int64_t busy_timeout, busy_since;
} Connection;

typedef char SqliteText;
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SqliteText, sqlite3_free)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(sqlite3_stmt, sqlite3_finalize)

static int on_progress(void *context)
{
    return !mb_conn_may_go_on(context, NULL);
}

/* sqlite3_busy_timeout() would sleep through a cancellation. */
static int on_busy(void *context, int tries)
{
    Connection *self = context;
    int64_t now = g_get_monotonic_time();
    if (tries == 0) {
        self->busy_since = now;
    }
    if (now - self->busy_since >= self->busy_timeout || !mb_conn_may_go_on(&self->base, NULL)) {
        return false;
    }
    g_usleep(BUSY_PAUSE_MICROSECONDS);
    return true;
}

static bool fail(Connection *self, GError **error)
{
    int code = sqlite3_errcode(self->db);
    const char *message = sqlite3_errmsg(self->db);
    bool is_busy = code == SQLITE_BUSY || code == SQLITE_LOCKED || code == SQLITE_PROTOCOL;
    if ((is_busy || code == SQLITE_INTERRUPT) && !mb_conn_may_go_on(&self->base, error)) {
        return false;
    }
    return mb_fail(error, is_busy ? MB_ERROR_TRANSIENT : MB_ERROR_WAREHOUSE, "%s", message);
}

static bool read_rows(Connection *self, sqlite3_stmt *statement, MbRows *rows, GError **error)
{
    int status = SQLITE_OK;
    while ((status = sqlite3_step(statement)) == SQLITE_ROW) {
        for (int i = 0; rows != NULL && i < sqlite3_column_count(statement); i++) {
            g_ptr_array_add(rows->cells, g_strdup((const char *)sqlite3_column_text(statement, i)));
        }
    }
    if (rows != NULL) {
        rows->width = (guint)sqlite3_column_count(statement);
        rows->height = rows->width > 0 ? rows->cells->len / rows->width : 0;
    }
    return status == SQLITE_DONE || fail(self, error);
}

/* Runs every statement in `sql`. `rows` gets the result of the last. */
static bool execute(MbConn *conn, const char *sql, MbRows *rows, GError **error)
{
    Connection *self = (Connection *)conn;
    while (*sql != '\0') {
        g_autoptr(sqlite3_stmt) statement = NULL;
        if (sqlite3_prepare_v2(self->db, sql, -1, &statement, &sql) != SQLITE_OK) {
            return fail(self, error);
        }
        if (statement == NULL) {
            continue; /* Only a comment. */
        }
        if (rows != NULL) {
            g_ptr_array_set_size(rows->cells, 0);
        }
        if (!mb_conn_may_go_on(conn, error) || !read_rows(self, statement, rows, error)) {
            return false;
        }
    }
    return true;
}

/* A transaction that a script leaves open would lock the file, and take in the next batch. */
static bool run_script(MbConn *conn, const char *script, GError **error)
{
    Connection *self = (Connection *)conn;
    bool was_idle = sqlite3_get_autocommit(self->db);
    bool succeeded = execute(conn, script, NULL, error);
    if (!was_idle || sqlite3_get_autocommit(self->db)) {
        return succeeded;
    }
    sqlite3_exec(self->db, "ROLLBACK", NULL, NULL, NULL);
    return succeeded && mb_fail_left_open(error);
}

static bool describe(MbConn *conn, const char *sql, GArray *columns, GError **error)
{
    Connection *self = (Connection *)conn;
    /* As a subquery, so that the names are those that a batch will see. */
    g_autofree char *wrapped = g_strconcat("SELECT * FROM (\n", sql, "\n)", NULL);
    g_autoptr(sqlite3_stmt) statement = NULL;
    if (sqlite3_prepare_v2(self->db, wrapped, -1, &statement, NULL) != SQLITE_OK) {
        return fail(self, error);
    }
    for (int i = 0; i < sqlite3_column_count(statement); i++) {
        const char *type = sqlite3_column_decltype(statement, i);
        /* Outside the STRICT table that it comes from, ANY would turn '007' into 7. */
        bool is_any = type != NULL && g_ascii_strcasecmp(type, "ANY") == 0;
        mb_columns_add(columns, sqlite3_column_name(statement, i), is_any ? NULL : type);
    }
    return true;
}

/* SQLite has the schema in memory, by name. So these calls take the same time however many tables
 * there are, while a query of sqlite_schema reads all of it. A view has columns too, but no table's
 * metadata. */
static bool read_relation(Connection *self, const char *schema, const char *name, MbLookup *lookup,
                          GError **error)
{
    /* Generated columns count; the hidden ones of a virtual table do not. */
    g_autoptr(SqliteText) query = sqlite3_mprintf(
        "SELECT name, type FROM pragma_table_xinfo(%Q, %Q) WHERE hidden <> 1", name, schema);
    g_autoptr(GArray) columns = mb_columns_new();
    if (!mb_driver_query_columns(&self->base, query, columns, error)) {
        return false;
    }
    if (columns->len > 0) {
        int code = sqlite3_table_column_metadata(self->db, schema, name, NULL, NULL, NULL, NULL,
                                                 NULL, NULL);
        if (code != SQLITE_OK && code != SQLITE_ERROR) {
            return fail(self, error);
        }
        mb_lookup_set_kind(lookup, code == SQLITE_OK ? "table" : "view");
        lookup->columns = g_steal_pointer(&columns);
        return true;
    }
    g_autoptr(SqliteText) indexed =
        sqlite3_mprintf("SELECT 1 FROM pragma_index_xinfo(%Q, %Q)", name, schema);
    g_autoptr(MbRows) rows = mb_driver_query(&self->base, indexed, error);
    if (rows != NULL && rows->height > 0) {
        mb_lookup_set_kind(lookup, "index");
    }
    return rows != NULL;
}

static bool look_up(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error)
{
    Connection *self = (Connection *)conn;
    const char *schema = relation->schema != NULL ? relation->schema : "main";
    if (sqlite3_db_readonly(self->db, schema) < 0) {
        return mb_fail(error, MB_ERROR_WAREHOUSE,
                       "unknown database %s; name its file in the target, as in "
                       "`attach: {%s: %s.db}`, or use `schema: main`",
                       schema, schema, schema);
    }
    /* Reading the file makes SQLite notice what another process has created or dropped in it. */
    g_autoptr(SqliteText) refresh =
        sqlite3_mprintf("SELECT 1 FROM \"%w\".sqlite_schema LIMIT 1", schema);
    if (execute(conn, refresh, NULL, error) &&
        read_relation(self, schema, relation->name, lookup, error)) {
        return true;
    }
    const char *file = sqlite3_db_filename(self->db, schema);
    g_prefix_error(error, "%s: ", file != NULL && *file != '\0' ? file : self->path);
    return false;
}

static bool is_absent(const char *path)
{
    struct stat status;
    return stat(path, &status) != 0 && errno == ENOENT;
}

static bool is_same_file(const char *a, const char *b)
{
    struct stat first;
    struct stat second;
    if (stat(a, &first) == 0 && stat(b, &second) == 0) {
        return first.st_dev == second.st_dev && first.st_ino == second.st_ino;
    }
    g_autofree char *plain_a = g_canonicalize_filename(a, NULL);
    g_autofree char *plain_b = g_canonicalize_filename(b, NULL);
    return strcmp(plain_a, plain_b) == 0;
}

/* Absolute, so that SQLite takes no name for a URI. NULL unless `value` names a file. */
static const char *resolve(MbConn *conn, const json_t *value)
{
    const char *path = json_string_value(value);
    if (path == NULL || *path == '\0' || strcmp(path, IN_MEMORY) == 0) {
        return NULL;
    }
    g_autofree char *dir = g_canonicalize_filename(conn->dir, NULL);
    return g_path_is_absolute(path) ? path : mb_conn_keep(conn, g_build_filename(dir, path, NULL));
}

/* A file that is not there yet holds no table, and only a caller that writes may create it. */
static const char *file_to_open(const MbConn *conn, const char *path)
{
    return conn->read_only && is_absent(path) ? IN_MEMORY : path;
}

static bool check_attachment(Connection *self, const char *schema, const json_t *value,
                             GError **error)
{
    const char *path = resolve(&self->base, value);
    if (path == NULL) {
        return mb_fail(error, MB_ERROR_INPUT, "attach: %s needs a file name, such as %s.db", schema,
                       schema);
    }
    if (is_same_file(path, self->path)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "attach: %s is the target's own file, which would lock itself out; remove "
                       "it, and give its tables `schema: main`",
                       schema);
    }
    const char *own = mb_json_text(self->base.keys, "schema");
    if (is_absent(path) && g_ascii_strcasecmp(schema, own != NULL ? own : "main") != 0) {
        return mb_fail(error, MB_ERROR_WAREHOUSE,
                       "cannot attach %s: %s does not exist; correct the path under `attach`",
                       schema, path);
    }
    return true;
}

/* Comes before anything is opened, so that bad keys create no file. */
static bool read_keys(Connection *self, GError **error)
{
    json_t *attach = json_object_get(self->base.keys, "attach");
    const json_t *timeout = json_object_get(self->base.keys, "busy_timeout");
    double seconds = timeout != NULL ? json_number_value(timeout) : DEFAULT_BUSY_SECONDS;
    self->path = resolve(&self->base, json_object_get(self->base.keys, "path"));
    if (self->path == NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "a sqlite target needs its file, as in `path: warehouse.db`");
    }
    if ((timeout != NULL && !json_is_number(timeout)) || seconds < 0) {
        return mb_fail(error, MB_ERROR_INPUT, "busy_timeout must be a number of seconds");
    }
    self->busy_timeout = (int64_t)(MIN(seconds, G_MAXINT) * G_USEC_PER_SEC);
    if (attach != NULL && !json_is_null(attach) && !json_is_object(attach)) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "attach must map schema names to files, as in `attach: {raw: raw.db}`");
    }
    const char *schema = NULL;
    json_t *value = NULL;
    json_object_foreach (attach, schema, value) {
        if (!check_attachment(self, schema, value, error)) {
            return false;
        }
    }
    return true;
}

/* mbplan_hash(VALUE...): 32 bits that depend on each value, its type and its place. */
static void hash_values(sqlite3_context *context, int count, sqlite3_value **values)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    for (int i = 0; i < count; i++) {
        int type = sqlite3_value_type(values[i]);
        const guchar *bytes = sqlite3_value_blob(values[i]);
        gint32 header[] = {GINT32_TO_LE(type), GINT32_TO_LE(sqlite3_value_bytes(values[i]))};
        g_checksum_update(hash, (const guchar *)header, sizeof header);
        g_checksum_update(hash, bytes, sqlite3_value_bytes(values[i]));
    }
    sqlite3_result_int64(context, (uint32_t)mb_digest_number(hash));
}

static bool open_main(Connection *self, GError **error)
{
    /* Even a reader opens for writing where it may, to roll back what a crash left behind. */
    int flags = SQLITE_OPEN_READWRITE | (self->base.read_only ? 0 : SQLITE_OPEN_CREATE);
    if (sqlite3_open_v2(file_to_open(&self->base, self->path), &self->db, flags, NULL) !=
        SQLITE_OK) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "cannot open %s: %s", self->path,
                       sqlite3_errmsg(self->db));
    }
    /* Else a misspelt "column" is taken for a string. */
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_DQS_DML, 0, NULL);
    sqlite3_db_config(self->db, SQLITE_DBCONFIG_DQS_DDL, 0, NULL);
    sqlite3_create_function(self->db, "mbplan_hash", -1, SQLITE_UTF8 | SQLITE_DETERMINISTIC, NULL,
                            hash_values, NULL, NULL);
    sqlite3_busy_handler(self->db, on_busy, self);
    sqlite3_progress_handler(self->db, STEPS_BETWEEN_CHECKS, on_progress, self);
    /* Reading the schema now lets a damaged or locked file be named, not one attached to it. */
    if (!execute(&self->base, "SELECT 1 FROM sqlite_schema LIMIT 1", NULL, error)) {
        g_prefix_error(error, "cannot open %s: ", self->path);
        return false;
    }
    return true;
}

static bool attach_all(Connection *self, GError **error)
{
    json_t *attach = json_object_get(self->base.keys, "attach");
    const char *schema = NULL;
    json_t *value = NULL;
    json_object_foreach (attach, schema, value) {
        const char *path = resolve(&self->base, value);
        g_autoptr(SqliteText) sql =
            sqlite3_mprintf("ATTACH %Q AS %Q", file_to_open(&self->base, path), schema);
        if (!execute(&self->base, sql, NULL, error)) {
            g_prefix_error(error, "cannot attach %s as %s: ", path, schema);
            return false;
        }
    }
    return true;
}

static void close_connection(MbConn *conn)
{
    sqlite3_close(((Connection *)conn)->db); /* Rolls back a transaction that is still open. */
}

static bool open_connection(MbConn *conn, GError **error)
{
    Connection *self = (Connection *)conn;
    return read_keys(self, error) && open_main(self, error) && attach_all(self, error) &&
           (!conn->read_only || execute(conn, "PRAGMA query_only = ON", NULL, error));
}

const MbDriver mb_driver_sqlite = {
    .type = "sqlite",
    .size = sizeof(Connection),
    .open = open_connection,
    .close = close_connection,
    .run_one = execute,
    .run_script = run_script,
    .describe = describe,
    .lookup = look_up,
};
