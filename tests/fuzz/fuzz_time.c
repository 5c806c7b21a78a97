/* Times, periods and batch sizes. An input is a letter that picks a zone, a time, and on a second
 * line a length of time. */
#include "fuzz.h"

#include "mbplan/time/parse.h"

#include <string.h>

/* Between them they skip and repeat midnight, half an hour and a whole day. */
static const char *const zone_names[] = {
    "UTC",           "America/New_York",    "America/Havana",   "America/Sao_Paulo",
    "Pacific/Apia",  "Australia/Lord_Howe", "Asia/Kathmandu",   "Africa/Monrovia",
    "Europe/Dublin", "Antarctica/Troll",    "America/St_Johns", "Pacific/Kwajalein",
};
static const MbZone *zones[G_N_ELEMENTS(zone_names)];

void mb_fuzz_prepare(void)
{
    for (size_t i = 0; i < G_N_ELEMENTS(zones); i++) {
        zones[i] = mb_zone_find(zone_names[i], NULL);
        REQUIRE(zones[i] != NULL);
    }
}

/* An offset can take a time just outside the years that can be written. */
static bool is_writable(const MbZone *zone, MbTime time)
{
    int year = mb_zone_civil(zone, time).year;
    return year >= 1 && year <= 9999;
}

static bool reads_back(MbTimeText written, const MbZone *zone, MbTime time)
{
    MbTime read = 0;
    return !is_writable(zone, time) ||
           (mb_time_parse_absolute(written.text, zone, &read, NULL) && read == time);
}

static bool check_time(const char *text, const MbZone *zone, MbTime *time)
{
    GError *error = NULL;
    MbTime fixed = 0;
    bool is_time = mb_fuzz_accepted(mb_time_parse(text, zone, MB_FUZZ_NOW, time, &error), &error);
    if (mb_fuzz_accepted(mb_time_parse_absolute(text, zone, &fixed, &error), &error)) {
        REQUIRE(is_time && fixed == *time);
    }
    if (is_time) {
        MbTime second = *time - mb_zone_civil(zone, *time).microsecond;
        REQUIRE(reads_back(mb_time_iso_exact(*time), mb_zone_utc(), *time));
        REQUIRE(reads_back(mb_zone_format(zone, *time), zone, second));
    }
    return is_time;
}

static void check_period(const char *text, const MbZone *zone, MbTime time)
{
    GError *error = NULL;
    MbPeriod period;
    MbPeriod again;
    if (!mb_fuzz_accepted(mb_period_parse(text, &period, &error), &error)) {
        return;
    }
    REQUIRE(period.count >= 0 && mb_period_parse(mb_period_format(period).text, &again, NULL));
    REQUIRE(again.count == period.count && again.unit == period.unit);
    MbTime before = mb_period_before(period, zone, time);
    MbTime after = mb_period_after(period, zone, time);
    if (is_writable(zone, time - MB_DAY) && is_writable(zone, time + MB_DAY)) {
        REQUIRE(before <= time && time <= after);
    }
}

static void check_size(const char *text, const MbZone *zone, MbTime time)
{
    GError *error = NULL;
    MbGrid grid = {.zone = zone, .week_start = G_DATE_MONDAY};
    if (!mb_fuzz_accepted(mb_grid_parse_size(text, &grid.size, &error), &error)) {
        return;
    }
    MbWindow batch = mb_grid_batch(&grid, time);
    REQUIRE(batch.start <= time && time < batch.end);
    REQUIRE(mb_grid_count(&grid, batch) == 1);
    REQUIRE(mb_grid_step(&grid, time, 1) == batch.end);
    REQUIRE(mb_grid_step(&grid, batch.end, -1) == batch.start);
    REQUIRE(reads_back(mb_grid_label(&grid, batch.start), zone, batch.start));
}

void mb_fuzz_one(const char *bytes, size_t length)
{
    g_autofree char *text = g_strndup(bytes, length);
    if (length == 0 || text[0] == '\0') {
        return;
    }
    const MbZone *zone = zones[(guchar)(text[0] - 'a') % G_N_ELEMENTS(zones)];
    g_auto(GStrv) lines = g_strsplit(text + 1, "\n", 2);
    MbTime time = 0;
    if (lines[0] != NULL && check_time(lines[0], zone, &time) && lines[1] != NULL) {
        check_period(lines[1], zone, time);
        check_size(lines[1], zone, time);
    }
}
