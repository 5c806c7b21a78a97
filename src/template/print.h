/* Values as Jinja prints them, which is as Python does: True, None, 1.0, ['a', 'b']. */
#pragma once

#include <glib.h>
#include <jansson.h>

/* Appends `value`, and stops early once `out` is longer than MB_MAX_FILE_BYTES. */
void mb_print_as_jinja(json_t *value, GString *out);
