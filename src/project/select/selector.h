/* One selector, such as `2+tag:nightly+`. */
#pragma once

#include "mbplan/project/graph/graph.h"

typedef enum {
    MB_SELECT_NAME,
    MB_SELECT_TAG,
    MB_SELECT_SOURCE,
    MB_SELECT_PATH,
    MB_SELECT_FILE,
    MB_SELECT_PACKAGE,
    MB_SELECT_MATERIALIZED,
    MB_SELECT_STRATEGY,
} MbSelectBy;

typedef struct {
    MbSelectBy by;
    char *pattern;    /* A name or a glob. */
    guint upstream;   /* How many steps to follow: none, a number, or G_MAXUINT. */
    guint downstream; /* Likewise. */
} MbSelector;

static inline void mb_selector_clear(MbSelector *selector)
{
    g_clear_pointer(&selector->pattern, g_free);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(MbSelector, mb_selector_clear)

/* Any text is a selector, though it may match nothing. Spaces and commas are not split here. */
MbSelector mb_selector_parse(const char *text);

/* Whether the selector means the node itself, before any step up or down. */
bool mb_selector_matches(const MbSelector *selector, const MbNode *node);
