/* That a diff is sound on every engine. Tables are slow to make on some, so each test has one, and
 * each of its cases is a day. */
#include "harness.h"

#include "mbplan/verify/comparer.h"
#include "mbplan/verify/reader/driver.h"

#include <inttypes.h>

typedef struct {
    const char *name;
    EngineType type;
    bool is_only_in_table;
    const char *type_in_source; /* If it is another. */
} Column;

/* Rows are joined by " | ", and their cells by "; ". A column that a row does not name is NULL.
 *
 * `found` is "3/4 -1 +2 copies 0 changed 1 a b": the rows in the table and expected, those only in
 * the table and only expected, and then the columns. An equal batch ends after the first pair. */
typedef struct {
    const char *table, *source;
    const char *found;
    const char *rows; /* If set, what --rows shows. */
    bool is_general;  /* It tries nothing of the engine's, so a slow one is spared it. */
} Case;

typedef struct {
    const char *query;
    const char *key;
    const Column *columns; /* Besides `at`. Both lists end in {0}. */
    const Case *cases;
} Trial;

static const EngineType integer = {.name = "integer"};

#define ONE_CHANGED "1/1 -1 +1 copies 0 changed 1 "

/* ---- Making the tables ---- */

static void append_value(GString *sql, EngineType type, const char *value)
{
    const char *pattern = type.literal != NULL ? type.literal : engine.types.literal;
    g_autoptr(GString) text = g_string_new(pattern != NULL ? pattern : "CAST('{}' AS {type})");
    if (value == NULL) {
        g_string_assign(text, "CAST(NULL AS {type})");
    }
    g_string_replace(text, "{type}", type.name, 0);
    g_string_replace(text, "{}", value != NULL ? value : "", 0);
    g_string_append(sql, text->str);
}

static const char *cell_named(GStrv cells, const char *name)
{
    for (; *cells != NULL; cells++) {
        if (g_str_has_prefix(*cells, name) && (*cells)[strlen(name)] == '=') {
            return *cells + strlen(name) + 1;
        }
    }
    return NULL;
}

static EngineType type_of(const Column *column, bool is_source)
{
    bool has_other = is_source && column->type_in_source != NULL;
    return has_other ? (EngineType){.name = column->type_in_source} : column->type;
}

static void append_row(GString *sql, const Trial *trial, bool is_source, int day, const char *row)
{
    g_auto(GStrv) cells = g_strsplit(row, "; ", -1);
    g_autofree char *noon = g_strdup_printf("2025-03-%02d 12:00:00", day);
    g_string_append(sql, "SELECT ");
    append_value(sql, (EngineType){.name = engine.local_type}, noon);
    for (const Column *column = trial->columns; column->name != NULL; column++) {
        if (!is_source || !column->is_only_in_table) {
            append_value(g_string_append(sql, ", "), type_of(column, is_source),
                         cell_named(cells, column->name));
        }
    }
}

static void append_table(GString *sql, const Trial *trial, bool is_source)
{
    const char *name = is_source ? "raw.events" : "orders";
    g_autofree char *at = mb_sql_name(mb_dialect_find(engine.type, NULL), "at");
    g_string_append_printf(sql, "CREATE TABLE %s (%s %s", name, at, engine.local_type);
    for (const Column *column = trial->columns; column->name != NULL; column++) {
        EngineType type = type_of(column, is_source);
        if (!is_source || !column->is_only_in_table) {
            g_string_append_printf(sql, ", %s %s %s", column->name, type.name,
                                   type.collation != NULL ? type.collation : "");
        }
    }
    g_string_append_printf(sql, ");\nINSERT INTO %s", name);
    const char *separator = "\n";
    for (int i = 0; trial->cases[i].found != NULL; i++) {
        const Case *one = &trial->cases[i];
        g_auto(GStrv) rows = g_strsplit(is_source ? one->source : one->table, " | ", -1);
        for (GStrv row = rows; *row != NULL; row++) {
            append_row(g_string_append(sql, separator), trial, is_source, i + 1, *row);
            separator = "\nUNION ALL ";
        }
    }
    g_string_append(sql, ";\n");
}

static void make_tables(const Trial *trial)
{
    g_autoptr(MbConn) conn = harness_start();
    g_autoptr(GError) error = NULL;
    g_autoptr(GString) script = g_string_new(engine.types.definitions);
    append_table(script, trial, true);
    append_table(script, trial, false);
    mb_conn_run_script(conn, script->str, &error);
    assert_ok(error);
}

/* ---- Comparing them ---- */

