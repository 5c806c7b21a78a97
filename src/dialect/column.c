#include "column.h"

#include "names.h"
#include "precision.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

static const struct {
    const char *name;
    MbTimeType type;
} time_types[] = {
    {"date", MB_TIME_TYPE_DATE},
    {"datetime", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp without time zone", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp_ntz", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp_s", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp_ms", MB_TIME_TYPE_TIMESTAMP},
    {"timestamp_ns", MB_TIME_TYPE_TIMESTAMP},
    {"timestamptz", MB_TIME_TYPE_TIMESTAMPTZ},
    {"timestamp with time zone", MB_TIME_TYPE_TIMESTAMPTZ},
    {"timestamp_tz", MB_TIME_TYPE_TIMESTAMPTZ},
    {"timestamp_ltz", MB_TIME_TYPE_TIMESTAMPTZ},
};

/* "TIMESTAMP(3) WITH TIME ZONE" becomes "timestamp with time zone". */
static char *without_precision(const char *declared)
{
    char *name = g_ascii_strdown(declared, -1);
    char *open = strchr(name, '(');
    const char *close = open != NULL ? strchr(open, ')') : NULL;
    if (close != NULL) {
        memmove(open, close + 1, strlen(close + 1) + 1);
    }
    return g_strstrip(name);
}

/* False if a column of this type does not say what its values mean. */
static bool classify(const MbDialect *dialect, const char *declared, MbTimeType *type)
{
    g_autofree char *name = without_precision(declared);
    if (dialect->plain_timestamp_is_zoned && strcmp(name, "timestamp") == 0) {
        *type = MB_TIME_TYPE_TIMESTAMPTZ;
        return true;
    }
    for (size_t i = 0; i < G_N_ELEMENTS(time_types); i++) {
        if (strcmp(time_types[i].name, name) == 0) {
            *type = time_types[i].type;
            return true;
        }
    }
    return name[0] == '\0' || (dialect->loose_typing != NULL && strstr(name, "int") == NULL);
}

static bool fail_missing(const MbTable *table, const GArray *columns, GError **error)
{
    g_autofree const char **names = g_new0(const char *, columns->len + 1);
    for (guint i = 0; i < columns->len; i++) {
        names[i] = g_array_index(columns, MbColumn, i).name;
    }
    g_autofree char *nearest = mb_text_suggest(table->event_time, names);
    g_autofree char *list = g_strjoinv(", ", (char **)names);
    return mb_fail(error, MB_ERROR_INPUT, "%s: event_time '%s' is not among its columns (%s)%s",
                   table->key, table->event_time, list,
                   nearest[0] != '\0' ? nearest : "; name one of them");
}

static bool read_type(const MbDialect *dialect, const MbTable *table, const GArray *columns,
                      MbTimeType *type, GError **error)
{
    *type = table->event_time_type;
    if (columns == NULL || table->event_time == NULL) {
        return true;
    }
    const MbColumn *column = mb_columns_find(columns, table->event_time);
    if (column == NULL) {
        return fail_missing(table, columns, error);
    }
    if (*type != MB_TIME_TYPE_UNKNOWN || classify(dialect, column->type, type)) {
        return true;
    }
    return mb_fail(error, MB_ERROR_INPUT,
                   "%s: event_time '%s' has the type %s, which does not say how it keeps time; "
                   "set event_time_type to epoch_seconds, epoch_millis or yyyymmdd, or use a date "
                   "or timestamp column",
                   table->key, column->name, column->type);
}

MbKnownColumns *mb_known_columns_new(void)
{
    return g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_array_unref);
}

void mb_known_columns_put(MbKnownColumns *known_columns, const MbTable *table, GArray *columns)
{
    if (columns != NULL) {
        g_hash_table_insert(known_columns, table->key, g_array_ref(columns));
    } else {
        g_hash_table_remove(known_columns, table->key);
    }
}

const GArray *mb_known_columns_of(MbKnownColumns *known_columns, const MbTable *table)
{
    const GArray *columns =
        known_columns != NULL ? g_hash_table_lookup(known_columns, table->key) : NULL;
    return columns != NULL && columns->len > 0 ? columns : NULL;
}

const GArray *mb_shape_written(const MbSqlModel *sql)
{
    const MbTable *table = &sql->model->table;
    const GArray *known = mb_known_columns_of(sql->known_columns, table);
    bool is_staging = strcmp(sql->into->name, table->relation.name) != 0;
    return sql->output != NULL && (is_staging || known == NULL) ? sql->output : known;
}

