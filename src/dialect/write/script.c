/* Scripts for an engine's own client.
 *
 * The shells of SQLite and DuckDB go on after an error, and would reach the COMMIT of a batch whose
 * INSERT failed. But they run a script in chunks, each up to a line that ends in a semicolon, and
 * an error does drop the rest of its chunk. So for them semicolons lead the lines, which makes a
 * transaction one chunk. A failed one stays open, every later BEGIN fails, and leaving the shell
 * rolls it back. To any other client that is plain SQL. */
#include "mbplan/dialect/write/script.h"

#include "create.h"
#include "dialect/audits.h"
#include "dialect/names.h"
#include "dialect/render.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "write.h"

#include <string.h>

enum {
    REMARK_WIDTH = 92
};

void mb_script_comment(GString *script, const char *text)
{
    g_auto(GStrv) lines = g_strsplit(text, "\n", -1);
    for (GStrv at = lines; *at != NULL; at++) {
        g_autofree char *line = mb_text_one_line(*at);
        /* On Databricks, a backslash at the end would carry the comment over the next line. */
        g_string_append_printf(script, "--%s%s%s\n", line[0] != '\0' ? " " : "", line,
                               g_str_has_suffix(line, "\\") ? " " : "");
    }
}

/* A comment, broken into lines of a readable length. */
G_GNUC_PRINTF(2, 3)
static void remark(GString *script, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    g_autofree char *text = g_strdup_vprintf(format, arguments);
    va_end(arguments);

    const char *line = text;
    char *space = NULL;
    for (char *at = text; *at != '\0'; at++) {
        space = *at == ' ' ? at : space;
        if (at - line >= REMARK_WIDTH && space != NULL) {
            *space = '\n';
            line = space + 1;
            space = NULL;
        }
    }
    mb_script_comment(script, text);
}

static const char *terminator(const char *statement)
{
    if (mb_render_may_end_in_comment(statement)) {
        return "\n;";
    }
    return g_str_has_suffix(statement, ";") ? "" : ";";
}

/* Writes `statements` as a chunk of their own, unless they are `part` of a longer one. */
static void write_statements(GString *script, const MbDialect *dialect, const GPtrArray *statements,
                             bool part)
{
    bool leading = dialect->client_runs_chunks;
    for (guint i = 0; i < statements->len; i++) {
        const char *statement = statements->pdata[i];
        bool opens = !part && i == 0;
        bool closes = !part && i + 1 == statements->len;
        g_string_append_printf(script, "%s%s%s\n", leading && !opens ? "; " : "", statement,
                               leading && !closes ? "" : terminator(statement));
    }
}

/* A model whose steps depend on one another is one chunk; otherwise each transaction is. */
static bool is_one_chunk(const MbSqlModel *sql, MbScriptKind kind)
{
    const MbModel *model = sql->model;
    bool has_hooks = model->pre_hooks->len > 0 || model->post_hooks->len > 0;
    return kind == MB_SCRIPT_FULL_REFRESH || has_hooks || model->reads_this;
}

void mb_script_open(GString *script, const MbDialect *dialect)
{
    g_autoptr(GPtrArray) statements = mb_statements_new();
    for (const char *const *setting = dialect->session; *setting != NULL; setting++) {
        mb_statements_add(statements, "%s", *setting);
    }
    remark(script, "%s", dialect->script_advice);
    write_statements(script, dialect, statements, false);
}

bool mb_script_attaches(const MbDialect *dialect)
{
    return dialect->schemas_are_files;
}

void mb_script_attach(GString *script, const MbDialect *dialect, const char *schema,
                      const char *path)
{
    g_autofree char *file = mb_sql_string(dialect, path);
    g_autofree char *name = mb_sql_name(dialect, schema);
    g_string_append_printf(script, "ATTACH DATABASE %s AS %s;\n", file, name);
}

static GPtrArray *render_hooks(const MbSqlModel *sql, const GPtrArray *hooks, MbWindow window)
{
    GPtrArray *statements = mb_statements_new();
    mb_foreach_ptr (const MbTemplate, template, hooks) {
        g_autofree char *hook = mb_sql_render(sql, template, window);
        for (size_t end = strlen(hook); end > 0 && strchr("; \t\n", hook[end - 1]) != NULL;) {
            hook[--end] = '\0';
        }
        if (hook[0] != '\0') {
            g_ptr_array_add(statements, g_steal_pointer(&hook));
        }
    }
    return statements;
}

static void emit_hooks(GString *script, const MbSqlModel *sql, const char *setting,
                       const GPtrArray *hooks, MbWindow window)
{
    g_autoptr(GPtrArray) statements = render_hooks(sql, hooks, window);
    if (statements->len > 0) {
        g_string_append_c(script, '\n');
        remark(script, "%s: %s", sql->model->name, setting);
        write_statements(script, sql->dialect, statements, true);
    }
}