static MbReader *open_reader(const MbDialect *dialect)
{
    g_autofree char *dir = mb_scratch_path(".");
    json_auto_t *keys = engine.keys();
    MbConnOptions options = {.type = engine.type, .keys = keys, .dir = dir, .read_only = true};
    return mb_driver_reader_new(mb_warehouse_new(&options, NULL), dialect);
}

/* Snowflake has them in capitals. */
static void append_names(GString *text, const char *prefix, GStrv names)
{
    for (; *names != NULL; names++) {
        g_autofree char *name = g_ascii_strdown(*names, -1);
        g_string_append_printf(text, " %s%s", prefix, name);
    }
}

static char *describe(const MbDifference *found)
{
    GString *text = g_string_new(NULL);
    g_string_printf(text, "%" PRId64 "/%" PRId64, found->rows, found->expected_rows);
    if (!mb_difference_is_none(found)) {
        g_string_append_printf(
            text, " -%" PRId64 " +%" PRId64 " copies %" PRId64 " changed %" PRId64,
            found->only_in_table, found->only_expected, found->copies, found->changed);
    }
    append_names(text, "", found->columns);
    append_names(text, "without ", found->load_stamps);
    return g_string_free(text, FALSE);
}

/* It leaves out the event time, which each engine spells in its own way. */
static void append_side(GString *text, const char *sign, int64_t times, const GPtrArray *values)
{
    for (guint i = 1; values != NULL && i < values->len; i++) {
        if (i == 1) {
            g_string_append_printf(text, "%s%" PRId64, sign, times);
        }
        const char *value = values->pdata[i];
        g_string_append_printf(text, ":%s", value != NULL ? value : "NULL");
    }
}

/* "-1:a:b+1:a:c" is one row that has changed, and "-2:a:b" one that the table has twice. */
static char *describe_rows(const MbComparer *comparer, MbReader *reader, const MbDifference *found)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(GArray) rows = mb_differing_rows_new();
    mb_compare_rows(comparer, reader, found, 3, rows, &error);
    assert_ok(error);
    GString *text = g_string_new(NULL);
    mb_foreach (const MbDifferingRow, row, rows) {
        g_string_append(text, text->len > 0 ? " | " : "");
        append_side(text, "-", row->held, row->in_table);
        append_side(text, "+", row->wanted, row->expected);
    }
    return g_string_free(text, FALSE);
}

/* Adds a line to `faults` if the case does not come out as it should. */
static void check_case(const MbComparer *comparer, MbReader *reader, const Case *one,
                       MbWindow batch, GString *faults)
{
    g_autoptr(GError) error = NULL;
    g_auto(MbDifference) difference = {.window = batch};
    bool ok = mb_compare_batch(comparer, reader, &difference, &error);
    g_autofree char *found = ok ? describe(&difference) : g_strdup(error->message);
    if (!g_str_equal(found, one->found)) {
        g_string_append_printf(faults, "\n[%s] against [%s]: %.300s", one->table, one->source,
                               found);
    } else if (one->rows != NULL) {
        g_autofree char *rows = describe_rows(comparer, reader, &difference);
        if (!g_pattern_match_simple(one->rows, rows)) {
            g_string_append_printf(faults, "\n[%s] has the rows %s", one->table, rows);
        }
    }
}

static void run_trial(Trial trial)
{
    make_tables(&trial);
    g_autoptr(GError) error = NULL;
    g_autoptr(Fixture) fixture = fixture_new(engine.type, trial.query);
    g_auto(GStrv) key = trial.key != NULL ? g_strsplit(trial.key, " ", -1) : NULL;
    fixture->model.unique_key = key;
    g_autoptr(MbReader) reader = open_reader(fixture->sql.dialect);
    MbWindow batch = fixture_window(fixture, "2025-03-01", "2025-03-02");
    g_autoptr(MbComparer) comparer = mb_comparer_new(reader, &fixture->model, batch, &error);
    assert_ok(error);
    g_autoptr(GString) faults = g_string_new(NULL);
    for (const Case *one = trial.cases; one->found != NULL; one++) {
        if (!one->is_general || !engine.is_slow) {
            check_case(comparer, reader, one, batch, faults);
        }
        batch = mb_grid_batch(&fixture->model.grid, batch.end);
    }
    ck_assert_msg(faults->len == 0, "%.3000s", faults->str);
}

/* A model that reads `at` and then `list` from the source. */
static char *select_list(const char *list)
{
    g_autofree char *at = mb_sql_name(mb_dialect_find(engine.type, NULL), "at");
    return g_strdup_printf("select %s, %s from @events", at, list);
}

