#include "fixtures.h"

#include "mbplan/base/secret.h"

#define EVENTS "{{ source('raw', 'events') }}"

static void write_model(const char *sql)
{
    g_setenv("MB_TEST_REGION", "eu", TRUE);
    mb_scratch_write("mbplan.yml",
                     DEFAULTS "target: dev\n"
                              "targets: {dev: {type: sqlite}, bq: {type: bigquery}}\n"
                              "vars: {n: 3, day: 2025-03-01, flag: true, nothing: ~, country: NO,\n"
                              "  list: [a, \"it's\", 2.0, {k: false}],\n"
                              "  region: \"{{ env_var('MB_TEST_REGION') }}\"}\n");
    write_sources();
    mb_scratch_write("models/m.sql", sql);
}

static void assert_renders(const char *target, const char *sql, const char *expected)
{
    write_model(sql);
    g_autoptr(MbProject) project = load(target);
    assert_owned(describe_template(model_of(project, "m")->sql), expected);
}

static const char *const renderings[][2] = {
    {"{{ config(lookback=2,) }}\n\nselect 1\n", "select 1"},
    {"{{\xC2\xA0var('n')\xC2\xA0}}", "3"},
    {"a {# it's {{ x }} #} b", "a  b"},
    {"a \n {{- 1 -}} \n b {#- c -#} d {{+ 2 }} e", "a1bd 2 e"},
    {"{{ var('n') }} '{{ var(\"day\") }}' {{ var('flag') }} {{ var('nothing', 1) }}",
     "3 '2025-03-01' True None"},
    {"{{ var('country') }} {{ var('region') }} {{ target.name }}", "NO eu dev"},
    {"{{ var('list') }}", "['a', \"it's\", 2.0, {'k': False}]"},
    {"{{ var('x', default=var('y', -0.1)) }} {{ env_var('MB_TEST_UNSET', '7') | int }}", "-0.1 7"},
    {"{{ '}}' \"{%\" }} {{ {'a': {'b': (1)}}}} {{ 'caf\\u00e9\\n\\d' }}",
     "}}{% {'a': {'b': 1}} caf\xC3\xA9\n\\d"},
    {"'{{ model.batch.event_time_start }}' {{model.batch.event_time_end}} t_{{ model.batch.id }}",
     "'START' END t_ID"},
    {"from {{ this }}, {{ source('raw', 'people') }}, {{ source('raw','events').render() }}",
     "from THIS, [raw.people], [raw.events]"},

    {"select 1;\n", "select 1"},
    {"select 1 ; ; -- done;\n/* it's; */\n", "select 1     -- done;\n/* it's; */"},
    {"select ';' -- it's\n;{# x #}", "select ';' -- it's"},
    {"select 'a\\';", "select 'a\\'"},
    {"select e'\\'', $q$'$q$, \"'\";", "select e'\\'', $q$'$q$, \"'\""},

    {"from " EVENTS, "from <raw.events as>"},
    {"from " EVENTS ";", "from <raw.events as>"},
    {"FROM" EVENTS "\nWHERE x", "FROM<raw.events as>\nWHERE x"},
    {"from " EVENTS " /* o */ -- o\n left join b",
     "from <raw.events as> /* o */ -- o\n left join b"},
    {"(from a, " EVENTS ")", "(from a, <raw.events as>)"},
    {"from (" EVENTS " join " EVENTS " using (id))",
     "from (<raw.events as> join <raw.events as> using (id))"},
    {"from " EVENTS ", b", "from <raw.events as>, b"},
    {"from " EVENTS " sort by x", "from <raw.events as> sort by x"},
    {"from " EVENTS " o", "from <raw.events> o"},
    {"from " EVENTS " sort", "from <raw.events> sort"},
    {"from " EVENTS " orders", "from <raw.events> orders"},
    {"from " EVENTS " -- where\n AS o", "from <raw.events> -- where\n AS o"},
    {"from " EVENTS "\"o\"", "from <raw.events>\"o\""},
    {"from ( " EVENTS " ) o", "from ( <raw.events> ) o"},
    {"with e as " EVENTS " select 1", "with e as <raw.events> select 1"},
    {"select 1 -- from " EVENTS, "select 1 -- from [raw.events]"},
    {"select '--' from " EVENTS, "select '--' from <raw.events as>"},
};

START_TEST(a_template_renders)
{
    assert_renders(NULL, renderings[_i][0], renderings[_i][1]);
}
END_TEST

