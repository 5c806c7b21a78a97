#include "plan/world.h"

#include "mbplan/judge/definition.h"

static const char config[] = "models: {m: {begin: 2025-03-01, batch_size: day}}";

START_TEST(a_change_in_any_part_makes_a_finished_batch_outdated)
{
    g_auto(World) world = world_new(config, "2025-03-10");
    const MbModel *model = world_model(&world, "m");
    const char *definition = definition_with(model, (MbDefinitionPart)_i, "other");
    for (MbState state = MB_STATE_EMPTY; state <= MB_STATE_FAILED; state++) {
        MbSpan span = {.state = state, .definition = definition};
        ck_assert_int_eq(mb_span_is_outdated(model, &span),
                         state == MB_STATE_DONE || state == MB_STATE_EMPTY);
    }
    ck_assert_int_eq(mb_definition_is_of_other_table(model, definition), _i == MB_DEFINITION_TABLE);
}
END_TEST

START_TEST(the_same_or_an_unknown_definition_is_not_outdated)
{
    g_auto(World) world = world_new(config, "2025-03-10");
    const MbModel *model = world_model(&world, "m");
    MbSpan span = {.state = MB_STATE_DONE};
    ck_assert(!mb_span_is_outdated(model, &span));
    span.definition = g_intern_string(model->definition);
    ck_assert(!mb_span_is_outdated(model, &span));
}
END_TEST

START_TEST(a_renamed_table_has_yet_to_be_built)
{
    g_auto(World) world = world_new(config, "2025-03-10");
    const MbModel *model = world_model(&world, "m");
    const MbCoverage *coverage = world_coverage(&world, "m");
    ck_assert(!mb_table_was_built(model, coverage));
    world_span(&world, "m", "2025-03-01", "2025-03-02", MB_STATE_DONE);
    ck_assert(mb_table_was_built(model, coverage));
    world_day(&world, "m", 2, MB_STATE_DONE, MB_LOSS_NONE)->definition =
        definition_with(model, MB_DEFINITION_TABLE, "former_name");
    ck_assert(!mb_table_was_built(model, coverage));
    world_day(&world, "m", 3, MB_STATE_DONE, MB_LOSS_NONE)->definition =
        definition_with(model, MB_DEFINITION_SQL, "other");
    ck_assert(mb_table_was_built(model, coverage));
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_change_in_any_part_makes_a_finished_batch_outdated, 0,
                        MB_DEFINITION_PARTS);
    tcase_add_test(cases, the_same_or_an_unknown_definition_is_not_outdated);
    tcase_add_test(cases, a_renamed_table_has_yet_to_be_built);
}
