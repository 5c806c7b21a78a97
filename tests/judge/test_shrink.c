#include "support/suite.h"

#include "mbplan/judge/shrink.h"

#define UNSET MB_ON_SHRINK_UNSET
#define ASK MB_ON_SHRINK_ASK
#define FOLLOW MB_ON_SHRINK_FOLLOW
#define KEEP MB_ON_SHRINK_KEEP

static char source_key[] = "raw.orders";
static MbTable source = {.key = source_key, .is_source = true, .has_source_rows = true};
static MbInput input = {.table = &source};
static char other_key[] = "raw.other";
static MbTable other = {.key = other_key, .is_source = true, .has_source_rows = true};
static MbInput other_input = {.table = &other};
static MbModel model;

static void start_model(void)
{
    source.on_shrink = other.on_shrink = UNSET;
    model = (MbModel){.inputs = g_ptr_array_new(),
                      .read_whole = g_ptr_array_new(),
                      .parents = g_array_new(FALSE, FALSE, sizeof(MbParent)),
                      .grid.zone = mb_zone_utc()};
    g_ptr_array_add(model.inputs, &input);
}

static void end_model(void)
{
    g_ptr_array_unref(model.inputs);
    g_ptr_array_unref(model.read_whole);
    g_array_unref(model.parents);
}

/* Where the two disagree, rows are kept. */
static const struct {
    MbOnShrink of_model, of_source, policy;
} settings[] = {
    {UNSET, UNSET, ASK}, {FOLLOW, UNSET, FOLLOW}, {UNSET, FOLLOW, FOLLOW}, {UNSET, KEEP, KEEP},
    {ASK, FOLLOW, ASK},  {FOLLOW, KEEP, KEEP},    {KEEP, FOLLOW, KEEP},
};

START_TEST(on_shrink_may_stand_on_the_model_or_its_source)
{
    model.table.on_shrink = settings[_i].of_model;
    source.on_shrink = settings[_i].of_source;
    ck_assert_int_eq(mb_shrink_policy(&model, (MbLoss){MB_LOSS_DELETED, source.key}),
                     settings[_i].policy);
    ck_assert_int_eq(mb_shrink_keeps_any(&model), settings[_i].policy == KEEP);
}
END_TEST

static const struct {
    MbOnShrink of_source, of_other, policy;
} pairs[] = {
    {FOLLOW, FOLLOW, FOLLOW}, {FOLLOW, UNSET, ASK}, {UNSET, FOLLOW, ASK},
    {KEEP, FOLLOW, KEEP},     {ASK, KEEP, KEEP},
};

START_TEST(a_loss_from_no_known_input_takes_the_most_careful_setting)
{
    g_ptr_array_add(model.inputs, &other_input);
    source.on_shrink = pairs[_i].of_source;
    other.on_shrink = pairs[_i].of_other;
    ck_assert_int_eq(mb_shrink_policy(&model, (MbLoss){MB_LOSS_DELETED, NULL}), pairs[_i].policy);
}
END_TEST

/* `built` is for a range, a regular run and a repair. "flag" means with --allow-shrink. */
static const struct {
    MbLossKind kind;
    MbOnShrink policy;
    const char *built;
    MbRemedy remedy;
} losses[] = {
    {MB_LOSS_NONE, KEEP, "yes yes yes", MB_REMEDY_REPAIR},
    {MB_LOSS_UNEXPLAINED, ASK, "yes yes flag", MB_REMEDY_ALLOW_SHRINK},
    {MB_LOSS_DELETED, ASK, "yes yes flag", MB_REMEDY_ALLOW_SHRINK},
    {MB_LOSS_DELETED, FOLLOW, "yes yes yes", MB_REMEDY_REPAIR},
    {MB_LOSS_DELETED, KEEP, "flag flag flag", MB_REMEDY_ACCEPT},
    {MB_LOSS_EXPIRED, ASK, "yes no no", MB_REMEDY_ACCEPT},
    {MB_LOSS_EXPIRED, FOLLOW, "yes no no", MB_REMEDY_ACCEPT},
    {MB_LOSS_EXPIRED, KEEP, "flag no no", MB_REMEDY_ACCEPT},
    {MB_LOSS_EMPTIED, ASK, "yes no no", MB_REMEDY_WAIT},
    {MB_LOSS_EMPTIED, FOLLOW, "yes no no", MB_REMEDY_WAIT},
    {MB_LOSS_EMPTIED, KEEP, "flag no no", MB_REMEDY_WAIT},
    {MB_LOSS_TABLE, ASK, "yes yes yes", MB_REMEDY_FULL_REFRESH},
};

