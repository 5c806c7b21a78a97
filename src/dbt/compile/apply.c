/* From an answer to the model's SQL and hooks. */
#include "mbplan/dbt/compile/answer.h"

#include "format.h"
#include "refusals.h"

#include "mbplan/base/array.h"
#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/template/sql_text.h"

#include <string.h>

/* A hook may end in a semicolon. A query cannot, since dbt puts it in parentheses too. */
static MbTemplate *template_of(const json_t *json)
{
    g_autofree char *text =
        g_strstrip(g_strdup(json_is_string(json) ? json_string_value(json) : ""));
    if (g_str_has_suffix(text, ";")) {
        text[strlen(text) - 1] = '\0';
    }
    MbTemplate *template = mb_template_new();
    for (const char *at = text; *at != '\0';) {
        size_t length = strcspn(at, MB_START_MARK MB_END_MARK);
        mb_template_add_text(template, at, length);
        at += length;
        if (*at != '\0') {
            MbPart mark = {.kind =
                               *at++ == MB_START_MARK[0] ? MB_PART_BATCH_START : MB_PART_BATCH_END};
            g_array_append_val(template->parts, mark);
        }
    }
    return template;
}

static MbTemplate *query_of(const json_t *answer)
{
    const json_t *texts = mb_answer_member(answer, "query", "texts");
    json_t *batches = (json_t *)mb_answer_member(answer, "query", "batches");
    MbTemplate *query = template_of(json_array_get(texts, 0));
    if (batches == NULL) {
        return query;
    }
    g_autoptr(GPtrArray) each = g_ptr_array_new_with_free_func((GDestroyNotify)mb_template_free);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        g_ptr_array_add(each, template_of(json_array_get(texts, i)));
    }
    query->by_batch =
        g_hash_table_new_full(g_int64_hash, g_int64_equal, g_free, (GDestroyNotify)g_array_unref);
    const char *seconds = NULL;
    json_t *index = NULL;
    json_object_foreach (batches, seconds, index) {
        /* A time that is out of range is the start of no batch. */
        int64_t second = g_ascii_strtoll(seconds, NULL, 10);
        MbTime start = CLAMP(second, MB_TIME_MIN / MB_SECOND, MB_TIME_MAX / MB_SECOND) * MB_SECOND;
        const MbTemplate *own = each->pdata[CLAMP(json_integer_value(index), 0, each->len - 1)];
        g_hash_table_insert(query->by_batch, g_memdup2(&start, sizeof start),
                            g_array_ref(own->parts));
    }
    return query;
}

static void set_hooks(GPtrArray *hooks, const json_t *texts, MbSqlSyntax syntax)
{
    g_ptr_array_set_size(hooks, 0);
    for (size_t i = 0; i < json_array_size(texts); i++) {
        const char *text = json_string_value(json_array_get(texts, i));
        g_autofree char *code = mb_sql_text_compact(text != NULL ? text : "", syntax);
        if (code[strspn(code, "; ")] != '\0') {
            g_ptr_array_add(hooks, template_of(json_array_get(texts, i)));
        }
    }
}

void mb_answer_apply(const MbProject *project, const MbModel *of, const json_t *answer)
{
    MbModel *model = (MbModel *)of;
    MbDbtModel *dbt = model->dbt;
    g_autofree char *refusal = mb_answer_refuse_query(project, model, answer);
    dbt->has_answer = true;
    if (refusal != NULL) {
        mb_model_go_without_sql(model, refusal);
        return;
    }
    if (dbt->direct_refusal == NULL) {
        dbt->direct_refusal = mb_answer_refuse_hooks(project, model, answer);
    }
    MbSqlSyntax syntax = mb_target_traits(project->dbt->adapter).syntax;
    json_auto_t *queries = mb_answer_queries(answer);
    g_clear_pointer(&model->sql, mb_template_free);
    model->sql = query_of(answer);
    dbt->is_compiled = true;
    set_hooks(model->pre_hooks, mb_answer_member(answer, "hooks", "pre_hooks"), syntax);
    set_hooks(model->post_hooks, mb_answer_member(answer, "hooks", "post_hooks"), syntax);
    dbt->asks_warehouse = json_object_size(queries) > 0 ||
                          json_is_true(mb_answer_member(answer, "query", "looks_up")) ||
                          json_is_true(mb_answer_member(answer, "hooks", "looks_up"));
    dbt->looks_at_itself = json_is_true(mb_answer_member(answer, "query", "looks_at_itself"));
    dbt->is_for_first_build = json_is_true(mb_answer_member(answer, "query", "lacks_table"));
}
