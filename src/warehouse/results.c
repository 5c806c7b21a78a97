#include "mbplan/warehouse/results.h"

#include "mbplan/base/error.h"

MbRows *mb_rows_new(void)
{
    MbRows *rows = g_new0(MbRows, 1);
    rows->cells = g_ptr_array_new_with_free_func(g_free);
    return rows;
}

const char *mb_rows_text(const MbRows *rows, guint row, guint column)
{
    if (row >= rows->height || column >= rows->width) {
        return NULL;
    }
    return rows->cells->pdata[(size_t)row * rows->width + column];
}

bool mb_rows_integer(const MbRows *rows, guint row, guint column, int64_t *value, GError **error)
{
    const char *text = mb_rows_text(rows, row, column);
    gint64 number = 0;
    if (text == NULL || !g_ascii_string_to_signed(text, 10, INT64_MIN, INT64_MAX, &number, NULL)) {
        return mb_fail(error, MB_ERROR_WAREHOUSE,
                       "the warehouse answered %s where a whole number was expected",
                       text != NULL ? text : "nothing");
    }
    *value = number;
    return true;
}

void mb_rows_free(MbRows *rows)
{
    if (rows != NULL) {
        g_ptr_array_unref(rows->cells);
        g_free(rows);
    }
}

void mb_lookup_set_kind(MbLookup *lookup, const char *word)
{
    lookup->kind = g_ascii_strdown(g_str_equal(word, "BASE TABLE") ? "table" : word, -1);
    lookup->found = g_str_equal(lookup->kind, "table") ? MB_FOUND_TABLE : MB_FOUND_OTHER;
}

void mb_lookup_clear(MbLookup *lookup)
{
    g_clear_pointer(&lookup->kind, g_free);
    g_clear_pointer(&lookup->columns, g_array_unref);
    lookup->found = MB_FOUND_NOTHING;
}
