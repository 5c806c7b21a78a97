/* Runs a program in mbplan's place: it has the terminal, and gets the signals sent to mbplan. */
#pragma once

#include <glib.h>
#include <stdbool.h>

/* `on_tick` is called many times a second while it runs. `status` is its exit status as a shell
 * gives it: 128 plus the signal's number if one ended it. The signals stay blocked afterwards, so
 * that they cannot cut short the recording of its last batches. */
bool mb_foreground_run(char **argv, char **environment, void (*on_tick)(void *context),
                       void *context, int *status, GError **error);
