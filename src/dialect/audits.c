/* Every audit judges each batch by itself, however many were built together. The built-in ones
 * group by batch, so that they read the rows once. One that has its own SQL runs once per batch. */
#include "audits.h"

#include "names.h"
#include "render.h"

#include <inttypes.h>

/* A bucket is its base less MB_MOST_AUDITS times the batch's index, less the audit's. Both bases
 * lie below the other buckets of a tally, and leave room for the largest plan. */
#define WARNING_BASE INT64_C(-200000000)
#define FAILURE_BASE INT64_C(-400000000)

/* These keep a query within what SQLite can join by UNION, and what Trino plans quickly. */
enum {
    MOST_BATCHES_PER_QUERY = 100,
    MOST_TERMS_PER_QUERY = 300,
};

/* Adjacent batches that one query audits. */
typedef struct {
    const MbSqlModel *sql;
    const char *from;
    const MbTimeColumn *time;
    const GArray *columns; /* Of `from`, or NULL. */
    const MbAuditedBatch *batches;
    guint first, count; /* Which of `batches`. */
} Part;

static Part part_of(const MbSqlModel *sql, const MbWrite *write, MbAuditedRows rows)
{
    bool is_table = rows == MB_AUDIT_TABLE;
    return (Part){
        sql,
        is_table ? write->table : write->from,
        is_table ? &write->table_time : &write->output_time,
        is_table || sql->output == NULL ? mb_columns_of_into(sql) : sql->output,
        sql->audited != NULL ? (const void *)sql->audited->data : NULL,
        .count = 1,
    };
}

static const MbAudit *audit_at(const Part *part, guint index)
{
    return &g_array_index(part->sql->model->audits, MbAudit, index);
}

static MbWindow window_of(const Part *part)
{
    return (MbWindow){part->batches[part->first].window.start,
                      part->batches[part->first + part->count - 1].window.end};
}

static int64_t bucket_of(const Part *part, guint batch, guint audit)
{
    int64_t base = audit_at(part, audit)->only_warns ? WARNING_BASE : FAILURE_BASE;
    return base - (int64_t)batch * MB_MOST_AUDITS - audit;
}

bool mb_sql_audit_of_bucket(int64_t bucket, guint *batch, guint *audit)
{
    if (bucket > WARNING_BASE || bucket < 2 * FAILURE_BASE) {
        return false;
    }
    int64_t number = (bucket <= FAILURE_BASE ? FAILURE_BASE : WARNING_BASE) - bucket;
    *batch = (guint)(number / MB_MOST_AUDITS);
    *audit = (guint)(number % MB_MOST_AUDITS);
    return true;
}

/* ---- The built-in audits. Each gives a subquery with the columns mbplan_batch, which counts from
 * the part's first, and mbplan_count. ---- */

/* The audit's columns, each once, and each followed by `after`. */
static char *join_columns(const Part *part, const MbAudit *audit, const char *separator,
                          const char *after)
{
    GString *list = g_string_new(NULL);
    g_autoptr(GHashTable) seen = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    for (GStrv name = audit->columns; *name != NULL; name++) {
        g_autofree char *spelled = mb_column_spell(
            part->sql, *name, part->columns != NULL ? mb_columns_find(part->columns, *name) : NULL);
        if (g_hash_table_add(seen, g_strdup(spelled))) {
            g_string_append_printf(list, "%s%s%s", list->len > 0 ? separator : "", spelled, after);
        }
    }
    return g_string_free(list, FALSE);
}

/* The rows that meet `condition`, counted by batch and by `keys`. Either may be NULL. */
static char *count_rows(const Part *part, const char *condition, const char *keys)
{
    MbWindow window = window_of(part);
    g_autofree char *batch = mb_batch_number(&part->sql->model->grid, part->time, window);
    g_autofree char *where = mb_rows_where(part->time, window);
    g_autofree char *also = condition != NULL ? g_strdup_printf("\n  AND (%s)", condition) : NULL;
    g_autofree char *groups = keys != NULL ? g_strconcat(", ", keys, NULL) : g_strdup("");
    return g_strdup_printf("SELECT mbplan_batch, count(*) AS mbplan_count FROM (\n"
                           "SELECT %s AS mbplan_batch%s FROM %s AS mbplan_rows%s%s\n"
                           ") AS mbplan_numbered GROUP BY mbplan_batch%s",
                           batch, groups, part->from, where, also != NULL ? also : "", groups);
}

