#include "dbt.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/dbt/process/query.h"
#include "mbplan/dialect/adapter.h"

#include <string.h>

/* Beyond what the queries are allowed. Someone may have to sign in by browser. */
#define TIME_TO_START (5 * MB_MINUTE)

typedef struct {
    MbAdapter adapter;
    GArray *queries; /* MbDbtQuery */
} Round;

/* ---- From questions to Jinja ---- */

static void append_sql(GString *call, const Round *round, const char *sql)
{
    static const char marks[] =
        MB_SQL_MARK_SECONDS_OF MB_SQL_MARK_END MB_SQL_MARK_TIMESTAMP MB_SQL_MARK_QUOTE;
    static const char *const macros[] = {"\" ~ mbplan_seconds(\"", "\") ~ \"",
                                         "\" ~ dbt.type_timestamp() ~ \"", "\" ~ mbplan_name(\""};
    bool in_name = false;
    g_string_append_c(call, '"');
    while (*sql != '\0') {
        size_t length = strcspn(sql, round->adapter.has_marks ? marks : "");
        mb_jinja_append_escaped(call, sql, length);
        sql += length;
        if (*sql != '\0') {
            bool is_quote = *sql == MB_SQL_MARK_QUOTE[0];
            g_string_append(call, macros[is_quote && in_name ? 1 : strchr(marks, *sql) - marks]);
            in_name ^= is_quote;
            sql++;
        }
    }
    g_string_append_c(call, '"');
}

static void append_name(GString *call, const char *name, const char *after)
{
    g_string_append_c(call, '"');
    mb_jinja_append_escaped(call, name, name != NULL ? strlen(name) : 0);
    g_string_append_printf(call, "\"%s", after);
}

/* Frees `call`, which lacks its last bracket. */
static void add_query(Round *round, GString *call)
{
    MbDbtQuery query = {.call = g_string_free(g_string_append_c(call, ')'), FALSE)};
    g_array_append_val(round->queries, query);
}

static GString *call_about(const char *macro, const MbRelation *relation)
{
    GString *call = g_string_new(macro);
    g_string_append(call, "([");
    append_name(call, relation->database, ", ");
    append_name(call, relation->schema, ", ");
    append_name(call, relation->name, "], ");
    return call;
}

static char *fill(const char *pattern, const char *value)
{
    GString *sql = g_string_new(pattern);
    g_string_replace(sql, "{}", value, 1);
    return g_string_free(sql, FALSE);
}

/* NULL where the adapter's own list of columns will do. */
static char *columns_query(const MbAdapter *adapter, const char *table, const char *no_rows)
{
    if (adapter->columns_of_table != NULL) {
        g_autofree char *name = mb_sql_string(adapter->dialect, table);
        return fill(adapter->columns_of_table, name);
    }
    return adapter->columns_of_query != NULL ? fill(adapter->columns_of_query, no_rows) : NULL;
}

static void add_lookup(Round *round, const MbRelation *relation)
{
    g_autofree char *table = mb_sql_relation(round->adapter.dialect, relation);
    g_autofree char *no_rows = g_strdup_printf("SELECT * FROM %s WHERE 1 = 0", table);
    g_autofree char *columns = columns_query(&round->adapter, table, no_rows);
    GString *lookup = call_about("mbplan_lookup", relation);
    if (columns != NULL) {
        append_sql(lookup, round, columns);
    } else {
        g_string_append(lookup, "none");
    }
    add_query(round, lookup);
    GString *probe = call_about("mbplan_probe", relation);
    append_sql(probe, round, no_rows);
    add_query(round, probe);
}

static void add_statements(Round *round, const char *first, char **statements, guint count)
{
    GString *call = g_string_new("mbplan_rows([");
    if (first != NULL) {
        append_sql(call, round, first);
    }
    for (guint i = 0; i < count; i++) {
        g_string_append(call, i > 0 || first != NULL ? ", " : "");
        append_sql(call, round, statements[i]);
    }
    add_query(round, g_string_append_c(call, ']'));
}

static void add_columns(Round *round, const char *query)
{
    g_autofree char *no_rows =
        g_strdup_printf("SELECT * FROM (\n%s\n) AS batch WHERE 1 = 0", query);
    if (round->adapter.columns_of_query != NULL) {
        g_autofree char *describing = fill(round->adapter.columns_of_query, no_rows);
        add_statements(round, NULL, &describing, 1);
        return;
    }
    GString *call = g_string_new("mbplan_columns(");
    append_sql(call, round, no_rows);
    add_query(round, call);
}

static void add_question(Round *round, const MbQuestion *question)
{
    const GPtrArray *statements = question->statements;
    const char *session = question->runs_model && round->adapter.for_models != NULL
                              ? round->adapter.for_models
                              : round->adapter.session;
    switch (question->ask) {
    case MB_ASK_LOOKUP:
        add_lookup(round, &question->table->relation);
        break;
    case MB_ASK_COLUMNS:
        add_columns(round, statements->pdata[0]);
        break;
    case MB_ASK_ROWS:
        add_statements(round, session, (char **)statements->pdata, statements->len);
        break;
    }
}

/* ---- From JSON to answers ---- */

