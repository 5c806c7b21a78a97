/* A project and its coverage, set up in a line or two. All times are UTC text. */
#pragma once

#include "mbplan/base/definition.h"
#include "mbplan/plan/plan.h"
#include "support/suite.h"

typedef struct {
    MbProject *project;
    MbSurvey *survey;
} World;

/* `config` is the text of mbplan.yml. Every model starts with no history. */
World world_new(const char *config, const char *now);

/* The daily `p` feeds `c`, which feeds `g`. It is noon on 8 March 2025. */
World world_lineage(const char *settings_of_c);

void world_clear(World *world);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(World, world_clear)

MbTime at(const char *text);
MbWindow march(int day); /* Of 2025. */
const MbModel *world_model(const World *world, const char *name);
MbCoverage *world_coverage(const World *world, const char *name);

/* Call it in time order for each model. */
void world_span(World *world, const char *name, const char *start, const char *end, MbState state);

/* Adds one day of March 2025, with a loss of rows from the input `p`, and returns it. */
MbSpan *world_day(World *world, const char *name, int day, MbState state, MbLossKind loss);

/* Fills with `done` the time from 1 March 2025 on that has no span yet, in every model. */
void world_rest_is_done(World *world);

/* The model's definition as it was with another value for one part. */
const char *definition_with(const MbModel *model, MbDefinitionPart part, const char *value);

/* These two compare with a list that describe_window() would write. */
void assert_gap_list(const GArray *list, const char *expected);
void assert_steps(const MbPlan *plan, const char *expected);

MbPlan *world_plan(const World *world, MbRequest request);

/* Adds "name first..last" to a list with commas, by the labels of the window's batches. */
void describe_window(GString *text, const char *name, const MbModel *model, MbWindow window);