/* Whether a hook may have a line that ends in a semicolon, and so cuts the model's chunk in two. */
static bool hooks_cut_chunk(const MbSqlModel *sql, const GPtrArray *hooks, MbWindow window)
{
    g_autoptr(GPtrArray) statements = render_hooks(sql, hooks, window);
    mb_foreach_ptr (const char, statement, statements) {
        if (g_regex_match_simple(";[ \t]*(\n|--|/\\*)", statement, 0, 0)) {
            return true;
        }
    }
    return false;
}

static void remark_on_time_type(GString *script, const MbSqlModel *sql, const MbTable *table)
{
    MbTimeType type = MB_TIME_TYPE_UNKNOWN;
    mb_sql_time_type(sql->dialect, table, sql->known_columns, &type, NULL);
    if (table->event_time == NULL || type != MB_TIME_TYPE_UNKNOWN) {
        return;
    }
    const MbGrid *grid = &sql->model->grid;
    const MbZone *local_zone = mb_sql_local_zone(sql->model, table);
    if (local_zone != NULL) {
        remark(script,
               "%s.%s is taken to be a timestamp without a zone, in %s. If it is not, these "
               "bounds are wrong for it: set event_time_type.",
               table->key, table->event_time, mb_zone_name(local_zone));
    } else if (grid->zone != mb_zone_utc() || !mb_grid_is_whole_days(grid)) {
        /* One literal suits dates and timestamps alike only at midnight in UTC. */
        remark(script,
               "%s.%s is taken to be a timestamp. If it is a date, these bounds are "
               "wrong for it: set event_time_type: date.",
               table->key, table->event_time);
    }
}

static void remark_on_time_types(GString *script, const MbSqlModel *sql)
{
    const MbModel *model = sql->model;
    if (sql->dialect->loose_typing != NULL) {
        return;
    }
    if (model->table.dbt_session != NULL) {
        remark(script, "This runs in UTC, and takes times without a zone for UTC unless they have "
                       "an event_time_zone. dbt goes by its session's zone: if that is another, "
                       "its batches hold other rows, so let dbt build them.");
    }
    mb_foreach_ptr (const MbInput, input, model->inputs) {
        remark_on_time_type(script, sql, input->table);
    }
    remark_on_time_type(script, sql, &model->table);
}

/* Where there are transactions, the new rows move into the old table, which so keeps its views,
 * grants and indexes. Frozen rows have to stay in it on any engine. */
static bool refreshes_in_place(const MbSqlModel *sql)
{
    return mb_has_transactions(sql->dialect) || mb_model_keeps_frozen_rows(sql->model);
}

static void remark_on_columns(GString *script, const MbSqlModel *sql, MbScriptKind kind)
{
    const MbDialect *dialect = sql->dialect;
    bool takes_new_columns = kind == MB_SCRIPT_FULL_REFRESH && !refreshes_in_place(sql);
    if (mb_columns_of_into(sql) != NULL || dialect->inserts_by_name || takes_new_columns) {
        return;
    }
    remark(script, "The table's columns are not known here, so rows are inserted by "
                   "position: the model must yield them in the table's order.");
    if (dialect->unknown_columns_cost != NULL) {
        remark(script, "%s", dialect->unknown_columns_cost);
    }
}

static void begin_first_build(GString *script, const MbSqlModel *sql, MbWindow first_batch)
{
    const MbDialect *dialect = sql->dialect;
    g_autoptr(GPtrArray) statements = mb_statements_new();
    mb_statements_add_if(statements, mb_keeps_transaction_open(dialect), dialect->begin);
    mb_create_schema(statements, sql);
    mb_create_for_query(statements, sql, first_batch, MB_CREATE_IF_ABSENT);
    mb_create_index(statements, sql, MB_CREATE_IF_ABSENT);
    mb_statements_add_if(statements, mb_keeps_transaction_open(dialect), "COMMIT");

    g_string_append_c(script, '\n');
    remark(script, "%s: create the table, empty, unless it is there.%s", sql->model->name,
           sql->model->reads_this ? " This model reads its own table, so it cannot "
                                    "supply the columns: create the table first."
                                  : "");
    write_statements(script, sql->dialect, statements, is_one_chunk(sql, MB_SCRIPT_FIRST_BUILD));
}

/* The table that a full refresh builds, and the model as it writes there. */
typedef struct {
    MbRelation relation;
    MbSqlModel sql;
    char *quoted;
} Staging;

static void staging_init(Staging *staging, const MbSqlModel *sql)
{
    const MbRelation *table = sql->into;
    staging->relation = mb_relation_beside(table, mb_name_scratch("new", table));
    staging->sql = *sql;
    staging->sql.into = &staging->relation;
    staging->quoted = mb_sql_relation(sql->dialect, &staging->relation);
}

