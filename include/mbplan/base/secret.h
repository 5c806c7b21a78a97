/* Secrets are registered where they are read, and masked in messages alone: errors, warnings, log
 * lines and notes. A password may be any word, so masking a name, a command or SQL would corrupt
 * it. Safe from any thread.
 *
 * mb_log(), mb_terminal_error(), mb_process_run() and the ledger mask what passes through them. A
 * report that quotes an error or a warning calls mb_secret_redact_message() itself. */
#pragma once

#include <stdbool.h>

void mb_secret_register(const char *secret);

/* Registers the value of an environment variable, and keeps its name for scripts. */
void mb_secret_register_variable(const char *name);

/* Whether the name alone makes a variable's value a secret. */
bool mb_secret_is_named(const char *name);

/* Registers every variable that is so named, since a program that mbplan runs may print any. */
void mb_secret_register_environment(void);

/* A copy of text from outside, such as a program's output, with every secret masked. NULL stays
 * NULL. */
char *mb_secret_redact(const char *text);

/* The same for a message of mbplan's, in which a command that it proposes stays fit to paste. */
char *mb_secret_redact_message(const char *message);

/* Whether `text` ends in the first part of a secret, which a cut there would leave unmasked. */
bool mb_secret_is_cut(const char *text);

/* ---- Scripts ---- */

/* Tells that a template has put `text`, which it took from `variable`, into the project. */
void mb_secret_note_filled_in(const char *variable, const char *text);

/* The secret variable that was filled in somewhere and whose text is in `sql`, or NULL. A secret
 * that only connects is never filled in, so SQL is free to have the same word. */
const char *mb_secret_variable_in(const char *sql);

/* One shell word of a command that the user configured, with "$NAME" for a secret variable. */
char *mb_secret_shell_word(const char *text);
