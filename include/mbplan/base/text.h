/* Text that comes from people or goes to them. Returned strings belong to the caller. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Reads a UTF-8 file of at most MB_MAX_FILE_BYTES, without its BOM and with CRLF as LF.
 * Errors call the file `shown_as`. */
char *mb_text_read_file(const char *path, const char *shown_as, GError **error);

/* "; did you mean 'lookback'?" for the nearest of the NULL-terminated `names`, or "". */
char *mb_text_suggest(const char *typed, const char *const *names);

/* Whether any of the NULL-terminated `parts` occurs in `text`. */
bool mb_text_contains_any(const char *text, const char *const *parts);

/* One shell word, quoted only if it has to be. */
char *mb_text_shell_word(const char *text);

/* Appends " --name value", quoted so that the shell and then mbplan read `value` back. */
void mb_text_append_flag(GString *command, const char *name, const char *value);

/* Append copies of the names that `*names` lacks. Either list may be NULL, for none. */
void mb_text_add_name(GStrv *names, const char *name);
void mb_text_add_names(GStrv *names, GStrv more);

/* How many of the first `length` bytes are a byte order mark: 3 or 0. */
size_t mb_text_mark_length(const char *bytes, size_t length);

/* All printable ASCII: a column for each byte, and nothing that a terminal would obey. */
bool mb_text_is_plain(const char *text);

/* Valid UTF-8 on one line, with no control character that a terminal or a comment would obey. */
char *mb_text_one_line(const char *text);

/* Short text returned by value, for use as an argument: printf("%s", mb_number(n).text). */
typedef struct {
    char text[64];
} MbPhrase;

/* "1,204" */
MbPhrase mb_number(int64_t number);

/* "1 batch", "1,204 batches" */
MbPhrase mb_count(int64_t number, const char *one, const char *many);

/* "12 ms", "3.4 s", "5 min 12 s", "3 h 5 min", "4 days" */
MbPhrase mb_duration(int64_t microseconds);
