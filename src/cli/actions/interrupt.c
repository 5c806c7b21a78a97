#include "interrupt.h"

#include "cli/context.h"
#include "mbplan/base/error.h"
#include "mbplan/base/log.h"

#include <signal.h>
#include <unistd.h>

static sigset_t watched_signals(void)
{
    sigset_t signals;
    sigemptyset(&signals);
    sigaddset(&signals, SIGINT);
    sigaddset(&signals, SIGTERM);
    /* Whoever read the progress may go away, which is no reason to abandon a batch. */
    sigaddset(&signals, SIGPIPE);
    return signals;
}

static void unblock_signals(void)
{
    sigset_t signals = watched_signals();
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
}

/* Waits for SIGINT or SIGTERM. False if mb_interrupt_end() woke it instead, with a SIGPIPE. */
static bool wait_for_request(MbInterrupt *interrupt)
{
    sigset_t signals = watched_signals();
    int number = SIGPIPE;
    while (number == SIGPIPE && !interrupt->is_over) {
        sigwait(&signals, &number);
    }
    return !interrupt->is_over;
}

static void *watch(void *argument)
{
    MbInterrupt *interrupt = argument;
    if (!wait_for_request(interrupt)) {
        return NULL;
    }
    g_cancellable_cancel(interrupt->stop);
    mb_log(MB_LOG_WARNING, "stopping; interrupt again to quit at once");
    if (wait_for_request(interrupt)) {
        _exit(MB_EXIT_COULD_NOT);
    }
    return NULL;
}

bool mb_interrupt_watch(MbInterrupt *interrupt, GError **error)
{
    sigset_t signals = watched_signals();
    pthread_sigmask(SIG_BLOCK, &signals, NULL);
    /* A child inherits the mask, even across exec, and a model's command must get Ctrl-C. */
    pthread_atfork(NULL, NULL, unblock_signals);

    *interrupt = (MbInterrupt){.stop = g_cancellable_new()};
    int failure = pthread_create(&interrupt->thread, NULL, watch, interrupt);
    if (failure != 0) {
        g_object_unref(interrupt->stop);
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot start a thread: %s", g_strerror(failure));
    }
    return true;
}

bool mb_interrupt_end(MbInterrupt *interrupt)
{
    g_autoptr(GCancellable) stop = interrupt->stop;
    interrupt->is_over = true;
    pthread_kill(interrupt->thread, SIGPIPE);
    pthread_join(interrupt->thread, NULL);

    /* SIGPIPE stays blocked: one may be pending, and a failed write is reported anyway. */
    sigset_t signals = watched_signals();
    sigdelset(&signals, SIGPIPE);
    pthread_sigmask(SIG_UNBLOCK, &signals, NULL);
    return g_cancellable_is_cancelled(stop);
}
