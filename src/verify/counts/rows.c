#include "mbplan/verify/counts/rows.h"

#include "mbplan/base/error.h"
#include "mbplan/base/log.h"
#include "mbplan/dialect/row_counts.h"

#include <inttypes.h>

/* The rows of one slice of time, or of one date. */
typedef struct {
    MbTime start; /* A date or a local time is taken as if it were in UTC, here and in `oldest`. */
    int64_t rows;
    MbTime loaded_at;
    uint64_t hash;
    MbTime oldest;
} Slice;

typedef struct {
    const MbModel *model;
    MbWindow window;
} Want;

struct MbRowCounts {
    const MbTable *table;
    const MbModel *writer;            /* The table's own model, once that has wanted a window. */
    MbWindows *where[MB_COUNT_KINDS]; /* What is wanted, as each kind of time spells it. */
    MbTime slice;                     /* Divides a day, and every boundary that was wanted. */
    GArray *unplaced; /* Each Want that came before the zone of dbt's session was known. */
    guint windows_wanted;
    bool hash, never_hash;
    const MbModel *witness; /* It gets a hash, though no setting asks for one. */
    GStrv unique_key;

    GArray *found[MB_COUNT_KINDS], *repeats[MB_COUNT_KINDS]; /* Slice, in time order. */
    guint columns_hash;
};

MbRowCounts *mb_row_counts_new(const MbTable *table)
{
    MbRowCounts *counts = g_new(MbRowCounts, 1);
    *counts = (MbRowCounts){.table = table, .slice = MB_DAY};
    counts->unplaced = g_array_new(FALSE, FALSE, sizeof(Want));
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        counts->where[kind] = mb_windows_new();
        counts->found[kind] = g_array_new(FALSE, FALSE, sizeof(Slice));
        counts->repeats[kind] = g_array_new(FALSE, FALSE, sizeof(Slice));
    }
    return counts;
}

void mb_row_counts_free(MbRowCounts *counts)
{
    if (counts == NULL) {
        return;
    }
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        mb_windows_free(counts->where[kind]);
        g_array_unref(counts->found[kind]);
        g_array_unref(counts->repeats[kind]);
    }
    g_array_unref(counts->unplaced);
    g_free(counts);
}

static int64_t common_divisor(int64_t a, int64_t b)
{
    while (b != 0) {
        int64_t rest = a % b;
        a = b;
        b = rest;
    }
    return ABS(a);
}

/* A window's start or end, as a time of that kind. Event times are measured to the second, and
 * recorded windows need not be. */
static MbTime bound_as(int kind, const MbRowCounts *counts, const MbModel *model, MbTime time)
{
    if (time <= MB_TIME_MIN || time >= MB_TIME_MAX) {
        return time < 0 ? MB_PLAUSIBLE_TIMES.start : MB_PLAUSIBLE_TIMES.end;
    }
    time -= time % MB_SECOND;
    if (kind == MB_COUNT_LOCAL_TIMES) {
        return mb_sql_local_time(mb_sql_local_zone(model, counts->table), time);
    }
    return kind == MB_COUNT_DATES ? mb_sql_day(mb_sql_day_zone(model, counts->table), time) : time;
}

static MbWindow window_as(int kind, const MbRowCounts *counts, const MbModel *model,
                          MbWindow window)
{
    return (MbWindow){bound_as(kind, counts, model, window.start),
                      bound_as(kind, counts, model, window.end)};
}

/* The instant that a time of that kind stands for. */
static MbTime instant_of(int kind, const MbRowCounts *counts, const MbModel *model, MbTime time)
{
    const MbZone *zone = kind == MB_COUNT_DATES         ? mb_sql_day_zone(model, counts->table)
                         : kind == MB_COUNT_LOCAL_TIMES ? mb_sql_local_zone(model, counts->table)
                                                        : NULL;
    return zone != NULL ? mb_zone_instant(zone, mb_zone_civil(mb_zone_utc(), time)) : time;
}

static bool wants_hash(const MbRowCounts *counts, const MbModel *model)
{
    return !counts->never_hash &&
           (counts->table->checksum || model->table.checksum || model == counts->witness);
}

static void cut_slices_at(MbRowCounts *counts, const MbModel *model, MbTime time)
{
    counts->slice = common_divisor(counts->slice, bound_as(MB_COUNT_INSTANTS, counts, model, time));
    counts->slice =
        common_divisor(counts->slice, bound_as(MB_COUNT_LOCAL_TIMES, counts, model, time));
}

/* A repeated key is traced to its batch by its slice, however many batches were wanted as one. */
static void cut_slices_between_batches(MbRowCounts *counts, const MbModel *model)
{
    const MbWindows *wanted = counts->where[MB_COUNT_INSTANTS];
    for (guint i = 0; i < wanted->len; i++) {
        for (MbTime at = wanted->at[i].start; at < wanted->at[i].end;
             at = mb_grid_batch(&model->grid, at).end) {
            cut_slices_at(counts, model, at);
        }
    }
}

