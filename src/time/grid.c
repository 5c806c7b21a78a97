/* The batch size cuts the wall clock into numbered cells, and the zone decides which instants
 * those cuts are.
 *
 * A day or longer starts when the clock first reaches its cell, so a repeated midnight does not
 * start it twice. Within a day, a batch starts every time the clock shows a cut or skips over one,
 * so a repeated hour is two batches. Either way a cell that is skipped whole is no batch. */
#include "mbplan/time/grid.h"

#include "era.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

/* "60 minutes" is an hour and "24 hours" a day, with their labels and their boundaries. */
static MbPeriod in_largest_unit(MbPeriod size)
{
    if (size.unit == MB_UNIT_MINUTE && size.count % 60 == 0) {
        size = (MbPeriod){size.count / 60, MB_UNIT_HOUR};
    }
    if (size.unit == MB_UNIT_HOUR && size.count == 24) {
        size = (MbPeriod){1, MB_UNIT_DAY};
    }
    return size;
}

static bool tiles_the_calendar(MbPeriod size)
{
    if (size.unit >= MB_UNIT_DAY) {
        return size.count == 1;
    }
    return size.count > 0 && MB_DAY % (size.count * mb_unit_length(size.unit).microseconds) == 0;
}

bool mb_grid_parse_size(const char *text, MbPeriod *size, GError **error)
{
    g_autofree char *trimmed = g_strstrip(g_strdup(text));
    MbPeriod period = {.count = 1};
    if ((mb_unit_find(trimmed, &period.unit) || mb_period_parse(trimmed, &period, NULL)) &&
        tiles_the_calendar(period)) {
        *size = in_largest_unit(period);
        return true;
    }
    g_autofree char *shown = mb_text_one_line(text);
    return mb_fail(error, MB_ERROR_INPUT,
                   "'%s' is not a batch size; use hour, day, week, month, quarter or year, or "
                   "minutes or hours that divide a day, such as '15 minutes' or '6 hours'",
                   shown);
}

bool mb_grid_is_whole_days(const MbGrid *grid)
{
    return grid->size.unit >= MB_UNIT_DAY;
}

static MbLength cell_length(const MbGrid *grid)
{
    MbLength unit = mb_unit_length(grid->size.unit);
    return (MbLength){unit.microseconds * grid->size.count, unit.months * grid->size.count};
}

/* Where cell 0 starts, for cells of fixed length. 1970 began on a Thursday. */
static MbWall cell_origin(const MbGrid *grid)
{
    return grid->size.unit == MB_UNIT_WEEK ? ((int)grid->week_start - G_DATE_THURSDAY) * MB_DAY : 0;
}

static int64_t cell_showing(const MbGrid *grid, MbWall wall)
{
    MbLength length = cell_length(grid);
    return length.months > 0 ? mb_floor_div(mb_wall_month(wall), length.months)
                             : mb_floor_div(wall - cell_origin(grid), length.microseconds);
}

static MbWall cell_start(const MbGrid *grid, int64_t cell)
{
    MbLength length = cell_length(grid);
    return length.months > 0 ? mb_wall_month_start(cell * length.months)
                             : cell_origin(grid) + cell * length.microseconds;
}

static MbTime cell_reached(const MbGrid *grid, int64_t cell)
{
    return mb_zone_reach(grid->zone, cell_start(grid, cell));
}

/* How many cells the clock moves on as one era gives way to the next; negative if it goes back. */
static int64_t cells_jumped(const MbGrid *grid, MbEra before, MbEra after)
{
    MbTime change = after.window.start;
    return cell_showing(grid, change + after.offset) -
           cell_showing(grid, change - 1 + before.offset);
}

static bool change_starts_subday_batch(const MbGrid *grid, MbEra before, MbEra after)
{
    MbWall wall = after.window.start + after.offset;
    return cell_start(grid, cell_showing(grid, wall)) == wall ||
           cells_jumped(grid, before, after) > 0;
}

/* The last cut at or before `time`, if the era's offset had always held. */
static MbTime cut_in_era(const MbGrid *grid, MbEra era, MbTime time)
{
    return cell_start(grid, cell_showing(grid, time + era.offset)) - era.offset;
}

/* The start and the end of a batch shorter than a day. Both begin from cut_in_era(), and correct it
 * if the clock changes within the batch. */
static MbTime subday_start(const MbGrid *grid, MbEra era, MbTime start)
{
    while (start < era.window.start) {
        MbEra before = mb_era_numbered(grid->zone, era.index - 1);
        if (change_starts_subday_batch(grid, before, era)) {
            return era.window.start;
        }
        era = before;
        start = cut_in_era(grid, era, era.window.end - 1);
    }
    return start;
}