/* ---- The cases ---- */

/* The columns have names that the comparison's own SQL uses too. */
START_TEST(rows_are_compared_as_multisets)
{
    const Column columns[] = {{"n", .type = integer},
                              {"side", .type = engine.types.text},
                              {"v1", .type = engine.types.text},
                              {0}};
    const Case cases[] = {
        {"", "", .found = "0/0"},
        {"n=1 | n=1 | n=2; side=a", "n=2; side=a | n=1 | n=1", .found = "3/3"},
        {"n=1 | n=1 | n=2", "n=3 | n=3 | n=2", .found = "3/3 -2 +2 copies 0 changed 2 n",
         "-2:1:NULL:NULL | +2:3:NULL:NULL"},
        {"n=1 | n=1 | n=2", "n=1 | n=2 | n=2", .found = "3/3 -1 +1 copies 1 changed 0",
         .is_general = true},
        {"n=1", "", .found = "1/0 -1 +0 copies 0 changed 0", .is_general = true},
        {"", "n=1 | n=1", .found = "0/2 -0 +2 copies 0 changed 0", .is_general = true},
        {"n=1", "n=1; side=", .found = ONE_CHANGED "side"},
        {"n=1", "n=1; side=NULL", .found = ONE_CHANGED "side", .is_general = true},
        {"side=a", "n=0; side=a", .found = ONE_CHANGED "n", .is_general = true},
        {"side=a", "v1=a", .found = ONE_CHANGED "side v1", .is_general = true},
        {"side=a; v1=b", "side=b; v1=a", .found = ONE_CHANGED "side v1"},
        {"side=ab; v1=c", "side=a; v1=bc", .found = ONE_CHANGED "side v1", .is_general = true},
        {"n=1; side=a | n=2; side=b", "n=1; side=b | n=2; side=a",
         .found = "2/2 -2 +2 copies 0 changed 2 side"},
        {0},
    };
    run_trial((Trial){"select * from @events", NULL, columns, cases});
}
END_TEST

START_TEST(rows_are_paired_by_their_key)
{
    const Column columns[] = {{"id", .type = integer},
                              {"a", .type = engine.types.text},
                              {"b", .type = engine.types.blind_text},
                              {0}};
    const Case cases[] = {
        {"id=1; a=x | id=2; a=y", "id=1; a=y | id=2; a=x",
         .found = "2/2 -2 +2 copies 0 changed 2 a",
         "-1:1:x:NULL+1:1:y:NULL | -1:2:y:NULL+1:2:x:NULL", .is_general = true},
        {"id=1; a=x", "id=2; a=y", .found = "1/1 -1 +1 copies 0 changed 0", .is_general = true},
        {"id=2 | id=2 | id=9; a=x | id=10 | id=11", "id=2 | id=9; a= | id=10; b=z | id=12",
         .found = "5/4 -4 +3 copies 1 changed 2 a b",
         "-2:2:NULL:NULL | -1:9:x:NULL+1:9::NULL | -1:10:NULL:NULL+1:10:NULL:z"},
        {"a=x", "a=y", .found = ONE_CHANGED "a", .is_general = true},
        {"id=1; b=Paid", "id=1; b=paid", .found = ONE_CHANGED "b", "-1:1:NULL:Paid+1:1:NULL:paid"},
        {"id=1; a=x", "id=1; a=x ", .found = ONE_CHANGED "a"},
        {"id=1; b=\u00e9", "id=1; b=e\u0301", .found = ONE_CHANGED "b"},
        {0},
    };
    run_trial((Trial){"select * from @events", "id", columns, cases});
}
END_TEST

/* BigQuery would read `orders` as a whole row of the table of that name. */
START_TEST(keys_that_a_collation_takes_for_equal_are_not_paired)
{
    const Column columns[] = {
        {"code", .type = engine.types.blind_text}, {"orders", .type = integer}, {0}};
    const Case cases[] = {
        {"code=A; orders=1", "code=a; orders=2", .found = "1/1 -1 +1 copies 0 changed 0",
         "-1:A:1 | +1:a:2"},
        {0},
    };
    run_trial((Trial){"select * from @events", "code", columns, cases});
}
END_TEST

/* Each is written in two ways. Its JSON fits a map too, for an engine that stores none. */
#define SPELLED_ONE_WAY                                                                            \
    "doc={\"a\":{\"x\":1,\"y\":2},\"b\":{}}; list=[1,2]; amount=1.0; "                             \
    "moment=2025-03-01 10:00:00.25+02:00"