static void place(MbRowCounts *counts, const MbModel *model, MbWindow window)
{
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        mb_windows_add(counts->where[kind], window_as(kind, counts, model, window));
    }
    cut_slices_at(counts, model, window.start);
    cut_slices_at(counts, model, window.end);
}

void mb_row_counts_want(MbRowCounts *counts, const MbModel *model, MbWindow window)
{
    if (mb_table_awaits_zone(counts->table)) {
        g_array_append_vals(counts->unplaced, &(Want){model, window}, 1);
    } else {
        place(counts, model, window);
    }
    counts->windows_wanted++;
    if (counts->table == &model->table) {
        counts->writer = model;
    }
    counts->hash |= wants_hash(counts, model);
}

void mb_row_counts_want_reads(MbRowCounts *counts, const MbModel *model, const MbInput *input,
                              MbWindow window)
{
    for (MbTime start = window.start; start < window.end;) {
        MbWindow batch = mb_grid_batch(&model->grid, start);
        mb_row_counts_want(counts, model,
                           mb_model_reads(model, input->before, input->after, batch));
        start = batch.end;
    }
}

void mb_row_counts_add_hash(MbRowCounts *counts, const MbModel *model)
{
    counts->witness = model;
    counts->hash |= wants_hash(counts, model);
}

void mb_row_counts_leave_out_hash(MbRowCounts *counts)
{
    counts->never_hash = true;
    counts->hash = false;
}

void mb_row_counts_want_everything(MbRowCounts *counts)
{
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        mb_windows_add(counts->where[kind], MB_PLAUSIBLE_TIMES);
    }
    mb_row_counts_leave_out_hash(counts);
}

void mb_row_counts_want_repeats(MbRowCounts *counts, GStrv unique_key)
{
    counts->unique_key = unique_key;
}

bool mb_row_counts_has(const MbRowCounts *counts, const MbModel *model, MbWindow window)
{
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        MbWindow own = window_as(kind, counts, model, window);
        if (!mb_windows_cover(counts->where[kind], own) || own.start % counts->slice != 0 ||
            own.end % counts->slice != 0) {
            return false;
        }
    }
    return counts->hash || !wants_hash(counts, model);
}

static bool read_optional(const MbRows *rows, guint row, guint column, int64_t *value,
                          GError **error)
{
    return mb_rows_text(rows, row, column) == NULL ||
           mb_rows_integer(rows, row, column, value, error);
}

static bool add_row(MbRowCounts *counts, const MbRows *rows, guint row, GError **error)
{
    static const int64_t no_load = MB_TIME_MIN / 1000;
    int64_t kind = 0;
    int64_t number = 0;
    int64_t count = 0;
    int64_t loaded = no_load;
    int64_t hash = 0;
    int64_t oldest = 0;
    if (!mb_rows_integer(rows, row, 0, &kind, error) ||
        !mb_rows_integer(rows, row, 1, &number, error) ||
        !mb_rows_integer(rows, row, 2, &count, error) ||
        !read_optional(rows, row, 3, &loaded, error) ||
        !read_optional(rows, row, 4, &hash, error) ||
        !read_optional(rows, row, 5, &oldest, error)) {
        return false;
    }
    MbTime width = kind % MB_COUNT_KINDS == MB_COUNT_DATES ? MB_DAY : counts->slice;
    if (kind < 0 || kind / MB_COUNT_KINDS > 1 || number < MB_TIME_MIN / width ||
        number > MB_TIME_MAX / width || oldest < MB_TIME_MIN / MB_SECOND ||
        oldest > MB_TIME_MAX / MB_SECOND) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "the warehouse counted rows in no window");
    }
    bool has_load = loaded > no_load && loaded < -no_load;
    Slice slice = {number * width, count, has_load ? loaded * 1000 : MB_TIME_MIN, (uint64_t)hash,
                   oldest * MB_SECOND};
    GArray **by_kind = kind < MB_COUNT_KINDS ? counts->found : counts->repeats;
    g_array_append_val(by_kind[kind % MB_COUNT_KINDS], slice);
    return true;
}

static bool take_rows(MbRowCounts *counts, const MbRows *rows, GError **error)
{
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        g_array_set_size(counts->found[kind], 0);
        g_array_set_size(counts->repeats[kind], 0);
    }
    for (guint row = 0; row < rows->height; row++) {
        if (!add_row(counts, rows, row, error)) {
            return false;
        }
    }
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        g_array_sort(counts->found[kind], mb_compare_first_member);
    }
    return true;
}

static guint hash_columns(const GArray *columns)
{
    guint hash = 0;
    mb_foreach (const MbColumn, column, columns) {
        hash = (hash * 31 + g_str_hash(column->name)) * 31 + g_str_hash(column->type);
    }
    return hash;
}

static bool receive_counts(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    return take_rows(question->result, answer->rows, error);
}

static MbSqlRowCounts sql_for(const MbRowCounts *counts, const MbDialect *dialect,
                              MbKnownColumns *known_columns)
{
    return (MbSqlRowCounts){
        .dialect = dialect,
        .table = counts->table,
        .known_columns = known_columns,
        .where = counts->where,
        .slice_seconds = counts->slice / MB_SECOND,
        .hash = counts->hash,
        .unique_key = counts->unique_key,
        .is_one_window = counts->windows_wanted == 1,
    };
}

