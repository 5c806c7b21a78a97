/* An entry as a line of JSON. What mbplan writes is the plain form that people and other tools
 * write, with more fields. */
#pragma once

#include "mbplan/state/entry.h"
#include "mbplan/time/zone.h"

#include <jansson.h>

/* `died` says that a running entry has no process behind it, so the line shows it as failed. */
json_t *mb_entry_encode(MbSeries series, const MbEntry *entry, bool died);

/* Reading takes two steps, since a plain line's times are in the zone of its model. The names
 * belong to the line, and a target that is left out stays as it was. Errors are MB_ERROR_INPUT. */
bool mb_entry_decode_series(const json_t *line, MbSeries *series, GError **error);
MbEntry *mb_entry_decode(const json_t *line, GError **error);
MbEntry *mb_entry_decode_plain(const json_t *line, const MbZone *zone, GError **error);

/* The text of the field `inputs`, or NULL if the entry has none. */
char *mb_entry_encode_inputs(const MbEntry *entry);

/* Sets the inputs of an entry that has its window. Whatever is not a count is passed over. */
void mb_entry_decode_inputs(MbEntry *entry, const char *text);

/* A uid for an entry that came without one: a hash of its content, so that it is added only once.
 */
int64_t mb_entry_content_uid(const MbEntry *entry);
