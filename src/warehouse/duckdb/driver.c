/* The DuckDB driver. DuckDB spreads one statement over every core, so it gets one at a time. */
#include "file.h"
#include "mbplan/base/error.h"

#include <pthread.h>
#include <string.h>

enum {
    WATCH_MICROSECONDS = 10000
};

typedef struct {
    MbConn base;
    MbDuckFile *file;
    const MbDuckLibrary *library;
    void *connection;
    const char *zone; /* As MbConn.zone was when the session was last told. */

    pthread_mutex_t mutex; /* For these two, between a call and its watcher. */
    pthread_cond_t call_ended;
    bool in_call;
} Connection;

/* A query blocks its thread, so another has to interrupt it; again and again, since an interrupt
 * that comes between two statements is forgotten. */
static void *watch(void *context)
{
    Connection *self = context;
    pthread_mutex_lock(&self->mutex);
    while (self->in_call) {
        int64_t until = g_get_real_time() + WATCH_MICROSECONDS;
        struct timespec at = {until / G_USEC_PER_SEC, until % G_USEC_PER_SEC * 1000};
        if (pthread_cond_timedwait(&self->call_ended, &self->mutex, &at) != 0 && self->in_call &&
            !mb_conn_may_go_on(&self->base, NULL)) {
            self->library->interrupt(self->connection);
        }
    }
    pthread_mutex_unlock(&self->mutex);
    return NULL;
}

static int query_watched(Connection *self, const char *sql, MbDuckResult *result)
{
    pthread_t watcher;
    self->in_call = true;
    bool watched = pthread_create(&watcher, NULL, watch, self) == 0;
    int status = self->library->query(self->connection, sql, result);
    pthread_mutex_lock(&self->mutex);
    self->in_call = false;
    pthread_cond_signal(&self->call_ended);
    pthread_mutex_unlock(&self->mutex);
    if (watched) {
        pthread_join(watcher, NULL);
    }
    return status;
}

static char *read_cell(const MbDuckLibrary *library, void *chunk, uint64_t row, uint64_t column)
{
    void *vector = library->data_chunk_get_vector(chunk, column);
    if (!library->validity_row_is_valid(library->vector_get_validity(vector), row)) {
        return NULL;
    }
    const MbDuckString *cell = (const MbDuckString *)library->vector_get_data(vector) + row;
    return g_strndup(cell->near.length <= sizeof cell->near.text ? cell->near.text : cell->far.text,
                     cell->near.length);
}

static void read_rows(const MbDuckLibrary *library, MbDuckResult *result, MbRows *rows)
{
    rows->width = (guint)library->column_count(result);
    for (void *chunk = NULL; (chunk = library->fetch_chunk(*result)) != NULL;
         library->destroy_data_chunk(&chunk)) {
        for (uint64_t row = 0; row < library->data_chunk_get_size(chunk); row++, rows->height++) {
            for (guint column = 0; column < rows->width; column++) {
                g_ptr_array_add(rows->cells, read_cell(library, chunk, row, column));
            }
        }
    }
}

/* With `rows`, `sql` must be a query: DuckDB is asked for every column as text. */
static bool execute(Connection *self, const char *sql, MbRows *rows, GError **error)
{
    g_autofree char *as_text =
        rows != NULL ? g_strconcat("SELECT COLUMNS(*)::VARCHAR FROM (\n", sql, "\n)", NULL) : NULL;
    MbDuckResult result = {0};
    bool ok = query_watched(self, rows != NULL ? as_text : sql, &result) == 0;
    if (ok && rows != NULL) {
        read_rows(self->library, &result, rows);
    } else if (!ok && mb_conn_may_go_on(&self->base, error)) {
        const char *message = self->library->result_error(&result);
        mb_duck_fail(message != NULL ? message : "the query failed", error);
    }
    self->library->destroy_result(&result);
    return ok;
}

static bool take_turn(Connection *self, GError **error)
{
    for (MbConn *none = NULL;
         !atomic_compare_exchange_strong(&self->file->writer, &none, &self->base) &&
         none != &self->base;
         none = NULL) {
        if (!mb_conn_may_go_on(&self->base, error)) {
            return false;
        }
        g_usleep(1000);
    }
    return true;
}

static void end_turn(Connection *self)
{
    atomic_compare_exchange_strong(&self->file->writer, &(MbConn *){&self->base}, NULL);
}

/* False if no transaction was open. */
static bool roll_back(Connection *self)
{
    MbDuckResult result = {0};
    bool was_open = self->library->query(self->connection, "ROLLBACK", &result) == 0;
    self->library->destroy_result(&result);
    end_turn(self);
    return was_open;
}

/* Only a connection whose profile names no zone is ever given one. */
static bool follow_zone(Connection *self, GError **error)
{
    const char *zone = self->base.zone;
    if (zone == self->zone) {
        return true;
    }
    g_autofree char *name = mb_sql_string(self->base.dialect, zone != NULL ? zone : "UTC");
    g_autofree char *statement = g_strconcat("SET TimeZone = ", name, NULL);
    bool ok = execute(self, statement, NULL, error);
    self->zone = ok ? zone : self->zone;
    return ok;
}

