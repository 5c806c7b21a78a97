/* Choosing models. A set of nodes is a GHashTable. Sets hold sources and unbatched models too, so
 * that `+` passes through them. */
#include "mbplan/project/project.h"

#include "selector.h"

#include "mbplan/base/error.h"
#include "mbplan/base/text.h"
#include "mbplan/project/graph/graph.h"

#include <string.h>

static void add_neighbours(GPtrArray *queue, const MbNode *node, bool upstream)
{
    if (!upstream) {
        g_ptr_array_extend(queue, node->readers, NULL, NULL);
        return;
    }
    mb_foreach (const MbEdge, edge, node->edges) {
        if (!edge->is_indirect) {
            g_ptr_array_add(queue, edge->node);
        }
    }
}

/* Adds `seeds`, and all within `depth` steps of them in one direction. */
static void add_within(GHashTable *set, GHashTable *among, const GPtrArray *seeds, guint depth,
                       bool upstream)
{
    g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
    g_autoptr(GPtrArray) queue = g_ptr_array_copy((GPtrArray *)seeds, NULL, NULL);
    for (guint next = 0, steps = 0; next < queue->len && steps <= depth; steps++) {
        for (guint level_end = queue->len; next < level_end; next++) {
            MbNode *node = queue->pdata[next];
            if (!g_hash_table_add(seen, node)) {
                continue;
            }
            if (among == NULL || g_hash_table_contains(among, node)) {
                g_hash_table_add(set, node);
            }
            add_neighbours(queue, node, upstream);
        }
    }
}

static bool fail_unknown_tag(const MbGraph *graph, const char *tag, GError **error)
{
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    mb_foreach_ptr (const MbNode, node, graph->nodes) {
        g_strv_builder_addv(builder, (const char **)node->settings.model.tags);
    }
    g_auto(GStrv) tags = g_strv_builder_end(builder);
    g_autofree char *nearest = mb_text_suggest(tag, (const char *const *)tags);
    return mb_fail(error, MB_ERROR_INPUT, "no model has the tag '%s'%s", tag, nearest);
}

static bool fail_unmatched(const MbProject *project, const MbSelector *selector, GError **error)
{
    const char *pattern = selector->pattern;
    if (selector->by == MB_SELECT_TAG) {
        return fail_unknown_tag(project->graph, pattern, error);
    }
    if (selector->by == MB_SELECT_SOURCE) {
        g_autofree const char **keys = mb_graph_keys(project->graph, true);
        g_autofree char *nearest = mb_text_suggest(pattern, keys);
        return mb_fail(error, MB_ERROR_INPUT, "unknown source '%s'%s", pattern, nearest);
    }
    if (selector->by != MB_SELECT_NAME) {
        return mb_fail(error, MB_ERROR_INPUT, "no model has the %s '%s'",
                       selector->by == MB_SELECT_PACKAGE        ? "package"
                       : selector->by >= MB_SELECT_MATERIALIZED ? "config"
                                                                : "path",
                       pattern);
    }
    if (pattern[0] == '\0' || strpbrk(pattern, "*?[:@") != NULL) {
        return mb_fail(error, MB_ERROR_INPUT,
                       "no model matches '%s'; a selector is a name, a glob, a folder, or one of "
                       "tag:, source:, path:, file:, package: and config.materialized:, with + "
                       "before or after it",
                       pattern);
    }
    return mb_project_model(project, pattern, error) != NULL;
}

static MbNode *named_model(const MbGraph *graph, const char *name)
{
    MbNode *node = mb_graph_find(graph, name);
    return node != NULL && !node->is_source ? node : NULL;
}

/* A model's exact name means that model, even if it has a + or a comma in it. */
static MbSelector read_selector(const MbGraph *graph, const char *text)
{
    return named_model(graph, text) != NULL ? (MbSelector){.pattern = g_strdup(text)}
                                            : mb_selector_parse(text);
}

/* The nodes that one selector means. Unless `among` is NULL, only those that are in it. To dbt, a
 * model's name also means a folder or a package of that name. */
