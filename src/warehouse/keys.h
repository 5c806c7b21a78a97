/* Reading a target's connection keys. Returned strings belong to the caller. */
#pragma once

#include "mbplan/warehouse/connection.h"

/* A key as text, even if it was written as a number; NULL if it is absent or empty. It is the first
 * of `name` and `synonym`, which may be NULL. */
char *mb_key_text(const MbConnOptions *options, const char *name, const char *synonym);

/* Any value, such as a setting that is passed on: text as it is, and the rest as JSON. */
char *mb_key_spell(const json_t *value);

/* The file that `written` names, from the project's folder or, after "~/", from the home folder. */
char *mb_key_path(const MbConnOptions *options, const char *written);
