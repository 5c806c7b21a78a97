/* Finds zones by name, and loads each once. */
#include "mbplan/time/zone.h"

#include "era.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

#include <pthread.h>
#include <stdio.h>
#include <string.h>

static const MbZone utc = {.name = "UTC"};

static pthread_mutex_t catalog_lock = PTHREAD_MUTEX_INITIALIZER;
static char **known_names;
static GHashTable *loaded_zones; /* By their spelling in known_names. */

/* GLib also takes paths, "FOO3" and "UTC+3" (meaning -03:00), so names come from tzdata's list. */
static char **read_known_names(GError **error)
{
    const char *folder = g_getenv("TZDIR");
    g_autofree char *path =
        g_build_filename(folder != NULL ? folder : "/usr/share/zoneinfo", "tzdata.zi", NULL);
    g_autofree char *source = NULL;
    g_autoptr(GError) cause = NULL;
    if (!g_file_get_contents(path, &source, NULL, &cause)) {
        mb_fail(error, MB_ERROR_SYSTEM,
                "cannot list the time zones: %s; install tzdata, or set TZDIR to its folder",
                cause->message);
        return NULL;
    }
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    char *rest = NULL;
    for (char *line = strtok_r(source, "\n", &rest); line; line = strtok_r(NULL, "\n", &rest)) {
        char name[64];
        if ((line[0] == 'Z' && sscanf(line, "Z %63s", name) == 1) ||
            (line[0] == 'L' && sscanf(line, "L %*s %63s", name) == 1)) {
            g_strv_builder_add(names, name);
        }
    }
    return g_strv_builder_end(names);
}

/* People often give just the city: "New York". */
static char *suggest_name(const char *typed)
{
    g_autofree char *city = g_strdelimit(g_strdup(typed), " ", '_');
    for (char **name = known_names; *name != NULL; name++) {
        const char *slash = strrchr(*name, '/');
        if (slash != NULL && g_ascii_strcasecmp(slash + 1, city) == 0) {
            return g_strdup_printf("; did you mean '%s'?", *name);
        }
    }
    return mb_text_suggest(typed, (const char *const *)known_names);
}

static const char *find_known_name(const char *typed, GError **error)
{
    if (known_names == NULL) {
        known_names = read_known_names(error);
        if (known_names == NULL) {
            return NULL;
        }
        loaded_zones = g_hash_table_new(g_str_hash, g_str_equal);
    }
    for (char **name = known_names; *name != NULL; name++) {
        if (g_ascii_strcasecmp(*name, typed) == 0) {
            return *name;
        }
    }
    g_autofree char *shown = mb_text_one_line(typed);
    g_autofree char *hint = suggest_name(typed);
    mb_fail(error, MB_ERROR_INPUT, "unknown time zone '%s'%s", shown,
            *hint != '\0' ? hint : "; use an IANA name, such as UTC or Europe/Berlin");
    return NULL;
}

static MbZone *load_zone(const char *name, GError **error)
{
    /* GLib misreads Ireland's rule, whose daylight saving is negative, and puts winter at +02:00.
     * London's clocks have shown the same since before 1970. */
    bool is_irish = g_str_equal(name, "Europe/Dublin") || g_str_equal(name, "Eire");
    GTimeZone *rules = g_time_zone_new_identifier(is_irish ? "Europe/London" : name);
    if (rules == NULL) {
        mb_fail(error, MB_ERROR_INPUT,
                "time zone '%s' is not installed; use its current name, or install tzdata-legacy",
                name);
        return NULL;
    }
    MbZone *zone = mb_zone_new(name, rules);
    g_hash_table_insert(loaded_zones, (char *)name, zone);
    return zone;
}

const MbZone *mb_zone_utc(void)
{
    return &utc;
}

const MbZone *mb_zone_find(const char *name, GError **error)
{
    if (g_ascii_strcasecmp(name, utc.name) == 0) {
        return &utc;
    }
    pthread_mutex_lock(&catalog_lock);
    const char *known = find_known_name(name, error);
    const MbZone *zone = known != NULL ? g_hash_table_lookup(loaded_zones, known) : NULL;
    if (known != NULL && zone == NULL) {
        zone = load_zone(known, error);
    }
    pthread_mutex_unlock(&catalog_lock);
    return zone;
}

const char *mb_zone_name(const MbZone *zone)
{
    return zone->name;
}

int64_t mb_zone_day(const MbZone *zone, MbTime time)
{
    return mb_floor_div(mb_zone_wall(zone, time), MB_DAY);
}

MbCivil mb_zone_civil(const MbZone *zone, MbTime time)
{
    return mb_wall_civil(mb_zone_wall(zone, time));
}

MbTime mb_zone_instant(const MbZone *zone, MbCivil civil)
{
    return mb_zone_reach(zone, mb_wall_from_civil(civil));
}

MbTimeText mb_zone_format(const MbZone *zone, MbTime time)
{
    MbTime second = mb_floor_to(time, MB_SECOND);
    MbWall midnight = mb_floor_to(mb_zone_wall(zone, second), MB_DAY);
    if (mb_zone_reach(zone, midnight) == second) {
        return mb_wall_format(midnight, MB_FIELD_DAY, ' ');
    }
    return mb_zone_format_clock(zone, second, MB_FIELD_MINUTE, ' ');
}