static GHashTable *evaluate(const MbProject *project, const char *text, GHashTable *among,
                            bool as_dbt, GError **error)
{
    const MbGraph *graph = project->graph;
    g_auto(MbSelector) selector = read_selector(graph, text);
    g_autoptr(GPtrArray) seeds = g_ptr_array_new();
    MbNode *named =
        selector.by == MB_SELECT_NAME && !as_dbt ? named_model(graph, selector.pattern) : NULL;
    if (named != NULL && named->settings.enabled &&
        (named->left_out == NULL || selector.upstream > 0 || selector.downstream > 0)) {
        g_ptr_array_add(seeds, named);
    }
    for (guint i = 0; named == NULL && i < graph->nodes->len; i++) {
        if (mb_selector_matches(&selector, graph->nodes->pdata[i])) {
            g_ptr_array_add(seeds, graph->nodes->pdata[i]);
        }
    }
    if (seeds->len == 0) {
        fail_unmatched(project, &selector, error);
        return NULL;
    }
    GHashTable *set = g_hash_table_new(NULL, NULL);
    add_within(set, among, seeds, selector.upstream, true);
    add_within(set, among, seeds, selector.downstream, false);
    return set;
}

static GStrv split(const MbGraph *graph, const char *text, const char *separators)
{
    g_auto(MbSelector) whole = read_selector(graph, text);
    bool is_one_name = whole.by == MB_SELECT_NAME && named_model(graph, whole.pattern) != NULL;
    return g_strsplit_set(text, is_one_name ? "" : separators, -1);
}

static const char *advise_on_empty(const MbGraph *graph, char **parts)
{
    if (parts[1] != NULL) {
        return "a comma means both at once, so separate models with spaces";
    }
    g_auto(MbSelector) selector = read_selector(graph, parts[0]);
    if (selector.downstream == 0) {
        return "put + after it for the models that read it";
    }
    return selector.downstream == G_MAXUINT ? "none reads it" : "none reads it within those steps";
}

/* Adds the batched models that fit all of the selectors that commas join in `word`. */
static bool add_word(const MbProject *project, const char *word, bool as_dbt, GHashTable *chosen,
                     GError **error)
{
    g_auto(GStrv) parts = split(project->graph, word, ",");
    g_autoptr(GHashTable) common = NULL;
    for (char **part = parts; *part != NULL; part++) {
        g_autoptr(GHashTable) so_far = common;
        common = evaluate(project, *part, so_far, as_dbt, error);
        if (common == NULL) {
            return false;
        }
    }
    bool found = false;
    g_autoptr(GList) nodes = g_hash_table_get_keys(common);
    for (const GList *item = nodes; item != NULL; item = item->next) {
        MbNode *node = item->data;
        if (node->is_batched) {
            g_hash_table_add(chosen, &node->settings.model);
            found = true;
        }
    }
    return found || mb_fail(error, MB_ERROR_INPUT, "'%s' matches no microbatch model; %s", word,
                            advise_on_empty(project->graph, parts));
}

static bool add_arguments(const MbProject *project, const char *const *arguments,
                          GHashTable *chosen, GError **error)
{
    for (; arguments != NULL && *arguments != NULL; arguments++) {
        g_auto(GStrv) words = split(project->graph, *arguments, " \t\r\n");
        bool is_blank = true;
        for (char **word = words; *word != NULL; word++) {
            is_blank = is_blank && **word == '\0';
            if (**word != '\0' && !add_word(project, *word, false, chosen, error)) {
                return false;
            }
        }
        if (is_blank) { /* Most likely an unset shell variable, which must not mean everything. */
            return mb_fail(error, MB_ERROR_INPUT, "a selector is empty; name a model");
        }
    }
    return true;
}

void mb_project_select_as_dbt(const MbProject *project, const char *word, GHashTable *chosen)
{
    add_word(project, word, true, chosen, NULL);
}

bool mb_project_knows_selector(const char *word)
{
    g_auto(GStrv) parts = g_strsplit(word, ",", -1);
    bool knows = true;
    for (char **part = parts; *part != NULL; part++) {
        g_auto(MbSelector) selector = mb_selector_parse(*part);
        knows &= strpbrk(selector.pattern, ":@") == NULL;
    }
    return knows;
}

GPtrArray *mb_project_select(const MbProject *project, const char *const *select,
                             const char *const *exclude, GError **error)
{
    g_autoptr(GHashTable) selected = g_hash_table_new(NULL, NULL);
    g_autoptr(GHashTable) excluded = g_hash_table_new(NULL, NULL);
    if (!add_arguments(project, select, selected, error) ||
        !add_arguments(project, exclude, excluded, error)) {
        return NULL;
    }
    bool everything = select == NULL || select[0] == NULL;
    g_autoptr(GPtrArray) models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, project->models) {
        if ((everything || g_hash_table_contains(selected, model)) &&
            !g_hash_table_contains(excluded, model)) {
            g_ptr_array_add(models, model);
        }
    }
    if (models->len == 0 && project->models->len > 0) {
        mb_fail(error, MB_ERROR_INPUT, "--exclude leaves no model; exclude fewer");
        return NULL;
    }
    return g_steal_pointer(&models);
}
