/* Reads `calendar`, and the days of the week. */
#include "readers.h"

#include "mbplan/base/array.h"
#include "mbplan/time/parse.h"

#include <string.h>

static const char *const long_names[] = {"monday", "tuesday",  "wednesday", "thursday",
                                         "friday", "saturday", "sunday",    NULL};

bool mb_read_weekday(const MbSettingInput *input, void *field, GError **error)
{
    int index = 0;
    bool ok = mb_value_choice(input->value, input->name, long_names, &index, error);
    *(GDateWeekday *)field = (GDateWeekday)(G_DATE_MONDAY + index);
    return ok;
}

static bool read_days(MbValue days, unsigned *days_off, GError **error)
{
    static const char *const names[] = {"mon", "tue", "wed", "thu", "fri", "sat", "sun", NULL};
    if (mb_value_count(days) == 0) {
        return mb_value_reject(days, "days", "at least one day, as in [mon, tue]", error);
    }
    *days_off = 0x7FU << G_DATE_MONDAY;
    for (size_t i = 0; i < mb_value_count(days); i++) {
        MbValue day = mb_value_nth(days, i);
        int index = 0;
        bool is_long = json_string_length(day.json) > strlen("mon");
        if (!(is_long && mb_value_choice(day, "day", long_names, &index, NULL)) &&
            !mb_value_choice(day, "day", names, &index, error)) {
            return false;
        }
        *days_off &= ~(1U << (G_DATE_MONDAY + index));
    }
    return true;
}

static bool read_holidays(MbValue holidays, GArray *dates, GError **error)
{
    for (size_t i = 0; i < mb_value_count(holidays); i++) {
        MbValue holiday = mb_value_nth(holidays, i);
        g_autofree char *text = mb_value_spell(holiday);
        MbTime date = 0;
        if (text == NULL || strlen(text) != strlen("2025-12-25") ||
            !mb_time_parse_absolute(text, mb_zone_utc(), &date, NULL) || date % MB_DAY != 0) {
            return mb_value_reject(holiday, "a holiday", "a date, such as 2025-12-25", error);
        }
        g_array_append_val(dates, date);
    }
    g_array_sort(dates, mb_compare_first_member);
    return true;
}

bool mb_read_calendar(const MbSettingInput *input, void *field, GError **error)
{
    static const char *const keys[] = {"days", "holidays", NULL};
    MbWorkdays *calendar = field;
    MbValue days = mb_value_member(input->value, "days");
    MbValue holidays = mb_value_member(input->value, "holidays");
    if (!mb_value_check_keys(input->value, input->name, keys, error) ||
        (!mb_value_is_unset(days) && !read_days(days, &calendar->days_off, error))) {
        return false;
    }
    if (mb_value_is_unset(holidays) || calendar->holidays != NULL) {
        return true;
    }
    calendar->holidays = g_array_new(FALSE, FALSE, sizeof(MbTime));
    return read_holidays(holidays, calendar->holidays, error);
}
