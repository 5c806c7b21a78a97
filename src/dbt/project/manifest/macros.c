/* Which macros a node's code may call, at any depth.
 *
 * The manifest's own list will not do. A run adds the macros of the materialization to it, so it
 * changes while the project stays the same. Instead, each word in a tag is taken for a call of
 * every macro that has that name, or that dispatch would find under it. */
#include "manifest.h"

#include "mbplan/base/array.h"
#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/project/code.h"
#include "mbplan/project/target.h"

#include <string.h>

#define WORD_CHARACTERS G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_"

typedef struct {
    const char *id;
    const char *text;
    MbCode *code; /* NULL until it is needed. */
} Macro;

struct MbMacroFinder {
    MbSqlSyntax syntax;
    GPtrArray *macros;
    GHashTable *by_name; /* To an array of Macro. */
    GRegex *acting_call;
};

static void free_macro(void *data)
{
    Macro *macro = data;
    g_clear_pointer(&macro->code, mb_code_free);
    g_free(macro);
}

/* They change with dbt's version, which is no edit of a model. Some adapters build on others. */
static bool comes_with_dbt(const char *id, const char *adapter)
{
    g_autofree char *of_adapter = g_strconcat("macro.dbt_", adapter, ".", NULL);
    return g_str_has_prefix(id, "macro.dbt.") || g_str_has_prefix(id, "macro.dbt_postgres.") ||
           g_str_has_prefix(id, "macro.dbt_spark.") ||
           (adapter != NULL && g_str_has_prefix(id, of_adapter));
}

static void index_macro(MbMacroFinder *finder, const char *name, Macro *macro)
{
    GPtrArray *named = g_hash_table_lookup(finder->by_name, name);
    if (named == NULL) {
        named = g_ptr_array_new();
        g_hash_table_insert(finder->by_name, (char *)name, named);
    }
    g_ptr_array_add(named, macro);
}

/* The same members count as harmless as in share/compiler/dbt_mbplan.py. */
static GRegex *acting_call_new(void)
{
    return g_regex_new("\\badapter\\s*\\.\\s*(?!dispatch|type\\b|quote|Relation|Column|config|"
                       "(convert|render|get|list|check|describe|is|has|parse)_)\\w+",
                       G_REGEX_RAW | G_REGEX_OPTIMIZE, 0, NULL);
}

MbMacroFinder *mb_macro_finder_new(const json_t *manifest)
{
    const char *adapter = mb_json_text(json_object_get(manifest, "metadata"), "adapter_type");
    MbMacroFinder *finder = g_new(MbMacroFinder, 1);
    *finder = (MbMacroFinder){
        mb_target_traits(adapter).syntax,
        g_ptr_array_new_with_free_func(free_macro),
        g_hash_table_new_full(g_str_hash, g_str_equal, NULL, (GDestroyNotify)g_ptr_array_unref),
        acting_call_new(),
    };
    const char *id = NULL;
    json_t *json = NULL;
    json_object_foreach (json_object_get(manifest, "macros"), id, json) {
        const char *dot = strrchr(id, '.');
        if (dot == NULL || mb_json_text(json, "macro_sql") == NULL || comes_with_dbt(id, adapter)) {
            continue;
        }
        Macro *macro =
            g_memdup2(&(Macro){id, mb_json_text(json, "macro_sql"), NULL}, sizeof(Macro));
        g_ptr_array_add(finder->macros, macro);
        index_macro(finder, dot + 1, macro);
        if (strstr(dot, "__") != NULL) {
            index_macro(finder, strstr(dot, "__") + 2, macro);
        }
    }
    return finder;
}

void mb_macro_finder_free(MbMacroFinder *finder)
{
    g_hash_table_unref(finder->by_name);
    g_ptr_array_unref(finder->macros);
    g_regex_unref(finder->acting_call);
    g_free(finder);
}

/* What has been found from one node on. */
typedef struct {
    MbMacroFinder *finder;
    GHashTable *words;
    GPtrArray *called; /* Macro */
    char *acts_by;     /* The first call of the adapter that may do more than read, or NULL. */
} Search;

static void add_word(Search *search, char *word)
{
    const GPtrArray *named = g_hash_table_lookup(search->finder->by_name, word);
    for (guint i = 0; named != NULL && i < named->len; i++) {
        if (!g_ptr_array_find(search->called, named->pdata[i], NULL)) {
            g_ptr_array_add(search->called, named->pdata[i]);
        }
    }
    g_hash_table_add(search->words, word);
}

