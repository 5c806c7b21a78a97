#include "support/suite.h"

#include "mbplan/judge/observed.h"

enum {
    NO_INPUT = -1
};

#define UNKNOWN MB_TIME_MAX
#define BEFORE (2 * MB_DAY)
#define COUNTED (3 * MB_DAY)
#define SINCE (4 * MB_DAY)

typedef struct {
    int64_t rows, input_rows;
    const char *checksum;
} Counts;

/* The model merges by a key. */
static const struct {
    Counts then, now;
    MbTime dbt_ran_at;
    MbOnShrink on_shrink;
    bool is_work_of_dbt;
} changes[] = {
    /* A total, whose input has gained a row. */
    {{1, 2, "a:1"}, {1, 3, "a:2"}, UNKNOWN, .is_work_of_dbt = true},
    {{1, 2, "a:1"}, {1, 3, "a:1"}, SINCE, .is_work_of_dbt = false},
    {{1, 2, ""}, {1, 3, ""}, SINCE, .is_work_of_dbt = true},
    {{1, 2, ""}, {1, 3, ""}, BEFORE, .is_work_of_dbt = false},
    {{1, 2, ""}, {1, 3, ""}, UNKNOWN, .is_work_of_dbt = false},

    /* Counts alone show these. */
    {{2, 2, ""}, {2, 3, ""}, SINCE, .is_work_of_dbt = false},
    {{1, 3, ""}, {1, 2, ""}, SINCE, .is_work_of_dbt = false},
    {{2, 2, "a:1"}, {1, 2, "a:2"}, SINCE, .is_work_of_dbt = false},
    {{2, 2, "a:1"}, {3, 2, "a:2"}, SINCE, .is_work_of_dbt = false},

    /* A log of versions. */
    {{2, 2, ""}, {3, 2, ""}, SINCE, MB_ON_SHRINK_KEEP, true},
    {{2, 2, ""}, {3, 2, ""}, BEFORE, MB_ON_SHRINK_KEEP, false},

    /* A row has got a later event time. */
    {{2, NO_INPUT, ""}, {1, NO_INPUT, ""}, SINCE, .is_work_of_dbt = true},
    {{2, NO_INPUT, ""}, {1, NO_INPUT, ""}, BEFORE, .is_work_of_dbt = false},
};

static MbMeasure measure(int64_t rows, const char *checksum)
{
    MbMeasure made = {.rows = rows, .loaded_at = MB_TIME_MIN, .oldest = MB_TIME_MIN};
    g_strlcpy(made.checksum, checksum, sizeof made.checksum);
    return made;
}

static GArray *inputs_of(MbWindow window, Counts counts)
{
    GArray *inputs = mb_inputs_new();
    if (counts.input_rows != NO_INPUT) {
        mb_inputs_put(inputs, "raw.orders", window, measure(counts.input_rows, ""));
    }
    return inputs;
}

START_TEST(what_a_run_of_a_classic_model_explains)
{
    char id[] = "id";
    g_autoptr(GPtrArray) none = g_ptr_array_new();
    MbModel model = {.dbt = &(MbDbtModel){.is_classic = true},
                     .unique_key = (char *[]){id, NULL},
                     .inputs = none,
                     .read_whole = none,
                     .table.on_shrink = changes[_i].on_shrink};
    Counts then = changes[_i].then;
    Counts now = changes[_i].now;
    MbWindow day = {0, MB_DAY};
    g_autoptr(MbEntry) record = mb_entry_new(day, MB_ENTRY_SUCCESS, MB_ORIGIN_DIFF, COUNTED);
    record->inputs = inputs_of(day, then);
    g_auto(MbWindowCounts)
        counts = {day, .table = measure(now.rows, now.checksum), .inputs = inputs_of(day, now),
                  .input_rows = MAX(now.input_rows, 0)};
    MbObserved observed = {&(MbBuiltWindow){day, day, .dbt_ran_at = changes[_i].dbt_ran_at},
                           &counts,
                           record,
                           measure(then.rows, then.checksum),
                           .has_drifted = now.rows != then.rows,
                           .inputs_changed = now.input_rows != then.input_rows};
    ck_assert_int_eq(mb_judge_is_work_of_tool(&model, &observed), changes[_i].is_work_of_dbt);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, what_a_run_of_a_classic_model_explains, 0, G_N_ELEMENTS(changes));
}
