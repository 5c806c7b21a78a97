#include "mbplan/warehouse/warehouse.h"

#include "driver.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/pause.h"
#include "mbplan/base/text.h"

enum {
    FIRST_BACKOFF_MS = 1000,
    LONGEST_BACKOFF_MS = 60000,
    TIDY_SECONDS = 30,
};

struct MbWarehouse {
    MbConnOptions options; /* Owns its type, keys and dir. */
    GCancellable *stop;
    MbConn *conn;
    bool down;
    bool owes_flush;
    bool was_hung_up; /* Since it began to. */
    const char *zone;
    MbJobWatch jobs;
};

MbWarehouse *mb_warehouse_new(const MbConnOptions *options, GCancellable *stop)
{
    MbWarehouse *warehouse = g_new0(MbWarehouse, 1);
    warehouse->stop = stop;
    warehouse->options = (MbConnOptions){
        .type = g_strdup(options->type),
        .keys = json_deep_copy(options->keys),
        .dir = g_strdup(options->dir),
        .read_only = options->read_only,
        .jobs = &warehouse->jobs,
        .hurry = stop,
    };
    return warehouse;
}

MbWarehouse *mb_warehouse_copy(const MbWarehouse *warehouse)
{
    return mb_warehouse_new(&warehouse->options, warehouse->stop);
}

void mb_warehouse_free(MbWarehouse *warehouse)
{
    mb_warehouse_hang_up(warehouse);
    g_free(warehouse->jobs.open);
    g_free((char *)warehouse->options.type);
    json_decref((json_t *)warehouse->options.keys);
    g_free((char *)warehouse->options.dir);
    g_free(warehouse);
}

bool mb_warehouse_is_down(const MbWarehouse *warehouse)
{
    return warehouse->down;
}

void mb_warehouse_set_zone(MbWarehouse *warehouse, const char *zone)
{
    warehouse->zone = zone;
}

void mb_warehouse_hang_up(MbWarehouse *warehouse)
{
    g_clear_pointer(&warehouse->conn, mb_conn_close);
    warehouse->was_hung_up = true;
}

static bool connect_until(MbWarehouse *warehouse, GCancellable *stop, GError **error)
{
    if (warehouse->conn == NULL) {
        warehouse->options.stop = stop;
        warehouse->conn = mb_conn_open(&warehouse->options, error);
        warehouse->down = warehouse->conn == NULL && !g_cancellable_is_cancelled(stop);
    }
    if (warehouse->conn != NULL) {
        mb_conn_set_zone(warehouse->conn, warehouse->zone);
    }
    return warehouse->conn != NULL;
}

bool mb_warehouse_connect(MbWarehouse *warehouse, GError **error)
{
    return connect_until(warehouse, warehouse->stop, error);
}

static bool try_once(MbWarehouse *warehouse, int64_t timeout, MbWork work, void *context,
                     GError **error)
{
    if (g_cancellable_is_cancelled(warehouse->stop)) {
        return mb_fail(error, MB_ERROR_CANCELLED, "interrupted");
    }
    if (!mb_warehouse_connect(warehouse, error)) {
        return false;
    }
    mb_conn_limit(warehouse->conn, warehouse->stop,
                  timeout > 0 ? g_get_monotonic_time() + timeout : 0);
    return work(warehouse->conn, context, error);
}

bool mb_warehouse_try(MbWarehouse *warehouse, MbTimeout timeout, MbWork work, void *context,
                      GError **error)
{
    int backoff_ms = FIRST_BACKOFF_MS;
    for (int retry = 1;; retry++) {
        g_autoptr(GError) failure = NULL;
        if (try_once(warehouse, timeout.each_try, work, context, &failure)) {
            return true;
        }
        bool transient = g_error_matches(failure, MB_ERROR, MB_ERROR_TRANSIENT);
        if (transient) {
            mb_warehouse_hang_up(warehouse);
        }
        if (!transient || retry > timeout.retries) {
            return mb_fail_with(error, &failure);
        }
        /* The jitter keeps writers that collided from colliding again. */
        int64_t wait = backoff_ms * G_TIME_SPAN_MILLISECOND * (75 + g_get_real_time() % 51) / 100;
        mb_log(MB_LOG_WARNING, "%s; retry %d of %d in %s", failure->message, retry, timeout.retries,
               mb_duration(wait).text);
        mb_pause(wait, warehouse->stop);
        backoff_ms = MIN(backoff_ms * 2, LONGEST_BACKOFF_MS);
    }
}

/* The arguments and results of the kinds of work below. Each uses only its own. */
typedef struct {
    const MbRelation *relation;
    MbLookup *lookup;
    const GPtrArray *statements;
    MbRows **rows;
    const char *query;
    GArray *columns;
} Call;

static bool look_up(MbConn *conn, void *context, GError **error)
{
    const Call *call = context;
    return mb_conn_lookup(conn, call->relation, call->lookup, error);
}

bool mb_warehouse_lookup(MbWarehouse *warehouse, MbTimeout timeout, const MbRelation *relation,
                         MbLookup *lookup, GError **error)
{
    Call call = {.relation = relation, .lookup = lookup};
    return mb_warehouse_try(warehouse, timeout, look_up, &call, error);
}

static bool run_statements(MbConn *conn, void *context, GError **error)
{
    const Call *call = context;
    return mb_conn_run(conn, call->statements, call->rows, error);
}

MbRows *mb_warehouse_query_all(MbWarehouse *warehouse, MbTimeout timeout,
                               const GPtrArray *statements, GError **error)
{
    MbRows *rows = NULL;
    Call call = {.statements = statements, .rows = &rows};
    return mb_warehouse_try(warehouse, timeout, run_statements, &call, error) ? rows : NULL;
}