static void note_acting_call(Search *search, const char *tag)
{
    g_autoptr(GMatchInfo) match = NULL;
    if (search->acts_by == NULL && g_regex_match(search->finder->acting_call, tag, 0, &match)) {
        search->acts_by = g_match_info_fetch(match, 0);
    }
}

static void add_words(Search *search, const MbCode *code)
{
    mb_foreach_ptr (const char, tag, code->tags) {
        note_acting_call(search, tag);
        for (const char *at = tag; *(at += strcspn(at, WORD_CHARACTERS)) != '\0';) {
            size_t length = strspn(at, WORD_CHARACTERS);
            add_word(search, g_strndup(at, length));
            at += length;
        }
    }
}

static int compare_ids(const void *a, const void *b)
{
    return strcmp((*(Macro *const *)a)->id, (*(Macro *const *)b)->id);
}

static void describe_called(json_t *into, GPtrArray *called)
{
    g_autoptr(GChecksum) hash = g_checksum_new(G_CHECKSUM_MD5);
    json_t *vars = json_array();
    bool replaces_ref = false;
    g_ptr_array_sort(called, compare_ids);
    mb_foreach_ptr (const Macro, macro, called) {
        g_checksum_update(hash, (const guchar *)macro->code->text, -1);
        replaces_ref |=
            g_str_has_suffix(macro->id, ".ref") || g_str_has_suffix(macro->id, ".source");
        mb_foreach_ptr (const char, name, macro->code->vars) {
            json_array_append_new(vars, json_string(name));
        }
    }
    json_object_set_new(into, "macros",
                        json_pack("{ss so sb}", "hash", g_checksum_get_string(hash), "vars", vars,
                                  "replace_ref", replaces_ref));
}

static void describe_words(json_t *into, GHashTable *words)
{
    static const struct {
        const char *trait;
        const char *words;
    } traits[] = {
        {MB_NAMES_BATCH, "batch event_time_filter context __dbt_internal_microbatch_event_time_end "
                         "__dbt_internal_microbatch_event_time_start"},
        {MB_NAMES_THIS, "this"},
        {MB_NAMES_INCREMENTAL, "is_incremental"},
        {MB_SENDS_QUERIES,
         "run_query statement add_query load_result context run_hooks drop_relation "
         "drop_relation_if_exists truncate_relation rename_relation create_schema drop_schema "
         "alter_column_type alter_relation_add_remove_columns create_indexes apply_grants"},
        {MB_READS_CATALOG,
         "get_relation load_relation load_cached_relation get_columns_in_relation "
         "get_columns_in_query get_column_schema_from_query "
         "list_relations_without_caching check_schema_exists"},
        {MB_READS_INVOCATION, "run_started_at invocation_id invocation_args_dict WHICH EMPTY "
                              "FULL_REFRESH selected_resources now utcnow today random"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(traits); i++) {
        g_auto(GStrv) telling = g_strsplit(traits[i].words, " ", -1);
        for (char **word = telling; *word != NULL; word++) {
            if (g_hash_table_contains(words, *word)) {
                json_object_set_new(into, traits[i].trait, json_string(*word));
                break;
            }
        }
    }
}

void mb_macro_finder_describe(MbMacroFinder *finder, const char *raw_code, json_t *into)
{
    g_autoptr(MbCode) own = mb_code_from_sql(raw_code, finder->syntax);
    g_autoptr(GHashTable) words = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
    g_autoptr(GPtrArray) called = g_ptr_array_new();
    Search search = {finder, words, called, NULL};
    add_words(&search, own);
    for (guint next = 0; next < called->len; next++) {
        Macro *macro = called->pdata[next];
        if (macro->code == NULL) {
            macro->code = mb_code_from_sql(macro->text, finder->syntax);
        }
        add_words(&search, macro->code);
    }
    if (called->len > 0) {
        describe_called(into, called);
    }
    if (search.acts_by != NULL) {
        json_object_set_new(into, MB_SENDS_QUERIES, json_string(search.acts_by));
        g_free(search.acts_by);
    }
    describe_words(into, words);
}

json_t *mb_macro_finder_writers(const MbMacroFinder *finder, const char *project)
{
    static const char *const writing[] = {".materialization_incremental_", "get_incremental_",
                                          "_merge_sql", NULL};
    g_autofree char *own = g_strconcat("macro.", project, ".", NULL);
    json_t *names = json_array();
    mb_foreach_ptr (const Macro, macro, finder->macros) {
        if (mb_text_contains_any(macro->id, writing)) {
            const char *dot =
                g_str_has_prefix(macro->id, own) ? strrchr(macro->id, '.') : strchr(macro->id, '.');
            json_array_append_new(names, json_string(dot + 1));
        }
    }
    return names;
}
