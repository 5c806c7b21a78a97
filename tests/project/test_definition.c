/* Which edits change a model's definition, and which leave it. */
#include "fixtures.h"

#include <string.h>

#define EVENTS "{{ source('raw', 'events') }}"
#define PEOPLE "{{ source('raw', 'people') }}"
#define QUERY "select a, b from " EVENTS

/* The model `m`. Each member may be NULL. */
typedef struct {
    const char *sql;
    const char *yaml;   /* More of mbplan.yml, or beside dbt of dbt_project.yml. */
    const char *events; /* The config of raw.events, in JSON. */
    const char *hook;   /* A post_hook. */
} Model;

typedef struct {
    Model before, after;
} Edit;

static const char *or_else(const char *text, const char *usual)
{
    return text != NULL ? text : usual;
}

static const char *events_config(Model model)
{
    return or_else(model.events, "{\"event_time\": \"created_at\"}");
}

static MbProject *load_standalone(Model model)
{
    g_autofree char *yaml = g_strdup_printf(
        "defaults: {begin: 2025-03-01, batch_size: day, event_time: at, post_hook: \"%s\"}\n%s",
        or_else(model.hook, ""), or_else(model.yaml, ""));
    g_autofree char *sources = g_strdup_printf(
        "sources: [{name: raw, tables: [{name: people}, {name: events, config: %s}]}]",
        events_config(model));
    mb_scratch_write("mbplan.yml", yaml);
    mb_scratch_write("models/sources.yml", sources);
    mb_scratch_write("models/m.sql", or_else(model.sql, QUERY));
    return load(NULL);
}

static json_t *dbt_source(const char *name, const char *config)
{
    return json_pack("{ss ss ss+ so}", "name", name, "source_name", "raw", "relation_name", "raw.",
                     name, "config", json_loads(config, 0, NULL));
}

/* As in dbt, the model depends on whatever its code or hook names. A macro names raw.people. */
static json_t *dbt_parents(Model model)
{
    g_autofree char *all = g_strconcat(or_else(model.sql, QUERY), model.hook, NULL);
    json_t *parents = json_array();
    if (strstr(all, "events") != NULL) {
        json_array_append_new(parents, json_string("source.p.raw.events"));
    }
    if (strstr(all, "people") != NULL) {
        json_array_append_new(parents, json_string("source.p.raw.people"));
    }
    return parents;
}

static MbProject *load_dbt_as(Model model, const char *language, const char *target)
{
    json_t *node = json_pack(
        "{ss s[ss] ss ss ss ss s{so} s{ss ss ss ss ss s[s*]}}", "name", "m", "fqn", "p", "m",
        "original_file_path", "m.sql", "relation_name", "d.s.m", "language", language, "raw_code",
        or_else(model.sql, QUERY), "depends_on", "nodes", dbt_parents(model), "config",
        "materialized", "incremental", "incremental_strategy", "microbatch", "event_time", "at",
        "begin", "2025-03-01", "batch_size", "day", "post-hook", model.hook);
    json_auto_t *manifest =
        json_pack("{s{ss ss} s{so} s{so so}}", "metadata", "dbt_schema_version",
                  "dbt/manifest/v12.json", "project_name", "p", "nodes", "model.p.m", node,
                  "sources", "source.p.raw.events", dbt_source("events", events_config(model)),
                  "source.p.raw.people", dbt_source("people", "{}"));
    g_autofree char *text = json_dumps(manifest, 0);
    g_autofree char *yaml = g_strconcat("name: p\n", model.yaml, NULL);
    mb_scratch_write("dbt_project.yml", yaml);
    mb_scratch_write("target/manifest.json", text);
    return load(target);
}

static MbProject *load_dbt(Model model)
{
    return load_dbt_as(model, "sql", NULL);
}

static MbProject *load_python(Model model)
{
    return load_dbt_as(model, "python", NULL);
}

typedef MbProject *Loader(Model model);

static char *definition_of(Loader *loader, Model model)
{
    g_autoptr(MbProject) project = loader(model);
    return g_strdup(model_of(project, "m")->definition);
}

static bool changes(Loader *loader, Edit edit)
{
    g_autofree char *before = definition_of(loader, edit.before);
    g_autofree char *after = definition_of(loader, edit.after);
    return strcmp(before, after) != 0;
}

#define SQL(first, second)                                                                         \
    {                                                                                              \
        {.sql = (first)},                                                                          \
        {                                                                                          \
            .sql = (second)                                                                        \
        }                                                                                          \
    }
