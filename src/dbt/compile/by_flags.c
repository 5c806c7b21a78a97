/* Compiles where mbplan cannot look inside dbt: on v2, which has no Python, and in a container.
 *
 * `--full-refresh` gives a classic model's query. For a microbatch model, `--empty` wraps each
 * table that a batch might filter, and the batch's filter is put in the wrapper's place. That is
 * relied on only if the text without its wrappers is that of `--full-refresh`.
 *
 * Nothing shows what a macro went by, and nothing keeps one from writing. So a model is not even
 * compiled if its words suggest either. */
#include "format.h"
#include "ways.h"

#include "mbplan/base/array.h"
#include "mbplan/base/error.h"
#include "mbplan/base/json.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dbt/project/code_signs.h"

#include <string.h>

#define BLIND "this dbt does not let mbplan see"

typedef struct {
    const MbProject *project;
    const char *folder;
    GCancellable *stop;
} Compiling;

static char *refuse_by_words(const MbModel *model, MbCodeSigns signs)
{
    const char *word = signs.sends_queries != NULL ? signs.sends_queries : signs.reads_invocation;
    word = word == NULL && !model->dbt->is_classic ? signs.names_batch : word;
    if (word != NULL) {
        return g_strdup_printf("it uses `%s`, and " BLIND " what comes of that", word);
    }
    return model->dbt->is_classic && model->full_refresh == MB_REFRESH_NEVER
               ? g_strdup("is_incremental() stays true for it in a full refresh")
               : NULL;
}

/* ---- Starting dbt ---- */

/* It removes the file, so that the next start of dbt cannot seem to have written it. */
static char *read_compiled(const Compiling *compiling, const MbModel *model)
{
    g_autofree char *path =
        g_build_filename(compiling->folder, "compiled", model->dbt->fqn[0], model->origin, NULL);
    char *text = NULL;
    if (g_file_get_contents(path, &text, NULL, NULL)) {
        remove(path);
    }
    return text;
}

/* Adds the text of each model that dbt got to, by its MbModel. One that fails makes dbt fail, so
 * that counts only if it compiled none. */
static bool compile(const Compiling *compiling, const GPtrArray *models, const char *flag,
                    GHashTable *texts, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    g_strv_builder_add_many(builder, "compile", flag, "--indirect-selection", "empty", "--select",
                            NULL);
    mb_foreach_ptr (const MbModel, model, models) {
        g_strv_builder_add(builder, model->dbt->selector);
    }
    g_auto(GStrv) words = g_strv_builder_end(builder);
    MbDbtErrand errand = {compiling->project, (const char *const *)words,
                          .folder = compiling->folder, .vars = compiling->project->vars,
                          .stop = compiling->stop};
    g_autoptr(GError) failure = NULL;
    if (models->len > 0) {
        mb_dbt_errand_run(&errand, &failure);
    }
    mb_foreach_ptr (MbModel, model, models) {
        char *text = read_compiled(compiling, model);
        if (text != NULL) {
            g_hash_table_insert(texts, model, text);
        }
    }
    return failure == NULL ||
           (g_hash_table_size(texts) > 0 && failure->code != MB_ERROR_CANCELLED) ||
           mb_fail_with(error, &failure);
}

/* ---- From wrappers to filters ---- */

/* As dbt's adapters write it. v2 puts a T between the date and the time, which means the same. */
static char *filter_for(const char *adapter, const char *event_time)
{
    bool is_bigquery = g_strcmp0(adapter, "bigquery") == 0;
    bool is_snowflake = g_strcmp0(adapter, "snowflake") == 0;
    g_autofree char *time =
        is_bigquery ? g_strdup_printf("cast(%s as timestamp)", event_time) : g_strdup(event_time);
    const char *before = is_snowflake ? "to_timestamp_tz(" : "";
    const char *after = is_snowflake ? ")" : "";
    return g_strdup_printf("%s >= %s'" MB_START_MARK "'%s and %s < %s'" MB_END_MARK "'%s", time,
                           before, after, time, before, after);
}

/* Frees `sql`. A NULL `filter` leaves the table bare. */
static char *rewrap(char *sql, const char *table, const char *filter)
{
    g_autofree char *old = sql;
    g_autofree char *name = g_regex_escape_string(table, -1);
    g_autofree char *pattern = g_strdup_printf(
        "\\(select \\* from %s (?:where false )?limit 0\\)(?: _dbt_limit_subq_(\\w+))?", name);
    g_autoptr(GRegex) wrapper = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    GString *text = g_string_new(NULL);
    int done = 0;
    for (g_regex_match(wrapper, old, 0, &match); g_match_info_matches(match);
         g_match_info_next(match, NULL)) {
        g_autofree char *alias = g_match_info_fetch(match, 1);
        int start = 0;
        int from = done;
        g_match_info_fetch_pos(match, 0, &start, &done);
        g_string_append_len(text, old + from, start - from);
        if (filter == NULL) {
            g_string_append(text, table);
        } else {
            g_string_append_printf(text, "(select * from %s where %s)%s%s", table, filter,
                                   alias != NULL ? " _dbt_et_filter_subq_" : "",
                                   alias != NULL ? alias : "");
        }
    }
    return g_string_free(g_string_append(text, old + done), FALSE);
}

