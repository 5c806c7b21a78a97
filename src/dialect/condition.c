#include "column.h"

#include <inttypes.h>

MbTimeText mb_condition_timestamp(MbTime time)
{
    MbCivil at = mb_zone_civil(mb_zone_utc(), time);
    MbTimeText text;
    g_snprintf(text.text, sizeof text.text, "%04d-%02d-%02d %02d:%02d:%02d", at.year, at.month,
               at.day, at.hour, at.minute, at.second);
    return text;
}

MbTime mb_sql_day(const MbZone *zone, MbTime time)
{
    MbGrid days = {{1, MB_UNIT_DAY}, zone, G_DATE_MONDAY};
    MbCivil at = mb_zone_civil(zone, mb_grid_ceil(&days, time));
    return mb_zone_instant(mb_zone_utc(),
                           (MbCivil){.year = at.year, .month = at.month, .day = at.day});
}

static bool is_shown_before(const MbZone *zone, MbTime local, MbTime time)
{
    return mb_zone_instant(zone, mb_zone_civil(mb_zone_utc(), local)) < time;
}

MbTime mb_sql_local_time(const MbZone *zone, MbTime time)
{
    if (zone == NULL) {
        return time;
    }
    MbTime shown = mb_zone_instant(mb_zone_utc(), mb_zone_civil(zone, time - 1));
    if (!is_shown_before(zone, shown + 1, time)) {
        return shown + 1;
    }
    /* The clocks have gone back, by a day at most. Search for the time that they had reached. */
    MbTime unseen = shown + 2 * MB_DAY;
    while (unseen - shown > 1) {
        MbTime middle = shown + (unseen - shown) / 2;
        *(is_shown_before(zone, middle, time) ? &shown : &unseen) = middle;
    }
    return unseen;
}

char *mb_condition_bound(const MbTimeColumn *column, MbTime time)
{
    const MbDialect *dialect = column->dialect;
    switch (column->type) {
    case MB_TIME_TYPE_DATE:
        return g_strdup_printf("DATE '%.10s'",
                               mb_condition_timestamp(mb_sql_day(column->zone, time)).text);
    case MB_TIME_TYPE_YYYYMMDD: {
        MbCivil day = mb_zone_civil(mb_zone_utc(), mb_sql_day(column->zone, time));
        return g_strdup_printf("%d%02d%02d", day.year, day.month, day.day);
    }
    case MB_TIME_TYPE_EPOCH_SECONDS:
        return g_strdup_printf("%" PRId64, time / MB_SECOND);
    case MB_TIME_TYPE_EPOCH_MILLIS:
        return g_strdup_printf("%" PRId64, time / (MB_SECOND / 1000));
    default:
        break;
    }
    if (column->type == MB_TIME_TYPE_UNKNOWN && dialect->untyped_midnight_is_date &&
        time % MB_DAY == 0) {
        return g_strdup_printf("'%.10s'", mb_condition_timestamp(time).text);
    }
    MbTime stored = mb_sql_local_time(column->local_zone, time);
    return mb_time_expression(column, &dialect->literal, mb_condition_timestamp(stored).text);
}

static char *is_in_window(const MbTimeColumn *column, const char *alias, MbWindow window)
{
    g_autofree char *name =
        alias != NULL ? g_strconcat(alias, ".", column->name, NULL) : g_strdup(column->name);
    if (column->dialect->loose_typing != NULL) {
        return column->dialect->loose_typing->condition(column, name, window);
    }
    GString *condition = g_string_new(NULL);
    if (window.start != MB_TIME_MIN) {
        g_autofree char *start = mb_condition_bound(column, window.start);
        g_string_append_printf(condition, "%s >= %s", name, start);
    }
    if (window.end != MB_TIME_MAX) {
        g_autofree char *end = mb_condition_bound(column, window.end);
        g_string_append_printf(condition, "%s%s < %s", condition->len > 0 ? "\n  AND " : "", name,
                               end);
    }
    return g_string_free(condition, FALSE);
}

/* In halves, since engines limit the depth of an expression.
 * NOLINTNEXTLINE(misc-no-recursion) */
static char *is_in_any(const MbTimeColumn *column, const char *alias, const MbWindow *windows,
                       guint count)
{
    if (count == 1) {
        return is_in_window(column, alias, windows[0]);
    }
    g_autofree char *earlier = is_in_any(column, alias, windows, count / 2);
    g_autofree char *later = is_in_any(column, alias, windows + count / 2, count - count / 2);
    return g_strdup_printf("((%s)\n  OR (%s))", earlier, later);
}

char *mb_condition(const MbTimeColumn *column, const char *alias, MbWindow window)
{
    const MbWindows *only = column->only;
    return only != NULL && mb_window_equal(window, mb_windows_hull(only))
               ? is_in_any(column, alias, only->at, only->len)
               : is_in_window(column, alias, window);
}

char *mb_divide(const MbDialect *dialect, const char *number, int64_t by)
{
    if (dialect->counting->write_divide != NULL) {
        return dialect->counting->write_divide(number, by);
    }
    g_autofree char *divisor = g_strdup_printf("%" PRId64, by);
    GString *sql = g_string_new(dialect->counting->divide);
    g_string_replace(sql, "{by}", divisor, 0);
    g_string_replace(sql, "{}", number, 0);
    return g_string_free(sql, FALSE);
}

char *mb_time_slice(const MbTimeColumn *time, int64_t seconds)
{
    const MbDialect *dialect = time->dialect;
    g_autofree char *since_1970 =
        time->type == MB_TIME_TYPE_EPOCH_SECONDS ? g_strdup(time->name)
        : time->type == MB_TIME_TYPE_EPOCH_MILLIS
            ? mb_divide(dialect, time->name, 1000)
            : mb_time_expression(time, &dialect->counting->seconds, time->name);
    return mb_divide(dialect, since_1970, seconds);
}

/* Tells apart `count` batches of the window from number `first` on. Halving them keeps the cost
 * per row, and the depth of the expression, logarithmic. */
// NOLINTNEXTLINE(misc-no-recursion)
static void append_bucket(GString *out, const MbGrid *grid, const MbTimeColumn *time, MbTime start,
                          int64_t first, int64_t count)
{
    if (count <= 1) {
        g_string_append_printf(out, "%" PRId64, first);
        return;
    }
    int64_t half = count / 2;
    MbWindow earlier = {MB_TIME_MIN, mb_grid_step(grid, start, first + half)};
    g_autofree char *is_earlier = mb_condition(time, NULL, earlier);
    g_string_append_printf(out, "CASE WHEN %s THEN ", is_earlier);
    append_bucket(out, grid, time, start, first, half);
    g_string_append(out, " ELSE ");
    append_bucket(out, grid, time, start, first + half, count - half);
    g_string_append(out, " END");
}

char *mb_batch_number(const MbGrid *grid, const MbTimeColumn *time, MbWindow window)
{
    GString *number = g_string_new(NULL);
    append_bucket(number, grid, time, window.start, 0, mb_grid_count(grid, window));
    return g_string_free(number, FALSE);
}
