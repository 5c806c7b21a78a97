#include "mbplan/state/measure.h"

#include "mbplan/base/text.h"

#include <string.h>

bool mb_checksums_compare(const char *a, const char *b)
{
    size_t columns = strcspn(a, ":");
    return a[columns] == ':' && strncmp(a, b, columns + 1) == 0;
}

static bool checksums_differ(const char *a, const char *b)
{
    return mb_checksums_compare(a, b) && strcmp(a, b) != 0;
}

static bool oldest_differs(const MbMeasure *then, const MbMeasure *now)
{
    return MIN(then->oldest, now->oldest) != MB_TIME_MIN && then->oldest != now->oldest;
}

MbShift mb_measure_shift(const MbMeasure *then, const MbMeasure *now)
{
    if (now->rows > then->rows) {
        return MB_SHIFT_GREW;
    }
    if (then->loaded_at != MB_TIME_MIN && now->loaded_at > then->loaded_at) {
        return MB_SHIFT_RELOADED;
    }
    if (now->rows < then->rows) {
        return MB_SHIFT_SHRANK;
    }
    bool differs = checksums_differ(then->checksum, now->checksum) || oldest_differs(then, now);
    return differs ? MB_SHIFT_ALTERED : MB_SHIFT_NONE;
}

char *mb_shift_describe(const char *table, const MbMeasure *then, const MbMeasure *now,
                        const char *when)
{
    MbPhrase rows = mb_count(now->rows, "row", "rows");
    switch (mb_measure_shift(then, now)) {
    case MB_SHIFT_RELOADED:
        return g_strdup_printf("%s has rows loaded at %s; the latest %s was %s", table,
                               mb_time_iso(now->loaded_at).text, when,
                               mb_time_iso(then->loaded_at).text);
    case MB_SHIFT_ALTERED:
        return g_strdup_printf("%s has %s as %s, but their %s differs", table, rows.text, when,
                               oldest_differs(then, now) ? "oldest event time" : "checksum");
    default:
        return g_strdup_printf("%s has %s, %s %s", table, rows.text, mb_number(then->rows).text,
                               when);
    }
}

static void clear_input(void *input)
{
    g_free(((MbInputCount *)input)->table);
}

GArray *mb_inputs_new(void)
{
    return mb_array_new(sizeof(MbInputCount), clear_input);
}

MbInputCount *mb_inputs_of(const GArray *inputs, const char *table)
{
    for (guint i = 0; inputs != NULL && i < inputs->len; i++) {
        if (g_str_equal(g_array_index(inputs, MbInputCount, i).table, table)) {
            return &g_array_index(inputs, MbInputCount, i);
        }
    }
    return NULL;
}

void mb_inputs_put(GArray *inputs, const char *table, MbWindow window, MbMeasure measure)
{
    MbInputCount *earlier = mb_inputs_of(inputs, table);
    if (earlier != NULL) {
        *earlier = (MbInputCount){earlier->table, window, measure};
    } else {
        g_array_append_vals(inputs, &(MbInputCount){g_strdup(table), window, measure}, 1);
    }
}

const MbMeasure *mb_inputs_find(const GArray *inputs, const char *table, MbWindow window)
{
    const MbInputCount *count = mb_inputs_of(inputs, table);
    return count != NULL && mb_window_equal(count->window, window) ? &count->measure : NULL;
}

bool mb_inputs_loaded_since(const GArray *inputs, MbTime time)
{
    bool was = false;
    mb_foreach (const MbInputCount, count, inputs) {
        was |= count->measure.loaded_at >= time;
    }
    return was;
}
