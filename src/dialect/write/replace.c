#include "write.h"

#include "create.h"
#include "dialect/audits.h"
#include "dialect/names.h"
#include "mbplan/dialect/price.h"

MbGrid mb_replace_grid(const MbSqlModel *sql)
{
    MbGrid grid = sql->model->grid;
    grid.size = sql->only != NULL ? (MbPeriod){1, MB_UNIT_YEAR} : grid.size;
    return grid;
}

char *mb_replace_within_margins(const MbSqlModel *sql, const MbWrite *write)
{
    MbWindow wider = mb_model_with_margins(sql->model, write->window);
    return mb_window_equal(wider, write->window) ? NULL
                                                 : mb_condition(&write->output_time, NULL, wider);
}

char *mb_replace_margin_bucket(const MbSqlModel *sql, const MbWrite *write)
{
    g_autofree char *is_within = mb_replace_within_margins(sql, write);
    return is_within != NULL ? g_strdup_printf("\n  WHEN %s THEN %d", is_within, MB_TALLY_MARGIN)
                             : g_strdup("");
}

char *mb_replace_tally(const MbSqlModel *sql, const MbWrite *write, const char *replaced)
{
    MbGrid grid = mb_replace_grid(sql);
    const MbTimeColumn *time = &write->output_time;
    g_autofree char *in_window = mb_condition(time, NULL, write->window);
    GString *tally = g_string_new(NULL);
    g_autofree char *batch = mb_batch_number(&grid, time, write->window);
    g_autofree char *margin = mb_replace_margin_bucket(sql, write);
    g_string_printf(tally, "%sSELECT CASE WHEN %s\n  THEN %s%s", write->with, in_window, batch,
                    margin);
    if (sql->dialect->loose_typing != NULL) {
        g_autofree char *readable = sql->dialect->loose_typing->readable(time);
        g_string_append_printf(tally, "\n  WHEN %s IS NOT NULL AND NOT (%s) THEN %d", time->name,
                               readable, MB_TALLY_UNREADABLE);
    }
    g_string_append_printf(tally, "\n  ELSE %d END, count(*)\nFROM %s GROUP BY 1\n", MB_TALLY_STRAY,
                           write->from);
    g_string_append_printf(tally, "UNION ALL SELECT %d, ", MB_TALLY_REPLACED);
    if (replaced != NULL) {
        g_string_append(tally, replaced);
    } else {
        g_autofree char *is_old = mb_rows_condition(&write->table_time, NULL, write->window);
        g_string_append_printf(tally, "count(*) FROM %s\nWHERE %s", write->table, is_old);
    }
    return g_string_free(tally, FALSE);
}

/* Counts the window and the inputs, before either can change, into the one row of `counts`. */
static void count_before_writing(GPtrArray *statements, const MbSqlModel *sql, const char *old_rows,
                                 const char *counts)
{
    g_autoptr(GString) query = g_string_new("SELECT count(*) AS held, count(*) AS remaining");
    for (guint i = 0; i < mb_input_counts_length(sql); i++) {
        g_string_append_printf(query, ",\n%s AS read_%u", (const char *)sql->input_counts->pdata[i],
                               i);
    }
    g_string_append_printf(query, " FROM %s", old_rows);
    mb_create_temporary(statements, sql->dialect, counts, query->str);
}

static char *tally_with_counts(const MbSqlModel *sql, const MbWrite *write, const char *counts)
{
    g_autoptr(GString) rest = g_string_new(NULL);
    g_string_printf(rest,
                    "held FROM %s\nUNION ALL SELECT %d, remaining FROM %s WHERE remaining > 0",
                    counts, MB_TALLY_LEFT, counts);
    for (guint i = 0; i < mb_input_counts_length(sql); i++) {
        g_string_append_printf(rest, "\nUNION ALL SELECT %d, read_%u FROM %s",
                               MB_TALLY_READ - (int)i, i, counts);
    }
    return mb_replace_tally(sql, write, rest->str);
}