MbRows *mb_warehouse_query(MbWarehouse *warehouse, MbTimeout timeout, const char *query,
                           GError **error)
{
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    g_ptr_array_add(statements, (char *)query);
    return mb_warehouse_query_all(warehouse, timeout, statements, error);
}

static bool describe(MbConn *conn, void *context, GError **error)
{
    Call *call = context;
    call->columns = mb_conn_describe(conn, call->query, error);
    return call->columns != NULL;
}

GArray *mb_warehouse_describe(MbWarehouse *warehouse, MbTimeout timeout, const char *query,
                              GError **error)
{
    Call call = {.query = query};
    return mb_warehouse_try(warehouse, timeout, describe, &call, error) ? call.columns : NULL;
}

static bool run_script(MbConn *conn, void *script, GError **error)
{
    return mb_conn_run_script(conn, script, error);
}

static bool close_unless(MbWarehouse *warehouse, bool succeeded)
{
    if (!succeeded) {
        mb_warehouse_hang_up(warehouse);
    }
    return succeeded;
}

bool mb_warehouse_run(MbWarehouse *warehouse, MbTimeout timeout, const GPtrArray *statements,
                      GError **error)
{
    Call call = {.statements = statements};
    return close_unless(warehouse,
                        mb_warehouse_try(warehouse, timeout, run_statements, &call, error));
}

bool mb_warehouse_run_script(MbWarehouse *warehouse, int64_t timeout, const char *script,
                             GError **error)
{
    return close_unless(warehouse, try_once(warehouse, timeout, run_script, (void *)script, error));
}

/* For work that must be done even once the run has been stopped. */
static void limit_briefly(const MbWarehouse *warehouse)
{
    mb_conn_limit(warehouse->conn, NULL,
                  g_get_monotonic_time() + TIDY_SECONDS * G_TIME_SPAN_SECOND);
}

bool mb_warehouse_tidy(MbWarehouse *warehouse, const GPtrArray *statements)
{
    g_autoptr(GError) error = NULL;
    if (statements->len == 0) {
        return true;
    }
    if (connect_until(warehouse, NULL, &error)) {
        limit_briefly(warehouse);
        if (mb_conn_run(warehouse->conn, statements, NULL, &error)) {
            return true;
        }
    }
    mb_log(MB_LOG_DEBUG, "closing the connection, which could not tidy up: %s", error->message);
    mb_warehouse_hang_up(warehouse);
    return false;
}

bool mb_warehouse_can_defer_flush(const MbWarehouse *warehouse)
{
    return warehouse->conn != NULL && warehouse->conn->driver->defer_flush != NULL;
}

void mb_warehouse_defer_flush(MbWarehouse *warehouse)
{
    if (mb_warehouse_can_defer_flush(warehouse)) {
        limit_briefly(warehouse);
        /* If the connection is broken, the next statement will say so. */
        warehouse->conn->driver->defer_flush(warehouse->conn, &warehouse->owes_flush, NULL);
        warehouse->was_hung_up = false;
    }
}

bool mb_warehouse_flush(MbWarehouse *warehouse, GError **error)
{
    if (!warehouse->owes_flush) {
        return true;
    }
    warehouse->owes_flush = false;
    if (warehouse->was_hung_up) {
        return mb_fail(error, MB_ERROR_TRANSIENT, "the connection was lost");
    }
    limit_briefly(warehouse);
    return close_unless(warehouse, warehouse->conn->driver->flush(warehouse->conn, error));
}

static bool flush_all(MbConn *conn, void *unused, GError **error)
{
    (void)unused;
    bool is_deferred = false;
    const MbDriver *driver = conn->driver;
    return driver->defer_flush == NULL || (driver->defer_flush(conn, &is_deferred, error) &&
                                           (!is_deferred || driver->flush(conn, error)));
}

bool mb_warehouse_flush_earlier(MbWarehouse *warehouse, MbTimeout timeout, GError **error)
{
    return close_unless(warehouse, mb_warehouse_try(warehouse, timeout, flush_all, NULL, error));
}

MbJobWatch *mb_warehouse_jobs(MbWarehouse *warehouse)
{
    return &warehouse->jobs;
}

static bool settle(MbConn *conn, void *unused, GError **error)
{
    (void)unused;
    return mb_conn_settle(conn, error);
}

/* A job that cannot be settled concerns one model, so it must not block later work on others. */
bool mb_warehouse_settle(MbWarehouse *warehouse, MbTimeout timeout, const char *handle,
                         GError **error)
{
    char *own = warehouse->jobs.open;
    warehouse->jobs.open = g_strdup(handle);
    bool settled = mb_warehouse_try(warehouse, timeout, settle, NULL, error);
    g_free(warehouse->jobs.open);
    warehouse->jobs.open = own;
    return settled;
}

typedef struct {
    const GPtrArray *statements;
    int64_t bytes;
} DryRun;

static bool dry_run(MbConn *conn, void *context, GError **error)
{
    DryRun *run = context;
    run->bytes = 0;
    for (guint i = 0; i < run->statements->len; i++) {
        int64_t bytes = 0;
        if (!mb_conn_estimate(conn, run->statements->pdata[i], &bytes, error)) {
            return false;
        }
        run->bytes += bytes;
    }
    return true;
}

bool mb_warehouse_estimate(MbWarehouse *warehouse, MbTimeout timeout, const GPtrArray *statements,
                           int64_t *bytes, GError **error)
{
    DryRun run = {statements, 0};
    bool ok = mb_warehouse_try(warehouse, timeout, dry_run, &run, error);
    *bytes = run.bytes;
    return ok;
}
