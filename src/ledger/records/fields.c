#include "fields.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/time/parse.h"

#include <stdlib.h>
#include <string.h>

#define BEFORE_ALL_TIME "-infinity"
#define AFTER_ALL_TIME "infinity"

/* The years 1 to 9999, which is what can be written as a date and read back. */
#define CALENDAR ((MbWindow){INT64_C(-62135596800) * MB_SECOND, INT64_C(253402300800) * MB_SECOND})

/* ---- Writing ---- */

void mb_line_put_text(json_t *line, const char *key, const char *text)
{
    if (text != NULL) {
        g_autofree char *valid = g_utf8_make_valid(text, -1);
        json_object_set_new(line, key, json_string(valid));
    }
}

void mb_line_put_count(json_t *line, const char *key, int64_t count)
{
    if (count >= 0) {
        json_object_set_new(line, key, json_integer(count));
    }
}

json_t *mb_line_time_value(MbTime time)
{
    if (time == MB_TIME_MIN || time == MB_TIME_MAX) {
        return json_string(time == MB_TIME_MIN ? BEFORE_ALL_TIME : AFTER_ALL_TIME);
    }
    bool has_date = CALENDAR.start <= time && time < CALENDAR.end;
    return has_date ? json_string(mb_time_iso_exact(time).text) : json_integer(time);
}

void mb_line_put_time(json_t *line, const char *key, MbTime time)
{
    json_object_set_new(line, key, mb_line_time_value(time));
}

/* ---- Reading ---- */

static const json_t *given(const json_t *line, const char *key)
{
    const json_t *value = json_object_get(line, key);
    bool is_blank =
        json_is_null(value) || (json_is_string(value) && json_string_length(value) == 0);
    return is_blank ? NULL : value;
}

bool mb_line_refuse(const json_t *line, const char *key, const char *remedy, GError **error)
{
    enum {
        LONGEST_SHOWN = 60
    };
    char *value = json_dumps(json_object_get(line, key), JSON_ENCODE_ANY | MB_LINE_FORMAT);
    bool is_long = g_utf8_strlen(value, -1) > LONGEST_SHOWN;
    if (is_long) {
        *g_utf8_offset_to_pointer(value, LONGEST_SHOWN) = '\0';
    }
    g_autofree char *shown = mb_text_one_line(value);
    free(value);
    return mb_fail(error, MB_ERROR_INPUT, "'%s' is %s%s; %s", key, shown, is_long ? "..." : "",
                   remedy);
}

static bool refuse_missing(const json_t *line, const char *key, const char *const *keys,
                           GError **error)
{
    if (json_object_get(line, key) != NULL) {
        return mb_line_refuse(line, key, "give it a value", error);
    }
    const char *present;
    json_t *value;
    json_object_foreach ((json_t *)line, present, value) {
        g_autofree char *suggestion = mb_text_suggest(present, (const char *[]){key, NULL});
        if (suggestion[0] != '\0') {
            g_autofree char *shown = mb_text_one_line(present);
            return mb_fail(error, MB_ERROR_INPUT, "'%s' is missing, and '%s' is not a field%s", key,
                           shown, suggestion);
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)keys);
    return mb_fail(error, MB_ERROR_INPUT, "'%s' is missing; such a line needs: %s", key, all);
}

bool mb_line_require(const json_t *line, const char *const *keys, GError **error)
{
    for (const char *const *key = keys; *key != NULL; key++) {
        if (given(line, *key) == NULL) {
            return refuse_missing(line, *key, keys, error);
        }
    }
    return true;
}

bool mb_line_text(const json_t *line, const char *key, const char **text, GError **error)
{
    const json_t *value = given(line, key);
    if (json_is_string(value)) {
        *text = json_string_value(value);
        return true;
    }
    return value == NULL || mb_line_refuse(line, key, "write it as text, in quotes", error);
}