#define SPELLED_ANOTHER_WAY                                                                        \
    "doc={ \"b\": { }, \"a\": {\"y\": 2, \"x\": 1} }; list=[ 1, 2 ]; amount=1.00; "                \
    "moment=2025-02-28 23:00:00.250-09:00"

START_TEST(values_are_compared_and_not_their_spelling)
{
    const Column columns[] = {
        {"id", .type = integer},
        {"n", .type = integer},
        {"doc", .type = engine.types.json},
        {"list", .type = engine.types.array},
        {"amount", .type = {.name = "decimal(14, 2)"}, .type_in_source = "decimal(16, 4)"},
        {"moment", .type = engine.types.instant},
        {0},
    };
    const Case cases[] = {
        {SPELLED_ONE_WAY, SPELLED_ANOTHER_WAY, .found = "1/1"},
        {"n=1; " SPELLED_ONE_WAY, "n=2; " SPELLED_ANOTHER_WAY, .found = ONE_CHANGED "n",
         "-1:NULL:1:*+1:NULL:2:*"},
        {"doc={\"a\":{\"x\":1}}; list=[1,2]; amount=1.25; moment=2025-03-01 10:00:00+02:00",
         "doc={\"a\":{\"x\":2}}; list=[2,1]; amount=-1.25; moment=2025-03-01 10:00:00+03:00",
         .found = ONE_CHANGED "doc list amount moment"},
        {"doc={\"a\":{\"x\":1},\"b\":{}}; list=[1,1]; amount=899999999999.98; "
         "moment=2025-03-01 10:00:00.000001+00:00",
         "doc={\"a\":{},\"b\":{\"x\":1}}; list=[1]; amount=899999999999.99; "
         "moment=2025-03-01 10:00:00.000002+00:00",
         .found = ONE_CHANGED "doc list amount moment"},
        {"doc={}; list=[0]; amount=0", "id=1 | n=1",
         .found = "1/2 -1 +2 copies 0 changed 1 n doc list amount"},
        {"doc={\"a\":null}; amount=1.00", "doc={}; amount=1.006",
         .found = ONE_CHANGED "doc amount"},
        {"list=[]", "doc={}",
         .found = engine.types.has_no_null_arrays ? ONE_CHANGED "doc" : ONE_CHANGED "doc list"},
        /* The table has these as the engine stores them, which for most means rounded. */
        {"amount=1.004 | amount=1.005 | amount=-1.005",
         "amount=1.004 | amount=1.005 | amount=-1.005", .found = "3/3"},
        {0},
    };
    run_trial((Trial){"select * from @events", "id", columns, cases});
}
END_TEST

/* Rows are paired by all else that they hold, so there is a column of each type. */
START_TEST(the_noise_of_a_float_sum_is_no_difference)
{
    const Column columns[] = {
        {"id", .type = integer},
        {"word", .type = engine.types.blind_text},
        {"doc", .type = engine.types.json},
        {"list", .type = engine.types.array},
        {"amount", .type = {.name = "decimal(14, 2)"}},
        {"moment", .type = engine.types.instant},
        {"total", .type = engine.types.real},
        {0},
    };
    const Case cases[] = {
        {"id=1; total=0.3; " SPELLED_ONE_WAY " | id=1; total=0.3; doc={\"a\":null}",
         "id=1; total=0.1; " SPELLED_ANOTHER_WAY " | id=1; total=0.2; doc={\"a\":null}",
         .found = "2/2"},
        {"id=1; total=0 | id=1; total=0 | id=1; total=0",
         "id=1; total=0.1 | id=1; total=0.2 | id=1; total=-0.3", .found = "3/3",
         .is_general = true},
        {"id=1; total=0.3 | id=1; total=0.3 | id=2; total=12345678.91",
         "id=1; total=0.1 | id=1; total=0.2 | id=2; total=12345678.92",
         .found = "3/3 -1 +1 copies 0 changed 1 total", "-1:2:*+1:2:*"},
        {"id=1; total=1 | id=2; total=2", "id=1; total=2 | id=2; total=1",
         .found = "2/2 -2 +2 copies 0 changed 2 total", .is_general = true},
        {"id=1; total=0", "id=1", .found = ONE_CHANGED "total", .is_general = true},
        {0},
    };
    g_autofree char *query =
        select_list("id, word, doc, list, amount, moment, sum(total) over (partition by id) total");
    run_trial((Trial){query, "id", columns, cases});
}
END_TEST

