#include "mbplan/dialect/write/alter.h"

#include "create.h"
#include "dialect/names.h"
#include "mbplan/dialect/write/widen.h"
#include "write.h"

MbColumnChanges mb_sql_column_changes(const MbSqlModel *sql)
{
    const GArray *table = mb_known_columns_of(sql->known_columns, &sql->model->table);
    MbColumnChanges changes = {mb_columns_new(), mb_columns_new(), mb_columns_new()};
    mb_foreach (const MbColumn, column, sql->output) {
        const MbColumn *old = mb_columns_find(table, column->name);
        if (mb_column_is_moved(sql, mb_columns_layout(table), column)) {
            continue;
        }
        if (old == NULL) {
            mb_columns_add(changes.added, column->name, column->type);
        } else if (sql->dialect->loose_typing == NULL &&
                   g_ascii_strcasecmp(old->type, column->type) != 0) {
            mb_columns_add(changes.retyped, old->name, column->type);
        }
    }
    mb_foreach (const MbColumn, column, table) {
        if (mb_columns_find(sql->output, column->name) == NULL) {
            mb_columns_add(changes.removed, column->name, column->type);
        }
    }
    return changes;
}

void mb_column_changes_clear(MbColumnChanges *changes)
{
    g_clear_pointer(&changes->added, g_array_unref);
    g_clear_pointer(&changes->removed, g_array_unref);
    g_clear_pointer(&changes->retyped, g_array_unref);
}

static void add_columns(GPtrArray *statements, const MbWrite *write, const char *action,
                        const GArray *columns)
{
    mb_foreach (const MbColumn, column, columns) {
        g_autofree char *name = mb_name_exact(write->dialect, column->name);
        mb_statements_add(statements, "ALTER TABLE %s %s %s %s", write->table, action, name,
                          column->type);
    }
}

/* `keeps_rows` is false for a table that is being emptied, whose values need no cast. */
static void add_alterations(GPtrArray *statements, const MbWrite *write,
                            const MbColumnChanges *changes, bool keeps_rows)
{
    const MbDialect *dialect = write->dialect;
    add_columns(statements, write, "ADD COLUMN", changes->added);
    mb_foreach (const MbColumn, column, changes->removed) {
        g_autofree char *name = mb_name_exact(dialect, column->name);
        mb_statements_add(statements, "ALTER TABLE %s DROP COLUMN %s", write->table, name);
    }
    mb_foreach (const MbColumn, column, changes->retyped) {
        g_autofree char *name = mb_name_exact(dialect, column->name);
        g_autofree char *conversion =
            dialect->retypes_with_using
                ? g_strdup_printf(" USING CAST(%s AS %s)", keeps_rows ? name : "NULL", column->type)
                : g_strdup("");
        mb_statements_add(statements, "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s%s",
                          write->table, name, column->type, conversion);
    }
}

GPtrArray *mb_sql_alter(const MbSqlModel *sql, const MbColumnChanges *changes)
{
    GPtrArray *statements = mb_statements_new();
    g_autoptr(MbWrite) write = mb_write_new(sql, MB_ALL_TIME, "");
    mb_write_begin(statements, write, MB_ALL_TIME);
    add_alterations(statements, write, changes, true);
    mb_write_commit(statements, sql->dialect);
    return statements;
}

GPtrArray *mb_sql_copy_frozen(const MbSqlModel *sql)
{
    /* Here the old table is what yields rows, and the staging table is what has the new columns. */
    const MbTable *table = &sql->model->table;
    g_autoptr(GHashTable) known_columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(known_columns, table->key, (void *)sql->output);
    MbSqlModel reversed = *sql;
    reversed.into = &table->relation;
    reversed.known_columns = known_columns;
    reversed.output = mb_known_columns_of(sql->known_columns, table);

    g_autofree char *old = mb_sql_relation(sql->dialect, &table->relation);
    g_autoptr(MbWrite) write =
        mb_write_new(&reversed, (MbWindow){MB_TIME_MIN, sql->model->frozen_before}, old);
    g_free(write->table);
    write->table = mb_sql_relation(sql->dialect, sql->into);
    write->table_time.pruning = (MbPruning){0};
    mb_write_prune_source(write, sql);
    GPtrArray *statements = mb_sql_widen(sql->dialect, sql->into, sql->output, reversed.output);
    g_ptr_array_add(statements, mb_write_delete(write));
    g_ptr_array_add(statements, mb_write_insert(write));
    return statements;
}

