/* Runs a program of the user's: a model's command, or one in its `wait_for`. */
#pragma once

#include "session.h"

typedef struct {
    GStrv argv;
    const char *dir;
    GStrv environment; /* NULL for mbplan's own. */
    GCancellable *stop;
    int64_t timeout;
    const char *shown_as; /* What the log puts before each line of its output. NULL hides that. */
    int status;           /* Set to its exit status, or to -1 if it did not exit by itself. */
} MbProgram;

/* An error ends in the program's last line, which is most often its reason. */
bool mb_program_run(MbProgram *program, GError **error);

/* The same in the project's folder, for `window` of the model. The window reaches it in the
 * environment and never in its arguments, so no value can become part of a command. */
bool mb_program_run_for(MbWorker *worker, MbProgram *program, const MbModel *model, MbWindow window,
                        GError **error);

/* An engine that keeps its database in a file may lock other processes out of it. */
void mb_worker_release_file(MbWorker *worker);
