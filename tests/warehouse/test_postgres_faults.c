/* Stops, timeouts, and servers and networks that fail. */
#include "engine_postgres.h"
#include "relay.h"

#include <pthread.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#define SLEEPERS                                                                                   \
    "FROM pg_stat_activity WHERE datname = current_database() AND wait_event = 'PgSleep'"
#define ORDERS (&(MbRelation){.name = (char *)"orders"})

static MbConn *open_through(const Relay *relay, const char *more, bool read_only, GError **error)
{
    g_autofree char *keys = g_strdup_printf("{'port': %d %s}", relay_port(relay), more);
    return postgres_open(keys, read_only, error);
}

static void limit_briefly(MbConn *conn)
{
    mb_conn_limit(conn, NULL, g_get_monotonic_time() + 200 * G_TIME_SPAN_MILLISECOND);
}

static void *cancel_the_sleeper(void *stop)
{
    g_autoptr(MbConn) watcher = harness_connect();
    postgres_await(watcher, "SELECT count(*) " SLEEPERS, "1");
    g_cancellable_cancel(stop);
    return NULL;
}

START_TEST(a_stop_ends_the_statement_on_the_server)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(GCancellable) stop = g_cancellable_new();
    g_autoptr(GError) error = NULL;
    g_autofree char *process = harness_query(conn, "SELECT pg_backend_pid()");
    harness_run(conn, "CREATE TABLE t (n integer)");
    pthread_t canceller;
    ck_assert_int_eq(pthread_create(&canceller, NULL, cancel_the_sleeper, stop), 0);
    mb_conn_limit(conn, stop, 0);
    ck_assert(!(
        _i == 0
            ? postgres_run(conn, "INSERT INTO t VALUES (1)|SELECT pg_sleep(3600)", &error)
            : mb_conn_run_script(
                  conn, "BEGIN; INSERT INTO t VALUES (1); SELECT pg_sleep(3600); COMMIT", &error)));
    pthread_join(canceller, NULL);
    assert_error(error, MB_ERROR_CANCELLED, "cancelled");

    mb_conn_limit(conn, NULL, 0);
    assert_text(harness_query(conn, "SELECT pg_backend_pid()"), process);
    assert_text(harness_query(conn, "SELECT count(*) FROM t"), "0");
}
END_TEST

START_TEST(a_cancel_that_is_missed_is_sent_again)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(GError) error = NULL;
    limit_briefly(conn);
    ck_assert(!postgres_run(conn,
                            "DO $$ BEGIN PERFORM pg_sleep(3600); EXCEPTION WHEN query_canceled "
                            "THEN PERFORM pg_sleep(3600); END $$",
                            &error));
    ck_assert_str_eq(error->message, "the statement timed out and was cancelled");
}
END_TEST

/* Else a batch that did commit would be recorded as failed. */
START_TEST(work_that_outruns_its_cancel_is_a_success)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(GCancellable) stop = g_cancellable_new();
    pthread_t canceller;
    ck_assert_int_eq(pthread_create(&canceller, NULL, cancel_the_sleeper, stop), 0);
    mb_conn_limit(conn, stop, 0);
    ck_assert(postgres_run(conn,
                           "DO $$ BEGIN PERFORM pg_sleep(3600); EXCEPTION WHEN query_canceled "
                           "THEN SET test.committed = 7; END $$",
                           NULL));
    pthread_join(canceller, NULL);
    mb_conn_limit(conn, NULL, 0);
    assert_text(harness_query(conn, "SHOW test.committed"), "7");
}
END_TEST

/* Index 0 waits for an answer, and 1 cannot even send all of its question. */
START_TEST(a_silent_network_is_given_up_on)
{
    engine.reset();
    g_autoptr(Relay) relay = relay_new(RELAY_PASS);
    g_autoptr(MbConn) conn = open_through(relay, "", false, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(MbLookup) lookup = {0};
    g_autofree char *long_script = g_strnfill(32 << 20, ' ');
    relay_set(relay, RELAY_FREEZE);
    limit_briefly(conn);
    ck_assert(!(_i == 0 ? mb_conn_lookup(conn, ORDERS, &lookup, &error)
                        : mb_conn_run_script(conn, long_script, &error)));
    assert_error(error, MB_ERROR_WAREHOUSE, "the server did not confirm");

    mb_conn_limit(conn, NULL, 0);
    ck_assert(!postgres_run(conn, "ROLLBACK", &error));
    assert_error(error, MB_ERROR_TRANSIENT, "connection was closed");
}
END_TEST

START_TEST(a_lookup_whose_connection_is_cut_is_unknown)
{
    engine.reset();
    g_autoptr(Relay) relay = relay_new(RELAY_PASS);
    g_autoptr(MbConn) conn = open_through(relay, "", false, NULL);
    g_autoptr(GError) error = NULL;
    g_auto(MbLookup) lookup = {0};
    relay_set(relay, RELAY_CUT);
    ck_assert(!mb_conn_lookup(conn, ORDERS, &lookup, &error));
    assert_lacks(error->message, "\n");
    assert_error(error, MB_ERROR_TRANSIENT, "server closed the connection unexpectedly");
}
END_TEST

/* Index 0 runs into our deadline, and 1 into the server's. */
START_TEST(a_lookup_behind_a_locked_catalog_is_unknown)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(MbConn) blocker = harness_connect();
    g_autoptr(GError) error = NULL;
    g_auto(MbLookup) lookup = {0};
    ck_assert(postgres_run(blocker, "BEGIN|LOCK pg_namespace", NULL));
    if (_i == 0) {
        limit_briefly(conn);
    } else {
        harness_run(conn, "SET statement_timeout = 200");
    }
    ck_assert(!mb_conn_lookup(conn, ORDERS, &lookup, &error));
    assert_error(error, MB_ERROR_WAREHOUSE, _i == 0 ? "timed out" : "due to statement timeout");
}
END_TEST

