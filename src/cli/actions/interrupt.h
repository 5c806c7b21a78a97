/* SIGINT and SIGTERM as a request to stop. A second one ends the process at once. */
#pragma once

#include <gio/gio.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdbool.h>

typedef struct {
    GCancellable *stop; /* Cancelled by a signal, and valid until mb_interrupt_end(). */
    pthread_t thread;
    atomic_bool is_over;
} MbInterrupt;

/* Call it before any other thread starts. It blocks the signals, and later threads inherit that,
 * so that only its own thread receives them. */
bool mb_interrupt_watch(MbInterrupt *interrupt, GError **error);

/* Gives the signals their usual effect again, and returns whether one came. */
bool mb_interrupt_end(MbInterrupt *interrupt);