void mb_replace_in_transaction(MbReplacement *replacement, const MbSqlModel *sql, MbWrite *write)
{
    GPtrArray *prepare = replacement->prepare;
    g_autofree char *stage = mb_name_temporary(sql->dialect, "stage", sql->into);
    mb_write_stage(prepare, write, stage);

    g_autofree char *counts = mb_name_temporary(sql->dialect, "held", sql->into);
    g_autofree char *old_rows = mb_write_old_rows(write);
    count_before_writing(prepare, sql, old_rows, counts);
    g_ptr_array_add(prepare, mb_write_delete(write));
    mb_statements_add(prepare, "UPDATE %s SET remaining = (SELECT count(*) FROM %s) WHERE held > 0",
                      counts, old_rows);
    g_ptr_array_add(prepare, mb_write_insert(write));
    g_ptr_array_add(prepare, tally_with_counts(sql, write, counts));
    mb_statements_add(replacement->cleanup, "DROP TABLE IF EXISTS %s", stage);
    mb_statements_add(replacement->cleanup, "DROP TABLE IF EXISTS %s", counts);
}

bool mb_sql_counts_while_writing(const MbDialect *dialect)
{
    return dialect->counting != NULL && dialect->counting->join_texts != NULL;
}

bool mb_sql_writers_take_turns(const MbDialect *dialect)
{
    return mb_keeps_transaction_open(dialect);
}

MbReplacement *mb_replacement_new(void)
{
    MbReplacement *replacement = g_new0(MbReplacement, 1);
    replacement->prepare = mb_statements_new();
    replacement->audits = mb_statements_new();
    replacement->apply = mb_statements_new();
    replacement->abandon = mb_statements_new();
    replacement->cleanup = mb_statements_new();
    return replacement;
}

MbReplacement *mb_sql_replace(const MbSqlModel *sql, MbWindow window)
{
    const MbDialect *dialect = sql->dialect;
    if (dialect->counting == NULL) {
        return NULL;
    }
    MbReplacement *replacement = mb_replacement_new();
    g_autoptr(MbWrite) write = mb_write_new(sql, window, NULL);
    mb_write_convert_time(write);
    if (!mb_keeps_transaction_open(dialect)) {
        dialect->write_and_tally(replacement, sql, write);
        return replacement;
    }
    mb_write_begin(replacement->prepare, write, window);
    dialect->write_and_tally(replacement, sql, write);
    mb_audits_add_queries(replacement->audits, sql, write, MB_AUDIT_TABLE);
    mb_statements_add(replacement->apply, "COMMIT");
    mb_statements_add_if(replacement->abandon, dialect->rollback_guard != NULL,
                         dialect->rollback_guard);
    mb_statements_add(replacement->abandon, "ROLLBACK");
    return replacement;
}

void mb_replacement_free(MbReplacement *replacement)
{
    if (replacement != NULL) {
        g_ptr_array_unref(replacement->prepare);
        g_ptr_array_unref(replacement->audits);
        g_ptr_array_unref(replacement->apply);
        g_ptr_array_unref(replacement->abandon);
        g_ptr_array_unref(replacement->cleanup);
        g_free(replacement);
    }
}

GPtrArray *mb_sql_priced(const MbSqlModel *sql, MbWindow window, bool is_repair)
{
    GPtrArray *statements = mb_statements_new();
    if (mb_known_columns_of(sql->known_columns, &sql->model->table) == NULL) {
        g_ptr_array_add(statements, mb_sql_render(sql, sql->model->sql, window));
        return statements;
    }
    if (is_repair) {
        g_autoptr(MbReplacement) replacement = mb_sql_replace(sql, window);
        while (replacement->prepare->len > 0) {
            g_ptr_array_add(statements, g_ptr_array_steal_index(replacement->prepare, 0));
        }
    }
    /* A dry run cannot follow rows through a temporary table, so this form has none. */
    g_autoptr(MbWrite) write = mb_write_new(sql, window, NULL);
    mb_write_replace(statements, write);
    return statements;
}
