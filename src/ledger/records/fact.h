/* A fact is a record of which only the newest account counts, such as the columns of a table. In
 * memory it is its line of JSON, with these fields in order: the kind, "target", and those that its
 * kind lists. One of those must be "at", the time that decides which account is the newest. */
#pragma once

#include "fields.h"

/* Checks one field. Unless that is left out, it sets `value` to its standard form. */
typedef bool (*MbFieldReader)(const json_t *line, const char *key, json_t **value, GError **error);

bool mb_fact_text(const json_t *line, const char *key, json_t **value, GError **error);
bool mb_fact_flag(const json_t *line, const char *key, json_t **value, GError **error);
bool mb_fact_time(const json_t *line, const char *key, json_t **value, GError **error);

typedef enum {
    MB_FIELD_OPTIONAL,
    MB_FIELD_REQUIRED,
    MB_FIELD_IN_UID, /* Required text that says, beside the target and "model", what it is about. */
} MbFieldRole;

enum {
    MB_MAX_FACT_FIELDS = 8
};

typedef struct {
    const char *name;
    struct {
        const char *name; /* NULL ends the list. */
        MbFieldReader read;
        MbFieldRole role;
    } fields[MB_MAX_FACT_FIELDS + 1];
} MbFactKind;

/* `line` in its standard form, on `target` unless it names one. Errors are MB_ERROR_INPUT. */
json_t *mb_fact_decode(const MbFactKind *kind, const json_t *line, const char *target,
                       GError **error);

/* The MB_FIELD_IN_UID fields, joined. */
char *mb_fact_uid(const MbFactKind *kind, const json_t *fact);

/* A field of a fact that mb_fact_decode() has accepted. */
MbTime mb_fact_time_of(const json_t *fact, const char *key);

/* Whether `told` replaces `known`, which may be NULL. */
bool mb_fact_is_newer(const json_t *told, const json_t *known);
