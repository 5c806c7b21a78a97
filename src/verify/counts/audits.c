#include "mbplan/verify/counts/audits.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/text.h"

typedef struct {
    int64_t place; /* MB_MOST_AUDITS times the batch's index, plus the audit's. They sort by it. */
    int64_t count;
} Fault;

MbAudited *mb_audited_new(const MbModel *model)
{
    if (model->audits->len == 0 || model->table.event_time == NULL) {
        return NULL;
    }
    MbAudited audited = {model, g_array_new(FALSE, FALSE, sizeof(MbAuditedBatch)),
                         .faults = g_array_new(FALSE, FALSE, sizeof(Fault))};
    return g_memdup2(&audited, sizeof audited);
}

void mb_audited_free(MbAudited *audited)
{
    g_array_unref(audited->batches);
    g_array_unref(audited->faults);
    g_clear_error(&audited->failure);
    g_free(audited);
}

void mb_audited_add(MbAudited *audited, MbWindow batch, bool is_whole)
{
    g_array_append_vals(audited->batches, &(MbAuditedBatch){batch, is_whole}, 1);
}

MbAudited *mb_audited_of_entries(const MbModel *model, const GPtrArray *entries)
{
    MbAudited *audited = mb_audited_new(model);
    for (guint i = 0; audited != NULL && i < entries->len; i++) {
        const MbEntry *entry = entries->pdata[i];
        mb_audited_add(audited, entry->window, mb_entry_is_whole(entry));
    }
    return audited;
}

void mb_audited_reset(MbAudited *audited)
{
    if (audited != NULL) {
        g_array_set_size(audited->faults, 0);
    }
}

bool mb_audited_take(MbAudited *audited, const MbRows *rows, GError **error)
{
    if (audited == NULL) {
        return true;
    }
    for (guint row = 0; row < rows->height; row++) {
        int64_t bucket = 0;
        guint batch = 0;
        guint audit = 0;
        if (!mb_rows_integer(rows, row, 0, &bucket, error)) {
            return false;
        }
        if (!mb_sql_audit_of_bucket(bucket, &batch, &audit)) {
            continue;
        }
        Fault fault = {(int64_t)batch * MB_MOST_AUDITS + audit, 0};
        if (batch >= audited->batches->len || audit >= audited->model->audits->len) {
            return mb_fail(error, MB_ERROR_WAREHOUSE, "the warehouse audited rows in no batch");
        }
        if (!mb_rows_integer(rows, row, 1, &fault.count, error)) {
            return false;
        }
        g_array_append_val(audited->faults, fault);
    }
    g_array_sort(audited->faults, mb_compare_first_member);
    return true;
}

static void append_fault(GString *text, const MbAudit *audit, int64_t count)
{
    g_string_append_printf(text, "%saudit %s found ", text->len > 0 ? "; " : "", audit->name);
    switch (audit->kind) {
    case MB_AUDIT_NOT_NULL:
        g_string_append_printf(text, "%s with a NULL", mb_count(count, "row", "rows").text);
        break;
    case MB_AUDIT_UNIQUE:
        g_string_append(text, mb_count(count, "value that repeats", "values that repeat").text);
        break;
    case MB_AUDIT_MIN_ROWS:
        g_string_append_printf(text, "%s, and wants %s",
                               mb_count(audit->min_rows - count, "row", "rows").text,
                               mb_number(audit->min_rows).text);
        break;
    case MB_AUDIT_SQL:
        g_string_append(text, mb_count(count, "row", "rows").text);
        break;
    }
}

char *mb_audited_describe(const MbAudited *audited, MbTime time, bool warnings)
{
    const GArray *faults = audited->faults;
    int64_t batch =
        mb_array_first_above(audited->batches, offsetof(MbAuditedBatch, window.end), time);
    g_autoptr(GString) text = g_string_new(NULL);
    for (guint i = mb_array_first_above(faults, 0, batch * MB_MOST_AUDITS - 1);
         i < faults->len && g_array_index(faults, Fault, i).place / MB_MOST_AUDITS == batch; i++) {
        const Fault *fault = &g_array_index(faults, Fault, i);
        const MbAudit *audit =
            &g_array_index(audited->model->audits, MbAudit, fault->place % MB_MOST_AUDITS);
        if (audit->only_warns == warnings) {
            append_fault(text, audit, fault->count);
        }
    }
    return text->len > 0 ? g_strdup(text->str) : NULL;
}

bool mb_audited_check(const MbAudited *audited, const char *outcome, GError **error)
{
    for (guint i = 0; audited != NULL && i < audited->batches->len; i++) {
        MbTime start = g_array_index(audited->batches, MbAuditedBatch, i).window.start;
        g_autofree char *faults = mb_audited_describe(audited, start, false);
        if (faults != NULL) {
            bool is_alone = audited->batches->len == 1;
            return mb_fail(error, MB_ERROR_WAREHOUSE, "%s%s%s; %s", faults, is_alone ? "" : " in ",
                           is_alone ? "" : mb_grid_label(&audited->model->grid, start).text,
                           outcome);
        }
    }
    return true;
}

void mb_audited_pass(const MbAudited *audited, GPtrArray *entries)
{
    for (guint i = 0; audited != NULL && i < entries->len; i++) {
        MbEntry *entry = entries->pdata[i];
        entry->audits = audited->model->audits_hash;
        g_free(entry->note);
        entry->note = mb_audited_describe(audited, entry->window.start, true);
    }
}

/* ---- Questions ---- */

static bool receive_faults(const MbQuestion *question, MbAnswer *answer, GError **error)
{
    return mb_audited_take(question->result, answer->rows, error);
}

void mb_ask_audits(MbReader *reader, MbSqlModel sql, MbAudited *audited, GError **error)
{
    sql.audited = audited->batches;
    g_autoptr(GPtrArray) queries = mb_sql_audits(&sql);
    mb_foreach_ptr (const char, query, queries) {
        MbQuestion question = mb_question_of_model(MB_ASK_ROWS, sql.model, g_strdup(query), error);
        question.doing = g_strdup("its audits cannot run");
        question.receive = receive_faults;
        question.result = audited;
        mb_reader_ask(reader, question);
    }
}

void mb_ask_to_compile_audit(MbReader *reader, const MbSqlModel *sql, guint index, MbWindow batch,
                             GError **error)
{
    const MbAudit *audit = &g_array_index(sql->model->audits, MbAudit, index);
    char *query = mb_sql_audit_to_compile(sql, index, batch);
    if (query != NULL) {
        mb_ask_to_compile(reader, sql->model, query,
                          g_strdup_printf("%s: audit %s", audit->place, audit->name), error);
    }
}