static void staging_clear(Staging *staging)
{
    g_free(staging->relation.name);
    g_free(staging->quoted);
}
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Staging, staging_clear)

/* Inserting by name would drop a column that the model has gained, without a word. */
static void add_width_check(GPtrArray *statements, const MbSqlModel *sql, const Staging *staging)
{
    const GArray *columns = mb_columns_of_into(sql);
    if (columns == NULL) {
        return;
    }
    g_autoptr(GString) nulls = g_string_new("NULL");
    for (guint i = 1; i < columns->len; i++) {
        g_string_append(nulls, ", NULL");
    }
    mb_statements_add(statements,
                      "SELECT * FROM %s -- Fails if the model has more columns than the table.\n"
                      "UNION ALL SELECT %s FROM %s",
                      staging->quoted, nulls->str, staging->quoted);
}

/* The whole refresh is one transaction where it can be, so that even a client that goes on after
 * an error never switches to a table that lacks a batch. */
static void begin_full_refresh(GString *script, const MbSqlModel *sql, MbWindow first_batch)
{
    const MbDialect *dialect = sql->dialect;
    const MbModel *model = sql->model;
    g_auto(Staging) staging = {0};
    staging_init(&staging, sql);
    g_autoptr(GPtrArray) statements = mb_statements_new();
    mb_statements_add_if(statements, mb_keeps_transaction_open(dialect), dialect->begin);
    mb_create_schema(statements, sql);
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", staging.quoted);
    mb_create_for_query(statements, &staging.sql, first_batch, MB_CREATE_OR_FAIL);
    if (refreshes_in_place(sql)) {
        add_width_check(statements, sql, &staging);
        mb_create_table(statements, sql, staging.quoted, MB_CREATE_IF_ABSENT);
        mb_create_index(statements, sql, MB_CREATE_IF_ABSENT);
    }
    mb_statements_add_if(statements, mb_ddl_commits(dialect), dialect->begin);
    if (model->reads_this && mb_model_keeps_frozen_rows(model)) {
        g_autofree char *table = mb_sql_relation(dialect, sql->into);
        g_autoptr(MbWrite) frozen =
            mb_write_new(&staging.sql, (MbWindow){MB_TIME_MIN, model->frozen_before}, table);
        mb_write_prune_source(frozen, sql);
        g_ptr_array_add(statements, mb_write_insert(frozen));
    }

    g_string_append_c(script, '\n');
    remark(script, "%s: full refresh, built in a scratch table and switched over at the end.%s",
           model->name,
           refreshes_in_place(sql) ? " The table keeps its columns, indexes and grants, "
                                     "so the model's columns must still fit it."
                                   : "");
    write_statements(script, sql->dialect, statements, true);
}

static void add_batch_to_staging(GPtrArray *statements, const MbSqlModel *sql, MbWindow batch)
{
    g_auto(Staging) staging = {0};
    staging_init(&staging, sql);
    g_autoptr(MbWrite) write = mb_write_new(&staging.sql, batch, NULL);
    /* That table was made from this very query, whatever columns the old one had. */
    g_clear_pointer(&write->table_columns, g_strfreev);
    g_clear_pointer(&write->output_columns, g_strfreev);
    g_ptr_array_add(statements, mb_write_insert(write));
    mb_audits_add_to_script(statements, &staging.sql, write, MB_AUDIT_TABLE);
}

static void end_full_refresh(GString *script, const MbSqlModel *sql)
{
    const MbDialect *dialect = sql->dialect;
    const MbModel *model = sql->model;
    g_auto(Staging) staging = {0};
    staging_init(&staging, sql);
    g_autoptr(GPtrArray) statements = mb_statements_new();
    if (refreshes_in_place(sql)) {
        MbWindow unfrozen = {model->frozen_before, MB_TIME_MAX};
        g_autoptr(MbWrite) write = mb_write_new(sql, unfrozen, staging.quoted);
        mb_write_lock_and_replace(statements, write);
    } else {
        mb_create_copy(statements, sql, staging.quoted, MB_CREATE_OR_REPLACE);
    }
    mb_statements_add_if(statements, mb_ddl_commits(dialect), "COMMIT");
    mb_statements_add(statements, "DROP TABLE %s", staging.quoted);
    mb_statements_add_if(statements, mb_keeps_transaction_open(dialect), "COMMIT");

    g_string_append_c(script, '\n');
    if (!mb_model_keeps_frozen_rows(model)) {
        remark(script, "%s: switch over.", model->name);
    } else {
        remark(script, "%s: switch over. Rows before %s are frozen, and stay.", model->name,
               mb_zone_format(model->grid.zone, model->frozen_before).text);
    }
    write_statements(script, sql->dialect, statements, true);
}

/* A model that reads `this` must see its window as it was, so its rows are staged before a DELETE.
 * So are rows that the one statement cannot read by itself, and rows to audit where no transaction
 * could take them back. */
