#include "plan/world.h"

#include "mbplan/judge/load_stamp.h"

/* The query runs for 30 seconds at 20:07 UTC on 10 March. The session's date is the 10th. */
static const struct {
    const char *least, *greatest;
    const char *zone; /* The model's. */
    bool is_stamp;
} columns[] = {
    {"2025-03-10 20:07:10", "2025-03-10 20:07:10", "UTC", true},
    {"2025-03-10 20:06:45", "2025-03-10 20:07:35", "UTC", true},

    /* Cut to the minute, and then as the clocks of Kathmandu, Kiritimati and Pago Pago show it. */
    {"2025-03-10 20:07:00", "2025-03-10 20:07:00", "UTC", true},
    {"2025-03-11 01:52:10", "2025-03-11 01:52:10", "UTC", true},
    {"2025-03-11 10:07:10", "2025-03-11 10:07:10", "UTC", true},
    {"2025-03-10 09:07:10", "2025-03-10 09:07:10", "UTC", true},

    /* Dates. */
    {"2025-03-10", "2025-03-10", "Asia/Tokyo", true},
    {"2025-03-11", "2025-03-11", "Asia/Tokyo", true},
    {"2025-03-11", "2025-03-11", "UTC", false},
    {"2025-03-09", "2025-03-09", "UTC", false},
    {"2025-03-09", "2025-03-10", "UTC", false},

    /* Near the time of the query, but not at it. */
    {"2025-03-10 20:02:00", "2025-03-10 20:02:00", "UTC", false},
    {"2025-03-10 20:09:00", "2025-03-10 20:09:00", "UTC", false},
    {"2025-03-09 20:07:10", "2025-03-09 20:07:10", "UTC", false},
    {"2025-03-10 19:07:10", "2025-03-10 20:07:10", "UTC", false},
    {"2025-03-10", "2025-03-10 20:07:10", "UTC", false},
};

START_TEST(a_stamp_has_all_its_values_at_the_time_of_the_query)
{
    MbQueryClock clock = {at("2025-03-10 20:07:10"), at("2025-03-10"), 30 * MB_SECOND};
    const MbZone *zone = mb_zone_find(columns[_i].zone, NULL);
    MbNewTimes times = {at(columns[_i].least), at(columns[_i].greatest), false};
    ck_assert_int_eq(mb_is_load_stamp(times, clock, zone), columns[_i].is_stamp);
}
END_TEST

START_TEST(an_instant_is_on_no_other_zones_clock)
{
    MbQueryClock clock = {at("2025-03-10 20:07:10"), at("2025-03-10"), MB_SECOND};
    MbTime earlier = at("2025-03-10 14:22:10");
    ck_assert(mb_is_load_stamp((MbNewTimes){clock.now, clock.now, true}, clock, mb_zone_utc()));
    ck_assert(!mb_is_load_stamp((MbNewTimes){earlier, earlier, true}, clock, mb_zone_utc()));
}
END_TEST

START_TEST(the_date_may_be_the_sessions_or_that_of_utc)
{
    MbQueryClock clock = {at("2025-03-10 02:07:10"), at("2025-03-09"), MB_SECOND};
    const MbZone *zone = mb_zone_find("America/Lima", NULL);
    ck_assert(
        mb_is_load_stamp((MbNewTimes){clock.today, clock.today, false}, clock, mb_zone_utc()));
    ck_assert(
        mb_is_load_stamp((MbNewTimes){at("2025-03-10"), at("2025-03-10"), false}, clock, zone));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_stamp_has_all_its_values_at_the_time_of_the_query, 0,
                        G_N_ELEMENTS(columns));
    tcase_add_test(cases, an_instant_is_on_no_other_zones_clock);
    tcase_add_test(cases, the_date_may_be_the_sessions_or_that_of_utc);
}