START_TEST(strings_and_comments_are_those_of_the_target)
{
    assert_renders("bq", "select 'it\\'s' from " EVENTS "; # it's all",
                   "select 'it\\'s' from <raw.events as>  # it's all");
}
END_TEST

static const char *const refusals[][2] = {
    {"select 1\n  {% if x %}", "models/m.sql:2:3: unsupported template syntax `{% if x %}`"},
    {"select '\xC3\xA9', {{ my_macro(1) }}",
     "m.sql:1:16: unsupported template syntax `my_macro(1)`"},
    {"{{ dbt_utils.star() }}", "run mbplan beside dbt"},
    {"{{ config(begin='a' if x else 'b') }}", "use that target's `config`"},
    {"{{ var('n') | upper }}", "m.sql:1:15: unsupported template syntax `upper`"},
    {"{{ target.schema }}", "`target.schema`"},
    {"{{ this.name }}", "`.name`"},
    {"{{ soruce('raw', 'events') }}", "did you mean 'source'?"},
    {"\n{{ ref('a')\nselect 1", "m.sql:2:1: this {{ is never closed"},
    {"x {# y", "m.sql:1:3: this {# is never closed"},
    {"{{ ref('a) }}", "m.sql:1:8: this string is never closed"},
    {"{{ config(lookback=1 }}", "ends too soon"},
    {"{{ config(lookback=1\n  catchup=true) }}", "m.sql:2:3: expected ',' or ')' before `catchup"},
    {"{{ config(lookback=1, lookback=2) }}", "'lookback' twice"},
    {"{{ config('x') }}", "must be name=value"},
    {"{{ source('raw') }}", "takes two names"},
    {"{{ ref('a', v=2) }}", "takes one name"},
    {"{{ var('regoin') }}", "m.sql:1:4: unknown var 'regoin'; did you mean 'region'?"},
    {"{{ env_var('MB_TEST_UNSET') }}", "MB_TEST_UNSET is not set"},
    {"{{ 'x' | int }}", "int must be given a number, not 'x'"},
    {"from {{ source('raw', 'event') }}",
     "1:9: unknown source 'raw.event'; did you mean 'raw.events'"},
    {"from {{ ref('raw.events') }}", "unknown model 'raw.events'"},
    {"{{ config(lookback=1) }} -- soon\n;", "has no query"},
};

START_TEST(what_is_outside_the_subset_is_refused)
{
    write_model(refusals[_i][0]);
    assert_load_fails(NULL, refusals[_i][1]);
}
END_TEST

START_TEST(literals_and_output_have_limits)
{
    g_autofree char *brackets = g_strnfill(100000, '[');
    g_autofree char *deep = g_strconcat("{{ ", brackets, NULL);
    write_model(deep);
    assert_load_fails(NULL, "limit of 100 levels");

    g_autofree char *megabyte = g_strnfill(1 << 20, 'x');
    g_autofree char *config = g_strconcat("vars: {big: ", megabyte, "}", NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int i = 0; i < 1000; i++) {
        g_string_append(sql, "{{ var('big') }}");
    }
    write_model(sql->str);
    mb_scratch_write("mbplan.yml", config);
    assert_load_fails(NULL, "limit of 16 MiB");
}
END_TEST

/* The second and the fourth part are repeated. */
static const struct {
    const char *parts[5];
    int times;
} growths[] = {
    {{"{{ ", "[", "'\\\\'", "] | as_text", " }}"}, 60},
    {{"{{ var('big')", " | as_text", "", "", " }}"}, 20},
    {{"{{ config(tags=[", "var('big'), ", "", "", "]) }}"}, 20},
    {{"{{ config(tags=[", "env_var('MB_TEST_BIG'), ", "", "", "]) }}"}, 20},
    {{"{{ config(tags=[", "\"{{ var('big') }}\", ", "", "", "]) }}"}, 20},
};

START_TEST(a_list_of_hooks_shares_one_limit)
{
    g_autofree char *megabyte = g_strnfill(1 << 20, 'x');
    g_autoptr(GString) config = g_string_new(NULL);
    g_string_printf(config, "vars: {big: %s}\ndefaults:\n  post_hook:\n", megabyte);
    for (int i = 0; i < 20; i++) {
        g_string_append(config, "    - \"select '{{ var('big') }}'\"\n");
    }
    write_model("select 1");
    mb_scratch_write("mbplan.yml", config->str);
    assert_load_fails(NULL, "limit of 16 MiB");
}
END_TEST

