/* What an incremental model's raw code adds to its definition. Nothing here depends on the target,
 * or on whether mbplan can render the code, since either can change while the model stays the same.
 */
#include "stages.h"

/* A model's id is model.PACKAGE.NAME, and the vars under a package's name outrank the others. */
static json_t *find_var(const MbProject *project, const MbNode *node, const char *name)
{
    json_t *vars = mb_value_member(mb_yaml_root(mb_dbt_setup(project)->project_yaml), "vars").json;
    g_auto(GStrv) id = g_strsplit(mb_dbt_node(node)->model.unique_id, ".", 3);
    json_t *of_package = g_strv_length(id) > 1 ? json_object_get(vars, id[1]) : NULL;
    json_t *value = json_object_get(of_package, name);
    return value != NULL ? value : json_object_get(vars, name);
}

/* Versions of Jansson differ in how they write the digits of a real beyond these. */
enum {
    REAL_DIGITS = 15
};

static void append_var(GString *text, const MbProject *project, const MbNode *node,
                       const char *name)
{
    char *value = json_dumps(find_var(project, node, name),
                             JSON_COMPACT | JSON_ENCODE_ANY | JSON_REAL_PRECISION(REAL_DIGITS));
    g_string_append_printf(text, "\n%s", value != NULL ? value : "");
    free(value);
}

/* `json` is the node in the digest that has `code`. */
static void append_code(GString *text, const MbProject *project, const MbNode *node,
                        const MbCode *code, const json_t *json)
{
    const json_t *macros = json_object_get(json, "macros");
    g_string_append(text, code->text);
    mb_foreach_ptr (const char, name, code->vars) {
        append_var(text, project, node, name);
    }
    if (mb_json_text(macros, "hash") != NULL) {
        g_string_append_printf(text, "\n%s", mb_json_text(macros, "hash"));
    }
    for (size_t i = 0; i < json_array_size(json_object_get(macros, "vars")); i++) {
        append_var(text, project, node,
                   json_string_value(json_array_get(json_object_get(macros, "vars"), i)));
    }
}

/* With its macros and its ephemeral parents, since dbt pastes both into its SQL. */
static char *describe_code(const MbProject *project, const MbNode *node, const MbCode *own,
                           MbSqlSyntax syntax)
{
    GString *text = g_string_new(NULL);
    g_autoptr(GPtrArray) nodes =
        mb_dbt_code_nodes(mb_dbt_setup(project)->digest, mb_dbt_node(node)->json);
    append_code(text, project, node, own, nodes->pdata[0]);
    for (guint i = 1; i < nodes->len; i++) {
        const char *raw = mb_json_text(nodes->pdata[i], "code");
        g_autoptr(MbCode) code = mb_code_from_sql(raw != NULL ? raw : "", syntax);
        append_code(g_string_append_c(text, '\n'), project, node, code, nodes->pdata[i]);
    }
    return g_string_free(text, FALSE);
}

static void scan_hooks(const json_t *json, const char *name, const MbScope *scope,
                       MbJinjaMentions *mentions)
{
    MbValue hooks = {.json = json_object_get(json_object_get(json, "config"), name)};
    for (size_t i = 0; i < mb_value_count(hooks); i++) {
        mb_jinja_scan(mb_dbt_hook_text(mb_value_nth(hooks, i).json), scope, mentions);
    }
}

/* The keys of the parents that the code or the hooks name, even in a SQL comment. */
static GHashTable *find_named(const json_t *json, const MbScope *scope)
{
    GHashTable *named = g_hash_table_new(g_str_hash, g_str_equal);
    MbJinjaMentions mentions = {.plain = named, .rendered = named};
    mb_jinja_scan(mb_json_text(json, "code"), scope, &mentions);
    scan_hooks(json, "pre_hook", scope, &mentions);
    scan_hooks(json, "post_hook", scope, &mentions);
    return named;
}

/* A parent that nothing names is taken to be a macro's, where the query has any. */
static void note_uses(MbNode *node, const MbCode *code, const json_t *json, const MbScope *scope)
{
    g_autoptr(GHashTable) plain = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) rendered = g_hash_table_new(g_str_hash, g_str_equal);
    MbJinjaMentions mentions = {.plain = plain, .rendered = rendered};
    mb_foreach_ptr (const char, tag, code->tags) {
        mb_jinja_scan(tag, scope, &mentions);
    }
    g_autoptr(GHashTable) named =
        code->calls_macros || code->has_statements ? find_named(json, scope) : NULL;
    mb_foreach (MbDependency, parent, node->dependencies) {
        parent->use.whole = g_hash_table_contains(rendered, parent->key);
        parent->use.by_window = g_hash_table_contains(plain, parent->key) ||
                                (named != NULL && !g_hash_table_contains(named, parent->key));
    }
}

/* In dbt, a var without a value is a common switch, so code that could test it is trusted. */
static void note_null_vars(const MbProject *project, MbNode *node, const MbCode *code)
{
    mb_foreach_ptr (const char, name, code->printed_vars) {
        if (!code->has_statements && json_is_null(find_var(project, node, name))) {
            mb_node_add_null_var(node, name);
        }
    }
}

void mb_dbt_define_code(const MbProject *project, MbNode *node, const json_t *json, MbScope scope)
{
    const char *raw = mb_json_text(json, "code");
    if (raw == NULL || raw[0] == '\0') {
        return;
    }
    scope.target_name = NULL;
    scope.syntax = mb_target_traits(mb_json_text(mb_dbt_setup(project)->digest, "adapter")).syntax;
    bool is_python = g_strcmp0(mb_json_text(json, "language"), "python") == 0;
    g_autoptr(MbCode) code =
        is_python ? mb_code_from_python(raw) : mb_code_from_sql(raw, scope.syntax);
    node->code = describe_code(project, node, code, scope.syntax);
    note_uses(node, code, json, &scope);
    note_null_vars(project, node, code);
}

GPtrArray *mb_dbt_code_nodes(const json_t *digest, const json_t *json)
{
    const json_t *all = json_object_get(digest, "nodes");
    GPtrArray *nodes = g_ptr_array_new();
    g_ptr_array_add(nodes, (void *)json);
    for (guint next = 0; next < nodes->len; next++) {
        size_t i = 0;
        json_t *index = NULL;
        json_array_foreach (json_object_get(nodes->pdata[next], "parents"), i, index) {
            json_t *parent = json_array_get(all, (size_t)json_integer_value(index));
            const char *kind = mb_json_text(json_object_get(parent, "config"), "materialized");
            if (g_strcmp0(kind, "ephemeral") == 0 && !g_ptr_array_find(nodes, parent, NULL)) {
                g_ptr_array_add(nodes, parent);
            }
        }
    }
    return nodes;
}
