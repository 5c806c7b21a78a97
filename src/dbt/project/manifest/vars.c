/* Which vars a node reads, in its own code and config or in the macros that those call. */
#include "manifest.h"

#include "mbplan/base/json.h"
#include "mbplan/base/text.h"
#include "mbplan/project/vars.h"

#include <string.h>

struct MbVarFinder {
    const json_t *macros;
    GHashTable *by_macro; /* A macro's JSON to the names in its own text, or to NULL. */
};

MbVarFinder *mb_var_finder_new(const json_t *manifest)
{
    MbVarFinder *finder = g_new(MbVarFinder, 1);
    *finder = (MbVarFinder){json_object_get(manifest, "macros"),
                            g_hash_table_new_full(NULL, NULL, NULL, (GDestroyNotify)g_strfreev)};
    return finder;
}

void mb_var_finder_free(MbVarFinder *finder)
{
    g_hash_table_unref(finder->by_macro);
    g_free(finder);
}

static GStrv names_in_macro(MbVarFinder *finder, json_t *macro)
{
    GStrv names = NULL;
    if (!g_hash_table_lookup_extended(finder->by_macro, macro, NULL, (void **)&names)) {
        mb_vars_scan(mb_json_text(macro, "macro_sql"), &names);
        g_hash_table_insert(finder->by_macro, macro, names);
    }
    return names;
}

static void queue_callees(const MbVarFinder *finder, const json_t *caller, GPtrArray *queue)
{
    const json_t *ids = json_object_get(caller, MB_DRAFT_CALLS);
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        json_t *macro = id != NULL ? json_object_get(finder->macros, id) : NULL;
        if (macro != NULL) {
            g_ptr_array_add(queue, macro);
        }
    }
}

/* Adds the names in the macros of `queue`, and in all that those call. */
static void follow(MbVarFinder *finder, GPtrArray *queue, GStrv *names)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    for (guint next = 0; next < queue->len; next++) {
        json_t *macro = queue->pdata[next];
        if (g_hash_table_add(seen, macro)) {
            mb_text_add_names(names, names_in_macro(finder, macro));
            queue_callees(finder, macro, queue);
        }
    }
}

static json_t *list_of(GStrv names)
{
    json_t *list = json_array();
    for (char **name = names; name != NULL && *name != NULL; name++) {
        json_array_append_new(list, json_string(*name));
    }
    return list;
}

json_t *mb_manifest_own_vars(const json_t *node)
{
    const json_t *config = json_object_get(node, "config");
    const json_t *unrendered[] = {
        json_object_get(node, "unrendered_config"),   json_object_get(node, "unrendered_schema"),
        json_object_get(node, "unrendered_database"), json_object_get(config, "pre-hook"),
        json_object_get(config, "post-hook"),         json_object_get(node, "test_metadata"),
    };
    g_auto(GStrv) names = NULL;
    mb_vars_scan(mb_json_text(node, "raw_code"), &names);
    for (size_t i = 0; i < G_N_ELEMENTS(unrendered); i++) {
        g_autofree char *text = json_dumps(unrendered[i], JSON_ENCODE_ANY | JSON_COMPACT);
        mb_vars_scan(text, &names);
    }
    return list_of(names);
}

json_t *mb_var_finder_of_draft(MbVarFinder *finder, const json_t *draft)
{
    const json_t *own = json_object_get(draft, "vars");
    g_auto(GStrv) names = NULL;
    for (size_t i = 0; i < json_array_size(own); i++) {
        mb_text_add_name(&names, json_string_value(json_array_get(own, i)));
    }
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    queue_callees(finder, draft, queue);
    follow(finder, queue, &names);
    return list_of(names);
}

/* dbt calls these for every model, and no model lists them. */
json_t *mb_var_finder_of_project(MbVarFinder *finder)
{
    static const char *const called_by_dbt[] = {
        "generate_schema_name", "generate_database_name", "generate_alias_name",
        "materialization_",     "get_incremental_",       NULL,
    };
    g_autoptr(GPtrArray) queue = g_ptr_array_new();
    const char *id = NULL;
    json_t *macro = NULL;
    json_object_foreach ((json_t *)finder->macros, id, macro) {
        if (mb_text_contains_any(id, called_by_dbt) || g_str_has_suffix(id, ".ref") ||
            g_str_has_suffix(id, ".source")) {
            g_ptr_array_add(queue, macro);
        }
    }
    g_auto(GStrv) names = NULL;
    follow(finder, queue, &names);
    return list_of(names);
}
