/* GTimeZone is asked only for the offset at an instant. Its own way back from a wall clock prefers
 * standard time, which would start Havana's longest day an hour late. */
#include "era.h"

#include <stdatomic.h>
#include <string.h>

#define START_UNKNOWN INT64_MIN
#define ENDLESS (2 * MB_TIME_MAX)

static int era_index(const MbZone *zone, int64_t second)
{
    return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, second);
}

MbZone *mb_zone_new(const char *name, GTimeZone *rules)
{
    MbZone *zone = g_new(MbZone, 1);
    *zone = (MbZone){.name = name, .rules = rules};
    zone->last_era = era_index(zone, ENDLESS / MB_SECOND);
    zone->era_starts = g_malloc_n((gsize)zone->last_era + 1, sizeof *zone->era_starts);
    for (int i = 0; i <= zone->last_era; i++) {
        atomic_init(&zone->era_starts[i], START_UNKNOWN);
    }
    return zone;
}

static MbTime era_start(const MbZone *zone, int index)
{
    if (index == 0 || index > zone->last_era) {
        return index == 0 ? -ENDLESS : ENDLESS;
    }
    MbTime known = atomic_load(&zone->era_starts[index]);
    if (known != START_UNKNOWN) {
        return known;
    }
    int64_t within = ENDLESS / MB_SECOND;
    for (int64_t before = -within; within - before > 1;) {
        int64_t middle = before + (within - before) / 2;
        if (era_index(zone, middle) < index) {
            before = middle;
        } else {
            within = middle;
        }
    }
    atomic_store(&zone->era_starts[index], within * MB_SECOND);
    return within * MB_SECOND;
}

MbEra mb_era_numbered(const MbZone *zone, int index)
{
    return (MbEra){
        .window = {era_start(zone, index), era_start(zone, index + 1)},
        .offset = g_time_zone_get_offset(zone->rules, index) * MB_SECOND,
        .index = index,
    };
}

MbEra mb_era_at(const MbZone *zone, MbTime time)
{
    if (zone->rules == NULL) {
        return (MbEra){.window = {-ENDLESS, ENDLESS}};
    }
    return mb_era_numbered(zone, era_index(zone, mb_floor_div(time, MB_SECOND)));
}

MbWall mb_zone_wall(const MbZone *zone, MbTime time)
{
    return time + mb_era_at(zone, time).offset;
}

MbTime mb_zone_reach(const MbZone *zone, MbWall wall)
{
    /* No offset is as large as a day, so the answer is not before this era. */
    MbEra era = mb_era_at(zone, wall - MB_DAY);
    while (wall - era.offset >= era.window.end) {
        era = mb_era_numbered(zone, era.index + 1);
    }
    return MAX(wall - era.offset, era.window.start);
}

MbTimeText mb_zone_format_clock(const MbZone *zone, MbTime time, MbField least, char separator)
{
    MbWall wall = mb_zone_wall(zone, time);
    MbTimeText clock = mb_wall_format(wall, mb_wall_last_field(wall, least), separator);
    bool is_repeat = mb_zone_reach(zone, wall) != time;
    if (is_repeat) {
        MbCivil offset = mb_wall_civil(ABS(wall - time));
        size_t used = strlen(clock.text);
        g_snprintf(clock.text + used, sizeof clock.text - used,
                   offset.second != 0 ? "%c%02d:%02d:%02d" : "%c%02d:%02d", wall < time ? '-' : '+',
                   offset.hour, offset.minute, offset.second);
    }
    return clock;
}
