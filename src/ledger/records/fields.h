/* One line of JSON Lines: its kinds, and reading and writing its fields. */
#pragma once

#include "ledger/store/database.h"

#include "mbplan/ledger/exchange.h"

#include <jansson.h>

/* What a ledger exports is a list of these. To add one, write a line_NAME.c and list it in
 * exchange.c. */
typedef struct {
    const char *name;
    const char *rows; /* The query that yields a row per line, in an order that import keeps. */

    /* Adds the row's fields to `line`. */
    bool (*write)(const MbQuery *row, json_t *line, GError **error);

    /* Restores what `write` wrote. Doing so again, or in another order, must change nothing. */
    bool (*read)(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                 GError **error);
} MbLineKind;

extern const MbLineKind mb_line_entry;
extern const MbLineKind mb_line_first_build;
extern const MbLineKind mb_line_columns;
extern const MbLineKind mb_line_notice;
extern const MbLineKind mb_line_memo;

/* An entry that a person or another tool wrote. */
bool mb_line_read_plain(MbLedger *ledger, const json_t *line, MbImport *import, bool *added,
                        GError **error);

/* These leave out a NULL text and an MB_UNKNOWN count. */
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
