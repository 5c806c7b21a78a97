#include "layers.h"

#include "dialect/names.h"
#include "dialect/render.h"
#include "slices.h"

/* The pattern of the first rule for that type, or NULL. */
static const char *pattern_for(const MbTypeRule *rules, const char *type)
{
    for (; rules != NULL && rules->types != NULL; rules++) {
        if (g_regex_match_simple(rules->types, type, G_REGEX_CASELESS, 0)) {
            return rules->pattern;
        }
    }
    return NULL;
}

/* A NULL pattern leaves the value as it is. */
static char *fill(const char *pattern, const char *value)
{
    GString *sql = g_string_new(pattern != NULL ? pattern : "{}");
    g_string_replace(sql, "{}", value, 0);
    return g_string_free(sql, FALSE);
}

static char *fill_numbered(const char *pattern, char letter, guint number)
{
    g_autofree char *value = g_strdup_printf("%c%u", letter, number);
    return fill(pattern, value);
}

/* ---- Sides ---- */

/* `value`, of the type `from`, as a column of `type` would hold it. */
static char *as_stored(const MbDialect *dialect, const char *value, const char *from,
                       const char *type)
{
    const char *pattern = pattern_for(dialect->comparing->stored, type);
    if (pattern != NULL || type[0] == '\0' || g_ascii_strcasecmp(from, type) == 0) {
        return fill(pattern, value);
    }
    return g_strdup_printf("CAST(%s AS %s)", value, type);
}

static char *old_value(const MbSqlModel *sql, const MbDiffColumn *column)
{
    if (!column->is_in_table) {
        return as_stored(sql->dialect, "NULL", "", column->type);
    }
    const MbColumn *kept = mb_columns_find(mb_columns_of_into(sql), column->name);
    g_autofree char *name = mb_name_exact(sql->dialect, kept->name);
    return as_stored(sql->dialect, name, kept->type, column->type);
}

/* Frees `value`. `kept` is the table's column, or NULL. */
static char *as_rounded(char *value, const MbColumn *kept)
{
    if (kept == NULL || kept->rounding == MB_ROUNDING_NONE) {
        return value;
    }
    g_autofree char *exact = value;
    return g_strdup_printf("ROUND(%s, %d%s)", exact, kept->scale,
                           kept->rounding == MB_ROUNDING_HALF_EVEN ? ", 'ROUND_HALF_EVEN'" : "");
}

/* `write` has the event time as it would be converted. */
static char *new_value(const MbSqlModel *sql, const MbWrite *write, const MbDiffColumn *column)
{
    const MbColumn *output = mb_columns_find(sql->output, column->name);
    g_autofree char *own = mb_name_exact(sql->dialect, output->name);
    g_autofree char *name = mb_name_exact(sql->dialect, column->name);
    const char *value = own;
    for (guint i = 0; write->table_columns[i] != NULL; i++) {
        value = g_str_equal(write->table_columns[i], name) ? write->output_columns[i] : value;
    }
    const MbColumn *kept = mb_columns_find(mb_columns_of_into(sql), column->name);
    return as_rounded(as_stored(sql->dialect, value, output->type, column->type),
                      kept != NULL && g_str_equal(kept->type, column->type) ? kept : NULL);
}

static char *sides(const MbSqlDiff *diff)
{
    const MbSqlModel *sql = diff->sql;
    g_autoptr(MbWrite) write = mb_write_new(sql, diff->batch, NULL);
    mb_write_convert_time(write);
    if (sql->dialect->convert_date != NULL) {
        sql->dialect->convert_date(write, write->output_columns);
    }
    g_autoptr(GString) old = g_string_new("SELECT 1 AS side");
    GStrv new = g_new0(char *, diff->columns->len + 2);
    new[0] = g_strdup("0");
    for (guint n = 1; n <= diff->columns->len; n++) {
        g_autofree char *value = old_value(sql, mb_diff_column(diff, n));
        g_string_append_printf(old, ",\n  %s AS v%u", value, n);
        new[n] = new_value(sql, write, mb_diff_column(diff, n));
    }
    g_strfreev(write->output_columns);
    write->output_columns = new;
    /* Without an alias, BigQuery reads a column that has its table's name as the whole row. */
    g_autofree char *table = write->table;
    write->table = g_strconcat(table, " AS mbplan_table", NULL);
    g_autofree char *old_rows = mb_write_old_rows(write);
    g_autofree char *new_rows = mb_write_select(write);
    return g_strdup_printf("%s\nFROM %s\nUNION ALL\n%s", old->str, old_rows, new_rows);
}

/* ---- Values ---- */

