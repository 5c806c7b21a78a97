#include "fixtures.h"

static MbPeriod period_of(const char *text)
{
    MbPeriod period = {0};
    g_autoptr(GError) error = NULL;
    mb_period_parse(text, &period, &error);
    assert_ok(error);
    return period;
}

START_TEST(periods_are_read_loosely_and_written_one_way)
{
    ck_assert_str_eq(mb_period_format(period_of(" 1 Days ")).text, "1 day");
    ck_assert_str_eq(mb_period_format(period_of("15min")).text, "15 minutes");
    ck_assert_str_eq(mb_period_format(period_of("010 h")).text, "10 hours");
    ck_assert_str_eq(mb_period_format(period_of("0")).text, "0 hours");
}
END_TEST

static const char *const bad[] = {"",         "3",   "days",       "-1 day",
                                  "1.5 days", "5 m", "3 days ago", "2147483648 days"};

START_TEST(anything_else_is_refused_by_value)
{
    MbPeriod period;
    g_autoptr(GError) error = NULL;
    g_autofree char *quoted = g_strdup_printf("'%s' is ", bad[_i]);
    ck_assert(!mb_period_parse(bad[_i], &period, &error));
    assert_contains(error->message, quoted);
}
END_TEST

static const struct {
    const char *zone, *from;
    char direction;
    const char *period, *expected;
} moves[] = {
    {"America/New_York", "2025-03-08T12:00:00-05:00", '+', "1 day", "2025-03-09T12:00:00-04:00"},
    {"America/New_York", "2025-03-08T12:00:00-05:00", '+', "24 hours", "2025-03-09T13:00:00-04:00"},
    {"America/New_York", "2025-11-02T01:30:00-05:00", '+', "0 days", "2025-11-02T01:30:00-05:00"},
    {"America/Havana", "2025-03-08T00:00:00-05:00", '+', "1 day", "2025-03-09T01:00:00-04:00"},
    {"America/Havana", "2025-03-09T01:00:00-04:00", '+', "1 day", "2025-03-10T00:00:00-04:00"},
    {"America/Havana", "2025-03-09T01:00:00-04:00", '-', "1 week", "2025-03-02T00:00:00-05:00"},
    {"America/Havana", "2025-11-03T00:00:00-05:00", '-', "1 day", "2025-11-02T00:00:00-04:00"},
    {"UTC", "2024-01-31T07:30:00Z", '+', "1 month", "2024-02-29T07:30:00Z"},
    {"UTC", "2024-02-29T00:00:00Z", '-', "1 year", "2023-02-28T00:00:00Z"},
    {"UTC", "1970-01-31T23:00:00Z", '-', "1 quarter", "1969-10-31T23:00:00Z"},
    {"UTC", "2025-03-04T00:00:00Z", '-', "2147483647 weeks", "0001-01-01T00:00:00Z"},
    {"UTC", "2025-03-04T00:00:00Z", '-', "2147483647 hours", "0001-01-01T00:00:00Z"},
    {"UTC", "2025-03-04T00:00:00Z", '+', "2147483647 years", "9999-12-31T23:59:59Z"},
};

START_TEST(hours_elapse_and_days_follow_the_calendar)
{
    MbPeriod period = period_of(moves[_i].period);
    const MbZone *zone = zone_named(moves[_i].zone);
    MbTime from = instant(moves[_i].from);
    assert_time(moves[_i].direction == '+' ? mb_period_after(period, zone, from)
                                           : mb_period_before(period, zone, from),
                moves[_i].expected);
}
END_TEST

START_TEST(the_ends_of_time_stay_put)
{
    ck_assert_int_eq(mb_period_after(period_of("1 day"), mb_zone_utc(), MB_TIME_MIN), MB_TIME_MIN);
    ck_assert_int_eq(mb_period_before(period_of("1 h"), mb_zone_utc(), MB_TIME_MAX), MB_TIME_MAX);
}
END_TEST

/* -1 for a refusal. */
static const struct {
    const char *text;
    int64_t length;
} durations[] = {
    {"90s", 90 * MB_SECOND},
    {"10m", 10 * MB_MINUTE},
    {"1.5 hours", 90 * MB_MINUTE},
    {"2 day", 2 * MB_DAY},
    {"0 mins", 0},
    {"", -1},
    {"10", -1},
    {"m", -1},
    {"-1s", -1},
    {"5ms", -1},
    {"1h30m", -1},
    {"nan s", -1},
    {"1e300 days", -1},
};

START_TEST(a_duration_is_a_number_and_the_start_of_a_unit)
{
    int64_t length = -1;
    ck_assert_int_eq(mb_duration_parse(durations[_i].text, &length), durations[_i].length >= 0);
    ck_assert_int_eq(length, durations[_i].length);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, periods_are_read_loosely_and_written_one_way);
    add_table_test(cases, anything_else_is_refused_by_value, bad);
    add_table_test(cases, hours_elapse_and_days_follow_the_calendar, moves);
    tcase_add_test(cases, the_ends_of_time_stay_put);
    add_table_test(cases, a_duration_is_a_number_and_the_start_of_a_unit, durations);
}
