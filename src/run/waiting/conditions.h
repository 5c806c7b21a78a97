/* Asks a model's `wait_for` whether batches are ready. */
#pragma once

#include "mbplan/dialect/gates.h"
#include "run/session.h"

/* Gives each of the step's batches that is still planned and is not ready the status WAITING, with
 * the reason; or FAILED, if a condition could not tell. An error here is the step's. */
bool mb_conditions_ask(MbWorker *worker, const MbStep *step, GError **error);

/* Finds the mistakes in a command that would otherwise pass for "not yet": a syntax error, or a
 * program that is not there. It runs none of it. */
bool mb_condition_check_command(const MbProject *project, const MbCondition *condition,
                                GError **error);