static bool needs_stage(const MbSqlModel *sql, const MbWrite *write)
{
    bool may_stage = sql->model->reads_this || write->with[0] != '\0';
    g_autofree char *one_statement = may_stage ? mb_write_one_statement(write) : NULL;
    return (may_stage && one_statement == NULL) ||
           (sql->audited != NULL && !mb_has_transactions(sql->dialect));
}

static void add_staged_batch(GPtrArray *statements, const MbSqlModel *sql, MbWrite *write)
{
    const MbDialect *dialect = sql->dialect;
    g_autofree char *stage = mb_write_stage_name(sql, write->window);
    if (!mb_ddl_commits(dialect)) {
        mb_write_begin(statements, write, MB_ALL_TIME);
    }
    mb_write_stage(statements, write, stage);
    if (mb_ddl_commits(dialect)) {
        mb_write_begin(statements, write, MB_ALL_TIME);
    }
    mb_audits_add_to_script(statements, sql, write, MB_AUDIT_STAGE);
    mb_write_replace(statements, write);
    mb_write_commit(statements, dialect);
    mb_statements_add(statements, "DROP TABLE IF EXISTS %s", stage);
}

static void add_batch(GPtrArray *statements, const MbSqlModel *sql, MbWindow batch)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, batch, NULL);
    if (needs_stage(sql, write)) {
        add_staged_batch(statements, sql, write);
        return;
    }
    mb_statements_add_if(statements, mb_has_transactions(sql->dialect), sql->dialect->begin);
    mb_write_lock_and_replace(statements, write);
    mb_audits_add_to_script(statements, sql, write, MB_AUDIT_TABLE);
    mb_write_commit(statements, sql->dialect);
}

/* No query can create such a table, and an INSERT must list its columns. */
static bool is_by_ingestion(const MbSqlModel *sql)
{
    return sql->dialect->prunes_partitions &&
           mb_layout_is_by_ingestion(mb_table_layout(&sql->model->table, mb_columns_of_into(sql)));
}

bool mb_script_check(const MbSqlModel *sql, MbScriptKind kind, GError **error)
{
    bool is_known = mb_columns_layout(mb_columns_of_into(sql)) != NULL;
    if (!is_by_ingestion(sql) || (is_known && kind != MB_SCRIPT_FULL_REFRESH)) {
        return mb_sql_check(sql, error);
    }
    return mb_fail(
        error, MB_ERROR_REFUSED,
        "%s is partitioned by ingestion time, so a script can only replace batches, in "
        "a table whose columns the ledger has seen; use mbplan run, or first mbplan adopt",
        sql->model->name);
}

void mb_script_begin(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow window)
{
    const MbModel *model = sql->model;
    g_autofree char *table = mb_relation_describe(sql->into);
    g_string_append_c(script, '\n');
    remark(script, "Model %s, into %s, by %s.", model->name, table, model->table.event_time);
    remark_on_columns(script, sql, kind);
    remark_on_time_types(script, sql);
    if (sql->dialect->client_runs_chunks && (hooks_cut_chunk(sql, model->pre_hooks, window) ||
                                             hooks_cut_chunk(sql, model->post_hooks, window))) {
        remark(script, "A hook has several statements, so only the shell's own command "
                       "can make an error stop the script.");
        g_string_append(script, ".bail on\n");
    }
    emit_hooks(script, sql, "pre_hook", model->pre_hooks, window);

    MbWindow first_batch = mb_grid_batch(&model->grid, window.start);
    if (kind == MB_SCRIPT_FIRST_BUILD && !is_by_ingestion(sql)) {
        begin_first_build(script, sql, first_batch);
    } else if (kind == MB_SCRIPT_FULL_REFRESH) {
        begin_full_refresh(script, sql, first_batch);
    }
}

void mb_script_batch(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow batch)
{
    g_autoptr(GPtrArray) statements = mb_statements_new();
    if (kind == MB_SCRIPT_FULL_REFRESH) {
        add_batch_to_staging(statements, sql, batch);
    } else {
        add_batch(statements, sql, batch);
    }
    g_string_append_c(script, '\n');
    remark(script, "%s %s", sql->model->name, mb_grid_label(&sql->model->grid, batch.start).text);
    write_statements(script, sql->dialect, statements, is_one_chunk(sql, kind));
}

void mb_script_end(GString *script, const MbSqlModel *sql, MbScriptKind kind, MbWindow window)
{
    if (kind == MB_SCRIPT_FULL_REFRESH) {
        end_full_refresh(script, sql);
    }
    emit_hooks(script, sql, "post_hook", sql->model->post_hooks, window);
    if (sql->dialect->client_runs_chunks && is_one_chunk(sql, kind)) {
        g_string_append(script, ";\n");
    }
}