static char *text_of(const MbComparing *comparing, const char *type, guint number)
{
    g_autofree char *nested =
        comparing->nested_as_text != NULL ? comparing->nested_as_text(type) : NULL;
    const char *own = nested != NULL ? nested : pattern_for(comparing->as_text, type);
    return fill_numbered(own != NULL ? own : comparing->any_as_text, 'v', number);
}

static char *values(const MbSqlDiff *diff, MbCarry carry)
{
    const MbComparing *comparing = diff->sql->dialect->comparing;
    GString *query = g_string_new("SELECT side");
    if (diff->by_slice) {
        mb_slices_append_values(query, diff);
    }
    for (guint n = 1; n <= diff->columns->len; n++) {
        const MbDiffColumn *column = mb_diff_column(diff, n);
        g_autofree char *comparable =
            mb_sql_diff_compares(diff, column)
                ? fill_numbered(pattern_for(comparing->comparable, column->type), 'v', n)
                : g_strdup("0");
        g_string_append_printf(query, ",\n  %s AS c%u", comparable, n);
        if (carry == MB_CARRY_TEXTS) {
            g_autofree char *text = text_of(comparing, column->type, n);
            g_string_append_printf(query, ", %s AS t%u", text, n);
        } else if (carry == MB_CARRY_TIMES && column->may_be_time) {
            g_string_append_printf(query, ", CASE WHEN side = 0 THEN v%u END AS v%u", n, n);
        }
    }
    g_autofree char *from = sides(diff);
    g_string_append_printf(query, "\nFROM (%s) AS sides", from);
    return g_string_free(query, FALSE);
}

/* ---- Floats ----
 *
 * Rounding would not do, since two near values can fall on either side of a step. So the rows that
 * agree in all else are paired in the order of their floats, and each pair is compared. */

static bool is_tolerated(const MbSqlDiff *diff, guint number)
{
    const MbDiffColumn *column = mb_diff_column(diff, number);
    return column->tolerance > 0 && mb_sql_diff_compares(diff, column);
}

char *mb_diff_partition_key(const MbSqlDiff *diff, guint number)
{
    const MbTypeRule *rules = diff->sql->dialect->comparing->partition_key;
    return fill_numbered(pattern_for(rules, mb_diff_column(diff, number)->type), 'c', number);
}

/* ", c1, c3": all that the rows of a pair agree in. */
static char *exact_parts(const MbSqlDiff *diff)
{
    const MbComparing *comparing = diff->sql->dialect->comparing;
    GString *list = g_string_new(NULL);
    for (guint n = 1; n <= diff->columns->len; n++) {
        const MbTypeRule *rules =
            is_tolerated(diff, n) ? comparing->exact_part : comparing->partition_key;
        const char *pattern = pattern_for(rules, mb_diff_column(diff, n)->type);
        if (!is_tolerated(diff, n) || pattern != NULL) {
            g_autofree char *part = fill_numbered(pattern, 'c', n);
            g_string_append_printf(list, ", %s", part);
        }
    }
    return g_string_free(list, FALSE);
}

/* Gives each row `oN`, the float of the table's row in its pair. */
static char *paired(const MbSqlDiff *diff, MbCarry carry)
{
    g_autofree char *from = values(diff, carry);
    g_autofree char *exact = exact_parts(diff);
    g_autoptr(GString) order = g_string_new(NULL);
    GString *query = g_string_new("SELECT *");
    for (guint n = 1; n <= diff->columns->len; n++) {
        if (is_tolerated(diff, n)) {
            g_string_append_printf(order, "%sc%u", order->len > 0 ? ", " : "", n);
            g_string_append_printf(query,
                                   ",\n  max(CASE WHEN side = 1 THEN c%u END) OVER (PARTITION BY "
                                   "place%s) AS o%u",
                                   n, exact, n);
        }
    }
    g_string_append_printf(query,
                           "\nFROM (SELECT *, row_number() OVER (PARTITION BY side%s ORDER BY %s) "
                           "AS place\nFROM (%s) AS comparable) AS placed",
                           exact, order->str, from);
    return g_string_free(query, FALSE);
}

/* Terms that cancel leave a small sum with the error of large ones. So a value below this floor
 * gets the tolerance of the floor: 1e-7 for a double, and 1e-4 for a smaller float. */
static int floor_for(double tolerance)
{
    return tolerance < 1e-8 ? 10000 : 10;
}

/* The test is `<`, which no infinity or NaN passes. */
static char *is_near(const MbSqlDiff *diff, guint n)
{
    const char *is_integer = diff->sql->dialect->comparing->is_integer;
    double tolerance = mb_diff_column(diff, n)->tolerance;
    char share[G_ASCII_DTOSTR_BUF_SIZE];
    g_ascii_formatd(share, sizeof share, "%.0e", tolerance);
    GString *test = g_string_new(NULL);
    g_string_printf(test, "abs(c%u - o%u) < (abs(o%u) + %d) * %s", n, n, n, floor_for(tolerance),
                    share);
    if (is_integer != NULL) {
        g_autofree char *own = fill_numbered(is_integer, 'c', n);
        g_autofree char *other = fill_numbered(is_integer, 'o', n);
        g_string_append_printf(test, " AND NOT (%s AND %s)", own, other);
    }
    return g_string_free(test, FALSE);
}

