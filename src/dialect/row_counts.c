#include "mbplan/dialect/row_counts.h"

#include "dialect/write/write.h"
#include "mbplan/base/error.h"
#include "names.h"

#include <inttypes.h>

/* More windows than this are joined with their neighbours: engines limit a statement's depth. */
enum {
    MOST_WINDOWS = 32
};

/* A NULL would drop its whole row from a text, without a word. */
#define TEXT_OF(value) "coalesce(CAST(" value " AS text), '-')"

static const MbColumn *find_column(const MbSqlRowCounts *counts, const char *name)
{
    return mb_columns_find(mb_known_columns_of(counts->known_columns, counts->table), name);
}

static char *named_column(const MbSqlRowCounts *counts, const char *setting, const char *name,
                          GError **error)
{
    const MbColumn *column = find_column(counts, name);
    if (column == NULL) {
        mb_fail(error, MB_ERROR_INPUT, "%s: %s '%s' is not one of its columns", counts->table->key,
                setting, name);
        return NULL;
    }
    return mb_name_exact(counts->dialect, column->name);
}

static bool mixes_kinds(const MbTimeColumn *time)
{
    return time->dialect->loose_typing != NULL && !mb_time_type_is_number(time->type);
}

/* For a column that does not mix them. */
static MbCountKind kind_of(const MbTimeColumn *time)
{
    if (time->type == MB_TIME_TYPE_DATE || time->type == MB_TIME_TYPE_YYYYMMDD) {
        return MB_COUNT_DATES;
    }
    return time->local_zone != NULL ? MB_COUNT_LOCAL_TIMES : MB_COUNT_INSTANTS;
}

static char *is_in(const MbTimeColumn *time, const MbWindows *where)
{
    MbTimeColumn in_utc = *time;
    in_utc.local_zone = NULL;
    g_autoptr(GString) clause = g_string_new(where->len == 0 ? "1 = 0" : NULL);
    MbWindow joined[MOST_WINDOWS];
    guint count = 0;
    guint step = (where->len + MOST_WINDOWS - 1) / MOST_WINDOWS;
    for (guint i = 0; i < where->len; i += step) {
        joined[count] =
            (MbWindow){where->at[i].start, where->at[MIN(i + step, where->len) - 1].end};
        g_autofree char *condition = mb_condition(&in_utc, NULL, joined[count++]);
        g_string_append_printf(clause, "%s(%s)", i > 0 ? "\n  OR " : "", condition);
    }
    /* Under an OR with the event time, the filter would prune nothing. */
    g_autofree char *filter = mb_partition_filter(&in_utc, NULL, joined, count);
    return filter != NULL ? g_strdup_printf("(%s)\n  AND %s", clause->str, filter)
                          : g_strdup(clause->str);
}

/* Where kinds are mixed, this lets more rows through than are wanted, and an index serves it. */
static char *where_clause(const MbSqlRowCounts *counts, const MbTimeColumn *time)
{
    if (!mixes_kinds(time)) {
        return is_in(time, counts->where[kind_of(time)]);
    }
    g_autoptr(MbWindows) of_any_kind = mb_windows_new();
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        mb_windows_add_all(of_any_kind, counts->where[kind]);
    }
    return is_in(time, of_any_kind);
}

static char *table_or_query(const MbSqlRowCounts *counts)
{
    const MbTable *table = counts->table;
    return table->query != NULL ? g_strdup_printf("(\n%s\n) AS ephemeral", table->query)
                                : mb_sql_relation(counts->dialect, &table->relation);
}

static char *from_and_where(const MbSqlRowCounts *counts, const MbTimeColumn *time)
{
    g_autofree char *table = table_or_query(counts);
    g_autofree char *where = where_clause(counts, time);
    return g_strdup_printf("FROM %s\nWHERE (%s)", table, where);
}

static char *fill(const char *pattern, const char *mark, const char *value)
{
    GString *sql = g_string_new(pattern);
    g_string_replace(sql, mark, value, 0);
    return g_string_free(sql, FALSE);
}

/* The MbCountKind of a value, in a column that mixes them. */
static char *kind_of_value(const MbTimeColumn *time)
{
    const MbLooseTyping *typing = time->dialect->loose_typing;
    g_autofree char *is_date = typing->is_date(time->name);
    GString *kind = g_string_new(NULL);
    g_string_printf(kind, "CASE WHEN %s THEN %d", is_date, MB_COUNT_DATES);
    if (time->local_zone != NULL) {
        g_autofree char *is_local = typing->lacks_zone(time->name);
        g_string_append_printf(kind, "\n  WHEN %s THEN %d", is_local, MB_COUNT_LOCAL_TIMES);
    }
    g_string_append_printf(kind, " ELSE %d END", MB_COUNT_INSTANTS);
    return g_string_free(kind, FALSE);
}

