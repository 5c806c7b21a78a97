#include "harness.h"

#include <inttypes.h>

MbConn *harness_connect(void)
{
    g_autofree char *dir = mb_scratch_path(".");
    g_autoptr(GError) error = NULL;
    json_t *keys = engine.keys();
    MbConn *conn =
        mb_conn_open(&(MbConnOptions){.type = engine.type, .keys = keys, .dir = dir}, &error);
    json_decref(keys);
    assert_ok(error);
    return conn;
}

MbConn *harness_start(void)
{
    engine.reset();
    return harness_connect();
}

void harness_run(MbConn *conn, const char *script)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *translated = engine.translate != NULL ? engine.translate(script) : NULL;
    mb_conn_run_script(conn, translated != NULL ? translated : script, &error);
    assert_ok(error);
}

char *harness_query(MbConn *conn, const char *query)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(MbRows) rows = NULL;
    g_autoptr(GPtrArray) statements = g_ptr_array_new();
    g_ptr_array_add(statements, (char *)query);
    mb_conn_run(conn, statements, &rows, &error);
    assert_ok(error);
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < rows->height * rows->width; i++) {
        const char *cell = mb_rows_text(rows, i / rows->width, i % rows->width);
        const char *separator = i % rows->width > 0 ? ":" : " ";
        g_string_append_printf(text, "%s%s", i > 0 ? separator : "", cell != NULL ? cell : "NULL");
    }
    return g_string_free(text, FALSE);
}

bool harness_learn_columns(MbConn *conn, Fixture *fixture, const MbTable *table)
{
    g_autoptr(GError) error = NULL;
    g_auto(MbLookup) lookup = {0};
    mb_conn_lookup(conn, &table->relation, &lookup, &error);
    assert_ok(error);
    if (lookup.found == MB_FOUND_TABLE) {
        g_hash_table_insert(fixture->sql.known_columns, table->key, g_array_ref(lookup.columns));
    }
    return lookup.found == MB_FOUND_TABLE;
}

void harness_prepare_table(MbConn *conn, Fixture *fixture)
{
    g_autoptr(GError) error = NULL;
    MbWindow batch = fixture_window(fixture, "2025-03-01", "2025-03-02");
    ck_assert(harness_learn_columns(conn, fixture, &fixture->source));
    g_autofree char *query = mb_sql_render(&fixture->sql, fixture->model.sql, batch);
    fixture->sql.output = fixture->output = mb_conn_describe(conn, query, &error);
    assert_ok(error);
    if (!harness_learn_columns(conn, fixture, &fixture->model.table)) {
        g_autoptr(GPtrArray) statements = mb_sql_create(&fixture->sql, batch);
        mb_conn_run(conn, statements, NULL, &error);
        assert_ok(error);
        ck_assert(harness_learn_columns(conn, fixture, &fixture->model.table));
    }
    mb_sql_check(&fixture->sql, &error);
    assert_ok(error);
}

char *harness_format_tally(const MbRows *tally, int64_t batches)
{
    g_autofree int64_t *counts = g_new0(int64_t, (size_t)(batches - MB_TALLY_MARGIN));
    for (guint row = 0; row < tally->height; row++) {
        int64_t bucket = 0;
        ck_assert(mb_rows_integer(tally, row, 0, &bucket, NULL));
        ck_assert(bucket >= MB_TALLY_MARGIN && bucket < batches);
        ck_assert(mb_rows_integer(tally, row, 1, &counts[bucket - MB_TALLY_MARGIN], NULL));
    }
    GString *text = g_string_new(NULL);
    for (int64_t bucket = MB_TALLY_MARGIN; bucket < batches; bucket++) {
        if (counts[bucket - MB_TALLY_MARGIN] != 0) {
            g_string_append_printf(text, "%s%" PRId64 ":%" PRId64, text->len > 0 ? " " : "", bucket,
                                   counts[bucket - MB_TALLY_MARGIN]);
        }
    }
    return g_string_free(text, FALSE);
}

char *harness_replace(MbConn *conn, const Fixture *fixture, MbWindow window, GError **error)
{
    g_autoptr(MbReplacement) replacement = mb_sql_replace(&fixture->sql, window);
    g_autoptr(MbRows) tally = NULL;
    bool applied = mb_conn_run(conn, replacement->prepare, &tally, error) &&
                   mb_conn_run(conn, replacement->apply, NULL, error);
    mb_conn_limit(conn, NULL, 0);
    ck_assert(applied || mb_conn_run(conn, replacement->abandon, NULL, NULL));
    ck_assert(mb_conn_run(conn, replacement->cleanup, NULL, NULL));
    return applied ? harness_format_tally(tally, mb_grid_count(&fixture->model.grid, window))
                   : NULL;
}
