/* A classic incremental model's query is over all of its history, and an engine often cannot cut it
 * down to one window. So it is compared once, and the result is grouped by slices of time. */
#include "slices.h"

#include "dialect/names.h"
#include "dialect/write/write.h"

#include <inttypes.h>

#define NO_SLICE "-1000000000000"

enum {
    QUARTER_HOUR = 900 /* No zone's offset has a smaller part. */
};

static MbTimeColumn event_time_of(const MbSqlModel *sql)
{
    return mb_time_column(sql, &sql->model->table, mb_columns_of_into(sql));
}

static bool holds_dates(const MbTimeColumn *time)
{
    return time->type == MB_TIME_TYPE_DATE || time->type == MB_TIME_TYPE_YYYYMMDD;
}

static int64_t slice_seconds(const MbSqlModel *sql, const MbTimeColumn *time)
{
    if (!holds_dates(time) && time->local_zone != NULL) {
        return QUARTER_HOUR;
    }
    return (mb_grid_is_whole_days(&sql->model->grid) ? MB_DAY : MB_HOUR) / MB_SECOND;
}

MbTime mb_sql_slice_start(const MbSqlModel *sql, int64_t slice)
{
    g_auto(MbTimeColumn) time = event_time_of(sql);
    const MbZone *zone = holds_dates(&time) ? time.zone : time.local_zone;
    MbTime width = slice_seconds(sql, &time) * MB_SECOND;
    if (slice < MB_PLAUSIBLE_TIMES.start / width - 1 || slice > MB_PLAUSIBLE_TIMES.end / width) {
        return MB_TIME_MIN;
    }
    return zone != NULL ? mb_zone_instant(zone, mb_zone_civil(mb_zone_utc(), slice * width))
                        : slice * width;
}

/* 0 if it is not compared. */
static guint number_of(const MbSqlDiff *diff, const char *name)
{
    const MbColumn *kept =
        name != NULL ? mb_columns_find(mb_columns_of_into(diff->sql), name) : NULL;
    for (guint n = 1; kept != NULL && n <= diff->columns->len; n++) {
        if (g_str_equal(mb_diff_column(diff, n)->name, kept->name)) {
            return mb_sql_diff_compares(diff, mb_diff_column(diff, n)) ? n : 0;
        }
    }
    return 0;
}

bool mb_sql_diff_has_slices(const MbSqlDiff *diff)
{
    return number_of(diff, diff->sql->model->table.event_time) > 0;
}

bool mb_sql_diff_has_load_times(const MbSqlDiff *diff)
{
    guint number = number_of(diff, diff->sql->model->dbt->loaded_at);
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    return number > 0 &&
           mb_time_type_of(diff->sql->dialect, mb_diff_column(diff, number)->type, &type) &&
           type != MB_TIME_TYPE_UNKNOWN;
}

static char *is_new(const MbSqlDiff *diff)
{
    if (diff->new_from == MB_TIME_MAX || !mb_sql_diff_has_load_times(diff)) {
        return g_strdup("0");
    }
    guint number = number_of(diff, diff->sql->model->dbt->loaded_at);
    g_auto(MbTimeColumn)
        loaded = {diff->sql->dialect, g_strdup_printf("v%u", number), .zone = mb_zone_utc()};
    mb_time_type_of(loaded.dialect, mb_diff_column(diff, number)->type, &loaded.type);
    g_autofree char *is_later =
        mb_condition(&loaded, NULL, (MbWindow){diff->new_from, MB_TIME_MAX});
    return g_strdup_printf("CASE WHEN side = 0 AND %s THEN 1 ELSE 0 END", is_later);
}

void mb_slices_append_values(GString *query, const MbSqlDiff *diff)
{
    g_auto(MbTimeColumn) time = event_time_of(diff->sql);
    g_free(time.name);
    time.name = g_strdup_printf("v%u", number_of(diff, diff->sql->model->table.event_time));
    g_autofree char *is_plausible = mb_condition(&time, NULL, MB_PLAUSIBLE_TIMES);
    g_autofree char *slice = mb_time_slice(&time, slice_seconds(diff->sql, &time));
    g_autofree char *new = is_new(diff);
    g_string_append_printf(query,
                           ",\n  CASE WHEN %s THEN %s ELSE " NO_SLICE " END AS c0,\n  %s AS is_new",
                           is_plausible, slice, new);
}
