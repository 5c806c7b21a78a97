/* Query jobs. mbplan chooses each job's id, and BigQuery accepts an id only once, so a request to
 * start one can be repeated until it is answered. */
#include "session.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

#include <inttypes.h>

enum {
    CANCEL_SECONDS = 20,
    TIMEOUT_SLACK_MS = 5000, /* Lets mbplan's own deadline come first, while it lives. */
    ROUNDS_UNSEEN = 6,       /* A new job may be reported missing for a moment. */
};

typedef struct {
    char *project, *id;
    char *location; /* "" if unknown. */
    json_t *seen;   /* The job as BigQuery last described it, or NULL. */
    bool may_exist; /* It was submitted, and may have started even if that failed. */
} Job;

static void job_clear(Job *job)
{
    g_free(job->project);
    g_free(job->id);
    g_free(job->location);
    json_decref(job->seen);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Job, job_clear)

bool mb_bigquery_count(const json_t *object, const char *key, int64_t *count)
{
    return g_ascii_string_to_signed(mb_rest_text(object, key), 10, 0, INT64_MAX, count, NULL);
}

static bool fail_unreadable(const char *what, GError **error)
{
    return mb_fail(error, MB_ERROR_TRANSIENT, "BigQuery's reply did not hold %s", what);
}

/* Outside the US and the EU a job is found only by its location, so that is needed before the job
 * starts: the reply that tells it may be lost. A dataset that may not be read leaves it unknown. */
static bool learn_location(MbBigQuery *bq, GError **error)
{
    if (bq->location != NULL) {
        return true;
    }
    g_autofree char *path = mb_rest_escape("%s/datasets/%s", bq->project, bq->dataset);
    g_auto(MbRestReply) reply = {0};
    g_autoptr(GError) failure = NULL;
    if (!mb_bigquery_call(bq, path, NULL, MB_REST_BRIEFLY, &reply, &failure) &&
        mb_bigquery_refusal(&reply, 403, "accessDenied") == NULL &&
        mb_bigquery_refusal(&reply, 404, "notFound") == NULL) {
        return mb_fail_with(error, &failure);
    }
    bq->location = mb_conn_keep(&bq->conn, g_strdup(mb_rest_text(reply.json, "location")));
    return true;
}

static bool job_init(Job *job, MbBigQuery *bq, GError **error)
{
    if (!learn_location(bq, error)) {
        return false;
    }
    g_autofree char *uuid = g_uuid_string_random();
    job->project = g_strdup(bq->job_project);
    job->id = g_strconcat("mbplan_", uuid, NULL);
    job->location = g_strdup(bq->location);
    return true;
}

/* `collection` is "jobs" or "queries". The path ends so that a parameter can follow. */
static char *job_path(const Job *job, const char *collection, const char *action)
{
    g_autofree char *path = mb_rest_escape("%s/%s/%s", job->project, collection, job->id);
    g_autofree char *location = mb_rest_escape("&location=%s", job->location);
    return g_strconcat(path, action, "?prettyPrint=false", job->location[0] != '\0' ? location : "",
                       NULL);
}

static json_t *count_json(int64_t count)
{
    return count > 0 ? json_sprintf("%" PRId64, count) : NULL;
}

static int64_t timeout_ms(const MbBigQuery *bq)
{
    int64_t own = bq->job_seconds * 1000;
    if (bq->conn.deadline == 0) {
        return own;
    }
    int64_t left = MAX(bq->conn.deadline - g_get_monotonic_time(), 0) / 1000 + TIMEOUT_SLACK_MS;
    return own > 0 ? MIN(own, left) : left;
}

static bool post_job(MbBigQuery *bq, const Job *job, const char *sql, bool dry_run,
                     MbRestReply *reply, GError **error)
{
    json_t *query = json_pack("{s:s, s:b, s:s*, s:o*, s:{s:s, s:s}}", "query", sql, "useLegacySql",
                              false, "priority", bq->priority, "maximumBytesBilled",
                              count_json(dry_run ? 0 : bq->most_bytes), "defaultDataset",
                              "projectId", bq->project, "datasetId", bq->dataset);
    json_auto_t *body = json_pack(
        "{s:{s:s, s:s, s:s*}, s:{s:o, s:b, s:o*, s:{s:s}}}", "jobReference", "projectId",
        job->project, "jobId", job->id, "location", job->location[0] != '\0' ? job->location : NULL,
        "configuration", "query", query, "dryRun", dry_run, "jobTimeoutMs",
        count_json(timeout_ms(bq)), "labels", "client", "mbplan");
    if (body == NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "BigQuery takes only SQL that is UTF-8");
    }
    g_autofree char *path = mb_rest_escape("%s/jobs", job->project);
    return mb_bigquery_call(bq, path, body, MB_REST_BRIEFLY, reply, error);
}

