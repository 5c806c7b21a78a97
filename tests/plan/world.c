#include "world.h"

#include "mbplan/load/project.h"
#include "mbplan/time/parse.h"

MbTime at(const char *text)
{
    MbTime time = 0;
    ck_assert(mb_time_parse_absolute(text, mb_zone_utc(), &time, NULL));
    return time;
}

MbWindow march(int day)
{
    MbTime start = at("2025-03-01") + (day - 1) * MB_DAY;
    return (MbWindow){start, start + MB_DAY};
}

World world_new(const char *config, const char *now)
{
    g_autoptr(GError) error = NULL;
    g_autofree char *dir = mb_scratch_path("");
    mb_scratch_write("mbplan.yml", config);
    MbProject *project = mb_project_open(dir, &(MbProjectOptions){0}, at(now), &error);
    assert_ok(error);
    World world = {project, mb_survey_new(project, project->models, at(now))};
    for (guint i = 0; i < project->models->len; i++) {
        world.survey->coverages->pdata[i] = mb_coverage_new();
    }
    return world;
}

World world_lineage(const char *settings_of_c)
{
    g_autofree char *config =
        g_strdup_printf("defaults: {begin: 2025-03-01, batch_size: day, event_time: at}\n"
                        "models: {p: , c: {depends_on: p, %s}, g: {depends_on: c}}",
                        settings_of_c);
    return world_new(config, "2025-03-08 12:00");
}

void world_clear(World *world)
{
    mb_survey_free(world->survey);
    mb_project_free(world->project);
}

const MbModel *world_model(const World *world, const char *name)
{
    const MbModel *model = mb_project_model(world->project, name, NULL);
    ck_assert_ptr_nonnull(model);
    return model;
}

MbCoverage *world_coverage(const World *world, const char *name)
{
    return world->survey->coverages->pdata[world_model(world, name)->index];
}

void world_span(World *world, const char *name, const char *start, const char *end, MbState state)
{
    MbCoverage *coverage = world_coverage(world, name);
    coverage->has_history = coverage->has_success = true;
    mb_spans_append(coverage->spans,
                    &(MbSpan){.window = {at(start), at(end)}, .state = state, .as_of = at(start)});
}

MbSpan *world_day(World *world, const char *name, int day, MbState state, MbLossKind loss)
{
    GArray *spans = world_coverage(world, name)->spans;
    MbSpan span = {.window = march(day), .state = state, .as_of = march(day).end};
    span.loss = (MbLoss){loss, loss != MB_LOSS_NONE ? g_intern_string("p") : NULL};
    mb_spans_append(spans, &span);
    return &g_array_index(spans, MbSpan, spans->len - 1);
}

void world_rest_is_done(World *world)
{
    MbSpan done = {.window = {march(1).start, MB_TIME_MAX}, .state = MB_STATE_DONE};
    mb_foreach_ptr (MbCoverage, coverage, world->survey->coverages) {
        coverage->has_history = coverage->has_success = true;
        mb_spans_fill(coverage->spans, &done);
    }
}

const char *definition_with(const MbModel *model, MbDefinitionPart part, const char *value)
{
    g_auto(GStrv) parts = mb_definition_split(model->definition);
    g_free(parts[part]);
    parts[part] = g_strdup(value);
    g_autofree char *definition = mb_definition_join((const char *const *)parts);
    return g_intern_string(definition);
}

void assert_gap_list(const GArray *list, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach (const MbGap, gap, list) {
        describe_window(text, gap->kind, gap->model, gap->window);
    }
    ck_assert_str_eq(text->str, expected);
}

void assert_steps(const MbPlan *plan, const char *expected)
{
    g_autoptr(GString) text = g_string_new(NULL);
    mb_foreach_ptr (const MbStep, step, plan->steps) {
        g_autoptr(GArray) windows = mb_step_adjacent_batches(step);
        mb_foreach (const MbBatches, batches, windows) {
            describe_window(text, batches->model->name, batches->model, batches->window);
        }
    }
    ck_assert_str_eq(text->str, expected);
}

MbPlan *world_plan(const World *world, MbRequest request)
{
    g_autoptr(GError) error = NULL;
    MbPlan *plan = mb_plan_make(world->survey, &request, NULL, &error);
    assert_ok(error);
    return plan;
}

void describe_window(GString *text, const char *name, const MbModel *model, MbWindow window)
{
    MbTime last = mb_grid_floor(&model->grid, window.end - 1);
    g_string_append_printf(text, "%s%s %s", text->len > 0 ? ", " : "", name,
                           mb_grid_label(&model->grid, window.start).text);
    if (last > window.start) {
        g_string_append_printf(text, "..%s", mb_grid_label(&model->grid, last).text);
    }
}
