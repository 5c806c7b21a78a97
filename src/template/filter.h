/* The filters that may follow a value in a template, such as `| as_number`. */
#pragma once

#include "cursor.h"

/* NULL unless all of `text` is one decimal number. */
json_t *mb_number_parse(const char *text);

/* Reads the name of a filter, and gives what that makes of `json`. */
json_t *mb_filter_apply(MbCursor *cursor, json_t *json, GError **error);
