/* A plan as the calls that a builder is given, when it is shown as commands. */
#pragma once

#include "mbplan/plan/plan.h"

/* One call, for models that share a range. */
typedef struct {
    GPtrArray *steps; /* MbStep, in dependency order. */
    MbWindow window;  /* Empty for no range: each model is then built from its begin. */
    bool may_share;
} MbCall;

/* An array that owns its MbCall. */
GPtrArray *mb_calls_new(void);

/* Appends a call for `window` of the step, and returns its index. */
guint mb_calls_append(GPtrArray *calls, MbStep *step, MbWindow window, bool may_share);

/* Puts `window` of the step in a call from the index `earliest` on, and returns that call's. */
typedef guint (*MbCallPlacer)(GPtrArray *calls, guint earliest, MbStep *step, MbWindow window);

/* The calls that cover the plan, each after all that it reads. */
GPtrArray *mb_calls_cover(const MbPlan *plan, MbCallPlacer place);
