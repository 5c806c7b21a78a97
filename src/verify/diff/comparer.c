#include "comparer.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/judge/load_stamp.h"
#include "mbplan/verify/reader/questions.h"

#include <math.h>

/* ---- Learning the columns ---- */

/* `reads_view` is set if the model reads something other than a table. */
static bool look_up_tables(MbReader *reader, const MbSqlModel *sql, bool *reads_view,
                           GError **error)
{
    const MbModel *model = sql->model;
    g_autoptr(GPtrArray) tables = mb_model_tables_read(model);
    g_autoptr(GArray) lookups = mb_array_new(sizeof(MbLookup), (GDestroyNotify)mb_lookup_clear);
    for (guint i = 0; i < tables->len; i++) {
        g_array_append_vals(lookups, &(MbLookup){0}, 1);
    }
    MbTimeout timeout = mb_model_lookup_timeout(model);
    mb_ask_lookup(reader, &model->table, timeout, sql->known_columns, NULL, error);
    for (guint i = 0; i < tables->len; i++) {
        mb_ask_lookup(reader, tables->pdata[i], timeout, sql->known_columns,
                      &g_array_index(lookups, MbLookup, i), error);
    }
    if (!mb_reader_send(reader)) {
        return false;
    }
    mb_foreach (const MbLookup, lookup, lookups) {
        *reads_view |= lookup->found == MB_FOUND_OTHER;
    }
    return g_hash_table_contains(sql->known_columns, model->table.key) ||
           mb_fail(error, MB_ERROR_WAREHOUSE, "its table does not exist");
}

static bool learn_columns(MbComparer *comparer, MbReader *reader, MbWindow batch, GError **error)
{
    MbSqlModel *sql = &comparer->sql;
    if (!mb_sql_check(sql, error)) {
        return false;
    }
    mb_ask_output(reader, sql, batch, &comparer->output, error);
    if (!mb_reader_send(reader)) {
        return false;
    }
    sql->output = comparer->output;
    comparer->columns = mb_sql_check(sql, error) ? mb_sql_diff_columns(sql, error) : NULL;
    return comparer->columns != NULL;
}

/* Floats and times are compared exactly, unless the SQL could make them vary. A view's SQL is not
 * known, and so might. */
MbComparer *mb_comparer_new(MbReader *reader, const MbModel *model, MbWindow batch, GError **error)
{
    g_autoptr(MbComparer) comparer = g_new0(MbComparer, 1);
    comparer->sql = mb_sql_model(reader->dialect, model, mb_known_columns_new());
    bool reads_view = false;
    if (!look_up_tables(reader, &comparer->sql, &reads_view, error) ||
        !learn_columns(comparer, reader, batch, error)) {
        return NULL;
    }
    bool adds_up = reads_view || mb_sql_adds_up(model);
    bool reads_clock = reads_view || mb_sql_reads_clock(model);
    mb_foreach (const MbDiffColumn, column, comparer->columns) {
        comparer->may_add_floats |= adds_up && column->tolerance > 0;
        comparer->may_have_stamps |= reads_clock && column->may_be_time;
    }
    return g_steal_pointer(&comparer);
}

void mb_comparer_free(MbComparer *comparer)
{
    if (comparer != NULL) {
        g_hash_table_unref(comparer->sql.known_columns);
        g_clear_pointer(&comparer->output, g_array_unref);
        g_clear_pointer(&comparer->columns, g_array_unref);
        g_free(comparer);
    }
}

/* ---- Asking ---- */

static bool receive_rows(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    (void)error;
    *(MbRows **)question->result = g_steal_pointer(&answer->rows);
    return true;
}

MbRows *mb_comparer_query(const MbComparer *comparer, MbReader *reader, GPtrArray *statements,
                          GError **error)
{
    const MbModel *model = comparer->sql.model;
    MbRows *rows = NULL;
    mb_reader_ask(reader, (MbQuestion){MB_ASK_ROWS, &model->table, statements, NULL,
                                       mb_model_timeout(model), receive_rows, &rows, NULL, error,
                                       .runs_model = true});
    mb_reader_send(reader);
    return rows;
}

