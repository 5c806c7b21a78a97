/* Runs another program to its end, without a shell and without the terminal. */
#pragma once

#include <gio/gio.h>
#include <stdbool.h>
#include <stdint.h>

typedef struct {
    char **argv;
    char **environment;
    const char *dir;
    GCancellable *stop;      /* Or NULL. */
    int64_t timeout;         /* Microseconds; 0 for none. */
    bool stops_on_interrupt; /* It winds down on SIGINT, so it gets that in place of SIGTERM. */

    /* Receives each line that the program writes, to either stream, with secrets masked. */
    void (*on_line)(const char *line, void *context);
    void (*on_tick)(void *context); /* Called many times a second while it runs; or NULL. */
    void *context;

    int *status; /* Gets its exit status, if it exits by itself. May be NULL. */
} MbProcess;

/* Succeeds if the program exits with 0. A stop or a timeout ends its whole process group: with
 * SIGTERM, and with SIGKILL if that is not obeyed. */
bool mb_process_run(const MbProcess *process, GError **error);