static const char *cell(const json_t *rows, size_t row, size_t column)
{
    return json_string_value(json_array_get(json_array_get(rows, row), column));
}

/* An adapter may hand a whole number over as a float, or as a decimal with a scale. */
static char *without_zero_fraction(const char *text)
{
    const char *point = text != NULL ? text + strspn(text, "-" G_CSET_DIGITS) : "";
    bool is_whole = *point == '.' && point > text && point[1 + strspn(point + 1, "0")] == '\0';
    return is_whole ? g_strndup(text, (gsize)(point - text)) : g_strdup(text);
}

static MbRows *rows_of(const json_t *json)
{
    MbRows *rows = mb_rows_new();
    rows->height = (guint)json_array_size(json);
    rows->width = (guint)json_array_size(json_array_get(json, 0));
    for (guint row = 0; row < rows->height; row++) {
        for (guint column = 0; column < rows->width; column++) {
            g_ptr_array_add(rows->cells, without_zero_fraction(cell(json, row, column)));
        }
    }
    return rows;
}

static GArray *columns_of(const json_t *json, size_t first)
{
    GArray *columns = mb_columns_new();
    for (size_t row = first; row < json_array_size(json); row++) {
        const char *name = cell(json, row, 0);
        const char *type = cell(json, row, 1);
        mb_columns_add(columns, name != NULL ? name : "", type != NULL ? type : "");
    }
    return columns;
}

static bool tells_of_absence(const char *failure)
{
    static const char *const phrases[] = {
        "does not exist",      "doesn't exist", "not found",     "not_found", "cannot be found",
        "invalid object name", "unknown table", "no such table", NULL,
    };
    g_autofree char *lower = g_ascii_strdown(failure, -1);
    return mb_text_contains_any(lower, phrases);
}

/*   dbt lists it   Reading it                 The table
 *   yes            is not tried               is there
 *   no             works                      is there, but dbt would create it anew
 *   no             fails for want of it       is absent
 *   no             fails for another reason   is unknown */
static void read_lookup(const MbDbtQuery *listing, const MbDbtQuery *probe, MbLookup *lookup,
                        GError **error)
{
    const char *kind = cell(listing->answer, 0, 0);
    if (kind != NULL) {
        const char *dot = strrchr(kind, '.'); /* Python may put the name of an enum in front. */
        mb_lookup_set_kind(lookup, dot != NULL ? dot + 1 : kind);
        g_strdelimit(lookup->kind, "_", ' ');
        lookup->columns = columns_of(listing->answer, 1);
        const json_t *of_api = json_array_get(json_array_get(listing->answer, 0), 1);
        mb_columns_set_layout(lookup->columns, of_api ? mb_layout_of_bigquery(of_api) : NULL);
    } else if (probe->answer != NULL) {
        mb_lookup_set_kind(lookup, "relation that dbt does not list");
        lookup->columns = columns_of(probe->answer, 0);
    } else if (!tells_of_absence(probe->failure)) {
        mb_fail(error, MB_ERROR_WAREHOUSE, "%s", probe->failure);
    }
}

static bool deliver(const MbQuestion *question, const MbDbtQuery *query)
{
    MbAnswer answer = {0};
    g_autoptr(GError) failure = NULL;
    if (query->answer == NULL) {
        mb_fail(&failure, MB_ERROR_WAREHOUSE, "%s", query->failure);
    } else if (question->ask == MB_ASK_LOOKUP) {
        read_lookup(query, query + 1, &answer.lookup, &failure);
    } else if (question->ask == MB_ASK_COLUMNS) {
        answer.columns = columns_of(query->answer, 0);
    } else {
        answer.rows = rows_of(query->answer);
    }
    return mb_question_deliver(question, &answer, failure);
}

/* There is no limit unless each question has one. */
static int64_t time_allowed(const GArray *questions)
{
    int64_t total = TIME_TO_START;
    mb_foreach (const MbQuestion, question, questions) {
        total =
            total > 0 && question->timeout.each_try > 0 ? total + question->timeout.each_try : 0;
    }
    return total;
}

bool mb_send_through_dbt(MbReader *reader, bool *all_succeeded, GError **error)
{
    const GArray *questions = reader->questions;
    g_autoptr(GArray) queries = mb_dbt_queries_new();
    Round round = {mb_adapter_find(reader->project->dbt->adapter), queries};
    g_autofree guint *first_query = g_new(guint, questions->len);
    for (guint i = 0; i < questions->len; i++) {
        first_query[i] = queries->len;
        if (mb_question_is_wanted(&g_array_index(questions, MbQuestion, i))) {
            add_question(&round, &g_array_index(questions, MbQuestion, i));
        }
    }
    if (queries->len > 0 && !mb_dbt_queries_send(reader->project, queries, time_allowed(questions),
                                                 reader->stop, error)) {
        return false;
    }
    *all_succeeded = true;
    for (guint i = 0; i < questions->len; i++) {
        const MbQuestion *question = &g_array_index(questions, MbQuestion, i);
        *all_succeeded &= mb_question_is_wanted(question) &&
                          deliver(question, &g_array_index(queries, MbDbtQuery, first_query[i]));
    }
    return true;
}