static MbTime subday_end(const MbGrid *grid, MbEra era, MbTime cut)
{
    int64_t length = cell_length(grid).microseconds;
    MbTime end = cut + length;
    while (end >= era.window.end) {
        MbEra after = mb_era_numbered(grid->zone, era.index + 1);
        if (change_starts_subday_batch(grid, era, after)) {
            return era.window.end;
        }
        era = after;
        end = cut_in_era(grid, era, era.window.start) + length;
    }
    return end;
}

/* The cell that `time` counts as. A clock that is set back over midnight shows yesterday again,
 * but the new day has begun. */
static int64_t cell_at(const MbGrid *grid, MbTime time)
{
    int64_t cell = cell_showing(grid, mb_zone_wall(grid->zone, time));
    while (mb_grid_is_whole_days(grid) && cell_reached(grid, cell + 1) <= time) {
        cell++;
    }
    return cell;
}

MbWindow mb_grid_batch(const MbGrid *grid, MbTime time)
{
    MbWindow batch;
    if (mb_time_is_infinite(time)) {
        batch = (MbWindow){time, time};
    } else if (mb_grid_is_whole_days(grid)) {
        int64_t cell = cell_at(grid, time);
        batch = (MbWindow){cell_reached(grid, cell), cell_reached(grid, cell + 1)};
    } else {
        MbEra era = mb_era_at(grid->zone, time);
        MbTime cut = cut_in_era(grid, era, time);
        batch = (MbWindow){subday_start(grid, era, cut), subday_end(grid, era, cut)};
    }
    return (MbWindow){CLAMP(batch.start, MB_TIME_MIN, MB_TIME_MAX),
                      CLAMP(batch.end, MB_TIME_MIN, MB_TIME_MAX)};
}

MbTime mb_grid_floor(const MbGrid *grid, MbTime time)
{
    return mb_grid_batch(grid, time).start;
}

MbTime mb_grid_ceil(const MbGrid *grid, MbTime time)
{
    MbWindow batch = mb_grid_batch(grid, time);
    return batch.start == time ? time : batch.end;
}

MbWindow mb_grid_widen(const MbGrid *grid, MbWindow window)
{
    if (mb_window_is_empty(window)) {
        return window;
    }
    return (MbWindow){mb_grid_floor(grid, window.start), mb_grid_ceil(grid, window.end)};
}

/* How many more batches than cells start at a change of the clock. */
static int64_t batches_gained(const MbGrid *grid, MbEra before, MbEra after)
{
    int64_t jumped = cells_jumped(grid, before, after);
    if (mb_grid_is_whole_days(grid)) {
        return MIN(1 - jumped, 0);
    }
    return change_starts_subday_batch(grid, before, after) - jumped;
}

/* The boundaries in (from, to], at the cost of one step per change of the clock. */
static int64_t boundaries_between(const MbGrid *grid, MbTime from, MbTime to)
{
    int64_t count = cell_at(grid, to) - cell_at(grid, from);
    for (MbEra era = mb_era_at(grid->zone, from); era.window.end <= to;) {
        MbEra after = mb_era_numbered(grid->zone, era.index + 1);
        count += batches_gained(grid, era, after);
        era = after;
    }
    return count;
}

int64_t mb_grid_count(const MbGrid *grid, MbWindow window)
{
    window = mb_window_intersect(window, MB_ALL_TIME);
    if (mb_window_is_empty(window)) {
        return 0;
    }
    return boundaries_between(grid, window.start, window.end - 1) + 1;
}

MbTime mb_grid_step(const MbGrid *grid, MbTime time, int64_t batches)
{
    if (mb_time_is_infinite(time)) {
        return time;
    }
    int64_t cell = cell_at(grid, time);
    if (batches >= cell_showing(grid, MB_TIME_MAX) - cell) {
        return MB_TIME_MAX;
    }
    if (batches <= cell_showing(grid, MB_TIME_MIN) - cell) {
        return MB_TIME_MIN;
    }
    /* Counting cells is wrong only by the few batches that changes of the clock add or drop. */
    MbTime start = mb_grid_floor(grid, cell_reached(grid, cell + batches));
    int64_t moved = start < time ? -boundaries_between(grid, start, time)
                                 : boundaries_between(grid, time, start);
    for (; moved < batches; moved++) {
        start = mb_grid_batch(grid, start).end;
    }
    for (; moved > batches; moved--) {
        start = mb_grid_floor(grid, start - 1);
    }
    return start;
}