#define VARS(code, first, second)                                                                  \
    {                                                                                              \
        {.sql = (code), .yaml = "vars: " first},                                                   \
        {                                                                                          \
            .sql = (code), .yaml = "vars: " second                                                 \
        }                                                                                          \
    }
#define TO(...)                                                                                    \
    {                                                                                              \
        {0},                                                                                       \
        {                                                                                          \
            __VA_ARGS__                                                                            \
        }                                                                                          \
    }

static const Edit harmless[] = {
    TO(.sql = "select a,b from " EVENTS),
    TO(.sql = "\r\n select\ta\r\n  , b\nfrom {{source( \"raw\",'events' )}}\n"),
    TO(.sql = "-- it's new\nselect /*+ hint */ a, {# or 'c' #} b from " EVENTS " -- end"),
    TO(.sql = "select/**/a, b from " EVENTS),
    TO(.sql = QUERY " -- join " PEOPLE),
    TO(.sql = "/* {{ this }} " PEOPLE " */" QUERY),
    TO(.sql = "{{ config(lookback=3, tags=['a)'], meta={'a': {'b': 1}}) }}\n" QUERY),
    TO(.sql = "{{- config(checksum=true) -}}\n" QUERY),
    TO(.hook = "delete from " PEOPLE),
    TO(.events = "{\"event_time\": \"created_at\", \"checksum\": true, \"tags\": [\"a\"]}"),
    SQL("select a=-1, f(x)::int", "select a = - 1, f ( x ) :: int"),
    SQL("select date'2025-01-01'", "select date '2025-01-01'"),
    VARS("select {{ var('a') }}", "{a: 1, b: 1}", "{a: 1, b: 2}"),
    VARS("select 1 -- {{ var('a') }}", "{a: 1}", "{a: 2}"),
    VARS("{{ config(lookback=var('a')) }} select 1", "{a: 1}", "{a: 2}"),
    {{.sql = "select * from {{ source('raw', 'events').render() }}"},
     {.sql = "select * from {{ source('raw', 'events').render() }}", .events = "{}"}},
};

static const Edit harmful[] = {
    TO(.sql = "select a, c from " EVENTS),
    TO(.sql = "select a, b from " PEOPLE),
    TO(.sql = "select a, b from {{ source('raw', 'events').render() }}"),
    TO(.events = "{}"),
    TO(.events = "{\"event_time\": \"updated_at\"}"),
    TO(.events = "{\"event_time\": \"created_at\", \"event_time_type\": \"date\"}"),
    TO(.events = "{\"event_time\": \"created_at\", "
                 "\"meta\": {\"mbplan\": {\"event_time_zone\": \"Asia/Tokyo\"}}}"),
    SQL("select a b", "select ab"),
    SQL("select 1 - -1", "select 1 --1"),
    SQL("select a < = b", "select a <= b"),
    SQL("select 'a b'", "select 'a  b'"),
    SQL("select \"a b\"", "select \"a  b\""),
    SQL("select $$a b$$", "select $$a  b$$"),
    SQL("select '-- a'", "select '-- b'"),
    SQL("select 'a' 'b'", "select 'a''b'"),
    SQL("select x 'ab'", "select x'ab'"),
    SQL("select 1 -- a\n+ 1", "select 1 -- a + 1"),
    SQL("select '{{ model.batch.event_time_start }}'", "select '{{ model.batch.event_time_end }}'"),
    SQL("select '{{ var('a', 1) }} x'", "select '{{ var('a', 1) }}  x'"),
    SQL("select a {{ var('a', 'b') }}", "select a {{- var('a', 'b') }}"),
    VARS("select '{{ var('a') }}'", "{a: eu}", "{a: us}"),
    VARS("select {{ var(\"a\", 1) }}", "{}", "{a: 2}"),
};

static const Edit harmless_standalone[] = {
    TO(.sql = QUERY ";"),
    TO(.yaml = "models: {m: {timezone: Etc/UTC, event_time_zone: GMT, week_start: sunday}}"),
    TO(.yaml = "models: {m: {reads: {events: {before: 0 days}}, begin: 2025-01-01}}"),
    TO(.events = "{event_time: created_at, event_time_zone: Etc/UTC, on_shrink: keep}"),
    {{.yaml = "models: {m: {batch_size: hour}}"},
     {.yaml = "models: {m: {batch_size: 60 minutes}}"}},
    {{.sql = "select 1"},
     {.sql = "select 1 -- " EVENTS, .yaml = "models: {m: {reads: {events: {before: 1 day}}}}"}},
};

