/* Writing and reading the fields of a record's line of JSON. */
#pragma once

#include "mbplan/time/zone.h"

#include <float.h>
#include <jansson.h>

/* The field that gives the kind of a record. A line without it was not written by mbplan. */
#define MB_KIND_FIELD "mbplan"

/* How a line is written. Fractions get the digits that a double is sure to keep. */
#define MB_LINE_FORMAT JSON_REAL_PRECISION(DBL_DIG)

/* Text such as "2025-03-04T00:00:00Z" or "infinity"; microseconds outside the years 1 to 9999. */
json_t *mb_line_time_value(MbTime time);

/* These leave out a NULL text and a negative count. */
void mb_line_put_text(json_t *line, const char *key, const char *text);
void mb_line_put_count(json_t *line, const char *key, int64_t count);
void mb_line_put_time(json_t *line, const char *key, MbTime time);

/* The rest read a field. One that is absent, null or "" leaves the result as it was. Their errors
 * are MB_ERROR_INPUT, and name the key, the value and the remedy. */

/* Fails unless the line has each of the NULL-terminated `keys`. */
bool mb_line_require(const json_t *line, const char *const *keys, GError **error);

/* The text belongs to the line. */
bool mb_line_text(const json_t *line, const char *key, const char **text, GError **error);
bool mb_line_flag(const json_t *line, const char *key, bool *flag, GError **error);
bool mb_line_count(const json_t *line, const char *key, int64_t *count, GError **error);
bool mb_line_seconds(const json_t *line, const char *key, int64_t *microseconds, GError **error);

/* The position of the value, in any case, among the NULL-terminated `words`. */
bool mb_line_word(const json_t *line, const char *key, const char *const *words, int *position,
                  GError **error);

/* A time in `zone`; or, if that is NULL, whatever mb_line_put_time() may have written. */
bool mb_line_time(const json_t *line, const char *key, const MbZone *zone, MbTime *time,
                  GError **error);

/* Fails with: 'KEY' is VALUE; REMEDY. */
bool mb_line_refuse(const json_t *line, const char *key, const char *remedy, GError **error);