START_TEST(a_session_that_the_server_ended_says_why)
{
    g_autoptr(MbConn) admin = harness_start();
    g_autoptr(MbConn) idle = postgres_connect("{'application_name': 'doomed'}");
    g_autoptr(GError) error = NULL;
    assert_text(harness_query(admin, "SELECT pg_terminate_backend(pid, 60000) "
                                     "FROM pg_stat_activity WHERE application_name = 'doomed'"),
                "t");
    ck_assert(!postgres_run(idle, "SELECT 1|SELECT 2", &error));
    assert_error(error, MB_ERROR_TRANSIENT, "due to administrator command");
    ck_assert(!mb_conn_run_script(admin, "SELECT pg_terminate_backend(pg_backend_pid())", &error));
    assert_error(error, MB_ERROR_TRANSIENT, "due to administrator command");
}
END_TEST

START_TEST(a_killed_client_leaves_no_statement_and_no_lock)
{
    engine.reset();
    pid_t client = fork();
    if (client == 0) {
        postgres_run(harness_connect(), "BEGIN|SELECT pg_advisory_xact_lock(1), pg_sleep(3600)",
                     NULL);
        _exit(0);
    }
    ck_assert_int_gt(client, 0);
    g_autoptr(MbConn) watcher = harness_connect();
    postgres_await(watcher, "SELECT count(*) " SLEEPERS, "1");
    kill(client, SIGKILL);
    waitpid(client, NULL, 0);
    postgres_await(watcher, "SELECT pg_try_advisory_xact_lock(1)", "t");
}
END_TEST

START_TEST(a_server_out_of_reach_is_worth_another_try)
{
    g_autoptr(Relay) relay = relay_new(RELAY_FREEZE);
    g_autofree char *same_port = g_strdup_printf("{'port': %d}", relay_port(relay));
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(open_through(relay, ", 'connect_timeout': 1", false, &error));
    assert_error(error, MB_ERROR_TRANSIENT, "timed out after 1");
    relay_set(relay, RELAY_CUT);
    ck_assert_ptr_null(open_through(relay, "", false, &error));
    assert_error(error, MB_ERROR_TRANSIENT, "closed the connection");
    g_clear_pointer(&relay, relay_free);
    ck_assert_ptr_null(postgres_open(same_port, false, &error));
    assert_error(error, MB_ERROR_TRANSIENT, "Connection refused");
}
END_TEST

START_TEST(a_pooler_is_left_no_setting_to_hand_on)
{
    engine.reset();
    g_autoptr(Relay) relay = relay_new(_i == 0 ? RELAY_PASS : RELAY_POOL);
    g_autoptr(MbConn) conn = open_through(relay, "", true, NULL);
    assert_text(harness_query(conn, "SELECT count(*) FROM pg_settings WHERE source = 'session'"),
                _i == 0 ? "2" : "0");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_stop_ends_the_statement_on_the_server, 0, 2);
    tcase_add_test(cases, a_cancel_that_is_missed_is_sent_again);
    tcase_add_test(cases, work_that_outruns_its_cancel_is_a_success);
    tcase_add_loop_test(cases, a_silent_network_is_given_up_on, 0, 2);
    tcase_add_test(cases, a_lookup_whose_connection_is_cut_is_unknown);
    tcase_add_loop_test(cases, a_lookup_behind_a_locked_catalog_is_unknown, 0, 2);
    tcase_add_test(cases, a_session_that_the_server_ended_says_why);
    tcase_add_test(cases, a_killed_client_leaves_no_statement_and_no_lock);
    tcase_add_test(cases, a_server_out_of_reach_is_worth_another_try);
    tcase_add_loop_test(cases, a_pooler_is_left_no_setting_to_hand_on, 0, 2);
}
