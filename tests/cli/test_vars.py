"""--vars, and the vars of dbt's runs, which a repair must repeat."""

import json
import shlex

import pytest
from dbt_shop import V2, value_of
from harness import ORDERS_SQL, between, pick
from stories import copy_of

RATED_SQL = f"{ORDERS_SQL} where total > {{{{ var('rate', 0) }}}}"
REPAIR = "backfill --execute"
SPELLABLE = ["s3cr3t-in-a-var", "s3cr3t's-in-a-var", 's3cr3t"with\\escapes']
UNSPELLABLE = ["s3cr3t\nof two lines", "s3cr3t\"with'both"]


@pytest.fixture
def rated(shop):
    """`orders` reads the var `rate`. A run through dbt leaves the 1st to the 3rd missing."""
    shop.set_dbt(connect="driver")
    shop.manifest.orders(RATED_SQL)
    shop.parse()
    return shop


def run_with(shop, text, flags="", **options):
    shop.mbplan(f"dbt run --vars {shlex.quote(text)} {flags}", **options)
    shop.handed_over()


def proposed(shop, **options):
    return pick(shop.json("gaps", code=1, **options)["backfills"], "command")


def given_to_dbt(shop):
    return [value_of("--vars", call) for call in shop.calls()]


# ---- A standalone project ----


def test_the_flag_outranks_the_vars_of_the_file_and_of_the_target(local):
    local.load(1, 4)
    local.orders(f"{ORDERS_SQL} where total between {{{{ var('low') }}}} and {{{{ var('high') }}}}")
    local.config["targets"]["dev"]["vars"] = {"low": 2}
    local.configure(vars={"low": 1, "high": 3})
    local.mbplan("run --vars '{low: 3}'")
    assert local.warehouse.column("select distinct total from orders") == [3]
    assert "between 0 and 3" in local.mbplan("plan --format sql --vars 'low: 0'").stdout
    assert local.json("diff --vars '{\"low\": 3}'")["differences"] == []


def test_a_preview_and_a_diff_repeat_the_vars_in_what_they_propose(local):
    local.load(1, 4)
    local.orders(RATED_SQL)
    local.mbplan("run --vars '{rate: 2}'")
    assert "--vars '{rate: 1}'" in local.mbplan(f"backfill {between(1, 3)} --vars 'rate: 1'").output
    (command,) = pick(local.json("diff --vars '{rate: 1}'", code=1)["backfills"], "command")
    local.paste(command)
    assert local.warehouse.column("select distinct total from orders order by 1") == [2, 3, 4]


@pytest.mark.parametrize("text", ["rate:2", "[1]", "2", "", "{rate: ", "{a: 1, a: 2}"])
def test_what_is_no_mapping_is_refused(local, text):
    local.refuses(f"run --vars {shlex.quote(text)}", "--vars")


# ---- What dbt is given ----


def test_the_flag_replaces_the_default_and_an_empty_one_gives_none(rated):
    rated.set_dbt(vars={"rate": "{{ env_var('RATE', '2') }}", "other": [1, "a b"]})
    for flags in "", "--vars '{rate: 3}'", "--vars '{}'":
        rated.mbplan(f"run {between(2, 3)} {flags}")
    assert given_to_dbt(rated) == ['{rate: "2", other: [1, "a b"]}', "{rate: 3}", None]


def test_a_value_keeps_its_type_and_spelling(rated):
    text = '{day: 2025-03-01, text: "2025-03-01", zip: "007", on: yes, none: null, n: 1.50}'
    rated.mbplan(f"run {between(2, 3)} --vars '{text}'")
    assert given_to_dbt(rated) == [text]


def test_the_vars_go_into_the_sql_of_a_dbt_model(rated):
    script = rated.mbplan(f"backfill {between(2, 3)} --format sql --vars '{{rate: 7}}'").stdout
    assert "total > 7" in script


def test_allow_create_is_added_to_them_and_never_carried(rated):
    rated.manifest.orders(RATED_SQL, meta={"block_creation": True})
    rated.parse()
    rated.mbplan(f"run {between(4, 5)} --allow-create --vars '{{rate: 2}}'")
    assert given_to_dbt(rated) == ["{rate: 2, mbplan_allow_create: true}"]
    run_with(rated, "{mbplan_allow_create: true, rate: 2}")
    assert [value_of("--vars", command) for command in proposed(rated)] == ["{rate: 2}"]
    assert "mbplan_allow_create" not in rated.mbplan("export").stdout


# ---- What a repair must repeat ----


