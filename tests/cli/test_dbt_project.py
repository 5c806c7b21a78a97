"""A dbt project loads from its manifest and profile, with no file of mbplan's."""

import json
import os
import time

import pytest
from dbt_artifacts import NO_SERVER, DbtProject
from harness import ORDERS_SQL, PATIENCE, between, days, march, order_ids, pick

DAY = between(2, 3)


@pytest.fixture
def dbt(root):
    project = DbtProject(root)
    project.manifest.orders()
    project.parse()
    return project


@pytest.fixture
def served_dbt(root, postgres):
    project = DbtProject(root, postgres)
    postgres.execute("create table raw.orders (id integer, total integer, created_at timestamp)")
    project.load(1, 4)
    return project


def models(project, flags="", **options):
    return pick(project.json(f"backfill {DAY} {flags}", **options)["runs"], "model")


def target(project, flags="", **options):
    return project.json(f"plan {flags}", **options)["target"]


def sql(project, name):
    project.parse()
    return project.mbplan(f"backfill {DAY} --select {name} --format sql").stdout


def test_it_needs_no_new_file_and_writes_none(dbt):
    before = dbt.snapshot()
    dbt.assert_gaps([("missing", 1, 5)])
    assert dbt.mbplan("plan").stderr.count("warning") == 0
    assert dbt.snapshot() == before


@pytest.mark.parametrize(
    "begin", ["2025-03-02T23:00:00-05:00", "2025-03-02T00:30:00.123000+02:00", "2025-03-02"]
)
def test_the_offset_of_begin_is_ignored_as_in_dbt(dbt, begin):
    dbt.manifest.orders(begin=begin)
    dbt.parse()
    assert dbt.labels("plan") == days(2, 5)


@pytest.mark.parametrize(("lookback", "first"), [(None, 4), (0, 5), (2, 3)])
def test_lookback(dbt, lookback, first):
    dbt.manifest.orders(lookback=lookback)
    dbt.manifest.metadata["bound"] = 10**30  # Past 64 bits, as a test's bounds may be.
    dbt.parse()
    dbt.record("orders", 1, 5)
    assert dbt.labels("plan") == days(first, 5)


def test_versions_and_packages_are_told_apart(dbt):
    dbt.manifest.model("ver", version=1)
    dbt.manifest.model("fees", package="billing")
    dbt.parse()
    assert models(dbt) == ["fees", "orders", "ver.v1"]
    dbt.manifest.model("ver", version=2)
    dbt.manifest.model("orders", package="billing", schema="billing")
    dbt.parse()
    assert models(dbt) == ["billing.orders", "fees", "orders", "ver.v1", "ver.v2"]
    assert models(dbt, "-s ver") == ["ver.v1", "ver.v2"]
    assert models(dbt, "-s shop.orders billing.fees") == ["fees", "orders"]


def test_a_disabled_model_is_not_tracked(dbt):
    dbt.manifest.model("old", enabled=False)
    dbt.manifest.model("muted", meta={"mbplan": {"enabled": False}})
    dbt.parse()
    assert models(dbt) == ["orders"]
    dbt.refuses("plan -s old", "old", "disabled")


@pytest.mark.parametrize(
    ("config", "word"),
    [
        ({"lookback": -1}, "lookback"),
        ({"begin": None}, "begin"),
        ({"begin": "soon"}, "soon"),
        ({"batch_size": "week"}, "week"),
        ({"meta": {"mbplan": {"grase": "1 day"}}}, "grace"),
        ({"meta": {"mbplan": {"reads": {"nothing": {"before": "1 day"}}}}}, "nothing"),
    ],
)
def test_an_odd_model_gets_a_notice_and_the_rest_go_on(dbt, config, word):
    odd = dbt.manifest.model("odd", parents=["model.shop.orders"], **config)
    dbt.manifest.model("below", parents=[odd])
    dbt.parse()
    assert models(dbt, "-s orders+") == ["orders", "below"]
    dbt.mbplan("gaps", 1).complains("odd is left out", word)
    dbt.refuses("plan -s odd", word)