/* What to add to where_clause() to get just the rows that are wanted. */
static char *only_wanted(const MbSqlRowCounts *counts, const MbTimeColumn *time)
{
    if (!mixes_kinds(time)) {
        return g_strdup("");
    }
    g_autofree char *own_kind = kind_of_value(time);
    GString *clause = g_string_new(NULL);
    g_string_printf(clause, "\n  AND CASE %s", own_kind);
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        g_autofree char *is_wanted = is_in(time, counts->where[kind]);
        g_string_append_printf(clause, "\n  WHEN %d THEN %s", kind, is_wanted);
    }
    return g_string_free(g_string_append(clause, " END"), FALSE);
}

/* The first two columns of the result, with `first_kind` added to the first. */
static char *grouping(const MbSqlRowCounts *counts, const MbTimeColumn *time, int first_kind)
{
    g_autofree char *slice = mb_time_slice(time, counts->slice_seconds);
    g_autofree char *day = mb_time_slice(time, MB_DAY / MB_SECOND);
    if (!mixes_kinds(time)) {
        MbCountKind kind = kind_of(time);
        return g_strdup_printf("%d, %s", first_kind + (int)kind,
                               kind == MB_COUNT_DATES ? day : slice);
    }
    g_autofree char *is_date = counts->dialect->loose_typing->is_date(time->name);
    g_autofree char *kind = kind_of_value(time);
    return g_strdup_printf("%d + %s,\n  CASE WHEN %s THEN %s ELSE %s END", first_kind, kind,
                           is_date, day, slice);
}

/* The first of those two columns is a constant wherever it matters that they are spelled out. */
static const char *group_by(const MbCounting *counting, const char *grouping)
{
    return counting->groups_by_expression ? strchr(grouping, ' ') + 1 : "1, 2";
}

/* Where a column has one type, it is cheaper to convert its least value than all of them. */
static char *oldest_second(const MbTimeColumn *time)
{
    const char *pattern = time->dialect->counting->least;
    bool sorts_by_time = time->dialect->loose_typing == NULL;
    g_autofree char *least = mb_time_expression(
        time, &(MbTimePatterns){.other = pattern != NULL ? pattern : "min({})"}, time->name);
    MbTimeColumn value = *time;
    value.name = sorts_by_time ? least : time->name;
    g_autofree char *whole = mb_time_slice(&value, 1);
    return sorts_by_time ? g_steal_pointer(&whole) : g_strdup_printf("min(%s)", whole);
}

static char *latest_load(const MbSqlRowCounts *counts, GError **error)
{
    const MbTable *table = counts->table;
    if (table->loaded_at_field == NULL) {
        return g_strdup(counts->dialect->counting->no_number);
    }
    g_auto(MbTimeColumn) loaded = {
        .dialect = counts->dialect,
        .name = named_column(counts, "loaded_at_field", table->loaded_at_field, error),
        .zone = mb_zone_utc(),
    };
    MbTable as_time = {.key = table->key, .event_time = table->loaded_at_field};
    if (loaded.name == NULL) {
        return NULL;
    }
    if (mb_sql_time_type(counts->dialect, &as_time, counts->known_columns, &loaded.type, NULL)) {
        return mb_time_expression(&loaded, &counts->dialect->counting->latest_millis, loaded.name);
    }
    /* A number: as seconds, eleven digits would be thousands of years away. */
    g_autofree char *latest = g_strdup_printf("max(%s)", loaded.name);
    g_autofree char *millis = g_strdup_printf(
        "CASE WHEN %s < 100000000000 THEN %s * 1000.0 ELSE %s END", latest, latest, latest);
    return mb_divide(counts->dialect, millis, 1);
}

static char *hash_sum(const MbSqlRowCounts *counts)
{
    const MbCounting *counting = counts->dialect->counting;
    if (!counts->hash) {
        return g_strdup(counting->no_number);
    }
    const GArray *columns = mb_known_columns_of(counts->known_columns, counts->table);
    g_auto(GStrv) values = g_new0(char *, columns->len + 1);
    for (guint i = 0; i < columns->len; i++) {
        const MbColumn *column = &g_array_index(columns, MbColumn, i);
        g_autofree char *name = mb_name_exact(counts->dialect, column->name);
        values[i] =
            counting->hashable != NULL ? counting->hashable(name, column->type) : g_strdup(name);
    }
    if (counting->write_hash_sum != NULL) {
        return counting->write_hash_sum(values);
    }
    g_autofree char *list =
        counting->wraps_hashed_list ? mb_write_list(values, "") : g_strjoinv(", ", values);
    return fill(counting->hash_sum, "{}", list);
}

