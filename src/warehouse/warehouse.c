#include "mbplan/warehouse/warehouse.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/base/pause.h"
#include "mbplan/base/text.h"

enum {
    FIRST_BACKOFF_MS = 1000,
    LONGEST_BACKOFF_MS = 60000,
    TIDY_SECONDS = 30,
};

struct MbLink {
    char *type;
    json_t *keys;
    char *dir;
    bool read_only;
    GCancellable *stop;
    MbConn *conn;
    bool down;
    MbJobWatch jobs;
};

MbLink *mb_link_new(const MbConnOptions *options, GCancellable *stop)
{
    MbLink *link = g_new(MbLink, 1);
    *link = (MbLink){
        .type = g_strdup(options->type),
        .keys = json_deep_copy(options->keys),
        .dir = g_strdup(options->dir),
        .read_only = options->read_only,
        .stop = stop,
    };
    return link;
}

static MbConnOptions options_of(const MbLink *link)
{
    return (MbConnOptions){
        .type = link->type,
        .keys = link->keys,
        .dir = link->dir,
        .read_only = link->read_only,
    };
}

MbLink *mb_link_copy(const MbLink *link)
{
    MbConnOptions options = options_of(link);
    return mb_link_new(&options, link->stop);
}

void mb_link_free(MbLink *link)
{
    mb_link_hang_up(link);
    g_free(link->jobs.open);
    g_free(link->type);
    json_decref(link->keys);
    g_free(link->dir);
    g_free(link);
}

bool mb_link_is_down(const MbLink *link)
{
    return link->down;
}

void mb_link_hang_up(MbLink *link)
{
    g_clear_pointer(&link->conn, mb_conn_close);
}

static bool connect_until(MbLink *link, GCancellable *stop, GError **error)
{
    if (link->conn == NULL) {
        MbConnOptions options = options_of(link);
        options.jobs = &link->jobs;
        options.stop = stop;
        options.hurry = link->stop;
        link->conn = mb_conn_open(&options, error);
        link->down = link->conn == NULL && !g_cancellable_is_cancelled(stop);
    }
    return link->conn != NULL;
}

bool mb_link_connect(MbLink *link, GError **error)
{
    return connect_until(link, link->stop, error);
}

static bool try_once(MbLink *link, int64_t timeout, MbWork work, void *context, GError **error)
{
    if (g_cancellable_is_cancelled(link->stop)) {
        return mb_fail(error, MB_ERROR_CANCELLED, "interrupted");
    }
    if (!mb_link_connect(link, error)) {
        return false;
    }
    mb_conn_limit(link->conn, link->stop, timeout > 0 ? g_get_monotonic_time() + timeout : 0);
    return work(link->conn, context, error);
}

bool mb_link_try(MbLink *link, MbPatience patience, MbWork work, void *context, GError **error)
{
    int backoff_ms = FIRST_BACKOFF_MS;
    for (int retry = 1;; retry++) {
        g_autoptr(GError) failure = NULL;
        if (try_once(link, patience.timeout, work, context, &failure)) {
            return true;
        }
        bool transient = g_error_matches(failure, MB_ERROR, MB_ERROR_TRANSIENT);
        if (transient) {
            mb_link_hang_up(link);
        }
        if (!transient || retry > patience.retries) {
            g_propagate_error(error, g_steal_pointer(&failure));
            return false;
        }
        /* The jitter keeps writers that collided from colliding again. */
        int64_t wait = backoff_ms * G_TIME_SPAN_MILLISECOND * (75 + g_get_real_time() % 51) / 100;
        mb_log(MB_LOG_WARNING, "%s; retry %d of %d in %s", failure->message, retry,
               patience.retries, mb_duration(wait).text);
        mb_pause(wait, link->stop);
        backoff_ms = MIN(backoff_ms * 2, LONGEST_BACKOFF_MS);
    }
}

typedef struct {
    const MbRelation *relation;
    MbLookup *lookup;
} LookupWork;

