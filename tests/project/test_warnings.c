/* Settings that have no effect, and vars that have no value. */
#include "fixtures.h"

#include "mbplan/warehouse/registry.h"

static MbProject *load_on(const char *type, const char *more, const char *sql)
{
    g_autofree char *yaml = g_strdup_printf("targets: {dev: {type: %s}}\n%s", type, more);
    mb_scratch_write("mbplan.yml", yaml);
    mb_scratch_write("models/m.sql", sql);
    return load(NULL);
}

#define OF_M(settings) DEFAULTS "models: {m: {" settings "}}"
#define OF_JOB(settings) DEFAULTS "models: {job: {command: make, event_time: null, " settings "}}"
#define SHARED(settings)                                                                           \
    "defaults: {begin: 2025-03-01, batch_size: day, event_time: at, " settings "}\n"               \
    "models: {job: {command: make}}"

/* The target's type, mbplan.yml, and part of the only warning or NULL. */
static const char *const settings[][3] = {
    {"postgres", OF_M("partition_by: at"), "yml:3: partition_by has no effect on 'm', since"},
    {"trino", OF_M("partition_by: at"), NULL},
    {"bigquery", OF_M("partition_by: {field: at, data_type: DATE}, cluster_by: id"), NULL},
    {"bigquery", OF_M("partition_by: {field: id, data_type: int64}"), "of a date or time"},
    {"trino", OF_M("cluster_by: id"), "does not cluster"},
    {"snowflake", OF_M("cluster_by: [id]"), "does not cluster"},
    {"snowflake", OF_M("cluster_by: []"), NULL},
    {"sqlite", OF_M("database: d"), "database has no effect"},
    {"duckdb", OF_M("database: d"), NULL},
    {"duckdb", OF_M("concurrent_batches: true"), "one writer"},
    {"duckdb", OF_M("concurrent_batches: false"), NULL},
    {"postgres", OF_M("concurrent_batches: true, retries: 1, observe: true"), NULL},
    {"sqlite, threads: 4", OF_M(""), "threads has no effect"},
    {"sqlite, threads: 4", OF_JOB("concurrent_batches: true"), NULL},
    {"redshift", OF_M("batch_timeout: 5 minutes"), "only writes scripts"},
    {"redshift", OF_JOB("batch_timeout: 5 minutes"), NULL},
    {"postgres", OF_JOB("observe: true"), "observe has no effect on 'job', since there is no"},
    {"postgres", OF_JOB("observe: false, on_shrink: keep"), NULL},
    {"postgres", OF_JOB("event_time_zone: Asia/Tokyo"), "no event_time"},
    {"postgres", OF_JOB("post_hook: analyze"), "no SQL"},
    {"postgres", OF_M("event_time_zone: Asia/Tokyo, event_time_type: date"), "not timestamp"},
    {"postgres", OF_M("event_time_zone: Asia/Tokyo, event_time_type: timestamp"), NULL},
    {"postgres", SHARED("post_hook: analyze"), NULL},
    {"postgres", SHARED("cluster_by: id"), "on 'job' and others"},
};

START_TEST(a_setting_without_effect_draws_one_warning)
{
    const char *expected = settings[_i][2];
    g_autoptr(MbProject) project = load_on(settings[_i][0], settings[_i][1], "select 1");
    g_autofree char *warnings = join_warnings(project);
    ck_assert_msg(project->warnings->len == (expected != NULL), "the warnings: %s", warnings);
    assert_contains(warnings, expected != NULL ? expected : "");
    ck_assert_uint_eq(project->notices->len, 0);
}
END_TEST

START_TEST(a_source_warns_once_for_all_its_tables)
{
    mb_scratch_write("models/sources.yml",
                     "sources: [{name: raw, database: d, tables: [{name: a}, {name: b}]}]");
    g_autoptr(MbProject) project = load_on("sqlite", DEFAULTS, "select 1");
    assert_owned(join_warnings(project), "models/sources.yml:1: database has no effect on "
                                         "'raw.a' and others, since this engine names only "
                                         "schemas\n");
}
END_TEST

static const char *const types[] = {"sqlite",    "postgres", "duckdb",   "trino",
                                    "snowflake", "bigquery", "redshift", "databricks"};

START_TEST(the_traits_agree_with_the_drivers)
{
    MbTargetTraits traits = mb_target_traits(types[_i]);
    ck_assert_int_eq(traits.has_no_driver, !mb_warehouse_has_driver(types[_i]));
    ck_assert_int_eq(traits.has_no_driver || traits.has_one_writer,
                     !mb_warehouse_writes_in_parallel(types[_i]));
}
END_TEST

static const struct {
    const char *sql;
    bool is_used;
} users[] = {
    {"select '{{ var('region') }}'", true},
    {"select '{{ var(\"region\", 'eu') }}'", true},
    {"{{ config(post_hook=\"select '{{ var('region') }}'\") }} select 1", true},
    {"{{ config(end=var('region')) }} select 1", false},
    {"select 1 -- {{ var('region') }}", false},
};

START_TEST(a_var_without_a_value_is_a_notice_where_sql_gets_it)
{
    g_autoptr(MbProject) project = load_on("sqlite", DEFAULTS "vars: {region: }", users[_i].sql);
    assert_owned(join_warnings(project), "mbplan.yml:3: var 'region' has no value\n");
    ck_assert_uint_eq(project->notices->len, users[_i].is_used);
}
END_TEST

START_TEST(a_target_can_give_the_value)
{
    g_autoptr(MbProject) project =
        load_on("sqlite, vars: {region: eu}", DEFAULTS "vars: {region: }", users[0].sql);
    ck_assert_uint_eq(project->warnings->len + project->notices->len, 0);
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_setting_without_effect_draws_one_warning, 0,
                        G_N_ELEMENTS(settings));
    tcase_add_test(cases, a_source_warns_once_for_all_its_tables);
    tcase_add_loop_test(cases, the_traits_agree_with_the_drivers, 0, G_N_ELEMENTS(types));
    tcase_add_loop_test(cases, a_var_without_a_value_is_a_notice_where_sql_gets_it, 0,
                        G_N_ELEMENTS(users));
    tcase_add_test(cases, a_target_can_give_the_value);
}