START_TEST(values_that_are_never_printed_count_too)
{
    g_autofree char *megabyte = g_strnfill(1 << 20, 'x');
    g_autofree char *config = g_strconcat("vars: {big: ", megabyte, "}", NULL);
    g_autoptr(GString) sql = g_string_new(NULL);
    for (int part = 0; part < 5; part++) {
        for (int left = part % 2 == 1 ? growths[_i].times : 1; left > 0; left--) {
            g_string_append(sql, growths[_i].parts[part]);
        }
    }
    g_setenv("MB_TEST_BIG", megabyte, TRUE);
    write_model(sql->str);
    mb_scratch_write("mbplan.yml", config);
    assert_load_fails(NULL, "limit of 16 MiB");
}
END_TEST

START_TEST(hooks_are_templates)
{
    write_model("{{ config({'pre-hook': \"delete from {{ this }} where n = {{ var('n') }};\"},\n"
                "  post_hook=['', {'sql': \"analyze " EVENTS "\", 'transaction': false}]) }}\n"
                "select 1 -- not {{ this }}");
    g_autoptr(MbProject) project = load(NULL);
    const MbModel *model = model_of(project, "m");
    assert_owned(describe_template(model->pre_hooks->pdata[0]), "delete from THIS where n = 3");
    ck_assert_uint_eq(model->post_hooks->len, 1);
    assert_owned(describe_template(model->post_hooks->pdata[0]), "analyze [raw.events]");
    ck_assert_uint_eq(model->inputs->len, 0);
    ck_assert(!model->reads_this && model->concurrent_batches);
}
END_TEST

START_TEST(a_model_that_reads_itself_runs_in_order)
{
    write_model("{{ config(concurrent_batches=true) }} select * from {{ this }}");
    g_autoptr(MbProject) project = load(NULL);
    const MbModel *model = model_of(project, "m");
    ck_assert(model->reads_this && !model->concurrent_batches);
    assert_owned(join_warnings(project),
                 "models/m.sql:1:11: concurrent_batches has no effect, since 'm' reads `this`\n"
                 "mbplan.yml:4: var 'nothing' has no value\n");
}
END_TEST

static char *hash_of(const char *sql)
{
    write_model(sql);
    g_autoptr(MbProject) project = load(NULL);
    return g_strdup(model_of(project, "m")->sql_hash);
}

START_TEST(the_hash_follows_the_query_alone)
{
    g_autofree char *hash = hash_of("select 3\nfrom " EVENTS);
    ck_assert_uint_eq(strlen(hash), 16);
    assert_owned(hash_of("\xEF\xBB\xBF{{ config(lookback=5) }}\r\n"
                         "select {{ var('n') }}\r\nfrom " EVENTS ";\r\n"),
                 hash);
    g_autofree char *changed = hash_of("select 4\nfrom " EVENTS);
    g_autofree char *whole = hash_of("select 3\nfrom {{ source('raw', 'events').render() }}");
    ck_assert_str_ne(changed, hash);
    ck_assert_str_ne(whole, hash);
}
END_TEST

START_TEST(secret_variables_are_registered)
{
    g_setenv("DBT_ENV_SECRET_SALT", "pepper", TRUE);
    g_setenv("MBPLAN_SECRET_KEY", "sesame", TRUE);
    assert_renders(NULL, "{{ env_var('DBT_ENV_SECRET_SALT') }} {{ env_var('MBPLAN_SECRET_KEY') }}",
                   "pepper sesame");
    assert_owned(mb_secret_redact("pepper sesame eu"), "***** ***** eu");
}
END_TEST

void mb_test_cases(TCase *cases)
{
    tcase_add_loop_test(cases, a_template_renders, 0, G_N_ELEMENTS(renderings));
    tcase_add_test(cases, strings_and_comments_are_those_of_the_target);
    tcase_add_loop_test(cases, what_is_outside_the_subset_is_refused, 0, G_N_ELEMENTS(refusals));
    tcase_add_test(cases, literals_and_output_have_limits);
    tcase_add_test(cases, a_list_of_hooks_shares_one_limit);
    tcase_add_loop_test(cases, values_that_are_never_printed_count_too, 0, G_N_ELEMENTS(growths));
    tcase_add_test(cases, hooks_are_templates);
    tcase_add_test(cases, a_model_that_reads_itself_runs_in_order);
    tcase_add_test(cases, the_hash_follows_the_query_alone);
    tcase_add_test(cases, secret_variables_are_registered);
}