def test_a_model_that_is_left_out_reaches_the_report(dbt):
    dbt.manifest.model("odd", lookback=-1)
    dbt.parse()
    for command in "gaps", "report":
        (warning,) = dbt.json(command, code=1)["warnings"]
        assert warning.startswith("odd is left out")
    for form in "text", "markdown", "html":
        assert "odd is left out" in dbt.mbplan(f"report --format {form}", 1).stdout


@pytest.mark.parametrize(
    "setting", [{"timezone": "Asia/Tokyo"}, {"batch_size": "hour"}, {"alias": "other"}]
)
def test_a_setting_that_contradicts_dbt_is_refused(dbt, setting):
    dbt.configure(models={"orders": setting})
    dbt.mbplan("plan").complains("orders", *setting, "mbplan.yml:", "ignored")
    dbt.assert_gaps([("missing", 1, 5)])
    assert '"marts"."orders"' in sql(dbt, "orders")


def test_settings_come_from_meta_and_from_mbplan_yml(dbt):
    dbt.manifest.orders(meta={"mbplan": {"grace": "1 day"}, "owner": "ana"})
    dbt.parse()
    dbt.assert_gaps([("missing", 1, 4)])
    dbt.configure(
        defaults={"grace": "0 hours", "timezone": "UTC"},
        targets={"dev": {"config": {"begin": "2025-03-02"}}},
    )
    dbt.assert_gaps([("missing", 2, 4)])
    assert "ignored" not in dbt.mbplan("plan").stderr
    dbt.configure(models={"ordres": {"lookback": 2}})
    dbt.refuses("plan", "ordres", "did you mean 'orders'")


@pytest.mark.parametrize("config", [{"block_creation": True}, {"meta": {"block_creation": True}}])
def test_block_creation(dbt, config):
    assert "CREATE TABLE IF NOT EXISTS" in sql(dbt, "orders")
    dbt.manifest.orders(**config)
    assert "CREATE TABLE IF NOT EXISTS" not in sql(dbt, "orders")


@pytest.mark.parametrize(
    ("code", "between_config", "is_stale"),
    [
        ("{{ ref('mid') }}", {"event_time": "t"}, True),
        ("{{ ref('mid') }}", {"event_time": "t", "materialized": "ephemeral"}, True),
        ("{{ ref('mid') }}", {"event_time": "t", "kind": "snapshot"}, True),
        ("{{ ref('mid') }}", {"event_time": "date(t)"}, True),
        ("{{ ref('mid') }}", {"materialized": "ephemeral"}, True),
        ("{{ ref('mid') }}", {"materialized": "table"}, False),
        ("{{ ref('mid').render() }}", {"event_time": "t"}, False),
        ("{% if x %}{{ f(ref('shop', 'mid').render()) }}{% endif %}", {"event_time": "t"}, False),
        ("{{ ref('mid').render() }} a, {{ ref('mid') }}", {"event_time": "t"}, True),
        ("{{ a_macro_that_reads_it() }}", {"event_time": "t"}, True),
    ],
)
def test_lineage_passes_through_what_dbt_filters(dbt, code, between_config, is_stale):
    mid = dbt.manifest.node("mid", parents=["model.shop.orders"], **between_config)
    dbt.manifest.model("child", f"select * from {code}", [mid])
    dbt.parse()
    assert models(dbt) == ["orders", "child"]
    dbt.record("orders", 1, 5, flags=f"--as-of {march(5, '01:00')}")
    dbt.record("child", 1, 5, flags=f"--as-of {march(5, '02:00')}")
    dbt.record("orders", 2, 3)
    dbt.assert_gaps([("stale", 2, 3)] if is_stale else [])