/* dbt filters nothing inside an ephemeral model, and the wrappers do not show where that ends. */
static bool is_ambiguous(const GArray *tables, const MbNamedTable *table)
{
    bool is = table->is_in_ephemeral;
    mb_foreach (const MbNamedTable, other, tables) {
        is |= other != table && g_str_equal(other->spelled, table->spelled);
    }
    return is;
}

/* Sets `refusal` if it returns NULL. */
static char *with_filters(const MbProject *project, const MbModel *model, const char *wrapped,
                          const char *whole, char **refusal)
{
    g_autoptr(GArray) tables = mb_dbt_named_tables(project, model);
    g_autofree char *bare = g_strdup(wrapped);
    g_autofree char *filtered = g_strdup(wrapped);
    mb_foreach (const MbNamedTable, table, tables) {
        bool is_filtered = table->is_named_directly && table->event_time != NULL;
        if (is_filtered && is_ambiguous(tables, table)) {
            *refusal = g_strdup_printf("it reads %s in two ways, and " BLIND " which is filtered",
                                       table->spelled);
            return NULL;
        }
        g_autofree char *filter =
            is_filtered ? filter_for(project->dbt->adapter, table->event_time) : NULL;
        bare = rewrap(bare, table->spelled, NULL);
        filtered = rewrap(filtered, table->spelled, filter);
    }
    if (!g_str_equal(bare, whole)) {
        *refusal = g_strdup("its SQL depends on how dbt is run, and " BLIND " that of a batch");
        return NULL;
    }
    return g_steal_pointer(&filtered);
}

/* ---- The answers ---- */

static json_t *refused(const char *refusal)
{
    return json_pack("{s{ss sb}}", "query", "refusal", refusal, "is_fleeting", true);
}

static json_t *answer_for(const MbProject *project, const MbModel *model, const char *whole,
                          const char *wrapped)
{
    if (whole == NULL || (wrapped == NULL && !model->dbt->is_classic)) {
        return refused("dbt cannot compile it; `dbt compile` says why");
    }
    g_autofree char *refusal = NULL;
    g_autofree char *text = model->dbt->is_classic
                                ? g_strdup(whole)
                                : with_filters(project, model, wrapped, whole, &refusal);
    if (text == NULL || strpbrk(whole, MB_START_MARK MB_END_MARK) != NULL) {
        return refused(text == NULL ? refusal : "its SQL holds a control character");
    }
    MbCodeSigns signs = mb_dbt_code_signs(project, model);
    bool may_look = signs.reads_catalog != NULL;
    /* The two texts agree if is_incremental() was false in both, for want of a table. */
    bool may_lack_table = signs.names_incremental && !model->dbt->is_classic;
    return json_pack("{s{s[s] sb sb sb sb} s{ss*}}", "query", "texts", text, "is_fleeting",
                     may_look || may_lack_table, "looks_up", may_look, "looks_at_itself",
                     may_look && signs.names_this, "lacks_table", may_lack_table, "hooks",
                     "refusal", signs.has_hooks ? BLIND " its hooks" : NULL);
}

bool mb_compile_by_flags(const MbProject *project, const GArray *wishes, const char *folder,
                         GCancellable *stop, json_t *answers, GError **error)
{
    Compiling compiling = {project, folder, stop};
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    g_autoptr(GPtrArray) microbatch = g_ptr_array_new();
    mb_foreach (const MbCompileWish, wish, wishes) {
        const MbModel *model = wish->model;
        g_autofree char *refusal = refuse_by_words(model, mb_dbt_code_signs(project, model));
        if (refusal != NULL) {
            json_object_set_new(answers, model->dbt->unique_id,
                                json_pack("{s{ss}}", "query", "refusal", refusal));
            continue;
        }
        g_ptr_array_add(models, (void *)model);
        if (!model->dbt->is_classic) {
            g_ptr_array_add(microbatch, (void *)model);
        }
    }
    g_autoptr(GHashTable) whole = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    g_autoptr(GHashTable) wrapped = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    if (!compile(&compiling, models, "--full-refresh", whole, error) ||
        !compile(&compiling, microbatch, "--empty", wrapped, error)) {
        return false;
    }
    mb_foreach_ptr (const MbModel, model, models) {
        json_object_set_new(answers, model->dbt->unique_id,
                            answer_for(project, model, g_hash_table_lookup(whole, model),
                                       g_hash_table_lookup(wrapped, model)));
    }
    return true;
}
