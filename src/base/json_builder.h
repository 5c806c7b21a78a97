/* Makes Jansson's values of what YAJL parses, as far as a filter keeps them. */
#pragma once

#include "mbplan/base/json_filter.h"

#include <glib.h>
#include <yajl/yajl_parse.h>

typedef struct {
    GArray *open;               /* The objects and arrays that are being kept, outermost first. */
    size_t skipped;             /* How many more are open inside those, and are left out. */
    GString *keys;              /* The current key of each open object, each ended by a NUL. */
    const MbJsonFilter *filter; /* Of the next value. NULL leaves it out. */
    json_t *root;               /* NULL until the document is complete. */
    size_t values;              /* How many have begun, kept or not. */
    const char *refusal;        /* Why a callback stopped the parser. */
    json_t *recent[1021];       /* Strings that may come again, by their hash. */
} MbJsonBuilder;

/* Their context is an MbJsonBuilder. */
extern const yajl_callbacks mb_json_builder_callbacks;

MbJsonBuilder mb_json_builder_start(const MbJsonFilter *filter);
void mb_json_builder_clear(MbJsonBuilder *builder);