static bool take_description(Job *job, const MbRestReply *reply, GError **error)
{
    json_t *described = reply->json;
    if (mb_rest_text(json_object_get(described, "status"), "state")[0] == '\0') {
        return fail_unreadable("the job's state", error);
    }
    const char *location = mb_rest_text(json_object_get(described, "jobReference"), "location");
    if (location[0] != '\0') {
        g_free(job->location);
        job->location = g_strdup(location);
    }
    json_decref(job->seen);
    job->seen = json_incref(described);
    return true;
}

static bool submit(MbBigQuery *bq, Job *job, const char *sql, GError **error)
{
    g_auto(MbRestReply) reply = {0};
    g_autoptr(GError) failure = NULL;
    job->may_exist = true;
    if (post_job(bq, job, sql, false, &reply, &failure)) {
        return take_description(job, &reply, error);
    }
    /* A CREATE TABLE that comes too late is a duplicate too, but of a table. */
    const char *duplicate = mb_bigquery_refusal(&reply, 409, "duplicate");
    if (duplicate != NULL && g_str_has_suffix(duplicate, job->id)) {
        return true;
    }
    job->may_exist = bq->in_doubt;
    return mb_fail_with(error, &failure);
}

static bool is_done(const Job *job)
{
    return g_str_equal(mb_rest_text(json_object_get(job->seen, "status"), "state"), "DONE");
}

static bool await(MbBigQuery *bq, Job *job, GError **error)
{
    for (int round = 0; !is_done(job); round++) {
        g_autofree char *path = job_path(job, "jobs", "");
        g_auto(MbRestReply) reply = {0};
        g_autoptr(GError) failure = NULL;
        if (!mb_rest_wait(&bq->conn, round, 0, error)) {
            return false;
        }
        if (mb_bigquery_call(bq, path, NULL, MB_REST_THROUGH_OUTAGE, &reply, &failure)) {
            if (!take_description(job, &reply, error)) {
                return false;
            }
        } else if (round >= ROUNDS_UNSEEN || !mb_bigquery_refusal(&reply, 404, "notFound")) {
            return mb_fail_with(error, &failure);
        }
    }
    return true;
}

/* A job that BigQuery does not know may still be on its way. So a "SELECT 1" is submitted under its
 * id, and then it can never start. If it got in first after all, it is cancelled. */
static bool stop_job(MbBigQuery *bq, Job *job, GError **error)
{
    g_autofree char *path = job_path(job, "jobs", "/cancel");
    json_auto_t *nothing = json_object();
    g_auto(MbRestReply) reply = {0};
    g_autoptr(GError) failure = NULL;
    if (mb_bigquery_call(bq, path, nothing, MB_REST_BRIEFLY, &reply, &failure)) {
        return await(bq, job, error);
    }
    if (mb_bigquery_refusal(&reply, 404, "notFound") == NULL) {
        return mb_fail_with(error, &failure);
    }
    if (!submit(bq, job, "SELECT 1", error)) {
        return false;
    }
    if (job->seen == NULL) {
        /* This only shortens the wait, so it may fail. */
        mb_bigquery_call(bq, path, nothing, MB_REST_BRIEFLY, &reply, NULL);
    }
    return await(bq, job, error);
}

bool mb_bigquery_settle(MbConn *conn, const char *handle, GError **error)
{
    g_auto(GStrv) parts = g_strsplit(handle, "/", -1);
    if (g_strv_length(parts) != 3) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "'%s' does not name a BigQuery job", handle);
    }
    g_auto(Job) job = {
        .project = g_strdup(parts[0]), .location = g_strdup(parts[1]), .id = g_strdup(parts[2])};
    return stop_job((MbBigQuery *)conn, &job, error);
}

