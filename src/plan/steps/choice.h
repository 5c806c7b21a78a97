/* The windows that are chosen of each model, and why. */
#pragma once

#include "mbplan/plan/request.h"
#include "mbplan/plan/survey.h"
#include "mbplan/time/windows.h"

typedef struct {
    MbWindows *all;
    MbWindows *regular; /* These five are parts of `all`. */
    MbWindows *repairs;
    MbWindows *fed; /* The repairs that are not gaps yet. */
    MbWindows
        *optional; /* The repairs that are skipped, and do not fail, if they would lose rows. */
    MbWindows *incidental; /* See MbBatch.is_incidental. */
    bool may_wait;         /* See MbStep.may_wait. */
    bool may_go_stale;     /* By this very run. */
    bool is_held;          /* Some of its repairs were left out, for a table in between. */
    bool first_build;
    bool from_begin;
    bool full_refresh;
} MbChoice;

typedef struct {
    const MbSurvey *survey;
    const MbRequest *request;
    const MbPresence *presence;
    MbChoice *choices; /* By MbModel.index. `all` is NULL for a model not yet chosen for. */
    GPtrArray *notices;
    GPtrArray *warnings;
} MbChooser;
