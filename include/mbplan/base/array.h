/* Making, walking and sorting GLib's arrays. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* An array of elements of `size` bytes. `clear`, which may be NULL, is given each one that leaves.
 */
static inline GArray *mb_array_new(guint size, GDestroyNotify clear)
{
    GArray *array = g_array_new(FALSE, FALSE, size);
    g_array_set_clear_func(array, clear);
    return array;
}

/* Loops that declare `Type *item` and point it at each element in turn: of a GArray of Type, and of
 * a GPtrArray of pointers to Type. The array must not change its length meanwhile.
 * NOLINTBEGIN(bugprone-macro-parentheses) */
#define mb_foreach(Type, item, array)                                                              \
    for (Type *item = (void *)(array)->data; item - (Type *)(void *)(array)->data < (array)->len;  \
         item++)
#define mb_foreach_ptr(Type, item, array)                                                          \
    for (Type *const *item##_at = (void *)(array)->pdata, *item = NULL;                            \
         (void **)item##_at - (array)->pdata < (array)->len && (item = *item##_at, true);          \
         item##_at++)
/* NOLINTEND(bugprone-macro-parentheses) */

/* -1, 0 or 1, for sorting. */
static inline int mb_compare(int64_t a, int64_t b)
{
    return (a > b) - (a < b);
}

/* For sorting an array whose elements start with an int64_t, such as a time or a window. */
static inline int mb_compare_first_member(const void *a, const void *b)
{
    return mb_compare(*(const int64_t *)a, *(const int64_t *)b);
}

/* In an array that is sorted by the int64_t at `offset` of each element: the index of the first
 * whose number is above `number`, or its length. */
static inline guint mb_array_first_above(const GArray *array, size_t offset, int64_t number)
{
    size_t size = g_array_get_element_size((GArray *)array);
    guint low = 0;
    for (guint high = array->len; low < high;) {
        guint middle = low + (high - low) / 2;
        if (*(const int64_t *)(const void *)(array->data + middle * size + offset) > number) {
            high = middle;
        } else {
            low = middle + 1;
        }
    }
    return low;
}
