/* What an incremental model's raw code tells: its SQL if that fits the template subset, and in any
 * case which parents it reads whole and whether it reads itself. */
#include "manifest/manifest.h"
#include "stages.h"

#include "mbplan/base/error.h"
#include "mbplan/base/json.h"

#include <string.h>

/* The nodes of the digest that a reference in a model can mean. */
typedef struct {
    const json_t *node;
    const GPtrArray *parents;
    const char *project;
} Candidates;

/* An id is KIND.PACKAGE.NAME, and more. */
static bool is_in_package(const json_t *node, const char *package)
{
    const char *id = mb_json_text(node, "id");
    const char *dot = id != NULL && package != NULL ? strchr(id, '.') : NULL;
    return dot != NULL && g_str_has_prefix(dot + 1, package) && dot[1 + strlen(package)] == '.';
}

/* A reference without a version means the latest. */
static bool has_version(const json_t *node, json_t *asked)
{
    g_autofree char *wanted =
        mb_value_spell((MbValue){.json = asked != NULL ? asked : json_object_get(node, "latest")});
    g_autofree char *version = mb_value_spell((MbValue){.json = json_object_get(node, "version")});
    return wanted == NULL || g_strcmp0(wanted, version) == 0;
}

static bool is_meant(const json_t *node, MbReference reference)
{
    const char *first = reference.first;
    const char *second = reference.second;
    const char *source = mb_json_text(node, "source_name");
    if (first == NULL || (source != NULL) != reference.is_source ||
        g_strcmp0(second != NULL ? second : first, mb_json_text(node, "name")) != 0) {
        return false;
    }
    return reference.is_source ? second != NULL && strcmp(first, source) == 0
                               : (second == NULL || is_in_package(node, first)) &&
                                     has_version(node, reference.version);
}

/* dbt has resolved every call already, so the answer is among the model's parents. A hook may also
 * name the model itself. Where two packages have the name, dbt's choice is certain only in the
 * project's own models. */
static const char *look_up(const void *data, MbReference reference)
{
    const Candidates *candidates = data;
    const json_t *found = NULL;
    int count = 0;
    mb_foreach_ptr (const json_t, parent, candidates->parents) {
        if (!is_meant(parent, reference) || parent == found) {
            continue;
        }
        if (is_in_package(parent, candidates->project) &&
            is_in_package(candidates->node, candidates->project)) {
            return mb_json_text(parent, "key");
        }
        found = parent;
        count++;
    }
    if (count == 0 && is_meant(candidates->node, reference)) {
        return mb_json_text(candidates->node, "key");
    }
    return count == 1 ? mb_json_text(found, "key") : NULL;
}

/* Notes whether the model reads `this`, and which parents are filtered. In code that mbplan cannot
 * parse, a parent that is not named counts as filtered: a macro may name it, and dbt filters there
 * too. */
static void note_mentions(MbNode *node, const char *code, const MbScope *scope)
{
    g_autoptr(GHashTable) plain = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) rendered = g_hash_table_new(g_str_hash, g_str_equal);
    MbJinjaMentions mentions = {plain, rendered, false};
    mb_jinja_scan(code, scope, &mentions);
    mb_dbt_node(node)->reads_this = mentions.has_this;
    mb_foreach (MbDependency, parent, node->dependencies) {
        parent->is_filtered = g_hash_table_contains(plain, parent->key) ||
                              (node->sql == NULL && !g_hash_table_contains(rendered, parent->key));
    }
}

static bool read_hooks(const json_t *json, const char *name, MbPlace place, const MbScope *scope,
                       GPtrArray *hooks, GError **error)
{
    MbValue written = {.json = json_object_get(json_object_get(json, "config"), name)};
    size_t filled_in = 0;
    for (size_t i = 0; i < mb_value_count(written); i++) {
        const char *text = mb_dbt_hook_text(mb_value_nth(written, i).json);
        if (!mb_jinja_add_hook(hooks, text, place, scope, &filled_in, error)) {
            g_prefix_error(error, "in a %s of ", name);
            return false;
        }
    }
    return true;
}

static bool replaces_ref(const json_t *node)
{
    return json_is_true(json_object_get(json_object_get(node, "macros"), "replace_ref"));
}

