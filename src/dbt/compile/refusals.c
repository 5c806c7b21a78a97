/* The first reason that fits is given. */
#include "refusals.h"

#include "format.h"

#include "mbplan/base/json.h"
#include "mbplan/dbt/compile/answer.h"
#include "mbplan/dbt/project/code_signs.h"
#include "mbplan/template/sql_text.h"

#include <string.h>

#define NOT_IN_STRINGS "'[^']*'(*SKIP)(*FAIL)|"
#define CHANGES_ROWS_OF                                                                            \
    "\\b(delete(\\s+from)?|update|insert\\s+((or\\s+\\w+\\s+)?into|overwrite)|merge(\\s+into)?|"   \
    "truncate|drop|replace)(\\s+(table|only|if\\s+exists))*\\s+"

/* Without comments, and without the quotes around names. */
static char *bare_code(const MbProject *project, const char *sql)
{
    g_autofree char *compact =
        mb_sql_text_compact(sql, mb_target_traits(project->dbt->adapter).syntax);
    GString *bare = g_string_new(compact);
    g_string_replace(bare, "\"", " ", 0);
    g_string_replace(bare, "`", " ", 0);
    return g_string_free(bare, FALSE);
}

static bool matches(const char *pattern, const char *text)
{
    return g_regex_match_simple(pattern, text, G_REGEX_CASELESS | G_REGEX_DOTALL | G_REGEX_RAW, 0);
}

/* A pattern for its schema and name, whether `this`, a source or the author has spelled them. */
static char *own_table_pattern(const MbModel *model)
{
    const MbRelation *relation = &model->table.relation;
    g_autofree char *schema = g_regex_escape_string(relation->schema ? relation->schema : "", -1);
    g_autofree char *name = g_regex_escape_string(relation->name, -1);
    return g_strdup_printf("(?<![\\w$])%s\\s*\\.\\s*%s(?![\\w$])", schema, name);
}

/* The search path may lead to it. A name that is also a CTE's does not. */
static bool reads_by_bare_name(const MbModel *model, const char *code)
{
    g_autofree char *name = g_regex_escape_string(model->table.relation.name, -1);
    g_autofree char *read = g_strdup_printf(
        NOT_IN_STRINGS "(?<!distinct )\\b(from|join)\\s+%s(?![\\w$]|\\s*[.(])", name);
    g_autofree char *defined = g_strdup_printf(
        "(?<![\\w$])%s\\s*(\\([^()]*\\))?\\s*\\bas\\s*((not\\s+)?materialized\\s*)?\\(", name);
    return matches(read, code) && !matches(defined, code);
}

/* In a string it is only a label. */
static bool names_own_table(const MbProject *project, const MbModel *model, const char *sql)
{
    g_autofree char *code = bare_code(project, sql);
    g_autofree char *own = own_table_pattern(model);
    g_autofree char *outside_strings = g_strconcat(NOT_IN_STRINGS, own, NULL);
    return matches(outside_strings, code) || reads_by_bare_name(model, code);
}

static bool queries_own_table(const MbProject *project, const MbModel *model, const json_t *query)
{
    bool does = false;
    const char *sql = NULL;
    json_t *rows = NULL;
    json_object_foreach (json_object_get(query, "queries"), sql, rows) {
        does |= names_own_table(project, model, sql);
    }
    return does;
}

static const char *refuse_text(const MbProject *project, const MbModel *model, const json_t *query,
                               const char *text)
{
    if (names_own_table(project, model, text) || queries_own_table(project, model, query)) {
        return model->dbt->is_classic ? "even its full refresh reads its own table"
                                      : "it reads its own table";
    }
    if (model->dbt->is_classic && json_is_true(json_object_get(query, "looks_at_itself"))) {
        return "even its full refresh depends on its own table";
    }
    bool goes_by_batch = json_object_get(query, "batches") != NULL ||
                         strpbrk(text, MB_START_MARK MB_END_MARK) != NULL;
    return model->dbt->is_classic || goes_by_batch
               ? NULL
               : "dbt filters none of its inputs, so each batch writes all of its rows";
}