static bool look_up(MbConn *conn, void *context, GError **error)
{
    const LookupWork *work = context;
    return mb_conn_lookup(conn, work->relation, work->lookup, error);
}

bool mb_link_lookup(MbLink *link, MbPatience patience, const MbRelation *relation, MbLookup *lookup,
                    GError **error)
{
    return mb_link_try(link, patience, look_up, &(LookupWork){relation, lookup}, error);
}

typedef struct {
    const void *sql;
    void *answer;
} Question;

static void *ask(MbLink *link, MbPatience patience, MbWork work, const void *sql, GError **error)
{
    Question question = {sql, NULL};
    return mb_link_try(link, patience, work, &question, error) ? question.answer : NULL;
}

static bool query_one(MbConn *conn, void *context, GError **error)
{
    Question *question = context;
    question->answer = mb_conn_query(conn, question->sql, error);
    return question->answer != NULL;
}

MbRows *mb_link_query(MbLink *link, MbPatience patience, const char *query, GError **error)
{
    return ask(link, patience, query_one, query, error);
}

static bool query_all(MbConn *conn, void *context, GError **error)
{
    Question *question = context;
    MbRows *rows = NULL;
    bool answered = mb_conn_run(conn, question->sql, &rows, error);
    question->answer = rows;
    return answered;
}

MbRows *mb_link_query_all(MbLink *link, MbPatience patience, const GPtrArray *statements,
                          GError **error)
{
    return ask(link, patience, query_all, statements, error);
}

static bool describe(MbConn *conn, void *context, GError **error)
{
    Question *question = context;
    question->answer = mb_conn_describe(conn, question->sql, error);
    return question->answer != NULL;
}

GArray *mb_link_describe(MbLink *link, MbPatience patience, const char *query, GError **error)
{
    return ask(link, patience, describe, query, error);
}

static bool run_statements(MbConn *conn, void *statements, GError **error)
{
    return mb_conn_run(conn, statements, NULL, error);
}

static bool run_script(MbConn *conn, void *script, GError **error)
{
    return mb_conn_run_script(conn, script, error);
}

static bool close_unless(MbLink *link, bool succeeded)
{
    if (!succeeded) {
        mb_link_hang_up(link);
    }
    return succeeded;
}

bool mb_link_run(MbLink *link, MbPatience patience, const GPtrArray *statements, GError **error)
{
    return close_unless(link,
                        mb_link_try(link, patience, run_statements, (void *)statements, error));
}

bool mb_link_run_script(MbLink *link, int64_t timeout, const char *script, GError **error)
{
    return close_unless(link, try_once(link, timeout, run_script, (void *)script, error));
}

bool mb_link_tidy(MbLink *link, const GPtrArray *statements)
{
    g_autoptr(GError) error = NULL;
    if (statements->len == 0) {
        return true;
    }
    if (connect_until(link, NULL, &error)) {
        mb_conn_limit(link->conn, NULL, g_get_monotonic_time() + TIDY_SECONDS * G_TIME_SPAN_SECOND);
        if (mb_conn_run(link->conn, statements, NULL, &error)) {
            return true;
        }
    }
    mb_log(MB_LOG_DEBUG, "closing the connection, which could not tidy up: %s", error->message);
    mb_link_hang_up(link);
    return false;
}

MbJobWatch *mb_link_jobs(MbLink *link)
{
    return &link->jobs;
}

static bool settle(MbConn *conn, void *unused, GError **error)
{
    (void)unused;
    return mb_conn_settle(conn, error);
}

/* A job that cannot be settled concerns one model, so the link does not stay burdened with it. */
bool mb_link_settle(MbLink *link, MbPatience patience, const char *handle, GError **error)
{
    char *own = link->jobs.open;
    link->jobs.open = g_strdup(handle);
    bool settled = mb_link_try(link, patience, settle, NULL, error);
    g_free(link->jobs.open);
    link->jobs.open = own;
    return settled;
}
