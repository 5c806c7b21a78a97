#include "column.h"

#include "names.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <string.h>

static const char *const timestamp_types[] = {"datetime",
                                              "timestamp",
                                              "timestamp without time zone",
                                              "timestamp_ntz",
                                              "timestamp_s",
                                              "timestamp_ms",
                                              "timestamp_ns",
                                              "datetime2",
                                              "datetime64",
                                              NULL};
static const char *const zoned_types[] = {"timestamptz",
                                          "timestamp with time zone",
                                          "timestamp_tz",
                                          "timestamp_ltz",
                                          "datetimetz",
                                          "datetimeoffset",
                                          NULL};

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

bool mb_time_type_of(const MbDialect *dialect, const char *declared, MbTimeType *type)
{
    g_autofree char *name = without_precision(declared);
    if (g_strv_contains(zoned_types, name) ||
        (dialect->plain_timestamp_is_zoned && strcmp(name, "timestamp") == 0)) {
        *type = MB_TIME_TYPE_TIMESTAMPTZ;
    } else if (g_strv_contains(timestamp_types, name)) {
        *type = MB_TIME_TYPE_TIMESTAMP;
    } else if (strcmp(name, "date") == 0) {
        *type = MB_TIME_TYPE_DATE;
    } else {
        return name[0] == '\0' || (dialect->loose_typing != NULL && strstr(name, "int") == NULL);
    }
    return true;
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

bool mb_time_type_among(const MbDialect *dialect, const MbTable *table, const GArray *columns,
                        MbTimeType *type, GError **error)
{
    *type = table->event_time_type;
    if (columns == NULL || table->event_time == NULL) {
        return true;
    }
    const MbColumn *column = mb_table_event_column(table, columns);
    if (column == NULL) {
        return fail_missing(table, columns, error);
    }
    *type = mb_is_pseudocolumn(column->name) ? MB_TIME_TYPE_UNKNOWN : *type;
    if (*type != MB_TIME_TYPE_UNKNOWN || mb_time_type_of(dialect, column->type, type)) {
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

bool mb_writes_to_staging(const MbSqlModel *sql)
{
    return strcmp(sql->into->name, sql->model->table.relation.name) != 0;
}

const GArray *mb_columns_of_into(const MbSqlModel *sql)
{
    const GArray *known = mb_known_columns_of(sql->known_columns, &sql->model->table);
    return sql->output != NULL && (mb_writes_to_staging(sql) || known == NULL) ? sql->output
                                                                               : known;
}

/* A table that has such a column after all keeps it. */
bool mb_column_is_moved(const MbSqlModel *sql, const MbLayout *layout, const MbColumn *output)
{
    const char *moved = sql->model->table.storage.ingestion_field;
    const GArray *known = mb_known_columns_of(sql->known_columns, &sql->model->table);
    return mb_layout_is_by_ingestion(layout) && moved != NULL &&
           mb_columns_find(sql->output, moved) == output &&
           (mb_columns_layout(known) == NULL || mb_columns_find(known, moved) == NULL);
}

GArray *mb_columns_to_store(const MbSqlModel *sql, const MbLayout *layout)
{
    GArray *columns = g_array_new(FALSE, FALSE, sizeof(MbColumn));
    mb_foreach (const MbColumn, column, sql->output) {
        if (!mb_column_is_moved(sql, layout, column)) {
            MbColumn stored = *column;
            stored.layout = columns->len == 0 ? (MbLayout *)layout : NULL;
            g_array_append_val(columns, stored);
        }
    }
    return columns;
}

bool mb_sql_time_type(const MbDialect *dialect, const MbTable *table, MbKnownColumns *known_columns,
                      MbTimeType *type, GError **error)
{
    return mb_time_type_among(dialect, table, mb_known_columns_of(known_columns, table), type,
                              error);
}

GStrv mb_sql_time_columns(const MbDialect *dialect, const GArray *columns)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    mb_foreach (const MbColumn, column, columns) {
        MbTimeType type = MB_TIME_TYPE_UNKNOWN;
        if (mb_time_type_of(dialect, column->type, &type) && type != MB_TIME_TYPE_UNKNOWN) {
            g_strv_builder_add(names, column->name);
        }
    }
    return g_strv_builder_end(names);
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
char *mb_column_spell(const MbSqlModel *sql, const char *name, const MbColumn *known)
{
    g_autofree char *exact = mb_name_exact(sql->dialect, known != NULL ? known->name : name);
    if (known != NULL || mentions(sql->model->sql, exact)) {
        return g_steal_pointer(&exact);
    }
    return mb_name_folded(sql->dialect, name);
}

static const MbZone *unless_utc(const MbZone *zone)
{
    return zone != mb_zone_utc() ? zone : NULL;
}

const MbZone *mb_local_zone_of(const MbTable *table)
{
    return unless_utc(table->dbt_session != NULL ? mb_table_dbt_zone(table)
                                                 : table->event_time_zone);
}

const MbZone *mb_sql_local_zone(const MbModel *model, const MbTable *table)
{
    return unless_utc(model->dbt != NULL ? mb_table_dbt_zone(table) : table->event_time_zone);
}

const MbZone *mb_sql_day_zone(const MbModel *model, const MbTable *table)
{
    const MbZone *dbts = model->dbt != NULL ? mb_table_dbt_zone(table) : NULL;
    return dbts != NULL ? dbts : model->grid.zone;
}

const char *mb_sql_users_zone(const MbDialect *dialect)
{
    return dialect->users_zone;
}

static bool may_be_local(MbTimeType type)
{
    return type == MB_TIME_TYPE_UNKNOWN || type == MB_TIME_TYPE_TIMESTAMP;
}

void mb_time_column_localize(MbTimeColumn *column, const MbColumn *declared, const MbZone *zone)
{
    if (column->dialect->loose_typing != NULL) {
        column->local_zone = mb_time_type_is_number(column->type) ? NULL : zone;
        return;
    }
    if (zone == NULL || !may_be_local(column->type)) {
        return;
    }
    /* People write `event_time_type: timestamp` for both kinds, so the warehouse's word counts. */
    MbTimeType actual = MB_TIME_TYPE_UNKNOWN;
    if (declared != NULL && mb_time_type_of(column->dialect, declared->type, &actual) &&
        actual != MB_TIME_TYPE_UNKNOWN) {
        column->type = actual;
    }
    if (may_be_local(column->type)) {
        column->type = MB_TIME_TYPE_TIMESTAMP;
        column->local_zone = zone;
    }
}

MbTimeColumn mb_time_column(const MbSqlModel *sql, const MbTable *table, const GArray *columns)
{
    const MbColumn *declared = mb_table_event_column(table, columns);
    MbTimeColumn column = {
        .dialect = sql->dialect,
        .name = mb_column_spell(sql, table->event_time, declared),
        .zone = mb_sql_day_zone(sql->model, table),
    };
    /* mb_sql_check() reports any error. */
    mb_time_type_among(sql->dialect, table, columns, &column.type, NULL);
    mb_time_column_localize(&column, declared, mb_sql_local_zone(sql->model, table));
    return column;
}

MbTimeColumn mb_time_column_of_output(const MbSqlModel *sql)
{
    const GArray *columns = sql->output != NULL ? sql->output : mb_columns_of_into(sql);
    MbTable table = sql->model->table;
    const MbColumn *declared = mb_table_event_column(&table, columns);
    if (sql->output == NULL && declared != NULL && mb_is_pseudocolumn(declared->name) &&
        table.storage.ingestion_field != NULL) {
        table.event_time = table.storage.ingestion_field;
        columns = NULL;
    }
    return mb_time_column(sql, &table, columns);
}

void mb_time_column_clear(MbTimeColumn *column)
{
    g_clear_pointer(&column->name, g_free);
}

char *mb_time_expression(const MbTimeColumn *column, const MbTimePatterns *patterns,
                         const char *value)
{
    const char *own = column->type == MB_TIME_TYPE_DATE          ? patterns->date
                      : column->type == MB_TIME_TYPE_TIMESTAMP   ? patterns->timestamp
                      : column->type == MB_TIME_TYPE_TIMESTAMPTZ ? patterns->timestamptz
                      : column->type == MB_TIME_TYPE_YYYYMMDD    ? patterns->yyyymmdd
                                                                 : NULL;
    if (column->local_zone != NULL && patterns->local != NULL) {
        own = patterns->local;
    }
    if (own == NULL && patterns->other == NULL) {
        return NULL;
    }
    GString *sql = g_string_new(own != NULL ? own : patterns->other);
    g_string_replace(sql, "{zone}", mb_zone_name(column->zone), 0);
    if (column->local_zone != NULL) {
        g_string_replace(sql, "{local}", mb_zone_name(column->local_zone), 0);
    }
    g_string_replace(sql, "{}", value, 0);
    return g_string_free(sql, FALSE);
}
