#include "world.h"

#include "mbplan/load/project.h"
#include "mbplan/time/parse.h"

MbTime at(const char *text)
{
    MbTime time = 0;
    ck_assert(mb_time_parse_absolute(text, mb_zone_utc(), &time, NULL));
    return time;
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
