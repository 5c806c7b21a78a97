"""Audits in a real dbt project: before the rows are published with --direct, else right after."""

import json

import pytest
from classic_shop import MERGE, TODAY, ClassicShop
from duckdb_warehouse import DuckDBWarehouse
from harness import between, pick
from test_dbt_releases import duckdb_variables

NEGATIVE = {"name": "negative", "sql": "select * from {{ this }} where total < 0"}
FOUND = "audit negative found 1 row"


@pytest.fixture(scope="module")
def shop(root, postgres):
    """Each model but `child` has a source of its own. That of `nightly` is spoiled already."""
    shop = ClassicShop(root, postgres)
    late = {"begin": f"2025-03-{TODAY - 2:02}"}
    for name in "direct", "by_dbt", "warned":
        shop.microbatch(name, **late)
    shop.microbatch("nightly", meta={"mbplan": {"audits": [{"not_null": "total"}]}}, **late)
    shop.microbatch("child", parent="by_dbt", **late)
    shop.classic("merged", **MERGE)
    audits = {name: {"audits": [NEGATIVE]} for name in ("direct", "by_dbt", "merged")}
    shop.declare(models=audits | {"warned": {"audits": [{**NEGATIVE, "severity": "warn"}]}})
    shop.sql("update raw.nightly set total = null where id = 80")
    shop.first_run = shop.shell("mbplan dbt run")
    return shop


def spoil(shop, name, key=80):
    shop.sql(f"update raw.{name} set total = -1 where id = {key}")


def negative(shop, name):
    return shop.warehouse.ids(f"{name} where total < 0")


def run(shop, flags, code):
    command = f"mbplan run {between(7, 9)} {flags} --format json"
    return json.loads(shop.shell(command, code).stdout)["batches"]


def test_what_a_job_has_built_is_audited_at_once(shop):
    assert shop.found() == [("nightly", "failed", 8, 9)]
    assert "nightly 2025-03-08: audit not_null(total) found 1 row" in shop.first_run.stderr


def test_direct_keeps_a_bad_batch_out(shop):
    spoil(shop, "direct")
    batches = run(shop, "--select direct --direct", 1)
    assert pick(batches, "error") == [None, f"{FOUND}; nothing was written"]
    assert negative(shop, "direct") == []


def test_a_bad_batch_that_dbt_has_built_holds_its_children(shop):
    spoil(shop, "by_dbt")
    spoil(shop, "warned")
    batches = run(shop, "--select by_dbt child warned", 1)
    last = {batch["model"]: batch for batch in batches}
    assert last["by_dbt"]["error"] == f"{FOUND}; the rows are in the table"
    assert last["child"]["status"] == "skipped"
    assert pick([last["warned"]], "status", "warning") == [("success", FOUND)]
    assert [negative(shop, name) for name in ("by_dbt", "child", "warned")] == [[80], [], [80]]

    shop.sql("update raw.by_dbt set total = 8 where id = 80")
    shop.shell("mbplan backfill --select by_dbt child --execute")
    assert shop.found("--select by_dbt child --verify") == []


def test_one_bad_window_keeps_the_repair_of_a_classic_model_out(shop):
    shop.add("merged", 22, 2)
    spoil(shop, "merged", 40)
    before = shop.rows("merged")
    shop.diff("merged", 1)
    assert f"{FOUND} in 2025-03-04; nothing was written" in shop.repair("merged", code=1).output
    assert shop.rows("merged") == before

    shop.sql("update raw.merged set total = 5 where id = 40")
    shop.repair("merged")
    assert shop.unlike_full_refresh("merged") == []
    assert shop.found("--select merged --verify") == []


def test_verify_audits_a_classic_model_that_dbt_changes_unseen(shop):
    shop.sql("update merged set total = -1 where id = 41")
    assert shop.found("--select merged --verify") == [("merged", "failed", 4, 5)]


def test_the_run_that_creates_the_database_is_audited_too(tmp_path):
    (root := tmp_path / "project").mkdir()
    shop = ClassicShop(root, DuckDBWarehouse(root))
    shop.extra_variables = duckdb_variables(tmp_path)
    shop.warehouse.path.unlink()
    sql = "select 1 as id, -1 as total, timestamp '2025-03-08 01:00:00' as ordered_at"
    shop.model("made_up", sql, begin="2025-03-08")
    shop.declare(models={"made_up": {"audits": [NEGATIVE]}})
    command = f"dbt parse; mbplan run {between(8, 9)}"
    assert f"{FOUND}; the rows are in the table" in shop.shell(command, 1).output
