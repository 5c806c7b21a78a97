#include "fixtures.h"

#include "mbplan/load/project.h"

#include <unistd.h>

START_TEST(a_project_is_found_from_below)
{
    mb_scratch_write("my project/mbplan.yml", "");
    mb_scratch_write("my project/models/deep/m.sql", "");
    g_autofree char *start = mb_scratch_path("my project/models/deep/");
    g_autofree char *expected = mb_scratch_path("my project");
    assert_owned(mb_project_locate(start, NULL), expected);

    g_autofree char *misspelt = mb_scratch_path("my project/nowhere");
    g_autoptr(GError) error = NULL;
    ck_assert_ptr_null(mb_project_locate(misspelt, &error));
    assert_contains(error->message, "there is no folder");
}
END_TEST

START_TEST(a_missing_project_file_names_the_remedy)
{
    assert_load_fails(NULL, "mbplan init");
    mb_scratch_write("mbplan.yaml", "");
    assert_load_fails(NULL, "rename mbplan.yaml");
}
END_TEST

START_TEST(files_work_as_people_save_them)
{
    mb_scratch_write("mbplan.yml", "\xEF\xBB\xBF# ours\r\ndefaults:\r\n  begin: 2025-03-01\r\n"
                                   "  batch_size: Day\r\n  event_time: at\r\n");
    mb_scratch_write("models/a b/c/Loud.SQL", "select * from {{ ref('caf\xC3\xA9 1.0') }}");
    mb_scratch_write("models/cafe\xCC\x81 1.0.sql", "select 1");
    mb_scratch_write("models/empty.yaml", "");
    static const char *const ignored[] = {
        "models/.#m.sql",   "models/m.sql~",    "models/#m.sql#",   "models/._m.sql",
        "models/m.sql.bak", "models/README.md", "models/.old/m.sql"};
    for (size_t i = 0; i < G_N_ELEMENTS(ignored); i++) {
        mb_scratch_write(ignored[i], "{% broken");
    }
    g_autofree char *link = mb_scratch_path("models/a b/loop");
    ck_assert_int_eq(symlink("..", link), 0);

    g_autoptr(MbProject) project = load(NULL);
    assert_owned(join_names(project->models), "caf\xC3\xA9 1.0|Loud");
    ck_assert_str_eq(model_of(project, "Loud")->origin, "models/a b/c/Loud.SQL");
}
END_TEST

START_TEST(names_and_tables_are_unique)
{
    mb_scratch_write("mbplan.yml", DEFAULTS);
    mb_scratch_write("models/a/m.sql", "select 1");
    mb_scratch_write("models/n.sql", "{{ config(alias='M') }} select 1");
    assert_load_fails(NULL, "models/n.sql:1: 'm' and 'n' both write the table M");
    mb_scratch_write("models/b/m.sql", "select 1");
    assert_load_fails(NULL, "models/b/m.sql:1: 'm' is already defined in models/a/m.sql:1");
}
END_TEST

START_TEST(sources_are_in_the_shape_of_dbt)
{
    mb_scratch_write("mbplan.yml", DEFAULTS);
    mb_scratch_write("models/staging/src.yaml",
                     "version: 2\n"
                     "sources:\n"
                     "  - name: shop\n"
                     "    description: \"{{ doc('shop') }}\"\n"
                     "    database: lake\n"
                     "    schema: \"{{ env_var('MB_TEST_UNSET', 'landing') }}\"\n"
                     "    loaded_at_field: _loaded\n"
                     "    freshness: {warn_after: {count: 1, period: day}}\n"
                     "    tables:\n"
                     "      - name: orders\n"
                     "        identifier: ORDERS_V2\n"
                     "        event_time: weak\n"
                     "        config: {event_time: at, meta: {mbplan: {checksum: true}}}\n"
                     "        meta: {owner: x, mbplan: {event_time_type: date}}\n"
                     "        columns: [{name: id, tests: [unique]}]\n"
                     "      - {name: people, loaded_at_field: null}\n"
                     "exposures: [{name: dashboard}]\n");
    g_autoptr(MbProject) project = load(NULL);
    const MbTable *orders = table_of(project, "shop.orders");
    assert_owned(g_strjoin("|", orders->relation.database, orders->relation.schema,
                           orders->relation.name, orders->event_time, orders->loaded_at_field,
                           NULL),
                 "lake|landing|ORDERS_V2|at|_loaded");
    ck_assert(orders->checksum && orders->event_time_type == MB_TIME_TYPE_DATE);
    const MbTable *people = table_of(project, "shop.people");
    ck_assert(people->event_time == NULL && people->loaded_at_field == NULL);
    assert_owned(join_warnings(project), "");

    mb_scratch_write(
        "models/m.sql",
        "{{ config(batch_size='hour') }} select * from {{ source('shop', 'orders') }}");
    assert_load_fails(NULL, "at of 'shop.orders' holds only dates");
}
END_TEST

#define TABLE "sources:\n- name: raw\n  tables:\n  - name: t\n"

static const char *const mistakes[][2] = {
    {"source: []", "s.yml:1: unknown key 'source'; did you mean 'sources'?"},
    {"sources: {raw: {}}", "sources must be a list"},
    {"sources:\n- schema: raw", "s.yml:2: this entry of `sources` has no name"},
    {"sources:\n- name: raw\n  table: []", "s.yml:3: unknown key 'table'; did you mean 'tables'?"},
    {TABLE "    config: {event_tim: at}", "s.yml:5: unknown setting 'event_tim'; did you mean"},
    {TABLE "    confg: {event_time: at}", "did you mean 'config'?"},
    {TABLE "    identifer: x", "did you mean 'identifier'?"},
    {TABLE "    meta: {mbplan: {colour: red}}", "unknown setting 'colour'"},
    {TABLE "    config: {lookback: 1}", "'lookback' is a setting of models"},
    {TABLE "  - name: t", "s.yml:5: 'raw.t' is already defined in models/s.yml:4"},
};

START_TEST(a_bad_property_file_is_refused_by_line)
{
    mb_scratch_write("mbplan.yml", "");
    mb_scratch_write("models/s.yml", mistakes[_i][0]);
    assert_load_fails(NULL, mistakes[_i][1]);
}
END_TEST

START_TEST(a_misspelt_model_does_not_pass_in_silence)
{
    mb_scratch_write("models/orders.sql", "select 1");
    mb_scratch_write("mbplan.yml", "models: {ordres: {lookback: 3}}");
    assert_load_fails(NULL, "did you mean 'orders'?");

    mb_scratch_write("mbplan.yml", DEFAULTS "models: {ordres: {lookback: 3}}");
    mb_scratch_write("models/s.yml", "models: [{name: odrers}]");
    g_autoptr(MbProject) project = load(NULL);
    g_autofree char *warnings = join_warnings(project);
    assert_contains(warnings, "mbplan.yml:2: 'ordres' has no model file, so it is only tracked; "
                              "did you mean 'orders'?");
    assert_contains(warnings, "there is no model 'odrers'");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_test(cases, a_project_is_found_from_below);
    tcase_add_test(cases, a_missing_project_file_names_the_remedy);
    tcase_add_test(cases, files_work_as_people_save_them);
    tcase_add_test(cases, names_and_tables_are_unique);
    tcase_add_test(cases, sources_are_in_the_shape_of_dbt);
    tcase_add_loop_test(cases, a_bad_property_file_is_refused_by_line, 0, G_N_ELEMENTS(mistakes));
    tcase_add_test(cases, a_misspelt_model_does_not_pass_in_silence);
}
