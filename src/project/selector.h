/* The syntax of one selector, such as `2+tag:nightly+`. */
#pragma once

#include <glib.h>

typedef enum {
    MB_SELECT_NAME,
    MB_SELECT_TAG,
    MB_SELECT_SOURCE,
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