static const char *answer_for(MbLoss loss, MbPurpose purpose)
{
    if (!mb_shrink_permits(&model, loss, purpose, true)) {
        return "no";
    }
    return mb_shrink_permits(&model, loss, purpose, false) ? "yes" : "flag";
}

START_TEST(the_loss_and_on_shrink_decide_what_is_built_and_proposed)
{
    MbLoss loss = {losses[_i].kind, source.key};
    model.table.on_shrink = losses[_i].policy;
    g_autofree char *built =
        g_strjoin(" ", answer_for(loss, MB_FOR_RANGE), answer_for(loss, MB_FOR_REGULAR),
                  answer_for(loss, MB_FOR_REPAIR), NULL);
    ck_assert_str_eq(built, losses[_i].built);
    ck_assert_int_eq(mb_shrink_remedy(&model, loss), losses[_i].remedy);
}
END_TEST

START_TEST(the_graver_loss_is_the_one_that_is_harder_to_follow)
{
    MbLoss kept = {MB_LOSS_DELETED, source.key};
    MbLoss asked = {MB_LOSS_DELETED, "raw.other"};
    source.on_shrink = KEEP;
    g_ptr_array_add(model.inputs, &other_input);
    ck_assert(mb_shrink_is_graver(&model, kept, asked));
    ck_assert(!mb_shrink_is_graver(&model, asked, kept));
    ck_assert(mb_shrink_is_graver(&model, (MbLoss){MB_LOSS_EXPIRED, "raw.other"}, kept));
}
END_TEST

static const struct {
    MbReplaceCounts counts;
    const char *refusal;
} results[] = {
    {{.old_rows = 0, .new_rows = 0}, NULL},
    {{.old_rows = 5, .new_rows = 3}, NULL},
    {{.old_rows = 5, .new_rows = 0, .is_accounted_for = true}, NULL},
    {{.old_rows = 5, .new_rows = 5, .was_never_built = true}, NULL},
    {{.old_rows = 5, .new_rows = 0}, "the repair would replace 5 rows with none"},
    {{.old_rows = 5, .new_rows = 3, .was_never_built = true},
     "the repair would replace 5 rows with 3"},
    {{.old_rows = 5, .new_rows = 4, .rows_due = 4}, NULL},
    {{.old_rows = 5, .new_rows = 5, .rows_due = 9}, NULL},
    {{.old_rows = 5, .new_rows = 3, .rows_due = 4}, "the repair would replace 5 rows with 3"},
};

START_TEST(a_repair_may_empty_a_window_only_if_its_sources_lost_nothing)
{
    g_autofree char *refusal = mb_shrink_refuse_result(results[_i].counts);
    ck_assert_pstr_eq(refusal, results[_i].refusal);
}
END_TEST

/* The window has 5 rows. */
static const struct {
    int64_t input_rows;
    bool is_accounted_for, is_refused;
} unseen[] = {{3, false, false}, {MB_UNKNOWN, false, false}, {0, true, false}, {0, false, true}};

START_TEST(a_repair_whose_rows_cannot_be_seen_goes_by_its_inputs)
{
    g_autoptr(MbEntry) attempt =
        mb_entry_new((MbWindow){0, MB_DAY}, MB_ENTRY_RUNNING, MB_ORIGIN_RUN, 0);
    attempt->inputs = mb_inputs_new();
    if (unseen[_i].input_rows != MB_UNKNOWN) {
        mb_inputs_put(attempt->inputs, source.key, attempt->window,
                      (MbMeasure){.rows = unseen[_i].input_rows});
    }
    MbReplaceCounts counts = {.old_rows = 5, .is_accounted_for = unseen[_i].is_accounted_for};
    g_autofree char *refusal = mb_shrink_refuse_unseen(&model, attempt, counts);
    ck_assert_int_eq(refusal != NULL, unseen[_i].is_refused);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_checked_fixture(cases, start_model, end_model);
    tcase_add_loop_test(cases, on_shrink_may_stand_on_the_model_or_its_source, 0,
                        G_N_ELEMENTS(settings));
    tcase_add_loop_test(cases, a_loss_from_no_known_input_takes_the_most_careful_setting, 0,
                        G_N_ELEMENTS(pairs));
    tcase_add_loop_test(cases, the_loss_and_on_shrink_decide_what_is_built_and_proposed, 0,
                        G_N_ELEMENTS(losses));
    tcase_add_test(cases, the_graver_loss_is_the_one_that_is_harder_to_follow);
    tcase_add_loop_test(cases, a_repair_may_empty_a_window_only_if_its_sources_lost_nothing, 0,
                        G_N_ELEMENTS(results));
    tcase_add_loop_test(cases, a_repair_whose_rows_cannot_be_seen_goes_by_its_inputs, 0,
                        G_N_ELEMENTS(unseen));
}