MbSqlDiff mb_comparer_sql(const MbComparer *comparer, const MbDifference *difference)
{
    MbSqlDiff sql = {&comparer->sql,
                     comparer->columns,
                     difference->window,
                     (const char *const *)difference->load_stamps,
                     .by_slice = comparer->summary_by_slice != NULL,
                     .new_from = comparer->new_from};
    mb_foreach (const MbDiffColumn, column, comparer->columns) {
        sql.tolerates |=
            comparer->may_add_floats && column->tolerance > 0 && mb_sql_diff_compares(&sql, column);
    }
    return sql;
}

GStrv mb_comparer_key(const MbSqlDiff *sql)
{
    g_autoptr(GStrvBuilder) key = g_strv_builder_new();
    mb_foreach (const MbDiffColumn, column, sql->columns) {
        if (column->is_key && !mb_sql_diff_compares(sql, column)) {
            return g_new0(char *, 1);
        }
        if (column->is_key) {
            g_strv_builder_add(key, column->name);
        }
    }
    return g_strv_builder_end(key);
}

/* ---- Counting the rows that differ ---- */

bool mb_comparer_add_counts(const MbRows *summary, guint row, MbDifference *difference,
                            GError **error)
{
    int64_t *totals[] = {[MB_DIFF_ROWS] = &difference->rows,
                         [MB_DIFF_EXPECTED_ROWS] = &difference->expected_rows,
                         [MB_DIFF_ONLY_IN_TABLE] = &difference->only_in_table,
                         [MB_DIFF_COPIES] = &difference->copies};
    bool ok = true;
    for (guint column = 0; ok && column < G_N_ELEMENTS(totals); column++) {
        int64_t count = 0;
        ok = mb_rows_integer(summary, row, column, &count, error);
        *totals[column] += count;
    }
    difference->only_expected =
        difference->expected_rows - (difference->rows - difference->only_in_table);
    return ok;
}

static bool read_counts(const MbComparer *comparer, const MbRows *summary, MbDifference *difference,
                        GError **error)
{
    /* Only a summary by slice can be without rows, so any other is read even then, and fails. */
    guint height = MAX(summary->height, comparer->summary_by_slice == NULL);
    bool ok = true;
    difference->rows = difference->expected_rows = difference->copies = 0;
    difference->only_in_table = difference->only_expected = 0;
    for (guint row = 0; ok && row < height; row++) {
        ok = mb_comparer_add_counts(summary, row, difference, error);
    }
    return ok;
}

/* The least or the greatest among the rows of the summary that expect any. MB_TIME_MIN stands for
 * NULL, and for what is no time of this age. */
static MbTime read_time(const MbRows *summary, guint column, bool is_greatest)
{
    MbTime found = is_greatest ? MB_TIME_MIN : MB_TIME_MAX;
    for (guint row = 0; row < summary->height; row++) {
        const char *text = mb_rows_text(summary, row, column);
        double seconds = text != NULL ? g_ascii_strtod(text, NULL) : NAN;
        MbTime time = seconds > 0 && seconds < 1e11 ? (MbTime)seconds * MB_SECOND : MB_TIME_MIN;
        if (g_strcmp0(mb_rows_text(summary, row, MB_DIFF_EXPECTED_ROWS), "0") != 0) {
            found = is_greatest ? MAX(found, time) : MIN(found, time);
        }
    }
    return found;
}