static const Edit harmless_in_dbt[] = {
    SQL("{% if a %} 1 {% endif %}", "{%- if  a -%}\n  1 -- one\n{%- endif %}"),
    SQL("{{ f(a, 'b') }}", "{% do config(a=1) %}{{ f( a,\"b\" ) }}"),
    TO(.hook = "{{ tidy_people() }}"),
    {{.sql = "{{ f() }}"}, {.sql = "{{ f() }}", .hook = "delete from " PEOPLE}},
    SQL("{{ f() }}", "-- depends_on: " PEOPLE "\n{{ f() }}"),
};

static const Edit harmful_in_dbt[] = {
    SQL("{{ f('a b') }}", "{{ f('a  b') }}"),
    SQL("{{ f('--', 1) }}", "{{ f('--', 2) }}"),
    SQL("{{ f({'a': {'b': 1}}, '--', 1) }}", "{{ f({'a': {'b': 1}}, '--', 2) }}"),
    SQL("{{ config.get('a') }}", "{{ config.get('b') }}"),
    SQL("-- {% set a = 1 %}\n{{ a }}", "-- {% set a = 2 %}\n{{ a }}"),
    SQL("{% if a %} 1 -- one\n{%- else -%} 2 {% endif %}",
        "{% if a %} 1 -- one\n{%- else -%} 3 {% endif %}"),
    SQL("{% raw %}'{# a #}'{% endraw %}", "{% raw %}'{# b #}'{% endraw %}"),
    SQL("{{ a", "{{ b"),
    VARS("{% for a in var('a') %}{{ a }}{% endfor %}", "{a: [1, 2]}", "{a: [1, 3]}"),
    VARS("{{ f(var('a')) }}", "{a: 1}", "{a: 1, p: {a: 2}}"),
    {{.sql = "{{ read_events() }}"}, {.sql = "{{ read_events() }}", .events = "{}"}},
    {{.events = "{\"event_time\": \"date(a)\"}"}, {.events = "{\"event_time\": \"date(b)\"}"}},
};

/* A folder with dbt_project.yml is dbt's, so the standalone project comes first. */
START_TEST(a_harmless_edit_keeps_the_definition)
{
    ck_assert(!changes(load_standalone, harmless[_i]));
    ck_assert(!changes(load_dbt, harmless[_i]));
}
END_TEST

START_TEST(an_edit_that_could_change_rows_changes_the_definition)
{
    Edit edit = harmful[_i];
    ck_assert(changes(load_standalone, edit));
    ck_assert(changes(load_dbt, edit));
}
END_TEST

START_TEST(another_spelling_of_a_setting_keeps_the_definition)
{
    ck_assert(!changes(load_standalone, harmless_standalone[_i]));
}
END_TEST

START_TEST(harmless_jinja_keeps_the_definition)
{
    ck_assert(!changes(load_dbt, harmless_in_dbt[_i]));
}
END_TEST

START_TEST(other_jinja_changes_the_definition)
{
    ck_assert(changes(load_dbt, harmful_in_dbt[_i]));
}
END_TEST

START_TEST(a_source_counts_by_the_name_of_its_table)
{
    Edit edit = TO(.events = "{event_time: created_at, identifier: events_v2}");
    ck_assert(changes(load_standalone, edit));
}
END_TEST

START_TEST(python_keeps_its_indentation)
{
    ck_assert(changes(load_python, (Edit)SQL("if a:\n  b\n  c", "if a:\n  b\nc")));
    ck_assert(!changes(load_python, (Edit)SQL("  a\n", "  dbt.config(\n b=1)\n\n  # c\n  a")));
}
END_TEST

START_TEST(knowing_the_target_keeps_the_definition)
{
    Model model = {.sql = "select '{{ target.name }}' from " EVENTS, .hook = "drop " PEOPLE};
    g_autoptr(MbProject) unknown = load_dbt_as(model, "sql", NULL);
    g_autoptr(MbProject) known = load_dbt_as(model, "sql", "prod");
    ck_assert_ptr_null(model_of(unknown, "m")->sql);
    ck_assert_ptr_nonnull(model_of(known, "m")->sql);
    ck_assert_str_eq(model_of(unknown, "m")->definition, model_of(known, "m")->definition);
}
END_TEST

/* Ledgers hold these texts. If this test fails, every user's batches would become outdated. */
START_TEST(the_text_is_the_same_in_every_release)
{
    Model model = {.sql = "select {{ var('a') }}, '{{ model.batch.id }}' from " EVENTS ", " PEOPLE,
                   .yaml = "vars: {a: [0.1, x]}"};
    assert_owned(definition_of(load_standalone, model), "d5745a8f3b2cd44e\tUTC\t1 day\tat\t\tm");
    assert_owned(definition_of(load_dbt, model), "452b0f5e78ec5bd2\tUTC\t1 day\tat\t\td.s.m");
}
END_TEST

