/* A set of instants, held as sorted windows that neither touch nor overlap. */
#pragma once

#include "mbplan/time/instant.h"

/* Laid out as the head of a GArray, so it can be read in place. Only these functions change it. */
typedef struct {
    const MbWindow *at;
    guint len;
} MbWindows;

MbWindows *mb_windows_new(void);
void mb_windows_free(MbWindows *set);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(MbWindows, mb_windows_free)

/* Adding in time order takes constant time. Empty windows are ignored. */
void mb_windows_add(MbWindows *set, MbWindow window);
void mb_windows_add_all(MbWindows *set, const MbWindows *more);
void mb_windows_remove(MbWindows *set, MbWindow window);
void mb_windows_remove_all(MbWindows *set, const MbWindows *unwanted);

/* Drops whatever lies outside `window`. */
void mb_windows_clip(MbWindows *set, MbWindow window);

bool mb_windows_overlap(const MbWindows *set, MbWindow window);
bool mb_windows_cover(const MbWindows *set, MbWindow window);

/* From the first instant to the last; empty for an empty set. */
MbWindow mb_windows_hull(const MbWindows *set);
