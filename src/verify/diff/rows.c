/* The rows that --rows asks for. They are the only ones that leave the warehouse. */
#include "comparer.h"

static void clear_row(void *element)
{
    MbDifferingRow *row = element;
    g_strfreev(row->columns);
    g_strfreev(row->key);
    g_clear_pointer(&row->in_table, g_ptr_array_unref);
    g_clear_pointer(&row->expected, g_ptr_array_unref);
}

GArray *mb_differing_rows_new(void)
{
    return mb_array_new(sizeof(MbDifferingRow), clear_row);
}

static GStrv compared_columns(const MbSqlDiff *sql)
{
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    mb_foreach (const MbDiffColumn, column, sql->columns) {
        if (mb_sql_diff_compares(sql, column)) {
            g_strv_builder_add(names, column->name);
        }
    }
    return g_strv_builder_end(names);
}

static GPtrArray *values_of(const MbRows *found, guint index)
{
    GPtrArray *values = g_ptr_array_new_with_free_func(g_free);
    for (guint column = MB_DIFF_ROW_FIRST_VALUE; column < found->width; column++) {
        g_ptr_array_add(values, g_strdup(mb_rows_text(found, index, column)));
    }
    return values;
}

static bool read_row(const MbSqlDiff *sql, const MbRows *found, guint index, MbDifferingRow *row,
                     GError **error)
{
    *row = (MbDifferingRow){sql->batch, compared_columns(sql), .key = mb_comparer_key(sql)};
    if (!mb_rows_integer(found, index, MB_DIFF_ROW_IN_TABLE, &row->held, error) ||
        !mb_rows_integer(found, index, MB_DIFF_ROW_EXPECTED, &row->wanted, error)) {
        return false;
    }
    *(row->held > row->wanted ? &row->in_table : &row->expected) = values_of(found, index);
    return true;
}

/* Moves the values of `next` into `row`, if they are the two sides of one row that has changed. */
static bool pair(MbDifferingRow *row, MbDifferingRow *next)
{
    bool are_two_sides =
        row->key[0] != NULL && row->held + next->held == 1 && row->wanted + next->wanted == 1;
    if (are_two_sides) {
        GPtrArray **side = next->in_table != NULL ? &next->in_table : &next->expected;
        *(row->in_table == NULL ? &row->in_table : &row->expected) = g_steal_pointer(side);
        row->held = row->wanted = 1;
    }
    return are_two_sides;
}

bool mb_compare_rows(const MbComparer *comparer, MbReader *reader, const MbDifference *difference,
                     guint most, GArray *rows, GError **error)
{
    MbSqlDiff sql = mb_comparer_sql(comparer, difference);
    g_auto(GStrv) key = mb_comparer_key(&sql);
    int64_t limit = (int64_t)(most - rows->len) * (key[0] != NULL ? 2 : 1);
    g_autoptr(MbRows) found =
        mb_comparer_query(comparer, reader, mb_sql_diff_rows(&sql, limit), error);
    bool ok = found != NULL;
    for (guint i = 0; ok && i < found->height; i++) {
        MbDifferingRow row;
        ok = read_row(&sql, found, i, &row, error);
        bool has_same_key = i > 0 && g_strcmp0(mb_rows_text(found, i, MB_DIFF_ROW_KEY),
                                               mb_rows_text(found, i - 1, MB_DIFF_ROW_KEY)) == 0;
        if (!ok ||
            (has_same_key && pair(&g_array_index(rows, MbDifferingRow, rows->len - 1), &row))) {
            clear_row(&row);
        } else {
            g_array_append_val(rows, row);
        }
    }
    g_array_set_size(rows, MIN(rows->len, most));
    return ok;
}