@pytest.mark.parametrize("version", ["1.11.7", V2])
def test_a_repair_without_the_vars_is_refused_and_the_proposal_has_them(rated, version):
    rated.use_version(version)
    run_with(rated, '{"rate": 2}')
    for command in REPAIR, f"run {between(2, 3)}", "run --full-refresh", "backfill --format sql":
        rated.mbplan(command, code=3).complains("--vars '{rate: 2}'", "--vars '{}'")
    assert rated.calls() == []
    assert "--vars '{rate: 2}'" in rated.mbplan("gaps", code=1).stdout
    (command,) = proposed(rated)
    rated.paste(command)
    assert given_to_dbt(rated) == ["{rate: 2}"]
    rated.assert_gaps([], flags="")


def test_an_incident_gives_its_vars_to_no_model_that_would_read_them_differently(rated):
    run_with(rated, "{rate: 2}")
    rated.add("reads_none")
    rated.manifest.model("adopted", "select {{ var('rate', 1) }}", [])
    rated.parse()
    for name in "reads_none", "adopted":
        rated.record(name, 4, 6)
    (incident,) = rated.json("gaps", code=1)["incidents"]
    assert sorted(incident["models"]) == ["adopted", "orders", "reads_none"]
    assert "--select orders reads_none --start" in incident["command"]
    assert (value_of("--vars", incident["command"]), incident["repairs_all"]) == (
        "{rate: 2}",
        False,
    )


def test_a_script_lacks_the_command_that_would_be_refused(rated):
    run_with(rated, "{rate: 2}")
    result = rated.mbplan("backfill --format shell")
    result.complains("--vars '{rate: 2}'")
    rated.paste(result.stdout)
    assert rated.calls() == []


def test_a_repair_with_none_leaves_the_jobs_vars_and_a_job_with_none_ends_them(rated):
    run_with(rated, "{rate: 2}")
    rated.mbplan(f"backfill {between(1, 2)} --execute --vars '{{}}'")
    assert given_to_dbt(rated) == [None]
    rated.mbplan(REPAIR, code=3).complains("{rate: 2}")
    rated.mbplan("dbt run")
    assert "--vars" not in proposed(rated)[0]
    rated.mbplan(REPAIR)


def test_a_default_in_mbplan_yml_is_enough(rated):
    rated.set_dbt(vars={"rate": 2})
    run_with(rated, "{rate: 2}")
    assert "--vars" not in proposed(rated)[0]
    rated.mbplan(REPAIR)
    assert given_to_dbt(rated) == ["{rate: 2}"]


def test_vars_that_the_model_does_not_read_stop_nothing(rated):
    run_with(rated, "{run_id: 17}")
    assert "--vars" not in proposed(rated)[0]
    rated.mbplan(REPAIR)
    assert given_to_dbt(rated) == [None]


def macro(shop, name, sql, *callees):
    ids = [f"macro.shop.{callee}" for callee in callees]
    shop.manifest.macros[f"macro.shop.{name}"] = {"macro_sql": sql, "depends_on": {"macros": ids}}


def through_macros(shop, node):
    macro(shop, "outer", "{{ inner() }}", "inner")
    macro(shop, "inner", '{{ var( "rate", 1) }} {{ outer() }}', "outer")
    node["depends_on"]["macros"] = ["macro.shop.outer"]


def through_a_computed_name(_shop, node):
    node["raw_code"] += " and {{ var('ra' ~ 'te') }}"


def through_a_hook(_shop, node):
    node["config"]["post-hook"] = [{"sql": 'select {{ var("rate") }}'}]


def through_an_ephemeral_model(shop, node):
    inlined = shop.manifest.node("inlined", "select {{ var('rate') }}", materialized="ephemeral")
    node["depends_on"]["nodes"].append(inlined)


def through_a_naming_macro(shop, _node):
    macro(shop, "generate_alias_name", "{{ var('rate') }}")


def through_the_project_file(shop, _node):
    shop.write("dbt_project.yml", "name: shop\nprofile: shop\nmodels: {+x: \"{{ var('rate') }}\"}")


@pytest.mark.parametrize(
    "way",
    [
        through_macros,
        through_a_computed_name,
        through_a_hook,
        through_an_ephemeral_model,
        through_a_naming_macro,
        through_the_project_file,
    ],
)
def test_a_var_counts_however_it_is_read(rated, way):
    way(rated, rated.manifest.nodes[rated.manifest.orders()])
    rated.parse()
    run_with(rated, "{rate: 2}")
    rated.mbplan(REPAIR, code=3).complains("{rate: 2}")