char *mb_answer_refuse_query(const MbProject *project, const MbModel *model, const json_t *answer)
{
    const json_t *query = json_object_get(answer, "query");
    const json_t *texts = json_object_get(query, "texts");
    json_auto_t *identity = mb_dbt_identity(project, model);
    if (mb_json_text(query, "refusal") != NULL) {
        return g_strdup(mb_json_text(query, "refusal"));
    }
    if (!json_equal(identity, json_object_get(answer, "node"))) {
        return g_strdup("dbt now parses it otherwise than the manifest says; run `dbt parse`, with "
                        "the job's target and vars");
    }
    if (json_string_value(json_array_get(texts, 0)) == NULL) {
        return g_strdup("dbt gave no SQL for it");
    }
    if (json_is_true(json_object_get(query, "is_stamped")) && model->diff_ignore[0] == NULL) {
        return g_strdup("its SQL is different in each run of dbt, as with run_started_at or "
                        "invocation_id; if that only stamps a column, list it in diff_ignore");
    }
    return g_strdup(
        refuse_text(project, model, query, json_string_value(json_array_get(texts, 0))));
}

/* dbt runs a hook in the session and the transaction of one batch. mbplan runs it by itself. */
static const char *refuse_hook(const MbProject *project, const MbModel *model, const char *hook)
{
    static const char of_session[] =
        "(^|;)\\s*(set|reset|use|begin|start|commit|rollback|lock|declare|pragma|load|attach|"
        "alter\\s+session|create\\s+(or\\s+replace\\s+)?(temp|temporary)\\b)\\b|\\bset_config\\s*"
        "\\(";
    g_autofree char *code = bare_code(project, hook);
    g_autofree char *own = own_table_pattern(model);
    g_autofree char *name = g_regex_escape_string(model->table.relation.name, -1);
    g_autofree char *changes_rows = g_strdup_printf(
        CHANGES_ROWS_OF "(([\\w$-]+\\s*\\.\\s*)?%s|%s(?![\\w$]|\\s*\\.))", own, name);
    if (strpbrk(hook, MB_START_MARK MB_END_MARK) != NULL) {
        return "a hook depends on the batch that dbt runs it with";
    }
    if (matches(of_session, code)) {
        return "a hook sets up dbt's session or its transaction";
    }
    return matches(changes_rows, code) ? "a hook changes its rows" : NULL;
}

static bool any_writes(const MbProject *project, const json_t *hooks)
{
    bool does = false;
    for (size_t i = 0; i < json_array_size(hooks); i++) {
        const char *text = json_string_value(json_array_get(hooks, i));
        g_autofree char *code = bare_code(project, text != NULL ? text : "");
        does |= matches(CHANGES_ROWS_OF "|\\b(create|alter|refresh|call|copy)\\b", code);
    }
    return does;
}

/* dbt renders a hook or a batch when its turn comes. mbplan has them all rendered first. */
static const char *refuse_early_queries(const MbProject *project, const MbModel *model,
                                        const json_t *answer)
{
    const json_t *hooks = json_object_get(answer, "hooks");
    json_auto_t *queries = mb_answer_queries(answer);
    if (queries_own_table(project, model, hooks)) {
        return "a hook queries its table while it compiles";
    }
    return json_object_size(queries) > 0 && any_writes(project, json_object_get(hooks, "pre_hooks"))
               ? "its pre_hook may change what a macro queries"
               : NULL;
}

char *mb_answer_refuse_hooks(const MbProject *project, const MbModel *model, const json_t *answer)
{
    static const char *const kinds[] = {"pre_hooks", "post_hooks"};
    const json_t *hooks = json_object_get(answer, "hooks");
    const char *refusal = mb_json_text(hooks, "refusal");
    for (size_t kind = 0; kind < G_N_ELEMENTS(kinds); kind++) {
        const json_t *texts = json_object_get(hooks, kinds[kind]);
        for (size_t i = 0; refusal == NULL && i < json_array_size(texts); i++) {
            const char *text = json_string_value(json_array_get(texts, i));
            refusal =
                text != NULL ? refuse_hook(project, model, text) : "dbt gave no SQL for a hook";
        }
    }
    return g_strdup(refusal != NULL ? refusal : refuse_early_queries(project, model, answer));
}
