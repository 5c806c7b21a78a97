#include "world.h"

#include "mbplan/plan/commands/pasteable.h"
#include "mbplan/plan/inherit.h"

static void assert_proposals(const GArray *list, const char *expected)
{
    static const char *const remedies[] = {
        [MB_REMEDY_REPAIR] = "repair", [MB_REMEDY_ALLOW_SHRINK] = "allow",
        [MB_REMEDY_ACCEPT] = "accept", [MB_REMEDY_FULL_REFRESH] = "refresh",
        [MB_REMEDY_WAIT] = "wait",
    };
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbProposal, proposal, list) {
        const MbBatches *batches = &proposal->batches;
        g_autofree char *name =
            g_strconcat(remedies[proposal->remedy], " ", batches->model->name, NULL);
        describe_window(text, name, batches->model, batches->window);
        ck_assert_int_eq(proposal->why != NULL, proposal->remedy != MB_REMEDY_REPAIR);
    }
    ck_assert_str_eq(text->str, expected);
}

/* As a survey that is read from the ledger would be. */
static MbGaps *find_gaps(World *world)
{
    world_rest_is_done(world);
    mb_foreach_ptr (const MbModel, model, world->project->models) {
        mb_inherit_staleness(world->survey, model);
    }
    return mb_gaps_find(world->survey, (MbRange){0}, NULL);
}

#define DAY " 2025-03-02"

static const struct {
    const char *settings;
    MbState state;
    MbLossKind loss;
    const char *gaps, *notices, *backfills, *decisions;
} losses[] = {
    {"", MB_STATE_DONE, MB_LOSS_DELETED, "shrunk" DAY, "", "", "allow c" DAY},
    {"on_shrink: follow", MB_STATE_DONE, MB_LOSS_DELETED, "shrunk" DAY, "", "repair c" DAY, ""},
    {"on_shrink: keep", MB_STATE_DONE, MB_LOSS_DELETED, "", "shrunk" DAY, "", ""},
    {"", MB_STATE_DONE, MB_LOSS_EXPIRED, "", "shrunk" DAY, "", ""},
    {"on_shrink: follow", MB_STATE_DONE, MB_LOSS_EXPIRED, "", "shrunk" DAY, "", ""},
    {"on_shrink: keep", MB_STATE_DONE, MB_LOSS_EXPIRED, "", "shrunk" DAY, "", ""},

    /* A gap for another reason. */
    {"", MB_STATE_LATE, MB_LOSS_NONE, "late" DAY, "", "repair c" DAY, ""},
    {"", MB_STATE_LATE, MB_LOSS_DELETED, "late" DAY, "", "", "allow c" DAY},
    {"", MB_STATE_LATE, MB_LOSS_UNEXPLAINED, "late" DAY, "", "", "allow c" DAY},
    {"on_shrink: keep", MB_STATE_LATE, MB_LOSS_DELETED, "late" DAY, "", "", "accept c" DAY},
    {"", MB_STATE_FAILED, MB_LOSS_EXPIRED, "failed" DAY, "shrunk" DAY, "", "accept c" DAY},
    {"", MB_STATE_MISSING, MB_LOSS_EXPIRED, "missing" DAY, "shrunk" DAY, "", "accept c" DAY},
    {"", MB_STATE_DRIFTED, MB_LOSS_TABLE, "drifted" DAY, "", "", "refresh c" DAY},

    /* Accepting ends the gap. */
    {"", MB_STATE_ACCEPTED, MB_LOSS_EXPIRED, "", "shrunk" DAY, "", ""},
    {"", MB_STATE_ACCEPTED, MB_LOSS_DELETED, "", "shrunk" DAY, "", ""},
};

START_TEST(only_what_loses_nothing_is_a_backfill)
{
    g_auto(World) world = world_lineage(losses[_i].settings);
    world_day(&world, "c", 2, losses[_i].state, losses[_i].loss);
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_gap_list(gaps->gaps, losses[_i].gaps);
    assert_gap_list(gaps->notices, losses[_i].notices);
    assert_proposals(gaps->backfills, losses[_i].backfills);
    assert_proposals(gaps->decisions, losses[_i].decisions);
}
END_TEST

START_TEST(a_backfill_stops_short_of_a_decision)
{
    g_auto(World) world = world_lineage("");
    for (int day = 2; day <= 5; day++) {
        world_day(&world, "c", day, MB_STATE_LATE, day == 3 ? MB_LOSS_DELETED : MB_LOSS_NONE);
    }
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_proposals(gaps->backfills, "repair c 2025-03-02, repair c 2025-03-04..2025-03-05");
    assert_proposals(gaps->decisions, "allow c 2025-03-03");
}
END_TEST

START_TEST(nothing_is_proposed_while_an_input_is_empty)
{
    g_auto(World) world = world_lineage("");
    world_day(&world, "c", 2, MB_STATE_DONE, MB_LOSS_EMPTIED);
    world_day(&world, "c", 4, MB_STATE_FAILED, MB_LOSS_NONE);
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_proposals(gaps->backfills, "");
    assert_proposals(gaps->decisions, "");
    assert_proposals(gaps->waits, "wait c 2025-03-04");
}
END_TEST