static bool run_one(MbConn *conn, const char *sql, MbRows *rows, GError **error)
{
    Connection *self = (Connection *)conn;
    if (strcmp(sql, "ROLLBACK") == 0) {
        roll_back(self);
        return true;
    }
    if (!mb_conn_may_go_on(conn, error) || (strcmp(sql, "BEGIN") == 0 && !take_turn(self, error)) ||
        !follow_zone(self, error) || !execute(self, sql, rows, error)) {
        /* Some errors leave the transaction open, and a COMMIT would then keep its DELETE. */
        roll_back(self);
        return false;
    }
    if (strcmp(sql, "COMMIT") == 0) {
        end_turn(self);
    }
    return true;
}

static bool run_script(MbConn *conn, const char *script, GError **error)
{
    Connection *self = (Connection *)conn;
    bool succeeded = follow_zone(self, error) && execute(self, script, NULL, error);
    bool was_open = roll_back(self);
    return succeeded && (!was_open || mb_fail_left_open(error));
}

static bool describe_from(MbConn *conn, const char *from, GArray *columns, GError **error)
{
    g_autofree char *query = g_strconcat(
        "SELECT column_name, column_type FROM (DESCRIBE SELECT * FROM ", from, ")", NULL);
    return mb_driver_query_columns(conn, query, columns, error);
}

static bool describe(MbConn *conn, const char *query, GArray *columns, GError **error)
{
    g_autofree char *from = g_strconcat("(\n", query, "\n)", NULL);
    return describe_from(conn, from, columns, error);
}

/* The kind, from the catalog's entry for this one name. A schema that is given alone may also be
 * an attached database. An unknown database is an error, where a filter would find nothing. */
static MbRows *find_entry(MbConn *conn, const MbRelation *relation, GError **error)
{
    g_autofree char *name = mb_sql_string(conn->dialect, relation->name);
    g_autofree char *schema = relation->schema != NULL
                                  ? mb_sql_string(conn->dialect, relation->schema)
                                  : g_strdup("current_schema()");
    g_autofree char *database = relation->database != NULL
                                    ? mb_sql_string(conn->dialect, relation->database)
                                    : g_strdup("current_database()");
    g_autofree char *query = g_strdup_printf(
        "SELECT table_type FROM information_schema.tables WHERE lower(table_name) = lower(%s)\n"
        "  AND (lower(table_catalog) = lower(%s) AND lower(table_schema) = lower(%s)\n"
        "       OR %s AND lower(table_catalog) = lower(%s) AND table_schema = 'main')\n"
        "UNION ALL SELECT error('database ' || %s || ' is not attached')\n"
        "WHERE lower(%s) NOT IN (SELECT lower(database_name) FROM duckdb_databases())",
        name, database, schema, relation->database == NULL ? "true" : "false", schema, database,
        database);
    return mb_driver_query(conn, query, error);
}

static bool look_up(MbConn *conn, const MbRelation *relation, MbLookup *lookup, GError **error)
{
    g_autoptr(MbRows) entry = find_entry(conn, relation, error);
    if (entry == NULL || entry->height == 0) {
        return entry != NULL;
    }
    /* A database that is given without a schema stands in the schema's place. */
    MbRelation in_database = {.schema = relation->database, .name = relation->name};
    g_autofree char *name =
        mb_sql_relation(conn->dialect, relation->schema != NULL ? relation : &in_database);
    mb_lookup_set_kind(lookup, mb_rows_text(entry, 0, 0));
    lookup->columns = mb_columns_new();
    return describe_from(conn, name, lookup->columns, error);
}

static void close_connection(MbConn *conn)
{
    Connection *self = (Connection *)conn;
    if (self->file != NULL) {
        self->library->disconnect(&self->connection);
        end_turn(self);
        mb_duck_file_close(self->file);
    }
}

static bool open_connection(MbConn *conn, GError **error)
{
    Connection *self = (Connection *)conn;
    g_autoptr(GPtrArray) set_up = mb_duck_set_up(conn, error);
    self->file = set_up != NULL ? mb_duck_file_open(conn, error) : NULL;
    if (self->file == NULL) {
        return false;
    }
    self->library = self->file->library;
    self->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    self->call_ended = (pthread_cond_t)PTHREAD_COND_INITIALIZER;
    if (self->library->connect(self->file->database, &self->connection) != 0) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "DuckDB gave no connection");
    }
    return mb_driver_run(conn, (const char *const *)set_up->pdata, set_up->len, NULL, error);
}

const MbDriver mb_driver_duckdb = {
    .type = "duckdb",
    .size = sizeof(Connection),
    .open = open_connection,
    .close = close_connection,
    .run_one = run_one,
    .run_script = run_script,
    .describe = describe,
    .lookup = look_up,
};
