/* Where rendered text goes. Nothing is masked here, so an error or a warning must first pass
 * through mb_secret_redact_message(). A failed write is left in the file's error flag, for its
 * owner to check once at the end. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct {
    FILE *file;
    bool color;
    bool folds; /* It is a screen, off which long lists would push what matters. */
} MbPage;

/* Colour only ever repeats what the words say. */
typedef enum {
    MB_TONE_PLAIN,
    MB_TONE_STRONG,
    MB_TONE_FAINT,
    MB_TONE_GOOD,
    MB_TONE_WARY,
    MB_TONE_BAD,
    MB_TONE_COMMAND,
} MbTone;

/* Part of a line, and the last part of one. No argument can break the line or command the
 * terminal, so users' text is safe here. */
void mb_page_say(const MbPage *page, MbTone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);
void mb_page_line(const MbPage *page, MbTone tone, const char *format, ...) G_GNUC_PRINTF(3, 4);

/* Part of a line that needs no formatting. */
void mb_page_put(const MbPage *page, MbTone tone, const char *text);

/* The same, for text that has been through mb_text_one_line(). */
void mb_page_put_safe(const MbPage *page, MbTone tone, const char *text);

void mb_page_space(const MbPage *page, int columns);
void mb_page_newline(const MbPage *page);

/* A command on a line of its own, so that it is easy to copy. */
void mb_page_command(const MbPage *page, int indent, const char *command);

/* Text that is already quoted for its reader, such as a script. */
void mb_page_verbatim(const MbPage *page, const char *text);

/* The columns that `text` takes on a terminal. */
int mb_page_width(const char *text);