/* Adds the other time columns to the `plain_times` of `difference`. */
static GStrv read_stamps(const MbComparer *comparer, const MbRows *summary, int64_t duration,
                         MbDifference *difference)
{
    MbQueryClock clock = {read_time(summary, MB_DIFF_NOW, true),
                          read_time(summary, MB_DIFF_TODAY, true), duration};
    g_autoptr(GStrvBuilder) stamps = g_strv_builder_new();
    guint next = MB_DIFF_FIRST_TIME;
    mb_foreach (const MbDiffColumn, column, comparer->columns) {
        if (!column->may_be_time || difference->expected_rows == 0) {
            continue;
        }
        MbNewTimes times = {read_time(summary, next, false), read_time(summary, next + 1, true),
                            column->is_instant};
        next += 2;
        if (MIN(MIN(times.least, times.greatest), clock.now) != MB_TIME_MIN &&
            !g_strv_contains((const char *const *)difference->plain_times, column->name) &&
            mb_is_load_stamp(times, clock, comparer->sql.model->grid.zone)) {
            g_strv_builder_add(stamps, column->name);
        } else {
            mb_text_add_name(&difference->plain_times, column->name);
        }
    }
    return g_strv_builder_end(stamps);
}

/* `stamps`, unless it is NULL, gets the load stamps that this query showed. */
static bool summarize(const MbComparer *comparer, MbReader *reader, const MbSqlDiff *sql,
                      MbDifference *difference, GStrv *stamps, GError **error)
{
    int64_t started = g_get_monotonic_time();
    g_autoptr(MbRows) summary =
        mb_comparer_query(comparer, reader, mb_sql_diff_summary(sql, stamps != NULL), error);
    if (summary == NULL || !read_counts(comparer, summary, difference, error)) {
        return false;
    }
    if (stamps != NULL) {
        *stamps = read_stamps(comparer, summary, g_get_monotonic_time() - started, difference);
    }
    if (comparer->summary_by_slice != NULL) {
        g_clear_pointer(comparer->summary_by_slice, mb_rows_free);
        *comparer->summary_by_slice = g_steal_pointer(&summary);
    }
    return true;
}

/* Whether the first query left out a column that is no stamp, or may have failed on one that is. */
static bool guessed_wrong(const MbDifference *difference, GStrv stamps)
{
    bool are_same =
        g_strv_equal((const char *const *)difference->load_stamps, (const char *const *)stamps);
    bool needs_none = difference->load_stamps[0] == NULL && mb_difference_is_none(difference);
    return !are_same && !needs_none && difference->expected_rows > 0;
}

/* The first query is the cheapest, and exact. Only where it finds a difference is there a second,
 * which allows for stamps and floats. */
bool mb_comparer_count(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                       GError **error)
{
    MbSqlDiff sql = mb_comparer_sql(comparer, difference);
    sql.tolerates = false;
    g_auto(GStrv) stamps = NULL;
    if (!summarize(comparer, reader, &sql, difference, comparer->may_have_stamps ? &stamps : NULL,
                   error)) {
        return false;
    }
    bool has_other_stamps = stamps != NULL && guessed_wrong(difference, stamps);
    if (has_other_stamps) {
        g_strfreev(difference->load_stamps);
        difference->load_stamps = g_steal_pointer(&stamps);
    }
    sql = mb_comparer_sql(comparer, difference);
    bool may_be_noise =
        sql.tolerates && MIN(difference->only_in_table, difference->only_expected) > 0;
    return !(has_other_stamps || may_be_noise) ||
           summarize(comparer, reader, &sql, difference, NULL, error);
}

/* ---- Naming the columns ---- */

GStrv mb_comparer_differing(const MbComparer *comparer, const int64_t *pairs)
{
    g_autoptr(GStrvBuilder) columns = g_strv_builder_new();
    for (guint i = 0; i < comparer->columns->len; i++) {
        if (pairs[i + 1] < pairs[0]) {
            g_strv_builder_add(columns, g_array_index(comparer->columns, MbDiffColumn, i).name);
        }
    }
    return g_strv_builder_end(columns);
}

/* Sets `paired` to the pairs of rows that agree in `pair_by`, and `columns` to those in which some
 * of these pairs do not agree. */