def test_env_var_and_a_macro_that_is_not_called_do_not_count(rated):
    rated.manifest.orders(f"{ORDERS_SQL} where {{{{ env_var('rate', 'true') }}}}")
    macro(rated, "unused", "{{ var('rate') }}")
    rated.parse()
    run_with(rated, "{rate: 2}")
    rated.mbplan(REPAIR)
    assert given_to_dbt(rated) == [None]


def test_a_parents_proposal_carries_what_only_its_child_reads(rated):
    rated.manifest.orders()
    code = f"{copy_of('orders')} where {{{{ var('rate') }}}}"
    rated.manifest.model("totals", code, [rated.orders_id])
    rated.parse()
    run_with(rated, "{rate: 2}")
    assert [value_of("--vars", command) for command in proposed(rated)] == ["{rate: 2}"] * 2


def test_the_shell_changes_nothing_in_them(rated):
    text = '{rate: "it\'s $(touch ran) `touch ran` \\"é\\" \\\\ * #\\n"}'
    run_with(rated, text)
    rated.paste(rated.mbplan(f"backfill --format shell --vars {shlex.quote(text)}").stdout)
    rated.paste(proposed(rated)[0])
    assert given_to_dbt(rated) == [text] * 2
    assert not (rated.root / "ran").exists()


def test_vars_that_mbplan_cannot_read_could_be_any(rated):
    run_with(rated, "{rate: !!python/none 2")
    rated.mbplan(REPAIR, code=3).complains("--vars")
    assert "python" not in rated.mbplan("export").stdout


def test_they_survive_export_and_import(rated):
    run_with(rated, "{rate: 2}")
    rated.write("all.jsonl", rated.mbplan("export").stdout)
    rated.mbplan("import all.jsonl --ledger copy.db")
    rated.mbplan(f"{REPAIR} --ledger copy.db", code=3).complains("{rate: 2}")


def test_each_target_has_its_own(rated):
    rated.profile(prod=rated.outputs["dev"])
    run_with(rated, "{rate: 2}", "--target prod")
    rated.mbplan(f"run {between(2, 3)}")
    rated.mbplan(f"run {between(2, 3)} --target prod", code=3).complains("{rate: 2}")


# ---- Secrets ----


@pytest.mark.parametrize("secret", SPELLABLE + UNSPELLABLE)
def test_a_secret_among_them_stays_out_of_the_ledger(rated, secret):
    env = {"DBT_ENV_SECRET_RATE": secret}
    run_with(rated, json.dumps({"rate": [{"key": f"x{secret}"}], "plain": 1}), env=env)
    refusal = rated.mbplan(REPAIR, code=3, env=env).output
    kept = b"".join(filter(None, rated.snapshot().values())).decode(errors="replace")
    assert "s3cr3t" not in refusal + kept
    assert "*****" not in proposed(rated, env=env)[0]
    assert "with the real values" in refusal
    rated.refuses(f"""{REPAIR} --vars '{{rate: "*****"}}'""", "'rate'", "its real value")


def test_a_regular_run_that_drops_them_says_so(rated):
    run_with(rated, "{rate: 2}")
    rated.mbplan("run").complains("{rate: 2}", "later repairs")


def test_a_repair_does_not_replace_those_of_the_job(rated):
    run_with(rated, "{rate: 2}")
    rated.mbplan(f"backfill {between(1, 2)} --execute --vars '{{rate: 3}}'")
    assert [value_of("--vars", command) for command in proposed(rated)] == ["{rate: 2}"]


@pytest.mark.parametrize("secret", SPELLABLE)
def test_a_script_refers_to_a_secret_by_its_variable(rated, monkeypatch, secret):
    monkeypatch.setenv("DBT_ENV_SECRET_RATE", secret)
    rated.set_dbt(vars={"rate": "{{ env_var('DBT_ENV_SECRET_RATE') }}"})
    script = rated.mbplan(f"backfill {between(2, 3)} --format shell")
    assert "s3cr3t" not in script.output + rated.mbplan(f"run {between(2, 3)}").output
    rated.paste(script.stdout)
    by_mbplan, by_script = given_to_dbt(rated)
    assert secret in by_script
    assert by_script == by_mbplan


@pytest.mark.parametrize("secret", UNSPELLABLE)
def test_a_secret_that_a_script_could_not_refer_to_is_refused(rated, monkeypatch, secret):
    monkeypatch.setenv("DBT_ENV_SECRET_RATE", secret)
    rated.set_dbt(vars={"rate": "{{ env_var('DBT_ENV_SECRET_RATE') }}"})
    assert "s3cr3t" not in rated.refuses("plan --format shell", "'rate'", "env_var()").stderr
