/* The lines of a file, parsed as JSON ahead of their reader. Parsing a line costs as much as
 * storing it, so a second thread parses the next lines while the caller stores these. */
#pragma once

#include <glib.h>
#include <jansson.h>
#include <stdbool.h>
#include <stdio.h>

typedef struct MbLinesAhead MbLinesAhead;

/* `in` is only ever read by the calling thread, and at most a few MiB ahead. */
MbLinesAhead *mb_lines_ahead_new(FILE *in);
void mb_lines_ahead_free(MbLinesAhead *lines);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbLinesAhead, mb_lines_ahead_free)

typedef struct {
    json_t *object;  /* NULL for a blank line, and for a bad one. */
    GError *problem; /* Why the line is not a JSON object. */
} MbParsedLine;

/* NULL at the end of the file, or where it could not be read. Valid until the next call. */
const MbParsedLine *mb_lines_ahead_next(MbLinesAhead *lines);

/* The errno of a read that failed, or 0. */
int mb_lines_ahead_errno(const MbLinesAhead *lines);
