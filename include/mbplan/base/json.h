/* Reading JSON whose form is not known in advance. */
#pragma once

#include <jansson.h>

/* The member under `key` if it is a string, or NULL. `object` may be anything, or NULL. */
static inline const char *mb_json_text(const json_t *object, const char *key)
{
    return json_string_value(json_object_get(object, key));
}
