/* Carries out a request: locks the models, looks up their tables, plans, and builds. */
#pragma once

#include "mbplan/run/options.h"

/* The plan, with every batch succeeded, failed or skipped. Trouble with one model is in its step's
 * `error`, and trouble with one batch in that batch. NULL means that nothing was attempted. */
MbPlan *mb_run(const MbRunOptions *options, GError **error);
