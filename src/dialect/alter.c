#include "mbplan/dialect/alter.h"

#include "create.h"
#include "names.h"
#include "replace.h"

MbColumnChanges mb_sql_column_changes(const MbSqlModel *sql)
{
    const GArray *table = mb_known_columns_of(sql->known_columns, &sql->model->table);
    MbColumnChanges changes = {mb_columns_new(), mb_columns_new(), mb_columns_new()};
    for (guint i = 0; i < sql->output->len; i++) {
        const MbColumn *column = &g_array_index(sql->output, MbColumn, i);
        const MbColumn *old = mb_columns_find(table, column->name);
        if (old == NULL) {
            mb_columns_add(changes.added, column->name, column->type);
        } else if (sql->dialect->loose_typing == NULL &&
                   g_ascii_strcasecmp(old->type, column->type) != 0) {
            mb_columns_add(changes.retyped, old->name, column->type);
        }
    }
    for (guint i = 0; i < table->len; i++) {
        const MbColumn *column = &g_array_index(table, MbColumn, i);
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

/* `keeps_rows` is false for a table that is being emptied, whose values need no cast. */
static void add_alterations(GPtrArray *statements, const MbWrite *write,
                            const MbColumnChanges *changes, bool keeps_rows)
{
    const MbDialect *dialect = write->dialect;
    for (guint i = 0; i < changes->added->len; i++) {
        const MbColumn *column = &g_array_index(changes->added, MbColumn, i);
        g_autofree char *name = mb_name_exact(dialect, column->name);
        mb_statements_add(statements, "ALTER TABLE %s ADD COLUMN %s %s", write->table, name,
                          column->type);
    }
    for (guint i = 0; i < changes->removed->len; i++) {
        const MbColumn *column = &g_array_index(changes->removed, MbColumn, i);
        g_autofree char *name = mb_name_exact(dialect, column->name);
        mb_statements_add(statements, "ALTER TABLE %s DROP COLUMN %s", write->table, name);
    }
    for (guint i = 0; i < changes->retyped->len; i++) {
        const MbColumn *column = &g_array_index(changes->retyped, MbColumn, i);
        g_autofree char *name = mb_name_exact(dialect, column->name);
        g_autofree char *conversion =
            dialect->retypes_with_using
                ? g_strdup_printf(" USING CAST(%s AS %s)", keeps_rows ? name : "NULL", column->type)
                : g_strdup("");
        mb_statements_add(statements, "ALTER TABLE %s ALTER COLUMN %s SET DATA TYPE %s%s",
                          write->table, name, column->type, conversion);
    }
}

static void add_commit(GPtrArray *statements, const MbDialect *dialect)
{
    if (dialect->begin != NULL) {
        mb_statements_add(statements, "COMMIT");
    }
}

static MbSqlModel in_place(const MbSqlModel *sql)
{
    MbSqlModel table = *sql;
    table.into = &sql->model->table.relation;
    return table;
}

GPtrArray *mb_sql_alter(const MbSqlModel *sql, const MbColumnChanges *changes)
{
    GPtrArray *statements = mb_statements_new();
    g_autoptr(MbWrite) write = mb_write_new(sql, MB_ALL_TIME, "");
    mb_write_begin(statements, write, MB_ALL_TIME);
    add_alterations(statements, write, changes, true);
    add_commit(statements, sql->dialect);
    return statements;
}

GPtrArray *mb_sql_copy_frozen(const MbSqlModel *sql)
{
    /* Here the old table is what yields rows, and the table aside is what has the new columns. */
    const MbTable *table = &sql->model->table;
    g_autoptr(GHashTable) known_columns = g_hash_table_new(g_str_hash, g_str_equal);
    g_hash_table_insert(known_columns, table->key, (void *)sql->output);
    MbSqlModel reversed = in_place(sql);
    reversed.known_columns = known_columns;
    reversed.output = mb_known_columns_of(sql->known_columns, table);

    g_autofree char *old = mb_sql_relation(sql->dialect, &table->relation);
    g_autoptr(MbWrite) write =
        mb_write_new(&reversed, (MbWindow){MB_TIME_MIN, sql->model->frozen_before}, old);
    g_free(write->table);
    write->table = mb_sql_relation(sql->dialect, sql->into);
    GPtrArray *statements = mb_statements_new();
    g_ptr_array_add(statements, mb_write_delete(write));
    g_ptr_array_add(statements, mb_write_insert(write));
    return statements;
}

/* The rows move into the old table, because views, grants and indexes would not follow a rename. */
static void add_refill(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    bool has_frozen = sql->model->frozen_before != MB_TIME_MIN;
    MbWindow thawed = {sql->model->frozen_before, MB_TIME_MAX};
    g_autoptr(MbWrite) old = mb_write_new(sql, thawed, staging);
    g_auto(MbColumnChanges) changes = mb_sql_column_changes(sql);
    if (has_frozen) {
        /* Either would rewrite the frozen rows. */
        g_array_set_size(changes.removed, 0);
        g_array_set_size(changes.retyped, 0);
    }
    mb_write_begin(statements, old, MB_ALL_TIME);
    int after_lock = (int)statements->len;
    add_alterations(statements, old, &changes, false);
    g_ptr_array_insert(statements, sql->dialect->alters_before_writing ? -1 : after_lock,
                       mb_write_delete(old));

    MbSqlModel altered = *sql;
    altered.known_columns = NULL;
    g_autoptr(MbWrite) new = mb_write_new(&altered, thawed, staging);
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

static void add_first_fill(GPtrArray *statements, const MbSqlModel *sql, const char *staging)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, MB_ALL_TIME, staging);
    mb_statements_add(statements, "%s", sql->dialect->begin);
    mb_create_table(statements, sql, staging, MB_CREATE_OR_FAIL);
    g_ptr_array_add(statements, mb_write_insert(write));
    mb_create_index(statements, sql, MB_CREATE_OR_FAIL);
}

MbReplacement *mb_sql_switch(const MbSqlModel *sql)
{
    MbSqlModel table = in_place(sql);
    g_autofree char *staging = mb_sql_relation(sql->dialect, sql->into);
    MbReplacement *statements = mb_replacement_new();
    bool exists = mb_known_columns_of(sql->known_columns, &sql->model->table) != NULL;
    if (sql->dialect->switch_over != NULL) {
        (exists ? sql->dialect->switch_over : mb_create_copy)(statements->apply, &table, staging);
        return statements;
    }
    if (exists) {
        add_refill(statements->prepare, &table, staging);
    } else {
        add_first_fill(statements->prepare, &table, staging);
    }
    mb_statements_add(statements->prepare, "DROP TABLE %s", staging);
    add_commit(statements->apply, sql->dialect);
    return statements;
}

bool mb_sql_switch_drops_staging(const MbDialect *dialect)
{
    return dialect->switch_over == NULL;
}

GPtrArray *mb_sql_drop(const MbDialect *dialect, const MbRelation *scratch)
{
    g_autofree char *name = mb_sql_relation(dialect, scratch);
    GPtrArray *statements = mb_statements_new();
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", name);
    return statements;
}
