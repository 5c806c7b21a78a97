/* dbt's tests, and the tables that each is about. */
#include "stages.h"

#include "mbplan/base/text.h"

#include <string.h>

static void free_test(void *data)
{
    MbDbtTest *test = data;
    g_ptr_array_unref(test->tables);
    g_ptr_array_unref(test->reads);
    g_free(test);
}

static bool is_read_by_another(const MbProject *project, const MbModel *table,
                               const GPtrArray *named)
{
    g_autoptr(GPtrArray) below = mb_project_below(project, table);
    bool is_read = false;
    mb_foreach_ptr (const MbModel, other, named) {
        is_read |= g_ptr_array_find(below, other, NULL);
    }
    return is_read;
}

static GPtrArray *tables_at(const MbProject *project, const json_t *indexes)
{
    const GPtrArray *nodes = project->graph->all_nodes;
    GPtrArray *tables = g_ptr_array_new();
    for (size_t i = 0; i < json_array_size(indexes); i++) {
        MbNode *node = nodes->pdata[json_integer_value(json_array_get(indexes, i))];
        g_ptr_array_add(tables, &node->settings.model);
    }
    return tables;
}

/* A test that compares a model with its parent is about the model. Were it about the parent too,
 * its failure would hold back the very repair that makes it pass. */
static GPtrArray *tables_tested(const MbProject *project, const json_t *indexes)
{
    g_autoptr(GPtrArray) named = tables_at(project, indexes);
    GPtrArray *tested = g_ptr_array_new();
    mb_foreach_ptr (MbModel, table, named) {
        if (named->len == 1 || !is_read_by_another(project, table, named)) {
            g_ptr_array_add(tested, table);
        }
    }
    return tested;
}

static void add_vars(const MbDbtTest *test, const json_t *names)
{
    mb_foreach_ptr (const MbModel, table, test->reads) {
        for (size_t i = 0; i < json_array_size(names); i++) {
            mb_text_add_name(&table->dbt->vars, json_string_value(json_array_get(names, i)));
        }
    }
}

void mb_dbt_read_tests(MbProject *project)
{
    MbDbtSetup *setup = mb_dbt_setup(project);
    setup->project.tests = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_test);
    const char *id = NULL;
    json_t *json = NULL;
    json_object_foreach (json_object_get(setup->digest, "tests"), id, json) {
        const char *name = mb_json_text(json, "name");
        const json_t *reads = json_object_get(json, "reads");
        const json_t *about = json_object_get(json, "about");
        MbDbtTest *test = g_new(MbDbtTest, 1);
        *test = (MbDbtTest){
            id, name != NULL ? name : id, json_is_true(json_object_get(json, "warns")),
            tables_tested(project, about != NULL ? about : reads), tables_at(project, reads)};
        add_vars(test, json_object_get(json, "vars"));
        g_hash_table_insert(setup->project.tests, (char *)id, test);
    }
}