static void abandon(MbBigQuery *bq, Job *job)
{
    MbLimits limits = mb_conn_begin_overtime(&bq->conn, CANCEL_SECONDS);
    g_autoptr(GError) failure = NULL;
    if (!stop_job(bq, job, &failure)) {
        mb_log(MB_LOG_WARNING, "BigQuery job %s may still be running: %s", job->id,
               failure->message);
    }
    mb_conn_end_overtime(&bq->conn, limits);
}

static json_t *query_statistics(const json_t *described)
{
    return json_object_get(json_object_get(described, "statistics"), "query");
}

/* A job that failed is DONE too, and is described with HTTP 200. */
static bool check_outcome(const json_t *described, GError **error)
{
    const json_t *problem = json_object_get(json_object_get(described, "status"), "errorResult");
    return !json_is_object(problem) || mb_bigquery_fail(mb_rest_text(problem, "reason"),
                                                        mb_rest_text(problem, "message"), error);
}

static bool add_page(MbRows *rows, const json_t *page, GError **error)
{
    const json_t *listed = json_object_get(page, "rows");
    for (size_t i = 0; i < json_array_size(listed); i++) {
        const json_t *cells = json_object_get(json_array_get(listed, i), "f");
        if (rows->height == 0) {
            rows->width = (guint)json_array_size(cells);
        }
        if (cells == NULL || !mb_rest_add_row(rows, cells, "v")) {
            return fail_unreadable("whole rows", error);
        }
    }
    return true;
}

static bool read_rows(MbBigQuery *bq, const Job *job, MbRows *rows, GError **error)
{
    g_autofree char *results = job_path(job, "queries", "");
    g_autofree char *next = g_strdup("");
    for (;;) {
        g_autofree char *path = g_strconcat(results, next, NULL);
        g_auto(MbRestReply) reply = {0};
        if (!mb_bigquery_call(bq, path, NULL, MB_REST_THROUGH_OUTAGE, &reply, error)) {
            return false;
        }
        const json_t *page = reply.json;
        if (!json_is_true(json_object_get(page, "jobComplete"))) {
            return fail_unreadable("the job's result", error);
        }
        if (!add_page(rows, page, error)) {
            return false;
        }
        const char *token = mb_rest_text(page, "pageToken");
        if (token[0] == '\0') {
            int64_t total = 0;
            return !mb_bigquery_count(page, "totalRows", &total) || total == rows->height ||
                   fail_unreadable("every row", error);
        }
        g_free(next);
        next = mb_rest_escape("&pageToken=%s", token);
    }
}

static void add_to_bill(MbJobWatch *jobs, const Job *job)
{
    int64_t bytes = 0;
    if (mb_bigquery_count(query_statistics(job->seen), "totalBytesBilled", &bytes)) {
        jobs->bytes_billed += MIN(bytes, INT64_MAX - jobs->bytes_billed);
        jobs->is_billed = true;
    }
}

bool mb_bigquery_run_job(MbBigQuery *bq, const char *sql, bool may_write, MbRows *rows,
                         GError **error)
{
    MbConn *conn = &bq->conn;
    g_auto(Job) job = {0};
    if (!job_init(&job, bq, error)) {
        return false;
    }
    g_autofree char *handle = g_strjoin("/", job.project, job.location, job.id, NULL);
    if (may_write && !mb_conn_job_begins(conn, handle, error)) {
        return false;
    }
    mb_log(MB_LOG_DEBUG, "starting BigQuery job %s", job.id);
    bool ended = submit(bq, &job, sql, error) && await(bq, &job, error);
    if (!ended && job.may_exist && !mb_conn_may_go_on(conn, NULL)) {
        abandon(bq, &job);
    }
    if (!job.may_exist || is_done(&job)) {
        mb_conn_job_ended(conn);
        add_to_bill(conn->jobs, &job);
    }
    return ended && check_outcome(job.seen, error) &&
           (rows == NULL || read_rows(bq, &job, rows, error));
}

json_t *mb_bigquery_dry_run(MbBigQuery *bq, const char *sql, GError **error)
{
    g_auto(Job) job = {0};
    g_auto(MbRestReply) reply = {0};
    if (!job_init(&job, bq, error) || !post_job(bq, &job, sql, true, &reply, error) ||
        !check_outcome(reply.json, error)) {
        return NULL;
    }
    json_t *statistics = query_statistics(reply.json);
    if (statistics == NULL) {
        fail_unreadable("the dry run's statistics", error);
    }
    return json_incref(statistics);
}