static bool check_renderable(const json_t *node, const GPtrArray *parents, GError **error)
{
    static const char *const dbt_only[] = {"sql_header", "incremental_predicates"};
    const char *language = mb_json_text(node, "language");
    if (language != NULL && strcmp(language, "sql") != 0) {
        return mb_fail(error, MB_ERROR_INPUT, "it is not written in SQL");
    }
    if (!mb_manifest_is_microbatch(node)) {
        return mb_fail(error, MB_ERROR_INPUT, "it is a classic incremental model");
    }
    if (replaces_ref(node)) {
        return mb_fail(error, MB_ERROR_INPUT, "the project has its own ref() or source()");
    }
    for (size_t i = 0; i < G_N_ELEMENTS(dbt_only); i++) {
        if (json_object_get(json_object_get(node, "config"), dbt_only[i]) != NULL) {
            return mb_fail(error, MB_ERROR_INPUT, "only dbt applies its %s", dbt_only[i]);
        }
    }
    mb_foreach_ptr (const json_t, parent, parents) {
        const json_t *config = json_object_get(parent, "config");
        if (g_strcmp0(mb_json_text(config, "materialized"), "ephemeral") == 0) {
            return mb_fail(error, MB_ERROR_INPUT, "it reads the ephemeral model '%s'",
                           mb_json_text(parent, "key"));
        }
    }
    return true;
}

static bool parse(MbNode *node, const json_t *json, const char *code, const MbScope *scope,
                  GError **error)
{
    node->sql = mb_jinja_parse_model(code, node->place.file, scope, error);
    return node->sql != NULL &&
           (!node->sql->is_blank ||
            mb_fail(error, MB_ERROR_INPUT, "the manifest has no SQL for it")) &&
           read_hooks(json, "pre_hook", node->place, scope, node->settings.pre_hooks, error) &&
           read_hooks(json, "post_hook", node->place, scope, node->settings.post_hooks, error);
}

/* NULL for a package's model, whose defaults are in a file that mbplan does not read. */
static json_t *find_vars(const MbDbtSetup *setup, const json_t *node, const char *project,
                         const char *given)
{
    if (!is_in_package(node, project)) {
        return NULL;
    }
    json_t *global = mb_value_member(mb_yaml_root(setup->project_yaml), "vars").json;
    json_t *vars = json_object();
    json_object_update(vars, global);
    json_object_update(vars, json_object_get(global, project));
    json_object_update_new(vars, mb_vars_json(given));
    return vars;
}

void mb_dbt_code_read(const MbProject *project, MbNode *node, const json_t *json,
                      const GPtrArray *parents)
{
    const MbDbtSetup *setup = mb_dbt_setup(project);
    const char *code = mb_json_text(json, "code") != NULL ? mb_json_text(json, "code") : "";
    Candidates candidates = {json, parents, mb_json_text(setup->digest, "project")};
    json_auto_t *vars = find_vars(setup, json, candidates.project, project->vars);
    MbScope scope = {
        .vars = vars,
        .target_name = setup->project.knows_target ? project->target.name : NULL,
        .syntax = project->config->context.scope.syntax,
        .look_up = look_up,
        .look_up_data = &candidates,
    };
    /* An ephemeral model's counts are compared from one command to the next, so they must not
     * depend on the vars that each is given. */
    if (!mb_manifest_is_incremental(json)) {
        bool is_countable =
            code[0] != '\0' && !mb_model_reads_vars(&node->settings.model) && !replaces_ref(json);
        mb_dbt_node(node)->ephemeral_sql =
            is_countable ? mb_jinja_parse_model(code, node->place.file, &scope, NULL) : NULL;
        return;
    }
    g_autoptr(GError) refusal = NULL;
    if (!check_renderable(json, parents, &refusal) || !parse(node, json, code, &scope, &refusal)) {
        mb_dbt_refuse_sql(node, "%s", refusal->message);
    }
    note_mentions(node, code, &scope);
    mb_dbt_define_code(project, node, json, scope);
}

void mb_dbt_refuse_sql(MbNode *node, const char *format, ...)
{
    MbDbtModel *model = node->settings.model.dbt;
    g_clear_pointer(&node->sql, mb_parsed_sql_free);
    g_ptr_array_set_size(node->settings.pre_hooks, 0);
    g_ptr_array_set_size(node->settings.post_hooks, 0);
    if (model->sql_refusal == NULL) {
        va_list arguments;
        va_start(arguments, format);
        model->sql_refusal = g_strdup_vprintf(format, arguments);
        va_end(arguments);
    }
}
