/* Standard output, for results, and standard error, for all else. Standard error is safe from any
 * thread, and may have a status line that stays below whatever is written. */
#pragma once

#include "cli/syntax/arguments.h"
#include "mbplan/base/log.h"
#include "mbplan/report/page.h"
#include <gio/gio.h>

/* Applies --color, --quiet and --debug, takes over the library's log, and returns the page for
 * results. The arguments may be ones that failed to parse. */
const MbPage *mb_terminal_open(const MbArguments *arguments);

/* Fails if any result could not be written. */
bool mb_terminal_close(GError **error);

/* Returns the page for standard error, which no other thread writes to until it is unlocked. */
const MbPage *mb_terminal_lock(void);
void mb_terminal_unlock(void);

bool mb_terminal_is_quiet(void);

/* The width of the screen behind `file`, or a usual one. */
int mb_terminal_columns(FILE *file);

/* The width of the status line; 0 where there is none, as in a log. */
int mb_terminal_status_width(void);

/* `line` must fit that width. NULL removes it. */
void mb_terminal_set_status(const char *line);

/* Both mask secrets. */
void mb_terminal_error(const char *message);
void mb_terminal_log_each(MbLogLevel level, const GPtrArray *messages);

/* What to do next: a sentence and, after it, commands to paste. --quiet drops them. Nothing is
 * masked, so a hint must not quote an error. */
void mb_terminal_hint(const char *format, ...) G_GNUC_PRINTF(1, 2);
void mb_terminal_hint_command(const char *command);

/* Whether a person is there: standard input and standard error are a terminal, and this process is
 * in its foreground. */
bool mb_terminal_can_ask(void);

/* True only for an answer of yes. Cancelling `stop` answers no. */
bool mb_terminal_ask(const char *question, GCancellable *stop);