bool mb_line_flag(const json_t *line, const char *key, bool *flag, GError **error)
{
    const json_t *value = given(line, key);
    if (json_is_boolean(value)) {
        *flag = json_is_true(value);
        return true;
    }
    return value == NULL || mb_line_refuse(line, key, "write true or false", error);
}

/* A number, in quotes or not. Anything else gives -1. */
static double number_in(const json_t *value)
{
    if (!json_is_string(value)) {
        return json_is_number(value) ? json_number_value(value) : -1;
    }
    json_auto_t *unquoted = json_loads(json_string_value(value), JSON_DECODE_ANY, NULL);
    return json_is_number(unquoted) ? json_number_value(unquoted) : -1;
}

bool mb_line_count(const json_t *line, const char *key, int64_t *count, GError **error)
{
    const double largest_exact = 0x1p53;
    const json_t *value = given(line, key);
    if (value == NULL) {
        return true;
    }
    if (json_is_integer(value) && json_integer_value(value) >= 0) {
        *count = json_integer_value(value);
        return true;
    }
    double number = number_in(value); /* Data frames write 120.0, and shell scripts "120". */
    if (number < 0 || number > largest_exact || number != (double)(int64_t)number) {
        return mb_line_refuse(line, key, "write a whole number from 0, or null if it is unknown",
                              error);
    }
    *count = (int64_t)number;
    return true;
}

bool mb_line_seconds(const json_t *line, const char *key, int64_t *microseconds, GError **error)
{
    const double longest = 1e9; /* Up to here a double keeps every microsecond. */
    const json_t *value = given(line, key);
    if (value == NULL) {
        return true;
    }
    double seconds = number_in(value);
    if (seconds < 0 || seconds > longest) {
        return mb_line_refuse(line, key, "write a number of seconds, or null if it is unknown",
                              error);
    }
    int64_t halves = (int64_t)(seconds * 2 * MB_SECOND);
    *microseconds = (halves + 1) / 2;
    return true;
}

bool mb_line_word(const json_t *line, const char *key, const char *const *words, int *position,
                  GError **error)
{
    const char *text = NULL;
    if (!mb_line_text(line, key, &text, error)) {
        return false;
    }
    if (text == NULL) {
        return true;
    }
    for (int i = 0; words[i] != NULL; i++) {
        if (g_ascii_strcasecmp(text, words[i]) == 0) {
            *position = i;
            return true;
        }
    }
    g_autofree char *all = g_strjoinv(", ", (char **)words);
    g_autofree char *suggestion = mb_text_suggest(text, words);
    g_autofree char *remedy = g_strdup_printf("use one of: %s%s", all, suggestion);
    return mb_line_refuse(line, key, remedy, error);
}

static bool read_time_beyond_calendar(const json_t *value, MbTime *time)
{
    if (json_is_integer(value)) {
        *time = CLAMP(json_integer_value(value), MB_TIME_MIN, MB_TIME_MAX);
        return *time < CALENDAR.start || *time >= CALENDAR.end;
    }
    bool is_before = g_strcmp0(json_string_value(value), BEFORE_ALL_TIME) == 0;
    *time = is_before ? MB_TIME_MIN : MB_TIME_MAX;
    return is_before || g_strcmp0(json_string_value(value), AFTER_ALL_TIME) == 0;
}

bool mb_line_time(const json_t *line, const char *key, const MbZone *zone, MbTime *time,
                  GError **error)
{
    const json_t *value = given(line, key);
    if (value == NULL || (zone == NULL && read_time_beyond_calendar(value, time))) {
        return true;
    }
    if (!json_is_string(value)) {
        return mb_line_refuse(line, key, "write a time in quotes, as \"2025-03-04T00:00:00Z\"",
                              error);
    }
    if (!mb_time_parse_absolute(json_string_value(value), zone != NULL ? zone : mb_zone_utc(), time,
                                error)) {
        g_prefix_error(error, "%s: ", key);
        return false;
    }
    return true;
}
