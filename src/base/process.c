#include "mbplan/base/process.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"
#include "mbplan/base/text.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum {
    POLL_MS = 20,
    GRACE_SECONDS = 10,
    LONGEST_LINE = 64 << 10,
    LONGEST_OVERRUN = 8 << 10,
};

typedef struct {
    const MbProcess *process;
    GPid pid;
    int output;
    GString *line;
    int64_t deadline; /* For the next signal. */
    int signals_sent;
    bool timed_out;
} Child;

static void set_up_child(void *unused)
{
    (void)unused;
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, NULL);
    signal(SIGPIPE, SIG_DFL);
    signal(SIGINT, SIG_DFL);
    setpgid(0, 0);
    /* If mbplan is killed its lock on the model ends, so its work must end too. */
    prctl(PR_SET_PDEATHSIG, SIGTERM);
}

static void end_line(Child *child)
{
    if (child->line->len > 0) {
        g_autofree char *redacted = mb_secret_redact(child->line->str);
        child->process->on_line(redacted, child->process->context);
        g_string_truncate(child->line, 0);
    }
}

/* A line that does not end is broken, and if it can be helped, not within a secret. */
static bool is_full(const GString *line)
{
    return line->len >= LONGEST_LINE &&
           (line->len >= LONGEST_LINE + LONGEST_OVERRUN || !mb_secret_is_cut(line->str));
}

/* Waits up to `wait_ms` for output and passes it on. False if none came. */
static bool relay_output(Child *child, int wait_ms)
{
    struct pollfd readable = {child->output, POLLIN, 0};
    if (poll(&readable, 1, child->output >= 0 ? wait_ms : MIN(wait_ms, 1)) <= 0) {
        return false;
    }
    char bytes[4096];
    ssize_t length = read(child->output, bytes, sizeof bytes);
    if (length == 0) {
        close(child->output);
        child->output = -1;
    }
    for (ssize_t i = 0; i < length; i++) {
        if (bytes[i] == '\n' || bytes[i] == '\r' || is_full(child->line)) {
            end_line(child);
        }
        if (bytes[i] != '\n' && bytes[i] != '\r') {
            g_string_append_c(child->line, bytes[i]);
        }
    }
    return length > 0;
}

static void enforce_limits(Child *child)
{
    int64_t now = g_get_monotonic_time();
    bool stopped = child->signals_sent == 0 && g_cancellable_is_cancelled(child->process->stop);
    if (stopped || now >= child->deadline) {
        child->timed_out |= child->signals_sent == 0 && !stopped;
        int request = child->process->stops_on_interrupt ? SIGINT : SIGTERM;
        kill(-child->pid, child->signals_sent++ == 0 ? request : SIGKILL);
        child->deadline = now + GRACE_SECONDS * G_TIME_SPAN_SECOND;
    }
}

/* The program's exit ends the wait, not the end of its output, which a daemon may keep open. */
static bool wait_for(Child *child, int *status, GError **error)
{
    pid_t ended = 0;
    while ((ended = waitpid(child->pid, status, WNOHANG)) == 0) {
        relay_output(child, POLL_MS);
        if (child->process->on_tick != NULL) {
            child->process->on_tick(child->process->context);
        }
        enforce_limits(child);
    }
    int cause = errno;
    /* A shell dies of the first signal, and what it started may not. */
    while (child->signals_sent == 1 && child->output >= 0) {
        relay_output(child, POLL_MS);
        enforce_limits(child);
    }
    for (int reads = 0; reads < 256 && relay_output(child, 0); reads++) {
    }
    end_line(child);
    if (child->output >= 0) {
        close(child->output);
    }
    return ended > 0 ||
           mb_fail(error, MB_ERROR_SYSTEM, "lost track of the command: %s", g_strerror(cause));
}

static bool check_exit(const Child *child, int status, GError **error)
{
    if (child->timed_out) {
        return mb_fail(error, MB_ERROR_SYSTEM, "the command timed out after %s",
                       mb_duration(child->process->timeout).text);
    }
    if (child->signals_sent > 0) {
        return mb_fail(error, MB_ERROR_CANCELLED, "interrupted");
    }
    if (WIFSIGNALED(status)) {
        return mb_fail(error, MB_ERROR_SYSTEM, "the command was ended by signal %d (%s)",
                       WTERMSIG(status), g_strsignal(WTERMSIG(status)));
    }
    if (child->process->status != NULL) {
        *child->process->status = WEXITSTATUS(status);
    }
    return WEXITSTATUS(status) == 0 ||
           mb_fail(error, MB_ERROR_SYSTEM, "the command exited with status %d",
                   WEXITSTATUS(status));
}

bool mb_process_run(const MbProcess *process, GError **error)
{
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0) {
        return mb_fail(error, MB_ERROR_SYSTEM, "cannot start the command: %s", g_strerror(errno));
    }
    g_autoptr(GString) line = g_string_new(NULL);
    g_autoptr(GError) cause = NULL;
    Child child = {
        .process = process,
        .output = ends[0],
        .line = line,
        .deadline = process->timeout > 0 ? g_get_monotonic_time() + process->timeout : INT64_MAX,
    };
    bool started =
        g_spawn_async_with_fds(process->dir, process->argv, process->environment,
                               G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD, set_up_child, NULL,
                               &child.pid, -1, ends[1], ends[1], &cause);
    close(ends[1]);
    if (!started) {
        close(ends[0]);
        return mb_fail(error, MB_ERROR_SYSTEM, "%s", cause->message);
    }
    int status = 0;
    return wait_for(&child, &status, error) && check_exit(&child, status, error);
}
