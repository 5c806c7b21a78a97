#include "mbplan/time/windows.h"

#include "mbplan/base/array.h"

#include <stddef.h>

G_STATIC_ASSERT(offsetof(MbWindows, at) == offsetof(GArray, data));
G_STATIC_ASSERT(offsetof(MbWindows, len) == offsetof(GArray, len));

MbWindows *mb_windows_new(void)
{
    return (MbWindows *)g_array_new(FALSE, FALSE, sizeof(MbWindow));
}

void mb_windows_free(MbWindows *set)
{
    if (set != NULL) {
        g_array_unref((GArray *)set);
    }
}

/* The index of the first window that ends after `time`, or the length if none does. */
static guint first_ending_after(const MbWindows *set, MbTime time)
{
    /* A set that is built in time order is only ever asked about its last window. */
    if (set->len >= 2 && set->at[set->len - 2].end <= time) {
        return set->at[set->len - 1].end > time ? set->len - 1 : set->len;
    }
    return mb_array_first_above((const GArray *)set, offsetof(MbWindow, end), time);
}

/* Puts `count` windows in the place of those from `first` up to `past`. */
static void splice(MbWindows *set, guint first, guint past, const MbWindow *windows, guint count)
{
    GArray *array = (GArray *)set;
    guint overwritten = MIN(past - first, count);
    for (guint i = 0; i < overwritten; i++) {
        g_array_index(array, MbWindow, first + i) = windows[i];
    }
    if (count > overwritten) {
        g_array_insert_vals(array, past, windows + overwritten, count - overwritten);
    } else if (past - first > count) {
        g_array_remove_range(array, first + count, past - first - count);
    }
}

void mb_windows_add(MbWindows *set, MbWindow window)
{
    if (mb_window_is_empty(window)) {
        return;
    }
    guint first = first_ending_after(set, window.start - 1);
    guint past = first;
    for (; past < set->len && set->at[past].start <= window.end; past++) {
        window = mb_window_hull(window, set->at[past]);
    }
    splice(set, first, past, &window, 1);
}

void mb_windows_add_all(MbWindows *set, const MbWindows *more)
{
    /* Merged into a new set: inserting one by one would be quadratic when the two interleave. */
    g_autoptr(MbWindows) merged = mb_windows_new();
    for (guint i = 0, j = 0; i < set->len || j < more->len;) {
        bool own_is_next = j == more->len || (i < set->len && set->at[i].start < more->at[j].start);
        mb_windows_add(merged, own_is_next ? set->at[i++] : more->at[j++]);
    }
    splice(set, 0, set->len, merged->at, merged->len);
}

void mb_windows_remove(MbWindows *set, MbWindow window)
{
    if (!mb_windows_overlap(set, window)) {
        return;
    }
    guint first = first_ending_after(set, window.start);
    guint past = first + 1;
    while (past < set->len && set->at[past].start < window.end) {
        past++;
    }
    MbWindow kept[2];
    guint count = 0;
    if (set->at[first].start < window.start) {
        kept[count++] = (MbWindow){set->at[first].start, window.start};
    }
    if (set->at[past - 1].end > window.end) {
        kept[count++] = (MbWindow){window.end, set->at[past - 1].end};
    }
    splice(set, first, past, kept, count);
}

void mb_windows_clip(MbWindows *set, MbWindow window)
{
    mb_windows_remove(set, (MbWindow){window.end, INT64_MAX});
    mb_windows_remove(set, (MbWindow){INT64_MIN, window.start});
}

bool mb_windows_overlap(const MbWindows *set, MbWindow window)
{
    guint first = first_ending_after(set, window.start);
    return first < set->len && mb_window_overlaps(set->at[first], window);
}

bool mb_windows_cover(const MbWindows *set, MbWindow window)
{
    if (mb_window_is_empty(window)) {
        return true;
    }
    guint first = first_ending_after(set, window.start);
    return first < set->len && set->at[first].start <= window.start &&
           set->at[first].end >= window.end;
}

MbWindow mb_windows_hull(const MbWindows *set)
{
    if (set->len == 0) {
        return (MbWindow){0};
    }
    return (MbWindow){set->at[0].start, set->at[set->len - 1].end};
}

void mb_windows_remove_all(MbWindows *set, const MbWindows *unwanted)
{
    for (guint i = 0; i < unwanted->len; i++) {
        mb_windows_remove(set, unwanted->at[i]);
    }
}