static char *key_list(const MbSqlRowCounts *counts, GError **error)
{
    const MbCounting *counting = counts->dialect->counting;
    g_autoptr(GString) keys = g_string_new(NULL);
    for (GStrv key = counts->unique_key; *key != NULL; key++) {
        g_autofree char *name = named_column(counts, "unique_key", *key, error);
        if (name == NULL) {
            return NULL;
        }
        g_autofree char *value =
            counting->partitionable != NULL
                ? counting->partitionable(name, find_column(counts, *key)->type)
                : g_strdup(name);
        g_string_append_printf(keys, "%s%s", keys->len > 0 ? ", " : "", value);
    }
    return g_string_free(g_steal_pointer(&keys), FALSE);
}

/* NULL is a value in a key, as it is to PARTITION BY. */
static bool append_repeats(GString *query, const MbSqlRowCounts *counts, const MbTimeColumn *time,
                           GError **error)
{
    g_autofree char *keys = key_list(counts, error);
    if (keys == NULL) {
        return false;
    }
    const char *no_number = counts->dialect->counting->no_number;
    MbTimeColumn selected = *time; /* A pseudocolumn is selected only under another name. */
    selected.name = (char *)"mbplan_time";
    g_autofree char *groups = grouping(counts, &selected, MB_COUNT_KINDS);
    g_autofree char *from = from_and_where(counts, time);
    g_autofree char *filter = only_wanted(counts, time);
    g_string_append_printf(query,
                           "\nUNION ALL SELECT %s,\n  count(CASE WHEN mbplan_place = 2 THEN 1 "
                           "END), %s, %s, %s FROM (\n"
                           "  SELECT %s AS mbplan_time,\n"
                           "    count(*) OVER (PARTITION BY %s) AS mbplan_copies,\n"
                           "    row_number() OVER (PARTITION BY %s ORDER BY %s) AS mbplan_place\n"
                           "  %s%s) AS repeats\nWHERE mbplan_copies > 1 GROUP BY %s",
                           groups, no_number, no_number, no_number, time->name, keys, keys,
                           time->name, from, filter, group_by(counts->dialect->counting, groups));
    return true;
}

/* The event time, and the expression for the latest load. */
static char *find_times(const MbSqlRowCounts *counts, MbTimeColumn *time, GError **error)
{
    *time = (MbTimeColumn){.dialect = counts->dialect, .zone = mb_zone_utc()};
    if (!mb_sql_time_type(counts->dialect, counts->table, counts->known_columns, &time->type,
                          error)) {
        return NULL;
    }
    const GArray *columns = mb_known_columns_of(counts->known_columns, counts->table);
    const MbColumn *declared = mb_table_event_column(counts->table, columns);
    time->name = declared != NULL
                     ? mb_name_exact(counts->dialect, declared->name)
                     : named_column(counts, "event_time", counts->table->event_time, error);
    if (time->name == NULL) {
        return NULL;
    }
    mb_time_column_localize(time, declared, mb_local_zone_of(counts->table));
    mb_time_column_prune(time, counts->table, columns);
    if (time->type == MB_TIME_TYPE_YYYYMMDD &&
        counts->dialect->counting->seconds.yyyymmdd == NULL && counts->dialect->quotes_as_dbt) {
        mb_fail(error, MB_ERROR_INPUT, "%s: mbplan cannot count by yyyymmdd on this adapter",
                counts->table->key);
        return NULL;
    }
    return latest_load(counts, error);
}

static GString *by_slice(const MbSqlRowCounts *counts, const MbTimeColumn *time, const char *loaded)
{
    const MbCounting *counting = counts->dialect->counting;
    g_autofree char *start =
        counting->slice_start != NULL ? counting->slice_start(time, counts->slice_seconds) : NULL;
    MbTimeColumn rounded = *time;
    rounded.name = start != NULL ? start : time->name;
    g_autofree char *groups = grouping(counts, &rounded, 0);
    g_autofree char *hash = hash_sum(counts);
    g_autofree char *oldest = oldest_second(time);
    g_autofree char *from = from_and_where(counts, time);
    GString *query = g_string_new(NULL);
    g_string_printf(query, "SELECT %s, count(*), %s, %s, %s\n%s\nGROUP BY %s", groups, loaded, hash,
                    oldest, from, start != NULL ? start : group_by(counting, groups));
    return query;
}