def test_sql_is_rendered_whatever_config_holds(dbt):
    config = "{{ config(begin=now() - f(')}}'), post_hook='x {{ this }}', t={'a': {'b': 1}}) }}"
    first, latest = (dbt.manifest.node("ver", version=n) for n in (1, 2))
    code = config + "select {{ var('n') }} from {{ ref('ver') }}, {{ ref('ver', v=1) }}"
    hook = {"post-hook": [{"sql": "analyze {{ this }}", "transaction": True, "index": None}]}
    dbt.manifest.model("both", code, [first, latest], alias="Both.x", **hook)
    dbt.write("dbt_project.yml", "name: shop\nprofile: shop\nvars: {n: 1, shop: {n: 7}}\n")
    script = sql(dbt, "both")
    assert 'select 7 from "marts"."ver_v2", "marts"."ver_v1"' in script
    assert 'analyze "marts"."Both.x"' in script


def test_a_name_that_dbt_leaves_unquoted_folds(dbt):
    dbt.manifest.nodes["model.shop.orders"]["relation_name"] = 'analytics."Marts".Orders'
    assert '"Marts"."orders"' in sql(dbt, "orders")


@pytest.mark.parametrize(
    ("code", "config", "word"),
    [
        ("select 1 {% if is_incremental() %}x{% endif %}", {}, "models/m.sql:1:10"),
        ("select {{ dbt_utils.star('x') }}", {}, "dbt_utils"),
        ("select {{ var('given_on_the_command_line') }}", {}, "var("),
        ("select 1", {"pre-hook": [{"sql": "{{ grant() }}"}]}, "pre_hook"),
        ("select 1", {"event_time": "date(t)"}, "event_time"),
        ("select 1", {"sql_header": "set x = 1;"}, "sql_header"),
        ("select * from {{ ref('eph') }}", {}, "ephemeral"),
    ],
)
def test_other_sql_is_refused_by_name(dbt, code, config, word):
    ephemeral = dbt.manifest.node("eph", materialized="ephemeral")
    dbt.manifest.model("m", code, [ephemeral] if "eph" in code else [], **config)
    dbt.parse()
    dbt.refuses("plan --format sql", "SQL of m:", word, "--format shell")
    assert models(dbt) == ["m", "orders"]


