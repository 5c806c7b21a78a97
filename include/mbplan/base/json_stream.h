/* Reads a large JSON document piece by piece, so that only what is kept of it takes memory.
 *
 * It accepts what Jansson accepts, and three more things that dbt or an editor may write: a byte
 * order mark; an integer of more than 64 bits, which becomes a real; and Python's NaN, Infinity and
 * -Infinity, which become strings. Of two members with one key, the later wins. Equal strings
 * may be one value, so no string of the result may be changed in place. */
#pragma once

#include "mbplan/base/json_filter.h"

#include <glib.h>
#include <stdio.h>

enum {
    MB_JSON_PIECE_BYTES = 64 << 10 /* How much is read at once. */
};

/* `in` must be at its start and able to seek. An error's message goes on from the name of the
 * file, as in "is cut short (line 1, column 20)". */
json_t *mb_json_stream_read(FILE *in, const MbJsonFilter *filter, GError **error);
