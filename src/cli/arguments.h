/* The command line, read against the table. GOptionContext cannot read dbt's `--select a b`. */
#pragma once

#include "flags.h"

/* The strings are those of argv. */
typedef struct {
    const MbCommand *command; /* NULL only with --help or --version. */
    GPtrArray *operands;
    char **rest;                      /* For a command that takes the rest. */
    GPtrArray *values[MB_FLAG_COUNT]; /* NULL-terminated; NULL for a flag that was not given. */
    int64_t numbers[MB_FLAG_COUNT];   /* 0 for a flag that was not given. */
} MbArguments;

/* `words` is argv without the program's name. Errors are MB_ERROR_INPUT. */
bool mb_arguments_parse(MbArguments *arguments, char **words, GError **error);
void mb_arguments_clear(MbArguments *arguments);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbArguments, mb_arguments_clear)

bool mb_arguments_has(const MbArguments *arguments, MbFlag flag);

/* These two are NULL for a flag that was not given. Of a repeated value, the last counts. */
const char *mb_arguments_text(const MbArguments *arguments, MbFlag flag);
const char *const *mb_arguments_words(const MbArguments *arguments, MbFlag flag);

bool mb_arguments_format_is(const MbArguments *arguments, const char *format);

/* A line for the shell: the command `name` with the flags that it shares with this one, except
 * those for display, and with the MB_FLAG_BIT switches of `added`. */
char *mb_arguments_repeat(const MbArguments *arguments, const char *name, uint64_t added);