static char *snapped(const MbSqlDiff *diff, MbCarry carry)
{
    GString *query = g_string_new(diff->by_slice ? "SELECT side, c0, is_new" : "SELECT side");
    for (guint n = 1; n <= diff->columns->len; n++) {
        const MbDiffColumn *column = mb_diff_column(diff, n);
        g_string_append(query, ",\n  ");
        if (is_tolerated(diff, n)) {
            g_autofree char *test = is_near(diff, n);
            g_string_append_printf(query, "CASE WHEN %s THEN o%u ELSE c%u END AS ", test, n, n);
        }
        g_string_append_printf(query, "c%u", n);
        if (carry == MB_CARRY_TEXTS || (carry == MB_CARRY_TIMES && column->may_be_time)) {
            g_string_append_printf(query, ", %c%u", carry == MB_CARRY_TEXTS ? 't' : 'v', n);
        }
    }
    g_autofree char *from = paired(diff, carry);
    g_string_append_printf(query, "\nFROM (%s) AS paired", from);
    return g_string_free(query, FALSE);
}

/* ---- Groups ---- */

char *mb_diff_groups(const MbSqlDiff *diff, MbCarry carry)
{
    g_autoptr(GString) list = g_string_new(diff->by_slice ? "c0" : NULL);
    g_autoptr(GString) carried = g_string_new(diff->by_slice ? ", max(is_new) AS has_new" : NULL);
    for (guint n = 1; n <= diff->columns->len; n++) {
        g_string_append_printf(list, "%sc%u", list->len > 0 ? ", " : "", n);
        if (carry == MB_CARRY_TEXTS) {
            g_string_append_printf(carried, ", min(t%u) AS text%u", n, n);
        } else if (carry == MB_CARRY_TIMES && mb_diff_column(diff, n)->may_be_time) {
            g_string_append_printf(
                carried, ", count(v%u) AS known%u, min(v%u) AS least%u, max(v%u) AS greatest%u", n,
                n, n, n, n, n);
        }
    }
    g_autofree char *from = diff->tolerates ? snapped(diff, carry) : values(diff, carry);
    return g_strdup_printf("(SELECT sum(side) AS held, count(*) - sum(side) AS wanted, %s%s\n"
                           "FROM (%s) AS both_sides\nGROUP BY %s) AS distinct_rows",
                           list->str, carried->str, from, list->str);
}

GPtrArray *mb_diff_statements(const MbSqlDiff *diff, GString *query)
{
    const char *read_only = diff->sql->dialect->comparing->read_only;
    GPtrArray *statements = mb_statements_new();
    mb_statements_add_if(statements, read_only != NULL, read_only);
    g_autofree char *with = NULL;
    g_free(mb_render_subquery(diff->sql, diff->batch, &with));
    g_ptr_array_add(statements, g_string_free(g_string_prepend(query, with), FALSE));
    return statements;
}

/* ---- What summaries share ---- */

static void append_seconds(GString *query, const MbDialect *dialect, MbTimeType type,
                           const char *value)
{
    MbTimeColumn time = {.dialect = dialect, .type = type, .zone = mb_zone_utc()};
    g_autofree char *seconds = mb_time_expression(&time, &dialect->counting->seconds, value);
    g_string_append_printf(query, ",\n  %s", seconds);
}

void mb_diff_append_times(GString *query, const MbSqlDiff *diff)
{
    const MbDialect *dialect = diff->sql->dialect;
    append_seconds(query, dialect, MB_TIME_TYPE_TIMESTAMPTZ, "CURRENT_TIMESTAMP");
    append_seconds(query, dialect, MB_TIME_TYPE_DATE, "CURRENT_DATE");
    for (guint n = 1; n <= diff->columns->len; n++) {
        if (mb_diff_column(diff, n)->may_be_time) {
            MbTimeType type = MB_TIME_TYPE_UNKNOWN;
            mb_time_type_of(dialect, mb_diff_column(diff, n)->type, &type);
            g_autofree char *least = g_strdup_printf(
                "(CASE WHEN sum(known%u) = sum(wanted) THEN min(least%u) END)", n, n);
            g_autofree char *greatest = g_strdup_printf("max(greatest%u)", n);
            append_seconds(query, dialect, type, least);
            append_seconds(query, dialect, type, greatest);
        }
    }
}
