#include "terminal.h"

#include "mbplan/base/error.h"
#include "mbplan/base/secret.h"

#include <errno.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <unistd.h>

enum {
    USUAL_COLUMNS = 80,
    OUTPUT_BUFFER_BYTES = 64 << 10,
};

static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;

static struct {
    MbPage out;
    MbPage err;
    bool quiet;
    bool has_status_line;
    char *status;
    int write_errno; /* Of the first failed flush of standard output. */
} terminal;

static bool is_screen(FILE *file)
{
    return isatty(fileno(file)) && g_strcmp0(g_getenv("TERM"), "dumb") != 0;
}

static bool wants_color(const char *when, FILE *file)
{
    if (when != NULL && !g_str_equal(when, "auto")) {
        return g_str_equal(when, "always");
    }
    const char *no_color = g_getenv("NO_COLOR");
    return (no_color == NULL || no_color[0] == '\0') && is_screen(file);
}

static void print_labelled(MbTone tone, const char *label, const char *message)
{
    const MbPage *page = mb_terminal_lock();
    mb_page_say(page, tone, "%s:", label);
    mb_page_line(page, MB_TONE_PLAIN, " %s", message);
    mb_terminal_unlock();
}

static void print_logged(MbLogLevel level, const char *message, G_GNUC_UNUSED void *context)
{
    if (level == MB_LOG_DEBUG) {
        print_labelled(MB_TONE_FAINT, "debug", message);
    } else if (level == MB_LOG_NOTICE) {
        print_labelled(MB_TONE_STRONG, "notice", message);
    } else {
        print_labelled(MB_TONE_WARY, "warning", message);
    }
}

const MbPage *mb_terminal_open(const MbArguments *arguments)
{
    const char *color = mb_arguments_text(arguments, MB_FLAG_COLOR);
    if (!isatty(STDOUT_FILENO)) {
        static char buffer[OUTPUT_BUFFER_BYTES];
        setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
    }
    terminal.out =
        (MbPage){stdout, wants_color(color, stdout),
                 .folds = is_screen(stdout) && !mb_arguments_has(arguments, MB_FLAG_DETAILS)};
    terminal.err = (MbPage){stderr, .color = wants_color(color, stderr)};
    terminal.quiet = mb_arguments_has(arguments, MB_FLAG_QUIET);
    terminal.has_status_line = !terminal.quiet && is_screen(stderr);

    /* A line is then one write, which neither flickers nor mixes with another process's. */
    setvbuf(stderr, NULL, _IOFBF, BUFSIZ);

    MbLogLevel least = terminal.quiet ? MB_LOG_WARNING : MB_LOG_NOTICE;
    mb_log_set_sink(print_logged, mb_arguments_has(arguments, MB_FLAG_DEBUG) ? MB_LOG_DEBUG : least,
                    NULL);
    return &terminal.out;
}

static void flush_results(void)
{
    if (fflush(stdout) != 0 && terminal.write_errno == 0) {
        terminal.write_errno = errno;
    }
}

bool mb_terminal_close(GError **error)
{
    flush_results();
    if (!ferror(stdout)) {
        return true;
    }
    return mb_fail(error, MB_ERROR_SYSTEM, "cannot write to standard output: %s",
                   g_strerror(terminal.write_errno != 0 ? terminal.write_errno : EIO));
}

const MbPage *mb_terminal_lock(void)
{
    pthread_mutex_lock(&mutex);
    flush_results(); /* So that the two keep their order when they share a file. */
    if (terminal.status != NULL) {
        fputs("\r\033[K", stderr);
    }
    return &terminal.err;
}

void mb_terminal_unlock(void)
{
    if (terminal.status != NULL) {
        mb_page_put(&terminal.err, MB_TONE_PLAIN, terminal.status);
    }
    fflush(stderr);
    pthread_mutex_unlock(&mutex);
}

bool mb_terminal_is_quiet(void)
{
    return terminal.quiet;
}

int mb_terminal_columns(FILE *file)
{
    struct winsize size = {0};
    bool is_known = ioctl(fileno(file), TIOCGWINSZ, &size) == 0 && size.ws_col > 0;
    return is_known ? size.ws_col : USUAL_COLUMNS;
}

/* Text in the last column makes some terminals wrap. */
int mb_terminal_status_width(void)
{
    return terminal.has_status_line ? mb_terminal_columns(stderr) - 1 : 0;
}

void mb_terminal_set_status(const char *line)
{
    mb_terminal_lock();
    g_free(terminal.status);
    terminal.status = g_strdup(line);
    mb_terminal_unlock();
}

void mb_terminal_error(const char *message)
{
    g_autofree char *redacted = mb_secret_redact_message(message);
    print_labelled(MB_TONE_BAD, "error", redacted);
}

void mb_terminal_log_each(MbLogLevel level, const GPtrArray *messages)
{
    for (guint i = 0; i < messages->len; i++) {
        mb_log(level, "%s", (const char *)messages->pdata[i]);
    }
}

void mb_terminal_hint(const char *format, ...)
{
    if (terminal.quiet) {
        return;
    }
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *message = g_strdup_vprintf(format, arguments);
    va_end(arguments);
    mb_page_line(mb_terminal_lock(), MB_TONE_PLAIN, "%s", message);
    mb_terminal_unlock();
}

void mb_terminal_hint_command(const char *command)
{
    if (!terminal.quiet) {
        mb_page_command(mb_terminal_lock(), 2, command);
        mb_terminal_unlock();
    }
}

bool mb_terminal_can_ask(void)
{
    return isatty(STDERR_FILENO) && tcgetpgrp(STDIN_FILENO) == getpgrp();
}

bool mb_terminal_ask(const char *question, GCancellable *stop)
{
    mb_page_say(mb_terminal_lock(), MB_TONE_STRONG, "%s [y/N] ", question);
    mb_terminal_unlock();
    GPollFD awaited[2] = {{.fd = STDIN_FILENO, .events = G_IO_IN}};
    bool can_stop = g_cancellable_make_pollfd(stop, &awaited[1]);
    g_poll(awaited, can_stop ? 2 : 1, -1);
    if (can_stop) {
        g_cancellable_release_fd(stop);
    }
    char answer[80];
    if (g_cancellable_is_cancelled(stop) || fgets(answer, sizeof answer, stdin) == NULL) {
        return false;
    }
    g_strstrip(answer);
    return g_ascii_strcasecmp(answer, "y") == 0 || g_ascii_strcasecmp(answer, "yes") == 0;
}
