/* What to keep of a JSON value while it is being read. An empty filter keeps all of it. */
#pragma once

#include <jansson.h>

typedef struct MbJsonFilter {
    /* If the value is an object: the filter of its member `key`, or NULL to leave that out. What
     * is left out must still be valid. The items of an array are always kept whole. */
    const struct MbJsonFilter *(*of_member)(const char *key);
    const struct MbJsonFilter *of_each; /* In place of that, one filter for every member. */
    /* Called as soon as a member is complete. Its result, a new reference, takes its place. */
    json_t *(*reduce)(const char *key, const json_t *value);
} MbJsonFilter;

static const MbJsonFilter mb_json_whole = {0};