/* The sum takes each type through the windows that pair floats, too. */
START_TEST(the_engines_own_types_are_compared_by_value)
{
    g_autoptr(GArray) columns = g_array_new(TRUE, TRUE, sizeof(Column));
    g_array_append_vals(columns, &(Column){"id", .type = integer}, 1);
    g_array_append_vals(columns, &(Column){"total", .type = engine.types.real}, 1);
    g_autoptr(GStringChunk) names = g_string_chunk_new(64);
    g_autoptr(GString) list = g_string_new("id, sum(total) over (partition by id) total");
    g_autoptr(GString) value = g_string_new("id=1; total=1");
    g_autoptr(GString) same = g_string_new(value->str);
    g_autoptr(GString) other = g_string_new(value->str);
    g_autoptr(GString) all = g_string_new("1/1 -1 +1 copies 0 changed 1");
    for (const EngineOddity *odd = engine.types.oddities; odd->type != NULL; odd++) {
        g_autofree char *name = g_strdup_printf("odd%td", odd - engine.types.oddities);
        Column column = {g_string_chunk_insert(names, name), .type = {odd->type, .literal = "{}"}};
        g_array_append_val(columns, column);
        g_string_append_printf(list, ", %s", name);
        g_string_append_printf(value, "; %s=%s", name, odd->value);
        g_string_append_printf(same, "; %s=%s", name, odd->same != NULL ? odd->same : odd->value);
        g_string_append_printf(other, "; %s=%s", name, odd->other);
        g_string_append_printf(all, " %s", name);
    }
    g_autofree char *but_total = g_strconcat("total=2; ", same->str, NULL);
    const Case cases[] = {
        {value->str, but_total, .found = ONE_CHANGED "total"},
        {value->str, other->str, .found = all->str, "-1:1:*+1:1:*"},
        {0},
    };
    g_autofree char *query = select_list(list->str);
    run_trial((Trial){query, "id", (const Column *)(void *)columns->data, cases});
}
END_TEST

/* SQLite takes at most 500 terms in a UNION. */
START_TEST(a_column_is_named_among_hundreds)
{
    enum {
        COUNT = 520
    };
    char names[COUNT][8];
    Column columns[COUNT + 1] = {0};
    for (int i = 0; i < COUNT; i++) {
        g_snprintf(names[i], sizeof names[i], "w%d", i);
        columns[i] = (Column){names[i], .type = integer};
    }
    const Case cases[] = {
        {"w0=1; w99=1; w519=1", "w0=1; w99=2; w519=2", .found = ONE_CHANGED "w99 w519",
         "-1:1:*+1:1:*"},
        {0},
    };
    run_trial((Trial){"select * from @events", "w0", columns, cases});
}
END_TEST

#define STAMPED "loaded_at=2025-03-09 01:00:00+00:00; loaded_on=2025-03-09; "
#define WITHOUT_STAMPS " without loaded_at without loaded_on"

START_TEST(load_stamps_are_left_out)
{
    const Column columns[] = {
        {"id", .type = integer},
        {"due", .type = {.name = "date"}},
        {"loaded_at", .type = engine.types.instant, .is_only_in_table = true},
        {"loaded_on", .type = {.name = "date"}, .is_only_in_table = true},
        {0},
    };
    const Case cases[] = {
        {STAMPED "id=1; due=2025-04-01", "id=1; due=2025-04-01", .found = "1/1" WITHOUT_STAMPS},
        {STAMPED "id=1; due=2025-04-01", "id=1; due=2025-04-02",
         .found = ONE_CHANGED "due" WITHOUT_STAMPS, "-1:1:2025-04-01+1:1:2025-04-02"},
        {0},
    };
    g_autofree char *query =
        select_list("id, due, current_timestamp as loaded_at, current_date as loaded_on");
    run_trial((Trial){query, "id", columns, cases});
}
END_TEST

void add_diff_cases(TCase *cases)
{
    tcase_add_test(cases, rows_are_compared_as_multisets);
    tcase_add_test(cases, rows_are_paired_by_their_key);
    tcase_add_test(cases, keys_that_a_collation_takes_for_equal_are_not_paired);
    tcase_add_test(cases, values_are_compared_and_not_their_spelling);
    tcase_add_test(cases, the_noise_of_a_float_sum_is_no_difference);
    tcase_add_test(cases, the_engines_own_types_are_compared_by_value);
    tcase_add_test(cases, load_stamps_are_left_out);
    if (!engine.is_slow) {
        tcase_add_test(cases, a_column_is_named_among_hundreds);
    }
}