bool mb_row_counts_ask(MbRowCounts *counts, MbReader *reader, MbKnownColumns *known_columns,
                       MbTimeout timeout, GError **error)
{
    g_autofree char *name = mb_relation_describe(&counts->table->relation);
    const GArray *columns = g_hash_table_lookup(known_columns, counts->table->key);
    mb_foreach (const Want, want, counts->unplaced) {
        place(counts, want->model, want->window);
    }
    g_array_set_size(counts->unplaced, 0);
    if (counts->where[MB_COUNT_INSTANTS]->len == 0) {
        return true;
    }
    if (columns == NULL) {
        return mb_fail(error, MB_ERROR_WAREHOUSE, "cannot count %s: it does not exist", name);
    }
    mb_log(MB_LOG_DEBUG, "counting %s", counts->table->key);
    counts->columns_hash = hash_columns(columns);
    if (counts->unique_key != NULL && counts->writer != NULL) {
        cut_slices_between_batches(counts, counts->writer);
    }
    MbSqlRowCounts sql = sql_for(counts, reader->dialect, known_columns);
    GPtrArray *statements = mb_sql_row_counts(&sql, error);
    if (statements == NULL) {
        g_prefix_error(error, "cannot count %s: ", name);
        return false;
    }
    mb_reader_ask(reader, (MbQuestion){MB_ASK_ROWS, counts->table, statements,
                                       g_strconcat("cannot count ", name, NULL), timeout,
                                       receive_counts, counts, .error = error});
    return true;
}

char *mb_row_counts_expression(MbRowCounts *counts, const MbDialect *dialect,
                               MbKnownColumns *known_columns, GError **error)
{
    mb_row_counts_leave_out_hash(counts);
    MbSqlRowCounts sql = sql_for(counts, dialect, known_columns);
    return mb_sql_row_counts_as_text(&sql, error);
}

bool mb_row_counts_take_text(MbRowCounts *counts, const char *text, GError **error)
{
    g_auto(GStrv) cells = g_strsplit(text, " ", -1);
    g_autoptr(MbRows) rows = mb_rows_new();
    for (GStrv cell = cells; *cell != NULL; cell++) {
        g_ptr_array_add(rows->cells, g_str_equal(*cell, "-") ? NULL : g_strdup(*cell));
    }
    rows->width = MB_COUNT_COLUMNS;
    rows->height = rows->cells->len / MB_COUNT_COLUMNS;
    return take_rows(counts, rows, error);
}

static void add_slices(Slice *total, int kind, const MbRowCounts *counts, const MbModel *model,
                       MbWindow window)
{
    const GArray *slices = counts->found[kind];
    if (slices->len == 0) {
        return;
    }
    MbWindow own = window_as(kind, counts, model, window);
    guint low = mb_array_first_above(slices, offsetof(Slice, start), own.start - 1);
    for (guint i = low; i < slices->len && g_array_index(slices, Slice, i).start < own.end; i++) {
        const Slice *slice = &g_array_index(slices, Slice, i);
        total->rows += slice->rows;
        total->loaded_at = MAX(total->loaded_at, slice->loaded_at);
        total->hash += slice->hash;
        if (i == low) {
            total->oldest = MIN(total->oldest, instant_of(kind, counts, model, slice->oldest));
        }
    }
}

MbMeasure mb_row_counts_read(const MbRowCounts *counts, const MbModel *model, MbWindow window)
{
    Slice total = {.loaded_at = MB_TIME_MIN, .oldest = MB_TIME_MAX};
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        add_slices(&total, kind, counts, model, window);
    }
    MbMeasure measure = {.rows = total.rows,
                         .loaded_at = total.loaded_at,
                         .oldest = total.rows > 0 ? total.oldest : MB_TIME_MIN};
    if (wants_hash(counts, model)) {
        g_snprintf(measure.checksum, sizeof measure.checksum, "%08x:%" PRIx64, counts->columns_hash,
                   total.hash);
    }
    return measure;
}

void mb_row_counts_put_input(const MbRowCounts *counts, const MbModel *model, const MbInput *input,
                             MbWindow window, GArray *inputs)
{
    MbWindow read = mb_model_reads(model, input->before, input->after, window);
    MbMeasure measure = mb_row_counts_read(counts, model, read);
    mb_inputs_put(inputs, input->table->key, read, measure);
}

int64_t mb_row_counts_repeats(const MbRowCounts *counts, const MbModel *model, MbWindows *where)
{
    int64_t keys = 0;
    for (int kind = 0; kind < MB_COUNT_KINDS; kind++) {
        mb_foreach (const Slice, slice, counts->repeats[kind]) {
            MbTime start = instant_of(kind, counts, model, slice->start);
            mb_windows_add(where, mb_grid_batch(&model->grid, start));
            keys += slice->rows;
        }
    }
    return keys;
}
