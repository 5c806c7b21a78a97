/* Reads a comparison by slice into the batches of a classic incremental model. */
#include "comparer.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/dialect/write/alter.h"

bool mb_comparer_has_load_times(const MbComparer *comparer)
{
    return mb_sql_diff_has_load_times(&(MbSqlDiff){&comparer->sql, .columns = comparer->columns});
}

char *mb_comparer_column_changes(const MbComparer *comparer)
{
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(&comparer->sql);
    return mb_column_changes_describe(&changes);
}

static MbWindow batch_of(const MbComparer *comparer, int64_t slice)
{
    MbTime start = mb_sql_slice_start(&comparer->sql, slice);
    return start != MB_TIME_MIN ? mb_grid_batch(&comparer->sql.model->grid, start) : MB_NO_WINDOW;
}

/* `by_start` leads from a batch's start to its index in `windows`. */
static MbClassicWindow *window_for(GArray *windows, GHashTable *by_start, MbWindow batch)
{
    void *index = NULL;
    if (!g_hash_table_lookup_extended(by_start, &batch.start, NULL, &index)) {
        index = GUINT_TO_POINTER(windows->len);
        g_hash_table_insert(by_start, g_memdup2(&batch.start, sizeof batch.start), index);
        g_array_append_vals(windows, &(MbClassicWindow){.difference.window = batch}, 1);
    }
    return &g_array_index(windows, MbClassicWindow, GPOINTER_TO_UINT(index));
}

static bool add_slice(const MbComparer *comparer, const MbRows *summary, guint row, GArray *windows,
                      GHashTable *by_start, GError **error)
{
    int64_t of[MB_SLICE_COLUMNS] = {0};
    for (guint i = 0; i < MB_SLICE_COLUMNS; i++) {
        if (!mb_rows_integer(summary, row, summary->width - MB_SLICE_COLUMNS + i, &of[i], error)) {
            return false;
        }
    }
    MbClassicWindow *window =
        window_for(windows, by_start, batch_of(comparer, of[MB_SLICE_NUMBER]));
    window->due += of[MB_SLICE_DUE];
    window->replaced += of[MB_SLICE_REPLACED];
    window->moved += of[MB_SLICE_MOVED];
    window->repeats += of[MB_SLICE_REPEATS];
    window->sharing += of[MB_SLICE_SHARING];
    window->partners = mb_window_hull(window->partners, batch_of(comparer, of[MB_SLICE_FIRST]));
    window->partners = mb_window_hull(window->partners, batch_of(comparer, of[MB_SLICE_LAST]));
    return mb_comparer_add_counts(summary, row, &window->difference, error);
}

/* `pairs` has a row of numbers for each window. */
static bool add_pairs(const MbComparer *comparer, const MbRows *rows, GHashTable *by_start,
                      int64_t *pairs, GError **error)
{
    guint width = comparer->columns->len + 1;
    for (guint row = 0; row < rows->height; row++) {
        int64_t cells[3] = {0};
        for (guint i = 0; i < G_N_ELEMENTS(cells); i++) {
            if (!mb_rows_integer(rows, row, i, &cells[i], error)) {
                return false;
            }
        }
        MbWindow batch = batch_of(comparer, cells[2]);
        void *index = NULL;
        if (g_hash_table_lookup_extended(by_start, &batch.start, NULL, &index)) {
            pairs[(size_t)GPOINTER_TO_UINT(index) * width +
                  (size_t)CLAMP(cells[0], 0, width - 1)] += cells[1];
        }
    }
    return true;
}

static int64_t most_changed(const MbDifference *difference)
{
    return MIN(difference->only_in_table - difference->copies, difference->only_expected);
}

static bool find_changes(const MbComparer *comparer, MbReader *reader, const MbDifference *all,
                         GArray *windows, GHashTable *by_start, GError **error)
{
    guint width = comparer->columns->len + 1;
    g_autofree int64_t *pairs = g_new0(int64_t, (size_t)windows->len * width + 1);
    bool has_any = false;
    mb_foreach (const MbClassicWindow, window, windows) {
        has_any |= window->due > 0 && most_changed(&window->difference) > 0;
    }
    MbSqlDiff sql = mb_comparer_sql(comparer, all);
    g_auto(GStrv) key = mb_comparer_key(&sql);
    g_autoptr(MbRows) rows =
        has_any ? mb_comparer_query(comparer, reader,
                                    mb_sql_diff_pairs(&sql, (const char *const *)key), error)
                : mb_rows_new();
    if (rows == NULL || !add_pairs(comparer, rows, by_start, pairs, error)) {
        return false;
    }
    for (guint i = 0; i < windows->len; i++) {
        MbClassicWindow *window = &g_array_index(windows, MbClassicWindow, i);
        MbDifference *difference = &window->difference;
        difference->changed = MIN(pairs[(size_t)i * width], most_changed(difference));
        difference->moved = MIN(window->moved, mb_difference_lost(difference));
        difference->columns = mb_comparer_differing(comparer, &pairs[(size_t)i * width]);
        difference->load_stamps = g_strdupv(all->load_stamps);
    }
    return true;
}

GArray *mb_compare_by_slice(const MbComparer *comparer, MbReader *reader, MbDifference *all,
                            MbTime new_from, GError **error)
{
    g_autoptr(MbRows) summary = NULL;
    MbComparer by_slice = *comparer;
    by_slice.summary_by_slice = &summary;
    by_slice.new_from = new_from;
    if (!mb_sql_diff_has_slices(&(MbSqlDiff){&comparer->sql, .columns = comparer->columns})) {
        mb_fail(error, MB_ERROR_REFUSED, "its event_time is not a column that its table stores");
        return NULL;
    }
    mb_difference_start_lists(all);
    g_autoptr(GArray) windows = mb_classic_windows_new();
    g_autoptr(GHashTable) by_start =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, NULL);
    bool ok = mb_comparer_count(&by_slice, reader, all, error);
    for (guint row = 0; ok && row < summary->height; row++) {
        ok = add_slice(comparer, summary, row, windows, by_start, error);
    }
    ok = ok && find_changes(&by_slice, reader, all, windows, by_start, error);
    g_array_sort(windows, mb_compare_first_member);
    return ok ? g_steal_pointer(&windows) : NULL;
}