@pytest.mark.parametrize(
    "spoil",
    [
        lambda text: text[: len(text) // 2],
        lambda text: "",
        lambda text: "[]",
        lambda text: text.replace("manifest/v12", "run-results/v6"),
        lambda text: text.replace("manifest/v12", "manifest/v11"),
        lambda text: text.replace("1.11.7", "1.8.9"),
        lambda text: text.replace('"project_name": "shop"', '"project_name": "other"'),
    ],
)
def test_a_bad_manifest_names_dbt_parse(dbt, spoil):
    dbt.write("target/manifest.json", spoil(dbt.manifest.text()))
    dbt.refuses("gaps", "target/manifest.json", "dbt parse")


@pytest.mark.parametrize("padding", [0, 1 << 20], ids=["small", "large enough to be cached"])
def test_a_manifest_that_dbt_is_still_writing_is_waited_for(dbt, padding):
    text = " " * padding + dbt.manifest.text()
    path = dbt.write("target/manifest.json", "")
    os.utime(path, (time.time() + PATIENCE,) * 2)  # It is fresh however slowly mbplan starts.
    with path.open("a") as manifest, dbt.background("gaps --debug --format json") as gaps:
        for part in text[:-200], text[-200:]:
            assert any("is not whole" in line for line in gaps.stderr)
            manifest.write(part)
            manifest.flush()
        assert pick(json.loads(gaps.finish(1).stdout)["gaps"], "model") == ["orders"]


def test_the_order_of_a_manifest_does_not_matter(dbt):
    def backwards(pairs):
        return dict(reversed(pairs))

    text = json.dumps(json.loads(dbt.manifest.text(), object_pairs_hook=backwards))
    dbt.write("target/manifest.json", text)
    dbt.assert_gaps([("missing", 1, 5)])


def test_a_manifest_may_have_infinity_except_in_a_setting(dbt):
    orders = dbt.manifest.nodes["model.shop.orders"]
    orders["meta"] = {"most": float("inf"), "mean": float("nan")}
    dbt.parse()
    dbt.assert_gaps([("missing", 1, 5)])
    orders["config"]["lookback"] = float("inf")
    dbt.parse()
    dbt.refuses("plan --select orders", "lookback", "Infinity")


def test_the_manifest_of_v2_may_leave_keys_out(dbt):
    dbt.manifest.metadata["dbt_version"] = "2.0.8"
    config = dbt.manifest.nodes["model.shop.orders"]["config"]
    for key in [key for key, value in config.items() if not value] + ["lookback"]:
        del config[key]
    dbt.parse()
    dbt.assert_gaps([("missing", 1, 5)])


def test_the_manifest_is_where_dbt_puts_it(dbt):
    dbt.write("dbt_project.yml", "name: shop\nprofile: shop\ntarget-path: out\n")
    dbt.refuses("plan", "out/manifest.json", "dbt parse")
    assert models(dbt, env={"DBT_TARGET_PATH": "target"}) == ["orders"]
    dbt.parse("out")
    assert models(dbt) == ["orders"]


def test_an_outdated_manifest_draws_a_warning(dbt):
    model = dbt.write("models/orders.sql", ORDERS_SQL)
    written = dbt.parse().stat().st_mtime
    assert "dbt parse" not in dbt.mbplan("plan").stderr
    os.utime(model, (written + 5, written + 5))
    dbt.mbplan("plan").complains("models/orders.sql", "dbt parse")
    model.unlink()
    dbt.mbplan("plan").complains("removal of models/orders.sql", "dbt parse")


@pytest.mark.parametrize("differs", [{"schema": "ci"}, {"schema": "marts", "dbname": "ci"}])
def test_the_manifest_of_another_target_touches_no_table(dbt, differs):
    dbt.profile(ci={**NO_SERVER, **differs})
    for command in "run", "backfill --execute", "plan --format sql", "gaps --verify", "adopt":
        dbt.mbplan(f"{command} --target ci", 2).complains("'dev'", "dbt parse --target ci")
    assert target(dbt, "--target ci") == "ci"


def test_profiles_are_found_in_the_order_of_dbt(dbt):
    (dbt.root / "profiles.yml").unlink()
    dbt.outputs = dict.fromkeys(["home", "here", "file", "env", "flag"], dbt.outputs["dev"])
    dbt.profile("../home/.dbt/profiles.yml", "home")
    assert target(dbt) == "home"
    dbt.profile(target="here")
    assert target(dbt) == "here"
    for name in "file", "env", "flag":
        dbt.profile(f"{name}/profiles.yml", name)
    dbt.configure(dbt={"profiles_dir": "file"})
    assert target(dbt) == "file"
    assert target(dbt, env={"DBT_PROFILES_DIR": "env"}) == "env"
    assert target(dbt, "--profiles-dir flag", env={"DBT_PROFILES_DIR": "env"}) == "flag"
    dbt.mbplan("adopt --profiles-dir nowhere", 2).complains("no profiles.yml", "nowhere")


def test_the_environment_chooses_profile_and_target(dbt):
    dbt.profile(target="{{ env_var('STAGE', 'dev') | lower }}", prod=dbt.outputs["dev"])
    assert target(dbt) == "dev"
    assert target(dbt, env={"STAGE": "PROD"}) == "prod"
    assert target(dbt, env={"DBT_TARGET": "prod"}) == "prod"
    assert target(dbt, "-t dev", env={"DBT_TARGET": "prod"}) == "dev"
    dbt.refuses("plan -t prd", "did you mean 'prod'")
    dbt.mbplan("adopt", 2, env={"DBT_PROFILE": "nope"}).complains("profile 'nope'")


def test_a_missing_profile_or_credential_stops_only_what_connects(dbt):
    dbt.outputs["dev"]["password"] = "{{ env_var('NO_SUCH_PASSWORD') }}"
    dbt.profile()
    dbt.assert_gaps([("missing", 1, 5)])
    dbt.mbplan("gaps --verify", 2).complains("profiles.yml:", "NO_SUCH_PASSWORD")
    (dbt.root / "profiles.yml").unlink()
    dbt.assert_gaps([("missing", 1, 5)])
    assert "postgres dialect" in sql(dbt, "orders")
    dbt.mbplan("adopt", 2).complains("no profiles.yml", "--profiles-dir")


def test_a_large_manifest_is_cached_but_never_trusted_for_long(dbt):
    def is_cached():
        return "is unchanged" in dbt.mbplan("plan --debug").stderr

    dbt.manifest.macros["macro.shop.long"] = {"macro_sql": "x" * 2**20}
    dbt.parse()
    assert [is_cached(), is_cached()] == [False, True]
    (entry,) = (dbt.root.parent / "home/.cache/mbplan/manifests").iterdir()
    assert entry.stat().st_size < 2000
    entry.write_text(entry.read_text().replace("2025-03-01", "2025-03-02"))
    assert dbt.labels("plan") == days(1, 5)

    before = (dbt.root / "target/manifest.json").stat()
    dbt.manifest.orders(begin="2025-03-03T00:00:00")
    os.utime(dbt.parse(), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert dbt.labels("plan") == days(3, 5)
    assert dbt.labels("plan", env={"XDG_CACHE_HOME": "/dev/null/x"}) == days(3, 5)


def test_a_wrong_type_anywhere_in_a_node_is_survived(dbt):
    good = dbt.manifest.nodes["model.shop.orders"]
    for number, wrong in enumerate([None, 7, "{{", [[]], {"a": None}]):
        for key in good:
            dbt.manifest.nodes[f"model.shop.{key}{number}"] = {**good, "name": "n", key: wrong}
        for key in good["config"]:
            node = {**good, "name": "n", "config": {**good["config"], key: wrong}}
            dbt.manifest.nodes[f"model.shop.c{key}{number}"] = node
    dbt.parse()
    assert models(dbt, "-s orders") == ["orders"]


def test_adopt_verify_and_check_on_the_tables_of_dbt(served_dbt):
    dbt, manifest, warehouse = served_dbt, served_dbt.manifest, served_dbt.warehouse
    view = manifest.node("stg", parents=[manifest.source("orders")], event_time='"Ordered At"')
    inlined = manifest.node("eph", "{{ macro() }}", materialized="ephemeral", event_time="t")
    key = "concat(id, total)"
    manifest.model("orders", "{{ macro() }}", [view, inlined], alias="Facts", unique_key=key)
    dbt.outputs["dev"].update(port="{{ env_var('PORT') | as_number }}", theirs="{{ f() }}")
    dbt.profile()
    dbt.parse()
    warehouse.execute('create view stg as select id, created_at as "Ordered At" from raw.orders')
    rows = "select id, total, created_at as ordered_at from raw.orders where total <> 2"
    warehouse.execute(f'create table "Facts" as {rows}')
    env = {"PORT": str(warehouse.port)}

    assert "Facts" in dbt.mbplan("check", env=env).stdout
    dbt.mbplan("adopt", env=env)
    dbt.assert_gaps([("partial", 1, 2), ("missing", 2, 3)])
    dbt.mbplan("gaps --verify", 1, env=env)
    warehouse.execute("insert into raw.orders values (99, 3, '2025-03-03 12:00')")
    gaps = dbt.json("gaps --verify", code=1, env=env)["gaps"]
    assert ("late", march(3)) in pick(gaps, "kind", "start")


def test_the_rendered_sql_builds_the_table(served_dbt):
    served_dbt.manifest.orders()
    done = served_dbt.warehouse.run_script(sql(served_dbt, "orders"))
    assert done.returncode == 0, done.stderr
    assert served_dbt.warehouse.column("select id from orders order by 1") == order_ids(2, 2)
