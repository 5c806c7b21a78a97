#include "support/suite.h"

#include "mbplan/project/aggregation.h"

static const struct {
    const char *sql;
    MbAggregation aggregation;
    bool aggregates_at;
} queries[] = {
    {"select id, at, turnover, group_by_id from t", MB_AGGREGATION_NONE, false},
    {"select *, ROW_NUMBER() OVER (partition by id) from t", MB_AGGREGATION_PICKS, false},
    {"select distinct on (id) * from t", MB_AGGREGATION_PICKS, false},
    {"select at, max(total) as most from t GROUP\nBY 1", MB_AGGREGATION_GROUPS, false},
    {"select max(total), at from t {{ dbt_utils.group_by(1) }}", MB_AGGREGATION_GROUPS, false},
    {"select id, max(at) as at from t group by 1", MB_AGGREGATION_GROUPS, true},
    {"select id, date(MIN(coalesce(a, b))) \"at\" from t group by 1", MB_AGGREGATION_GROUPS, true},
    {"select max(id) from t where at > 0 group by at", MB_AGGREGATION_GROUPS, false},
    {"select row_number() over (), sum(n) over w from t", MB_AGGREGATION_WINDOWS, false},
};

START_TEST(the_words_of_a_query_show_how_it_aggregates)
{
    ck_assert_int_eq(mb_aggregation_of(queries[_i].sql), queries[_i].aggregation);
    ck_assert(mb_aggregates_column(queries[_i].sql, "at") == queries[_i].aggregates_at);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, the_words_of_a_query_show_how_it_aggregates, 0,
                        G_N_ELEMENTS(queries));
}