static char *count_nulls(const Part *part, const MbAudit *audit)
{
    g_autofree char *has_null = join_columns(part, audit, " OR ", " IS NULL");
    return count_rows(part, has_null, NULL);
}

/* A row with no key at all is for not_null to find. In a part of a key, NULL is a value. */
static char *count_repeats(const Part *part, const MbAudit *audit)
{
    g_autofree char *has_key = join_columns(part, audit, " OR ", " IS NOT NULL");
    g_autofree char *keys = join_columns(part, audit, ", ", "");
    g_autofree char *by_key = count_rows(part, has_key, keys);
    return g_strdup_printf(
        "SELECT mbplan_batch, count(*) AS mbplan_count FROM (%s) AS mbplan_keys\n"
        "WHERE mbplan_keys.mbplan_count > 1 GROUP BY mbplan_batch",
        by_key);
}

/* Each batch that should have rows starts at the minimum, less what it has. NULL if none should. */
static char *count_lacking(const Part *part, const MbAudit *audit)
{
    g_autoptr(GString) wanted = g_string_new(NULL);
    for (guint i = 0; i < part->count; i++) {
        const MbAuditedBatch *batch = &part->batches[part->first + i];
        if (batch->is_whole && mb_model_works_in(part->sql->model, batch->window)) {
            g_string_append_printf(wanted, "\nUNION ALL SELECT %u, %d", i, -audit->min_rows);
        }
    }
    g_autofree char *held = count_rows(part, NULL, NULL);
    return wanted->len == 0
               ? NULL
               : g_strdup_printf(
                     "SELECT mbplan_batch, -sum(mbplan_count) AS mbplan_count FROM (%s%s\n"
                     ") AS mbplan_balance GROUP BY mbplan_batch",
                     held, wanted->str);
}

static char *count_returned(const Part *part, const MbAudit *audit, MbWindow batch)
{
    g_autofree char *where = mb_rows_where(part->time, batch);
    g_autofree char *rows = g_strdup_printf("SELECT * FROM %s AS mbplan_rows%s", part->from, where);
    MbSqlModel sql = *part->sql;
    sql.this_rows = rows;
    g_autofree char *query = mb_sql_render(&sql, audit->sql.template, batch);
    return g_strdup_printf(
        "SELECT 0 AS mbplan_batch, count(*) AS mbplan_count FROM (\n%s\n) AS mbplan_audit", query);
}

/* For an audit with SQL, the part must be one batch. NULL if the audit does not apply. */
static char *count_faults(const Part *part, const MbAudit *audit)
{
    switch (audit->kind) {
    case MB_AUDIT_NOT_NULL:
        return count_nulls(part, audit);
    case MB_AUDIT_UNIQUE:
        return count_repeats(part, audit);
    case MB_AUDIT_MIN_ROWS:
        return count_lacking(part, audit);
    default:
        return count_returned(part, audit, window_of(part));
    }
}

/* ---- Putting them together ---- */

static void append_term(GString *query, const Part *part, guint index)
{
    g_autofree char *faults = count_faults(part, audit_at(part, index));
    if (faults != NULL) {
        g_string_append_printf(query,
                               "%sSELECT %" PRId64 " - %d * mbplan_batch AS mbplan_bucket, "
                               "mbplan_count FROM (\n%s\n) AS mbplan_faults WHERE mbplan_count > 0",
                               query->len > 0 ? "\nUNION ALL " : "",
                               bucket_of(part, part->first, index), MB_MOST_AUDITS, faults);
    }
}

static void add_query(GPtrArray *queries, const Part *part)
{
    g_autoptr(GString) query = g_string_new(NULL);
    for (guint index = 0; index < part->sql->model->audits->len; index++) {
        Part each = *part;
        each.count = audit_at(part, index)->kind == MB_AUDIT_SQL ? 1 : part->count;
        for (; each.first < part->first + part->count; each.first += each.count) {
            append_term(query, &each, index);
        }
    }
    mb_statements_add_if(queries, query->len > 0, query->str);
}

static guint most_batches(const MbModel *model)
{
    guint with_sql = 0;
    mb_foreach (const MbAudit, audit, model->audits) {
        with_sql += audit->kind == MB_AUDIT_SQL;
    }
    return MIN(MOST_BATCHES_PER_QUERY, MOST_TERMS_PER_QUERY / MAX(with_sql, 1));
}

