#include "mbplan/dbt/process/selection.h"

#include "mbplan/base/folder.h"
#include "mbplan/base/json.h"
#include "mbplan/base/log.h"
#include "mbplan/dbt/process/errand.h"
#include "mbplan/dbt/process/options.h"
#include "mbplan/project/folder.h"

static GStrv words_for_listing(char **words)
{
    static const char *const lists[] = {"select", "exclude"};
    static const char *const values[] = {"selector", "state", "vars"};
    g_autoptr(GStrvBuilder) kept = g_strv_builder_new();
    g_strv_builder_add_many(kept, "ls", "--resource-type", "model", "--output", "json",
                            "--output-keys", "unique_id", NULL);
    for (size_t i = 0; i < G_N_ELEMENTS(lists); i++) {
        g_auto(GStrv) selection = mb_dbt_selection(words, lists[i]);
        g_autofree char *flag = g_strconcat("--", lists[i], NULL);
        if (selection[0] != NULL) {
            g_strv_builder_add(kept, flag);
            g_strv_builder_addv(kept, (const char **)selection);
        }
    }
    for (size_t i = 0; i < G_N_ELEMENTS(values); i++) {
        const char *value = mb_dbt_flag(words, values[i]);
        g_autofree char *flag = g_strconcat("--", values[i], NULL);
        if (value != NULL) {
            g_strv_builder_add_many(kept, flag, value, NULL);
        }
    }
    return g_strv_builder_end(kept);
}

static GPtrArray *list_by_dbt(const MbProject *project, char **words, GError **error)
{
    g_autofree char *folder = mb_dbt_scratch_folder(error);
    if (folder == NULL) {
        return NULL;
    }
    g_auto(GStrv) listing = words_for_listing(words);
    g_autoptr(GPtrArray) lines = g_ptr_array_new_with_free_func(g_free);
    MbDbtErrand errand = {project, (const char *const *)listing, .folder = folder, .lines = lines};
    bool listed = mb_dbt_errand_run(&errand, error);
    mb_folder_remove(folder);
    GPtrArray *models = listed ? g_ptr_array_new() : NULL;
    for (guint i = 0; listed && i < lines->len; i++) {
        json_auto_t *node = json_loads(lines->pdata[i], 0, NULL);
        const char *id = mb_json_text(node, "unique_id");
        void *model = id != NULL ? g_hash_table_lookup(project->dbt->models_by_id, id) : NULL;
        if (model == NULL && id != NULL) {
            model = g_hash_table_lookup(project->dbt->unbatched_by_id, id);
        }
        if (model != NULL) {
            g_ptr_array_add(models, model);
        }
    }
    return models;
}

/* selectors.yml may name one that applies when the command has none. */
static bool needs_dbt(const MbProject *project, char **words)
{
    g_auto(GStrv) select = mb_dbt_selection(words, "select");
    g_auto(GStrv) exclude = mb_dbt_selection(words, "exclude");
    bool needs = mb_dbt_flag(words, "selector") != NULL ||
                 (select[0] == NULL && mb_folder_has(project->dir, "selectors.yml"));
    for (char **word = select; *word != NULL; word++) {
        needs |= !mb_project_knows_selector(*word);
    }
    for (char **word = exclude; *word != NULL; word++) {
        needs |= !mb_project_knows_selector(*word);
    }
    return needs;
}

static GPtrArray *matches_of(const MbProject *project, char **selection)
{
    g_autoptr(GHashTable) chosen = g_hash_table_new(NULL, NULL);
    for (char **word = selection; *word != NULL; word++) {
        mb_project_select_as_dbt(project, *word, chosen);
    }
    GPtrArray *models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, project->models) {
        if (g_hash_table_contains(chosen, model)) {
            g_ptr_array_add(models, model);
        }
    }
    return models;
}

GPtrArray *mb_dbt_selected_models(const MbProject *project, char **words)
{
    g_auto(GStrv) select = mb_dbt_selection(words, "select");
    g_auto(GStrv) exclude = mb_dbt_selection(words, "exclude");
    g_autoptr(GPtrArray) excluded = matches_of(project, exclude);
    g_autoptr(GPtrArray) selected = NULL;
    g_autoptr(GError) error = NULL;
    if (project->models->len > 0 && needs_dbt(project, words)) {
        selected = list_by_dbt(project, words, &error);
    } else if (select[0] != NULL) {
        selected = matches_of(project, select);
    }
    if (error != NULL) {
        mb_log(MB_LOG_DEBUG, "dbt did not list its models: %s", error->message);
    }
    GPtrArray *models = g_ptr_array_new();
    mb_foreach_ptr (MbModel, model, project->models) {
        if (model->dbt != NULL && (selected == NULL || g_ptr_array_find(selected, model, NULL)) &&
            !g_ptr_array_find(excluded, model, NULL)) {
            g_ptr_array_add(models, model);
        }
    }
    return models;
}