static bool pair_rows(const MbComparer *comparer, MbReader *reader, const char *const *pair_by,
                      MbDifference *difference, int64_t *paired, GError **error)
{
    MbSqlDiff sql = mb_comparer_sql(comparer, difference);
    g_autoptr(MbRows) rows =
        mb_comparer_query(comparer, reader, mb_sql_diff_pairs(&sql, pair_by), error);
    g_autofree int64_t *pairs = g_new0(int64_t, sql.columns->len + 1);
    for (guint row = 0; rows != NULL && row < rows->height; row++) {
        int64_t number = 0;
        if (!mb_rows_integer(rows, row, 0, &number, error) ||
            !mb_rows_integer(rows, row, 1, &pairs[CLAMP(number, 0, sql.columns->len)], error)) {
            return false;
        }
    }
    g_strfreev(difference->columns);
    difference->columns = mb_comparer_differing(comparer, pairs);
    *paired = pairs[0];
    return rows != NULL;
}

/* Where rows have only swapped values, each column still has the same ones. So the rows are paired
 * by one column at a time: by the event time, and failing that by the first. */
static bool find_swaps(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                       GError **error)
{
    const char *event_time = comparer->sql.model->table.event_time;
    const MbColumn *time = mb_columns_find(comparer->output, event_time);
    const char *tried[] = {NULL, NULL};
    mb_foreach (const MbDiffColumn, column, comparer->columns) {
        const char **place = &tried[mb_columns_find(comparer->output, column->name) != time];
        *place = *place != NULL ? *place : column->name;
    }
    bool ok = true;
    for (size_t i = 0; ok && difference->columns[0] == NULL && i < G_N_ELEMENTS(tried); i++) {
        int64_t paired = 0;
        ok = tried[i] == NULL || pair_rows(comparer, reader, (const char *[]){tried[i], NULL},
                                           difference, &paired, error);
    }
    return ok;
}

/* Without a key, as many rows as can be are taken to have changed. */
static bool find_changes(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                         GError **error)
{
    int64_t most = MIN(difference->only_in_table - difference->copies, difference->only_expected);
    if (most == 0) {
        return true;
    }
    MbSqlDiff sql = mb_comparer_sql(comparer, difference);
    g_auto(GStrv) key = mb_comparer_key(&sql);
    int64_t paired = 0;
    if (!pair_rows(comparer, reader, (const char *const *)key, difference, &paired, error)) {
        return false;
    }
    difference->changed = MIN(paired, most); /* The rows may have changed between the queries. */
    return key[0] != NULL || find_swaps(comparer, reader, difference, error);
}

/* ---- A batch ---- */

/* A model that reads `this` may see its batch's own rows, or later ones, when it is rebuilt in
 * place. A batch is also right if it is as a build from the start would leave it. Where the SQL
 * cannot take a subquery for `this`, the difference stands. */
static bool allow_for_first_build(const MbComparer *comparer, MbReader *reader,
                                  MbDifference *difference, GError **error)
{
    if (!comparer->sql.model->reads_this || mb_difference_is_none(difference)) {
        return true;
    }
    MbComparer in_order = *comparer;
    in_order.sql.this_ends_at_batch = true;
    g_auto(MbDifference) other = {.window = difference->window,
                                  .columns = g_strdupv(difference->columns),
                                  .load_stamps = g_strdupv(difference->load_stamps),
                                  .plain_times = g_strdupv(difference->plain_times)};
    g_autoptr(GError) failure = NULL;
    if (!mb_comparer_count(&in_order, reader, &other, &failure)) {
        return (failure->code != MB_ERROR_CANCELLED && !mb_reader_is_down(reader)) ||
               mb_fail_with(error, &failure);
    }
    if (mb_difference_is_none(&other)) {
        MbDifference in_place = *difference;
        *difference = other;
        other = in_place;
    }
    return true;
}

bool mb_compare_batch(const MbComparer *comparer, MbReader *reader, MbDifference *difference,
                      GError **error)
{
    mb_difference_start_lists(difference);
    return mb_comparer_count(comparer, reader, difference, error) &&
           allow_for_first_build(comparer, reader, difference, error) &&
           find_changes(comparer, reader, difference, error);
}