static GString *count_whole(const MbSqlRowCounts *counts)
{
    const char *no_number = counts->dialect->counting->no_number;
    g_autofree char *table =
        counts->table->query != NULL
            ? table_or_query(counts)
            : mb_all_rows(counts->dialect, counts->table, counts->known_columns);
    g_autofree char *hash = hash_sum(counts);
    GString *query = g_string_new(NULL);
    g_string_printf(query, "SELECT %d, 0, count(*), %s, %s, %s\nFROM %s", MB_COUNT_INSTANTS,
                    no_number, hash, no_number, table);
    return query;
}

static GString *count_by_time(const MbSqlRowCounts *counts, GError **error)
{
    g_auto(MbTimeColumn) time = {0};
    g_autofree char *loaded = find_times(counts, &time, error);
    if (loaded == NULL) {
        return NULL;
    }
    g_autoptr(GString) query = by_slice(counts, &time, loaded);
    if (counts->unique_key != NULL && counts->unique_key[0] != NULL &&
        !append_repeats(query, counts, &time, error)) {
        return NULL;
    }
    return g_steal_pointer(&query);
}

bool mb_sql_can_hash(const MbDialect *dialect)
{
    return dialect->counting->hash_sum != NULL || dialect->counting->write_hash_sum != NULL;
}

GPtrArray *mb_sql_row_counts(const MbSqlRowCounts *counts, GError **error)
{
    const MbCounting *counting = counts->dialect->counting;
    if (counts->hash && !mb_sql_can_hash(counts->dialect)) {
        mb_fail(error, MB_ERROR_INPUT,
                "%s: mbplan has no checksum for this adapter; take out `checksum`",
                counts->table->key);
        return NULL;
    }
    g_autoptr(GString) query =
        counts->table->event_time != NULL ? count_by_time(counts, error) : count_whole(counts);
    if (query == NULL) {
        return NULL;
    }
    GPtrArray *statements = mb_statements_new();
    mb_statements_add_if(statements, counts->hash && counting->before_hashing != NULL,
                         counting->before_hashing);
    mb_statements_add(statements, "%s", query->str);
    return statements;
}

/* Where kinds are mixed, they can be counted as one only if the window is the same for each. */
static bool needs_no_slices(const MbSqlRowCounts *counts, const MbTimeColumn *time)
{
    for (int kind = 0; counts->is_one_window && kind < MB_COUNT_KINDS; kind++) {
        if (counts->where[kind]->len != 1 ||
            (mixes_kinds(time) &&
             !mb_window_equal(counts->where[kind]->at[0], counts->where[0]->at[0]))) {
            return false;
        }
    }
    return counts->is_one_window;
}

/* Working out each row's slice costs more than all the rest, so the window passes for its first. */
static char *total_as_text(const MbSqlRowCounts *counts, const MbTimeColumn *time,
                           const char *loaded)
{
    MbCountKind kind = mixes_kinds(time) ? MB_COUNT_INSTANTS : kind_of(time);
    MbTime width = kind == MB_COUNT_DATES ? MB_DAY : counts->slice_seconds * MB_SECOND;
    g_autofree char *oldest = oldest_second(time);
    g_autofree char *from = from_and_where(counts, time);
    return g_strdup_printf(
        "(SELECT '%d %" PRId64
        " ' || count(*) || ' ' || " TEXT_OF("%s") "\n  || ' - ' || " TEXT_OF("%s") "\n%s)",
        (int)kind, counts->where[kind]->at[0].start / width, loaded, oldest, from);
}

char *mb_sql_row_counts_as_text(const MbSqlRowCounts *counts, GError **error)
{
    g_auto(MbTimeColumn) time = {0};
    g_autofree char *loaded = find_times(counts, &time, error);
    if (loaded == NULL) {
        return NULL;
    }
    if (needs_no_slices(counts, &time)) {
        return total_as_text(counts, &time, loaded);
    }
    g_autoptr(GString) query = by_slice(counts, &time, loaded);
    return g_strdup_printf(
        "(WITH mbplan_counts (kind, number, total, loaded, hash, oldest) AS (\n%s)\n"
        "SELECT coalesce(%s(kind || ' ' || " TEXT_OF(
            "number") " || ' ' || total\n"
                      "  || ' ' || " TEXT_OF("loaded") " || ' - ' || " TEXT_OF(
                          "oldest") ", ' '), '')\n"
                                    "FROM mbplan_counts)",
        query->str, counts->dialect->counting->join_texts);
}
