/* Typed readings of the values in a project's files. Errors start with the value's place and
 * call it `name`. */
#pragma once

#include "mbplan/base/yaml.h"

/* A value that holds a reference to its JSON. */
typedef MbValue MbOwnedValue;

MbOwnedValue mb_value_own(MbValue value);
void mb_value_release(MbOwnedValue *value);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbOwnedValue, mb_value_release)

/* Absent or null. */
bool mb_value_is_unset(MbValue value);

/* The keys of a mapping, in the order of the file. Anything else has none. */
GStrv mb_json_keys(const json_t *object);

/* The next "{{", "{%" or "{#", or the end of the text. */
const char *mb_find_tag(const char *at);

/* Whether any string in `json` holds a tag. */
bool mb_json_has_tags(json_t *json);

/* Fails with "NAME must be EXPECTED, not VALUE". */
bool mb_value_reject(MbValue value, const char *name, const char *expected, GError **error);

/* Any scalar as it was written, so `2025` and `true` can be names. NULL for anything else. */
char *mb_value_spell(MbValue value);

/* The same, but it fails where that gives NULL or nothing. */
char *mb_value_text(MbValue value, const char *name, GError **error);

/* These take quoted values too, since env_var() gives only text. */
bool mb_value_flag(MbValue value, const char *name, bool *flag, GError **error);
bool mb_value_integer(MbValue value, const char *name, int least, int most, int *number,
                      GError **error);

/* The index of the value among the NULL-terminated `choices`, in any case. */
bool mb_value_choice(MbValue value, const char *name, const char *const *choices, int *index,
                     GError **error);

/* For settings that take one value or a list of them. */
size_t mb_value_count(MbValue value);
MbValue mb_value_nth(MbValue value, size_t index);

/* Both accept a value that is unset, as an empty one. */
bool mb_value_expect_mapping(MbValue value, const char *name, GError **error);
bool mb_value_expect_list(MbValue value, const char *name, GError **error);

/* Fails at `place` with "unknown WHAT 'TYPED'", and the nearest of `known` or else a list. */
bool mb_fail_unknown(GError **error, MbPlace place, const char *what, const char *typed,
                     const char *const *known);

/* Fails unless `mapping` is one, with only `known` keys. */
bool mb_value_check_keys(MbValue mapping, const char *name, const char *const *known,
                         GError **error);

/* Runs a statement for each `key` of a mapping, in the order of the file. */
#define mb_value_foreach_key(mapping, key)                                                         \
    for (const char *(key) = json_object_iter_key(json_object_iter((mapping).json));               \
         (key) != NULL; (key) = json_object_iter_key(                                              \
                            json_object_iter_next((mapping).json, json_object_key_to_iter(key))))

/* Adds "PLACE: message" to a list of warnings. */
void mb_warn_at(GPtrArray *warnings, MbPlace place, const char *format, ...) G_GNUC_PRINTF(3, 4);
