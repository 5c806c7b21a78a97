#include "render.h"

#include "pruning.h"
#include "recursion.h"

#include <string.h>

bool mb_render_may_end_in_comment(const char *sql)
{
    const char *newline = strrchr(sql, '\n');
    const char *line = newline != NULL ? newline : sql;
    return strstr(line, "--") != NULL || strstr(line, "//") != NULL || strchr(line, '#') != NULL;
}

static void append_relation(GString *out, const MbDialect *dialect, const MbRelation *relation)
{
    g_autofree char *name = mb_sql_relation(dialect, relation);
    g_string_append(out, name);
}

static void append_alias(GString *out, const MbSqlModel *sql, const MbPart *part,
                         const MbTable *table)
{
    if (part->needs_alias) {
        g_autofree char *alias = mb_sql_name(sql->dialect, table->relation.name);
        g_string_append_printf(out, " AS %s", alias);
    }
}

static void append_filtered(GString *out, const MbSqlModel *sql, const MbPart *part,
                            const MbTable *table, MbWindow read)
{
    g_auto(MbTimeColumn) column = mb_time_column_of_rows(sql, table);
    g_autofree char *relation = mb_sql_relation(sql->dialect, &table->relation);
    g_autofree char *condition = mb_rows_condition(&column, NULL, read);

    /* A ref() on a line that is commented out must not spill onto the next. */
    bool one_line = mb_render_may_end_in_comment(out->str);
    const char *gap = one_line ? " " : "\n    ";
    g_autoptr(GString) indented = g_string_new(condition);
    if (strchr(column.name, '\n') == NULL) {
        g_string_replace(indented, "\n", gap, 0);
    }
    g_string_append_printf(out, "(%sSELECT * FROM %s%sWHERE %s%s)", gap, relation, gap,
                           indented->str, one_line ? " " : "\n");
    append_alias(out, sql, part, table);
}

static void append_this(GString *out, const MbSqlModel *sql, const MbPart *part, MbWindow window)
{
    if (sql->this_rows != NULL) {
        g_string_append_printf(out, "(%s\n)", sql->this_rows);
        append_alias(out, sql, part, &sql->model->table);
    } else if (sql->this_ends_at_batch) {
        append_filtered(out, sql, part, &sql->model->table, (MbWindow){MB_TIME_MIN, window.start});
    } else {
        append_relation(out, sql->dialect, sql->into);
    }
}

/* NULL if dbt has compiled each batch by itself, and this is not one of them. */
static const GArray *parts_for(const MbGrid *grid, const MbTemplate *template, MbWindow window)
{
    if (template->by_batch == NULL) {
        return template->parts;
    }
    return mb_window_equal(window, mb_grid_batch(grid, window.start))
               ? g_hash_table_lookup(template->by_batch, &window.start)
               : NULL;
}

char *mb_sql_render(const MbSqlModel *sql, const MbTemplate *template, MbWindow window)
{
    const GArray *parts = parts_for(&sql->model->grid, template, window);
    if (parts == NULL) {
        /* Callers see to it that this is never sent. If it is, it must not pass for a query. */
        return g_strdup("SELECT * FROM mbplan_has_no_compiled_sql_for_this_window");
    }
    GString *out = g_string_new(NULL);
    mb_foreach (const MbPart, part, parts) {
        switch (part->kind) {
        case MB_PART_TEXT:
            g_string_append(out, part->text);
            break;
        case MB_PART_INPUT:
            append_filtered(
                out, sql, part, part->input->table,
                mb_model_reads(sql->model, part->input->before, part->input->after, window));
            break;
        case MB_PART_TABLE:
            append_relation(out, sql->dialect, &part->table->relation);
            break;
        case MB_PART_THIS:
            append_this(out, sql, part, window);
            break;
        case MB_PART_BATCH_START:
            g_string_append_printf(out, "%s+00:00", mb_condition_timestamp(window.start).text);
            break;
        case MB_PART_BATCH_END:
            g_string_append_printf(out, "%s+00:00", mb_condition_timestamp(window.end).text);
            break;
        case MB_PART_BATCH_ID:
            g_string_append(out, mb_grid_id(&sql->model->grid, window.start).text);
            break;
        }
    }
    return g_strstrip(g_string_free(out, FALSE));
}

char *mb_render_subquery(const MbSqlModel *sql, MbWindow window, char **with)
{
    g_autofree char *query = mb_sql_render(sql, sql->model->sql, window);
    size_t hoisted = sql->dialect->hoists_recursion ? mb_recursive_clause_length(query) : 0;
    *with = g_strdup_printf("%.*s%s", (int)hoisted, query, hoisted > 0 ? "\n" : "");
    return g_strconcat("(\n", query + hoisted, "\n)", NULL);
}
