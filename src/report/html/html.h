/* Writing markup in which users' text stays text. */
#pragma once

#include <glib.h>
#include <stdint.h>
#include <stdio.h>

/* `markup` is written as it is, and each %s, its only conversion, as escaped text. That is safe
 * between tags and in a quoted attribute. */
void mb_html_say(FILE *file, const char *markup, ...) G_GNUC_PRINTF(2, 3);

void mb_html_command(FILE *file, const char *lead, const char *command);

/* The start of a text that may be long, such as an engine's error: as much as takes that many bytes
 * once it is escaped. */
char *mb_html_shorten(const char *text, int64_t bytes);