START_TEST(the_parts_are_readable)
{
    Model model = {.yaml = "models:\n"
                           "  m: {}\n"
                           "  job: {command: make, timezone: Europe/Paris, batch_size: week,\n"
                           "        week_start: sunday, event_time_zone: Asia/Tokyo, database: d,\n"
                           "        schema: s, depends_on: [raw.events, m],\n"
                           "        reads: {events: {before: 1 day, after: 2 hours},\n"
                           "                m: {after: 15 minutes}}}"};
    g_autoptr(MbProject) project = load_standalone(model);
    ck_assert_str_eq(model_of(project, "job")->definition,
                     "\tEurope/Paris\t1 week from sunday\tat in Asia/Tokyo\t"
                     "m +15 minutes, raw.events -1 day +2 hours\td.s.job");
}
END_TEST

static const struct {
    Model model;
    bool reads_whole_table;
} readers[] = {
    {{.sql = QUERY}, false},
    {{.sql = QUERY " join " PEOPLE}, true},
    {{.sql = QUERY " join {{ source('raw', 'events').render() }}"}, true},
    {{.sql = QUERY " -- join " PEOPLE}, false},
    {{.hook = "delete from " PEOPLE}, false},
};

START_TEST(only_the_query_reads_a_whole_table)
{
    g_autoptr(MbProject) standalone = load_standalone(readers[_i].model);
    g_autoptr(MbProject) dbt = load_dbt(readers[_i].model);
    ck_assert_int_eq(model_of(standalone, "m")->reads_whole_table, readers[_i].reads_whole_table);
    ck_assert_int_eq(model_of(dbt, "m")->reads_whole_table, readers[_i].reads_whole_table);
}
END_TEST

START_TEST(a_macro_reads_whole_what_has_no_event_time)
{
    g_autoptr(MbProject) people = load_dbt((Model){.sql = "{{ read_people() }}"});
    g_autoptr(MbProject) events = load_dbt((Model){.sql = "{{ read_events() }}"});
    ck_assert(model_of(people, "m")->reads_whole_table);
    ck_assert(!model_of(events, "m")->reads_whole_table);
}
END_TEST

static const struct {
    const char *sql;
    guint notices;
} null_var_users[] = {
    {"select '{{ var('region') }}'", 1},
    {"select 1 -- {{ var('region') }}", 0},
    {"select '{{ var('region') or 'eu' }}'", 0},
    {"{% if var('region') %} '{{ var('region') }}' {% endif %}", 0},
};

START_TEST(dbt_code_may_test_a_var_without_a_value)
{
    g_autoptr(MbProject) project =
        load_dbt((Model){.sql = null_var_users[_i].sql, .yaml = "vars: {region: }"});
    guint notices = 0;
    mb_foreach_ptr (const char, notice, project->notices) {
        notices += strstr(notice, "None for var 'region'; give the var a value in dbt_") != NULL;
    }
    ck_assert_uint_eq(notices, null_var_users[_i].notices);
    ck_assert_uint_eq(project->warnings->len, null_var_users[_i].notices);
}
END_TEST

#define add_loop(test, table) tcase_add_loop_test(cases, test, 0, G_N_ELEMENTS(table))

void mb_test_cases(TCase *cases)
{
    add_loop(a_harmless_edit_keeps_the_definition, harmless);
    add_loop(an_edit_that_could_change_rows_changes_the_definition, harmful);
    add_loop(another_spelling_of_a_setting_keeps_the_definition, harmless_standalone);
    add_loop(harmless_jinja_keeps_the_definition, harmless_in_dbt);
    add_loop(other_jinja_changes_the_definition, harmful_in_dbt);
    add_loop(only_the_query_reads_a_whole_table, readers);
    add_loop(dbt_code_may_test_a_var_without_a_value, null_var_users);
    tcase_add_test(cases, a_source_counts_by_the_name_of_its_table);
    tcase_add_test(cases, python_keeps_its_indentation);
    tcase_add_test(cases, knowing_the_target_keeps_the_definition);
    tcase_add_test(cases, the_text_is_the_same_in_every_release);
    tcase_add_test(cases, the_parts_are_readable);
    tcase_add_test(cases, a_macro_reads_whole_what_has_no_event_time);
}