bool mb_sql_time_type(const MbDialect *dialect, const MbTable *table, MbKnownColumns *known_columns,
                      MbTimeType *type, GError **error)
{
    return read_type(dialect, table, mb_known_columns_of(known_columns, table), type, error);
}

static bool check_table(const MbSqlModel *sql, const MbTable *table, const GArray *columns,
                        GError **error)
{
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    return read_type(sql->dialect, table, columns, &type, error) &&
           mb_model_check_grain(sql->model, table, type, error);
}

/* A time that is rounded up to the end of its batch leaves the batch as it is stored. Each rerun
 * would then add the row again, and the next batch would delete it. */
static bool check_not_rounded(const MbSqlModel *sql, GError **error)
{
    const MbTable *table = &sql->model->table;
    if (sql->output == NULL || table->event_time == NULL || sql->dialect->loose_typing != NULL) {
        return true;
    }
    const MbColumn *given = mb_columns_find(sql->output, table->event_time);
    const MbColumn *kept = mb_columns_find(mb_shape_written(sql), table->event_time);
    return given->type[0] == '\0' || !mb_type_rounds(kept->type, given->type) ||
           mb_fail(error, MB_ERROR_INPUT,
                   "%s: the model yields event_time '%s' as %s, and its table would round that to "
                   "%s, which can move a row into the next batch; in the model, round it down with "
                   "date_trunc() or floor(), and cast it to the table's type",
                   table->key, kept->name, given->type, kept->type);
}

bool mb_sql_check(const MbSqlModel *sql, GError **error)
{
    const MbModel *model = sql->model;
    for (guint i = 0; i < model->inputs->len; i++) {
        const MbInput *input = model->inputs->pdata[i];
        if (!check_table(sql, input->table, mb_known_columns_of(sql->known_columns, input->table),
                         error)) {
            return false;
        }
    }
    return check_table(sql, &model->table, sql->output, error) &&
           check_table(sql, &model->table, mb_shape_written(sql), error) &&
           check_not_rounded(sql, error);
}

static bool mentions(const MbTemplate *template, const char *text)
{
    for (guint i = 0; template != NULL && i < template->parts->len; i++) {
        const MbPart *part = &g_array_index(template->parts, MbPart, i);
        if (part->kind == MB_PART_TEXT && strstr(part->text, text) != NULL) {
            return true;
        }
    }
    return false;
}

/* With no columns to go by, a name folds as it would under dbt, unless the model quotes it. */
static char *spell(const MbSqlModel *sql, const char *name, const GArray *columns)
{
    const MbColumn *known = columns != NULL ? mb_columns_find(columns, name) : NULL;
    g_autofree char *exact = mb_name_exact(sql->dialect, known != NULL ? known->name : name);
    if (known != NULL || mentions(sql->model->sql, exact)) {
        return g_steal_pointer(&exact);
    }
    return mb_name_folded(sql->dialect, name);
}

MbTimeColumn mb_time_column(const MbSqlModel *sql, const MbTable *table, const GArray *columns)
{
    MbTimeColumn column = {
        .dialect = sql->dialect,
        .name = spell(sql, table->event_time, columns),
        .zone = sql->model->grid.zone,
    };
    read_type(sql->dialect, table, columns, &column.type, NULL); /* mb_sql_check() reports. */
    return column;
}

MbTimeColumn mb_time_column_of_output(const MbSqlModel *sql)
{
    const GArray *columns = sql->output != NULL ? sql->output : mb_shape_written(sql);
    return mb_time_column(sql, &sql->model->table, columns);
}

void mb_time_column_clear(MbTimeColumn *column)
{
    g_clear_pointer(&column->name, g_free);
}

char *mb_sql_unreadable_times(const MbDialect *dialect, const MbTable *table,
                              MbKnownColumns *known_columns)
{
    if (dialect->loose_typing == NULL || table->event_time == NULL) {
        return NULL;
    }
    g_auto(MbTimeColumn) column = {dialect, mb_sql_name(dialect, table->event_time),
                                   MB_TIME_TYPE_UNKNOWN, mb_zone_utc()};
    mb_sql_time_type(dialect, table, known_columns, &column.type, NULL);
    g_autofree char *relation = mb_sql_relation(dialect, &table->relation);
    g_autofree char *readable = dialect->loose_typing->readable(&column);
    return g_strdup_printf("SELECT count(*), min(%s) FROM %s\nWHERE %s IS NOT NULL AND NOT (%s)",
                           column.name, relation, column.name, readable);
}