void mb_audits_add_queries(GPtrArray *queries, const MbSqlModel *sql, const MbWrite *write,
                           MbAuditedRows rows)
{
    Part part = part_of(sql, write, rows);
    guint total = sql->audited != NULL ? sql->audited->len : 0;
    for (; part.first < total; part.first += part.count) {
        guint most = MIN(most_batches(sql->model), total - part.first);
        part.count = 1;
        while (part.count < most &&
               part.batches[part.first + part.count].window.start == window_of(&part).end) {
            part.count++;
        }
        add_query(queries, &part);
    }
}

GPtrArray *mb_sql_audits(const MbSqlModel *sql)
{
    GPtrArray *queries = mb_statements_new();
    g_autoptr(MbWrite) write = mb_write_new(sql, MB_ALL_TIME, "");
    mb_audits_add_queries(queries, sql, write, MB_AUDIT_TABLE);
    return queries;
}

char *mb_sql_audit_to_compile(const MbSqlModel *sql, guint audit, MbWindow batch)
{
    g_autoptr(MbWrite) write = mb_write_new(sql, batch, sql->output != NULL ? NULL : "");
    Part part = part_of(sql, write, sql->output != NULL ? MB_AUDIT_STAGE : MB_AUDIT_TABLE);
    part.batches = &(MbAuditedBatch){batch, true};
    g_autofree char *faults = count_faults(&part, audit_at(&part, audit));
    return faults != NULL ? g_strconcat(write->with, faults, NULL) : NULL;
}

char *mb_audits_after_tally(const MbSqlModel *sql, const MbWrite *write, char *tally)
{
    g_autoptr(GPtrArray) queries = g_ptr_array_new_null_terminated(1, g_free, TRUE);
    g_ptr_array_add(queries, tally);
    mb_audits_add_queries(queries, sql, write, MB_AUDIT_STAGE);
    return g_strjoinv("\nUNION ALL ", (char **)queries->pdata);
}

/* A bucket without rows is not in a tally, and the strays' is the one just below the batches'. */
char *mb_audits_may_publish(const MbSqlModel *sql, const char *tally)
{
    g_autoptr(GString) condition = g_string_new(NULL);
    if (sql->refuses_only_strays) {
        g_string_printf(condition,
                        "(SELECT coalesce(max(bucket), 0) FROM %s WHERE bucket >= %d) >= 0", tally,
                        MB_TALLY_STRAY);
    }
    if (sql->audited != NULL) {
        g_string_append_printf(condition,
                               "%s(SELECT count(*) FROM %s WHERE bucket <= %" PRId64 ") = 0",
                               condition->len > 0 ? "\n  AND " : "", tally, FAILURE_BASE);
    }
    return condition->len > 0 ? g_strdup(condition->str) : NULL;
}

/* The count is part of the message, so that no engine can work the failure out beforehand. */
static char *script_outcome(const Part *part, const MbAudit *audit)
{
    const MbModel *model = part->sql->model;
    const MbDialect *dialect = part->sql->dialect;
    g_autofree char *words = g_strdup_printf(
        "%s %s: audit %s %s ", model->name, mb_grid_label(&model->grid, window_of(part).start).text,
        audit->name,
        audit->kind == MB_AUDIT_MIN_ROWS ? "finds it short by" : "finds this many faults:");
    g_autofree char *text = mb_sql_string(dialect, g_strdelimit(words, "\r\n", ' '));
    g_autofree char *message =
        g_strdup_printf("%s || CAST(mbplan_count AS %s)", text,
                        dialect->text_type != NULL ? dialect->text_type : "varchar");
    GString *outcome = g_string_new(audit->only_warns ? "{message}" : dialect->raise);
    g_string_replace(outcome, "{message}", message, 1);
    g_string_append(outcome, audit->only_warns ? " AS warning" : " AS mbplan_audit");
    return g_string_free(outcome, FALSE);
}

void mb_audits_add_to_script(GPtrArray *statements, const MbSqlModel *sql, const MbWrite *write,
                             MbAuditedRows rows)
{
    Part part = part_of(sql, write, rows);
    for (guint i = 0; sql->audited != NULL && i < sql->model->audits->len; i++) {
        g_autofree char *faults = count_faults(&part, audit_at(&part, i));
        g_autofree char *outcome = script_outcome(&part, audit_at(&part, i));
        if (faults != NULL) {
            mb_statements_add(statements,
                              "SELECT %s FROM (\n%s\n) AS mbplan_faults WHERE mbplan_count > 0",
                              outcome, faults);
        }
    }
}