/* The rows move into the old table, because views, grants and indexes would not follow a rename. */
static void switch_in_transaction(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    bool has_frozen = sql->model->frozen_before != MB_TIME_MIN;
    MbWindow unfrozen = {sql->model->frozen_before, MB_TIME_MAX};
    g_autoptr(MbWrite) old = mb_write_new(sql, unfrozen, staging);
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    if (has_frozen) {
        /* Either would rewrite the frozen rows. */
        g_array_set_size(changes.removed, 0);
        g_array_set_size(changes.retyped, 0);
    }
    mb_write_begin(statements, old, MB_ALL_TIME);
    if (sql->dialect->alters_before_writing) {
        add_alterations(statements, old, &changes, false);
        mb_write_checked_delete(statements, old);
    } else {
        mb_write_checked_delete(statements, old);
        add_alterations(statements, old, &changes, false);
    }

    MbSqlModel altered = *sql;
    altered.known_columns = NULL;
    g_autoptr(MbWrite) new = mb_write_new(&altered, unfrozen, staging);
    /* A column keeps the table's spelling, even if the model now writes it in another case. */
    for (guint i = 0; i < sql->output->len; i++) {
        const MbColumn *kept =
            mb_columns_find(mb_columns_of_into(sql), g_array_index(sql->output, MbColumn, i).name);
        if (kept != NULL) {
            g_free(new->table_columns[i]);
            new->table_columns[i] = mb_name_exact(sql->dialect, kept->name);
        }
    }
    g_ptr_array_add(statements, mb_write_insert(new));
}

static void create_in_transaction(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, MB_ALL_TIME, staging);
    mb_statements_add(statements, "%s", sql->dialect->begin);
    mb_create_table(statements, sql, staging, MB_CREATE_OR_FAIL);
    g_ptr_array_add(statements, mb_write_insert(write));
    mb_create_index(statements, sql, MB_CREATE_OR_FAIL);
}

/* Here DDL cannot share a transaction with rows. So either the table is replaced whole, or it stays
 * and can only gain columns, as it must if it has frozen rows. Each statement is safe to repeat. */
static void switch_repeatably(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    bool only_gains = changes.removed->len + changes.retyped->len == 0;
    if (!mb_model_keeps_frozen_rows(sql->model) &&
        !(sql->dialect->prefers_old_table && only_gains)) {
        mb_create_copy(statements, sql, staging, MB_CREATE_OR_REPLACE);
        return;
    }
    /* An INSERT names the table's columns, old and new. A MERGE names the model's. */
    g_autoptr(GHashTable) known_columns = mb_known_columns_new();
    const GArray *old = mb_columns_of_into(sql);
    if (sql->dialect->replace_method == MB_REPLACE_STAGE_DELETE_INSERT) {
        g_autoptr(GArray) columns = g_array_new(FALSE, FALSE, sizeof(MbColumn));
        g_array_append_vals(columns, old->data, old->len);
        g_array_append_vals(columns, changes.added->data, changes.added->len);
        mb_known_columns_put(known_columns, &sql->model->table, columns);
    } else {
        g_autoptr(GArray) columns = mb_columns_to_store(sql, mb_columns_layout(old));
        mb_known_columns_put(known_columns, &sql->model->table, columns);
    }
    MbSqlModel altered = *sql;
    altered.known_columns = known_columns;
    g_autoptr(MbWrite) write =
        mb_write_new(&altered, (MbWindow){sql->model->frozen_before, MB_TIME_MAX}, staging);
    mb_write_convert_time(write);
    add_columns(statements, write, "ADD COLUMN IF NOT EXISTS", changes.added);
    mb_statements_add_if(statements, mb_has_transactions(sql->dialect), sql->dialect->begin);
    mb_write_lock_and_replace(statements, write);
    mb_write_commit(statements, sql->dialect);
}

MbReplacement *mb_sql_switch(const MbSqlModel *sql)
{
    MbSqlModel table = *sql;
    table.into = &sql->model->table.relation;
    g_autofree char *staging = mb_sql_relation(sql->dialect, sql->into);
    MbReplacement *statements = mb_replacement_new();
    bool exists = mb_known_columns_of(sql->known_columns, &sql->model->table) != NULL;
    if (mb_keeps_transaction_open(sql->dialect)) {
        (exists ? switch_in_transaction : create_in_transaction)(statements->prepare, &table,
                                                                 staging);
        mb_statements_add(statements->prepare, "DROP TABLE %s", staging);
        mb_statements_add(statements->apply, "COMMIT");
    } else if (exists) {
        switch_repeatably(statements->apply, &table, staging);
    } else {
        mb_create_copy(statements->apply, &table, staging, MB_CREATE_OR_FAIL);
    }
    return statements;
}

bool mb_sql_switch_drops_staging(const MbDialect *dialect)
{
    return mb_keeps_transaction_open(dialect);
}

GPtrArray *mb_sql_drop(const MbDialect *dialect, const MbRelation *staging)
{
    g_autofree char *name = mb_sql_relation(dialect, staging);
    GPtrArray *statements = mb_statements_new();
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", name);
    return statements;
}

static void append_columns(GString *text, const char *heading, const GArray *columns)
{
    for (guint i = 0; i < columns->len; i++) {
        if (i == 0) {
            g_string_append_printf(text, "%s%s: ", text->len > 0 ? "; " : "", heading);
        }
        g_string_append_printf(text, "%s%s", i > 0 ? ", " : "",
                               g_array_index(columns, MbColumn, i).name);
    }
}

char *mb_column_changes_describe(const MbColumnChanges *changes)
{
    GString *text = g_string_new(NULL);
    append_columns(text, "new", changes->added);
    append_columns(text, "gone", changes->removed);
    append_columns(text, "of another type", changes->retyped);
    return g_string_free(text, FALSE);
}