START_TEST(rows_lost_from_a_damaged_parent_need_no_decision)
{
    g_auto(World) world = world_lineage("");
    world_day(&world, "p", 2, MB_STATE_DRIFTED, MB_LOSS_NONE);
    world_day(&world, "c", 2, MB_STATE_DONE, MB_LOSS_DELETED);
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_proposals(gaps->backfills, "repair p" DAY);
    assert_proposals(gaps->decisions, "");
}
END_TEST

/* A week that was built by the day, and has lost rows of one source on Monday and of the other on
 * Tuesday. */
START_TEST(a_batch_goes_by_the_loss_that_is_hardest_to_follow)
{
    mb_scratch_write("models/sources.yml",
                     "sources: [{name: raw, config: {event_time: at}, tables: [\n"
                     "  {name: a, config: {on_shrink: follow}}, {name: b}]}]");
    mb_scratch_write("models/m.sql", "select * from {{ source('raw', 'a') }} union all "
                                     "select * from {{ source('raw', 'b') }}");
    g_auto(World) world = world_new(
        "models: {m: {begin: 2025-03-03, batch_size: week, event_time: at}}", "2025-04-01");
    for (int i = 0; i < 2; i++) {
        world_day(&world, "m", 3 + i, MB_STATE_DONE, MB_LOSS_DELETED)->loss.input =
            g_intern_string(i == _i ? "raw.b" : "raw.a");
    }
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_proposals(gaps->backfills, "");
    assert_proposals(gaps->decisions, "allow m 2025-03-03");
}
END_TEST

static const struct {
    const char *model;
    MbRemedy remedy;
    const char *command;
} commands[] = {
    {"g", MB_REMEDY_REPAIR,
     "backfill --select g --start 2025-03-02 --end 2025-03-03 --only-gaps --execute"},
    {"c", MB_REMEDY_ALLOW_SHRINK, "--only-gaps --children --allow-shrink --execute"},
    {"c", MB_REMEDY_ACCEPT, "record c --start 2025-03-02 --end 2025-03-03 --status accepted"},
    {"c", MB_REMEDY_FULL_REFRESH, "run --full-refresh"},
};

START_TEST(a_proposal_carries_only_the_permission_that_it_needs)
{
    g_auto(World) world = world_lineage("");
    MbProposal proposal = {{world_model(&world, commands[_i].model), march(2), 1},
                           .remedy = commands[_i].remedy};
    MbInvocation invocation = {.target = "dev", .allow_shrink = true};
    g_autofree char *command = mb_pasteable_proposal(&invocation, &proposal);
    assert_contains(command, commands[_i].command);
}
END_TEST

/* One day of `p` is stale. */
static const struct {
    const char *settings;
    int day;
    MbLossKind loss;
    const char *gaps, *backfills, *decisions;
} inherited[] = {
    {"", 2, MB_LOSS_NONE, "stale" DAY ", stale" DAY ", stale" DAY,
     "repair p" DAY ", repair c" DAY ", repair g" DAY, ""},
    {"reads: {p: {before: 1 day}}", 2, MB_LOSS_NONE,
     "stale" DAY ", stale" DAY "..2025-03-03, stale" DAY "..2025-03-03",
     "repair p" DAY ", repair c" DAY "..2025-03-03, repair g" DAY "..2025-03-03", ""},

    /* No repair of a child could end its gap before the parent's is decided. */
    {"", 2, MB_LOSS_DELETED, "stale" DAY ", stale" DAY ", stale" DAY, "", "allow p" DAY},

    /* The next regular run rebuilds it, and its readers. */
    {"lookback: 0", 7, MB_LOSS_NONE, "", "", ""},
};

START_TEST(staleness_is_listed_to_its_full_depth)
{
    g_auto(World) world = world_lineage(inherited[_i].settings);
    world_day(&world, "p", inherited[_i].day, MB_STATE_STALE, inherited[_i].loss);
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_gap_list(gaps->gaps, inherited[_i].gaps);
    assert_proposals(gaps->backfills, inherited[_i].backfills);
    assert_proposals(gaps->decisions, inherited[_i].decisions);
}
END_TEST

START_TEST(staleness_stops_at_a_batch_that_was_accepted)
{
    g_auto(World) world = world_lineage("");
    world_day(&world, "p", 2, MB_STATE_STALE, MB_LOSS_NONE);
    world_day(&world, "c", 2, MB_STATE_ACCEPTED, MB_LOSS_NONE);
    g_autoptr(MbGaps) gaps = find_gaps(&world);
    assert_gap_list(gaps->gaps, "stale" DAY);
    assert_proposals(gaps->backfills, "repair p" DAY);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, only_what_loses_nothing_is_a_backfill, 0, G_N_ELEMENTS(losses));
    tcase_add_test(cases, a_backfill_stops_short_of_a_decision);
    tcase_add_test(cases, nothing_is_proposed_while_an_input_is_empty);
    tcase_add_test(cases, rows_lost_from_a_damaged_parent_need_no_decision);
    tcase_add_loop_test(cases, a_batch_goes_by_the_loss_that_is_hardest_to_follow, 0, 2);
    tcase_add_loop_test(cases, a_proposal_carries_only_the_permission_that_it_needs, 0,
                        G_N_ELEMENTS(commands));
    tcase_add_loop_test(cases, staleness_is_listed_to_its_full_depth, 0, G_N_ELEMENTS(inherited));
    tcase_add_test(cases, staleness_stops_at_a_batch_that_was_accepted);
}
