/* Which columns a diff compares, and what it must allow for in them. */
#include "mbplan/dialect/diff/columns.h"

#include "dialect/column.h"

#include "mbplan/base/error.h"
#include "mbplan/dialect/write/alter.h"

/* Some 50,000 steps of a double, and 100 of a float of four bytes. */
#define DOUBLE_TOLERANCE 1e-11
#define SINGLE_TOLERANCE 1e-5

static bool matches(const char *pattern, const char *text)
{
    return pattern != NULL && g_regex_match_simple(pattern, text, G_REGEX_CASELESS, 0);
}

static bool sql_matches(const MbModel *model, const char *pattern)
{
    mb_foreach (const MbPart, part, model->sql->parts) {
        if (part->kind == MB_PART_TEXT && matches(pattern, part->text)) {
            return true;
        }
    }
    return false;
}

bool mb_sql_adds_up(const MbModel *model)
{
    return sql_matches(model, "\\b(\\w*sum|sumkahan|total|f?avg|\\w*mean|product|stddev\\w*|"
                              "variance\\w*|(co)?var_\\w+|corr|regr_\\w+|ratio_to_report)\\s*\\(");
}

bool mb_sql_reads_clock(const MbModel *model)
{
    return sql_matches(model, "\\b(now|today|sysdate|systimestamp|getdate|localtimestamp|"
                              "(get_)?current_(local)?(timestamp|date|datetime)|"
                              "(clock|statement|transaction)_timestamp)\\b|"
                              "\\b(date|datetime|unixepoch|julianday)\\s*\\(\\s*\\)");
}

static bool is_listed(GStrv names, const GArray *columns, const MbColumn *column)
{
    for (; names != NULL && *names != NULL; names++) {
        if (mb_columns_find(columns, *names) == column) {
            return true;
        }
    }
    return false;
}

static double tolerance_of(const MbComparing *comparing, const char *stored, const char *yielded)
{
    if (matches(comparing->singles, stored) || matches(comparing->singles, yielded)) {
        return SINGLE_TOLERANCE;
    }
    bool keeps_noise =
        matches(comparing->doubles, yielded) && matches("^(number|(big)?numeric|decimal)", stored);
    return matches(comparing->doubles, stored) || keeps_noise ? DOUBLE_TOLERANCE : 0;
}

/* `kept` is the table's column, or NULL. */
static MbDiffColumn column_for(const MbSqlModel *sql, const MbColumn *output, const MbColumn *kept)
{
    const MbModel *model = sql->model;
    bool is_retyped =
        model->on_schema_change == MB_SCHEMA_SYNC_ALL_COLUMNS && sql->dialect->loose_typing == NULL;
    const char *type = kept == NULL || is_retyped ? output->type : kept->type;
    bool is_event_time = mb_table_event_column(&model->table, sql->output) == output;
    bool is_key = is_listed(model->unique_key, sql->output, output);
    /* Today's date in a classic model's key is no stamp: it tells one snapshot from another. */
    bool is_identity = is_event_time || (is_key && mb_model_is_classic(model));
    MbTimeType time_type = MB_TIME_TYPE_UNKNOWN;
    MbTimeType yielded = MB_TIME_TYPE_UNKNOWN;
    mb_time_type_of(sql->dialect, type, &time_type);
    mb_time_type_of(sql->dialect, output->type, &yielded);
    return (MbDiffColumn){
        .name = g_strdup(kept != NULL ? kept->name : output->name),
        .type = g_strdup(type),
        .is_in_table = kept != NULL,
        .is_key = is_key,
        .may_be_time = !is_identity &&
                       (time_type != MB_TIME_TYPE_UNKNOWN || sql->dialect->loose_typing != NULL),
        .is_instant = time_type == MB_TIME_TYPE_TIMESTAMPTZ && yielded == time_type,
        .tolerance = is_event_time ? 0 : tolerance_of(sql->dialect->comparing, type, output->type),
    };
}

static void clear_column(void *element)
{
    MbDiffColumn *column = element;
    g_free(column->name);
    g_free(column->type);
}

/* A part of a key does not tell one row from another. */
static void drop_partial_key(GArray *columns, GStrv key)
{
    guint found = 0;
    mb_foreach (const MbDiffColumn, column, columns) {
        found += column->is_key;
    }
    mb_foreach (MbDiffColumn, column, columns) {
        column->is_key &= key != NULL && found == g_strv_length(key);
    }
}

static bool check_schema(const MbSqlModel *sql, GError **error)
{
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    return sql->model->on_schema_change != MB_SCHEMA_FAIL ||
           changes.added->len + changes.removed->len + changes.retyped->len == 0 ||
           mb_fail(error, MB_ERROR_REFUSED,
                   "its columns are not the table's, and on_schema_change is fail; alter the "
                   "table, change that setting, or run with --full-refresh");
}

GArray *mb_sql_diff_columns(const MbSqlModel *sql, GError **error)
{
    const MbModel *model = sql->model;
    const GArray *table = mb_columns_of_into(sql);
    if (!check_schema(sql, error)) {
        return NULL;
    }
    g_autoptr(GArray) columns = mb_array_new(sizeof(MbDiffColumn), clear_column);
    mb_foreach (const MbColumn, output, sql->output) {
        const MbColumn *kept = mb_columns_find(table, output->name);
        bool is_written = kept != NULL ? mb_columns_find(sql->output, kept->name) == output
                                       : model->on_schema_change != MB_SCHEMA_IGNORE;
        bool is_cut_by = mb_model_is_classic(model) &&
                         mb_table_event_column(&model->table, sql->output) == output;
        if (is_written && !mb_column_is_moved(sql, mb_columns_layout(table), output) &&
            (is_cut_by || !is_listed(model->diff_ignore, sql->output, output))) {
            MbDiffColumn column = column_for(sql, output, kept);
            g_array_append_val(columns, column);
        }
    }
    if (columns->len == 0) {
        mb_fail(error, MB_ERROR_INPUT, "diff_ignore leaves no column to compare; take one out");
        return NULL;
    }
    drop_partial_key(columns, model->unique_key);
    return g_steal_pointer(&columns);
}

bool mb_sql_diff_compares(const MbSqlDiff *diff, const MbDiffColumn *column)
{
    return diff->left_out == NULL || !g_strv_contains(diff->left_out, column->name);
}
