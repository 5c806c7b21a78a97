#include "fixtures.h"

#include "mbplan/time/workdays.h"

/* Monday to Friday, but for Wednesday 12 March 2025. */
static MbWorkdays weekdays(GArray *holidays)
{
    MbTime holiday = instant("2025-03-12T00:00:00Z");
    return (MbWorkdays){1U << G_DATE_SATURDAY | 1U << G_DATE_SUNDAY,
                        g_array_append_val(holidays, holiday)};
}

static const struct {
    const char *zone, *time;
    GDateWeekday weekday;
} days[] = {
    {"UTC", "2025-03-09T23:59:59Z", G_DATE_SUNDAY},
    {"Asia/Tokyo", "2025-03-09T15:00:00Z", G_DATE_MONDAY},
    {"America/New_York", "2025-03-10T03:59:59Z", G_DATE_SUNDAY},
    {"UTC", "1969-12-27T12:00:00Z", G_DATE_SATURDAY},
};

START_TEST(a_weekday_is_that_of_the_zone)
{
    ck_assert_int_eq(mb_weekday_of(zone_named(days[_i].zone), instant(days[_i].time)),
                     days[_i].weekday);
}
END_TEST

static const struct {
    const char *zone, *start, *end;
    bool overlaps;
} windows[] = {
    {"UTC", "2025-03-08T00:00:00Z", "2025-03-10T00:00:00Z", false},
    {"UTC", "2025-03-07T23:59:59Z", "2025-03-10T00:00:00Z", true},
    {"UTC", "2025-03-08T00:00:00Z", "2025-03-10T00:00:01Z", true},
    {"UTC", "2025-03-12T00:00:00Z", "2025-03-13T00:00:00Z", false},
    {"Asia/Tokyo", "2025-03-11T15:00:00Z", "2025-03-12T15:00:00Z", false},
    {"Asia/Tokyo", "2025-03-12T00:00:00Z", "2025-03-13T00:00:00Z", true},
    {"America/New_York", "2025-03-08T05:00:00Z", "2025-03-10T04:00:00Z", false},
    {"America/New_York", "2025-03-08T05:00:00Z", "2025-03-10T05:00:00Z", true},
};

START_TEST(a_window_overlaps_if_any_of_it_lies_in_a_working_day)
{
    g_autoptr(GArray) holidays = g_array_new(FALSE, FALSE, sizeof(MbTime));
    MbWorkdays workdays = weekdays(holidays);
    MbWindow window = {instant(windows[_i].start), instant(windows[_i].end)};
    ck_assert_int_eq(mb_workdays_overlap(&workdays, zone_named(windows[_i].zone), window),
                     windows[_i].overlaps);
}
END_TEST

static const struct {
    const char *zone, *time;
    MbPeriod period;
    const char *before;
} periods[] = {
    {"UTC", "2025-03-07T12:00:00Z", {1, MB_UNIT_DAY}, "2025-03-06T12:00:00Z"},
    {"UTC", "2025-03-10T02:00:00Z", {6, MB_UNIT_HOUR}, "2025-03-07T20:00:00Z"},
    {"UTC", "2025-03-09T12:00:00Z", {1, MB_UNIT_DAY}, "2025-03-07T00:00:00Z"},
    {"UTC", "2025-03-09T12:00:00Z", {0, MB_UNIT_DAY}, "2025-03-09T12:00:00Z"},
    {"UTC", "2025-03-13T06:00:00Z", {3, MB_UNIT_DAY}, "2025-03-07T06:00:00Z"},
    /* The clocks go forward on that Sunday, and back on the one in November. */
    {"America/New_York", "2025-03-10T05:00:00Z", {1, MB_UNIT_DAY}, "2025-03-07T06:00:00Z"},
    {"America/New_York", "2025-11-03T05:00:00Z", {1, MB_UNIT_DAY}, "2025-10-31T04:00:00Z"},
};

START_TEST(the_clock_stands_still_on_days_off)
{
    g_autoptr(GArray) holidays = g_array_new(FALSE, FALSE, sizeof(MbTime));
    MbWorkdays workdays = weekdays(holidays);
    assert_time(mb_workdays_before(&workdays, periods[_i].period, zone_named(periods[_i].zone),
                                   instant(periods[_i].time)),
                periods[_i].before);
}
END_TEST

START_TEST(without_a_calendar_a_day_is_that_of_the_wall_clock)
{
    assert_time(mb_workdays_before(&(MbWorkdays){0}, (MbPeriod){1, MB_UNIT_DAY},
                                   zone_named("America/New_York"), instant("2025-03-10T04:00:00Z")),
                "2025-03-09T05:00:00Z");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    add_table_test(cases, a_weekday_is_that_of_the_zone, days);
    add_table_test(cases, a_window_overlaps_if_any_of_it_lies_in_a_working_day, windows);
    add_table_test(cases, the_clock_stands_still_on_days_off, periods);
    tcase_add_test(cases, without_a_calendar_a_day_is_that_of_the_wall_clock);
}
