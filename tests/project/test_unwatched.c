/* The incremental models of which mbplan keeps no ledger. */
#include "fixtures.h"

#define NO_TIME "it has no event_time; `mbplan check` says what to add\n"

static char *list_unwatched(void)
{
    g_autoptr(MbProject) project = load(NULL);
    GString *text = g_string_new(NULL);
    mb_foreach (const MbUnwatched, model, project->unwatched) {
        g_string_append_printf(text, "%s: %s\n", model->name, model->reason);
    }
    return g_string_free(text, FALSE);
}

START_TEST(a_standalone_project_lists_other_strategies)
{
    mb_scratch_write("mbplan.yml", DEFAULTS);
    mb_scratch_write("models/batched.sql", "select 1");
    mb_scratch_write("models/view.sql", "{{ config(materialized='view') }} select 1");
    mb_scratch_write("models/b.sql", "{{ config(incremental_strategy='merge') }} select 1");
    mb_scratch_write("models/a.sql", "{{ config(materialized='incremental', "
                                     "incremental_strategy='append') }} {{ ref('b') }}");
    mb_scratch_write("models/off.sql",
                     "{{ config(incremental_strategy='merge', enabled=false) }} select 1");
    assert_owned(list_unwatched(), "a: its strategy is append, not microbatch\n"
                                   "b: its strategy is merge, not microbatch\n");
}
END_TEST

#define INCREMENTAL "'materialized': 'incremental'"
#define MICROBATCH                                                                                 \
    INCREMENTAL ", 'incremental_strategy': 'microbatch', 'event_time': 'at', 'batch_size': 'day'"

static const char *const dbt_models[][2] = {
    {"watched", MICROBATCH ", 'begin': '2025-03-01'"},
    {"muted", MICROBATCH ", 'begin': '2025-03-01'"},
    {"broken", MICROBATCH},
    {"merged", INCREMENTAL ", 'incremental_strategy': 'delete+insert'"},
    {"classic", INCREMENTAL},
    {"disabled", INCREMENTAL ", 'enabled': false"},
    {"table", "'materialized': 'table', 'incremental_strategy': 'merge'"},
};

START_TEST(a_dbt_project_also_lists_what_is_left_out)
{
    g_autoptr(GString) manifest =
        g_string_new("{'metadata': {'dbt_schema_version': 'dbt/manifest/v12.json'}, 'nodes': {");
    for (size_t i = 0; i < G_N_ELEMENTS(dbt_models); i++) {
        const char *name = dbt_models[i][0];
        g_string_append_printf(manifest,
                               "%s'model.p.%s': {'name': '%s', 'fqn': ['p', 'm'], 'relation_name': "
                               "'s.m', 'original_file_path': 'm.sql', 'config': {%s}}",
                               i > 0 ? "," : "", name, name, dbt_models[i][1]);
    }
    g_string_append(manifest, "}}");
    mb_scratch_write("target/manifest.json", g_strdelimit(manifest->str, "'", '"'));
    mb_scratch_write("dbt_project.yml", "name: p\n");
    mb_scratch_write("mbplan.yml", "models: {muted: {enabled: false}}");
    assert_owned(list_unwatched(), "broken: m.sql: it has no begin; add one and run `dbt parse`\n"
                                   "classic: " NO_TIME "merged: " NO_TIME
                                   "muted: it is disabled in mbplan's settings\n");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_standalone_project_lists_other_strategies);
    tcase_add_test(cases, a_dbt_project_also_lists_what_is_left_out);
}
