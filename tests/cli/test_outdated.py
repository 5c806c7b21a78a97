"""Batches that were built from another definition of their model."""

import json

import pytest
from harness import ORDERS_SQL, between, days, march, order_ids
from stories import (
    COLUMNS,
    SHAPES,
    SOURCE,
    Shaped,
    build,
    copy_of,
    expect,
    expire,
    obey,
    rows,
    total_of,
)
from test_old_ledgers import restore

DOUBLED = ORDERS_SQL.replace("total", "total * 2 as total")
TWO_TIMES = f"select id, total, created_at as ordered_at, created_at as paid_at from {SOURCE}"


def outdated(project, flags=""):
    with project.background(f"gaps {flags} --format json") as process:
        report = json.loads(process.finish(0, 1).stdout)
    return [item for item in report["gaps"] + report["notices"] if item["kind"] == "outdated"]


@pytest.fixture
def edited(local):
    """All but the last two days are from before an edit that doubles the totals."""
    build(local)
    local.orders(DOUBLED)
    local.mbplan("run")
    return local


def doubled_days(project, table="orders"):
    return project.warehouse.column(f"select id / 10 from {table} where total * 5 = id order by 1")


def test_an_edit_is_a_notice_with_its_size_that_only_outdated_repairs(edited):
    (notice,) = expect(edited, [], ["orders outdated 1-9"])["notices"]
    assert (notice["batches"], "SQL" in notice["detail"]) == (8, True)
    assert "--outdated" in edited.mbplan("gaps").output
    assert edited.labels("backfill") == []
    assert edited.labels("backfill --outdated --execute") == days(1, 8)
    assert doubled_days(edited) == list(range(1, 11))
    expect(edited)


@pytest.mark.parametrize(
    ("setting", "value", "word"),
    [
        ("timezone", "Asia/Kolkata", "timezone"),
        ("batch_size", "12 hours", "batch_size"),
        ("event_time", "paid_at", "event_time"),
        ("reads", {"raw.orders": {"before": "1 day"}}, "reads"),
    ],
)
def test_each_setting_of_the_definition_outdates_and_is_named(local, setting, value, word):
    local.orders(TWO_TIMES)
    build(local)
    local.orders(TWO_TIMES, **{setting: value})
    (notice,) = outdated(local)
    assert word in notice["detail"]
    assert "SQL" not in notice["detail"]
    local.mbplan("backfill --outdated --execute")
    local.mbplan("run")
    expect(local, notices=None)
    assert outdated(local) == []
    assert local.warehouse.ids("orders where total < 10") == order_ids(1, 9)


def test_only_a_var_that_the_model_uses_outdates_it(local):
    local.configure(vars={"rate": 1, "other": 1})
    local.orders(ORDERS_SQL.replace("total", "total * {{ var('rate') }} as total"))
    build(local)
    local.configure(vars={"rate": 1, "other": 2})
    assert outdated(local) == []
    local.configure(vars={"rate": 2, "other": 2})
    assert "var" in outdated(local)[0]["detail"]
    local.mbplan("backfill --outdated --execute")
    assert doubled_days(local)[:8] == list(range(1, 9))


@pytest.mark.parametrize(
    "sql",
    [
        f"-- Who's ordering.\n{ORDERS_SQL} /* all of them */",
        f"{{# A note. #}}{ORDERS_SQL}\n\n",
        ORDERS_SQL.replace(", ", ",\r\n\t").replace(" from", "\nfrom"),
        ORDERS_SQL.replace("id, total, ", "id,total , "),
        ORDERS_SQL.replace("{{ source('raw', 'orders') }}", "{{source( 'raw','orders' )}}"),
    ],
    ids=["comments", "jinja comment", "lines", "commas", "spaces in jinja"],
)
def test_comments_spacing_and_other_settings_outdate_nothing(local, sql):
    build(local)
    local.orders(sql, lookback=3, tags=["new"], grace="1 hour", rebuild_on_change=True)
    expect(local, flags="")


@pytest.mark.parametrize(("old", "new"), [("a b", "a  b"), ("-- a", "-- b"), ("/*a*/", "/*b*/")])
def test_what_looks_like_a_comment_or_spacing_in_a_string_counts(local, old, new):
    local.orders(f"{ORDERS_SQL} where '{old}' <> ''")
    build(local)
    local.orders(f"{ORDERS_SQL} where '{new}' <> ''")
    assert len(outdated(local)) == 1


def test_undoing_an_edit_outdates_only_what_was_built_in_between(edited):
    edited.orders()
    expect(edited, [], ["orders outdated 9-10"])


def test_totals_of_a_coarser_batch_do_not_pass_for_finer_ones(project):
    project.model("totals", total_of("orders"), batch_size="month")
    build(project)
    project.mbplan("run", now="2025-04-01T12:00")
    project.now = "2025-04-01T13:00"
    project.model("totals", total_of("orders"))
    assert "batch_size" in outdated(project)[0]["detail"]
    project.mbplan("backfill -s totals --outdated --execute --coalesce 1")
    assert rows(project, "totals") == [(day * 10, day * 2) for day in range(1, 11)]


def test_another_alias_does_not_inherit_the_old_tables_history(project):
    build(project)
    project.warehouse.execute(f"create table sales ({COLUMNS})")
    project.orders(alias="sales")
    assert "table" in outdated(project)[0]["detail"]
    project.mbplan("backfill --outdated --execute")
    project.mbplan("run")
    assert project.warehouse.ids("sales") == project.warehouse.ids("orders") == order_ids(1, 10)
    expect(project)


def test_a_new_column_is_filled_in_by_outdated(project):
    build(project)
    project.orders(TWO_TIMES, on_schema_change="append_new_columns")
    project.mbplan("run")
    expect(project, [], ["orders outdated 1-9"])
    project.mbplan("backfill --outdated --execute --coalesce 3 --threads 2")
    assert project.warehouse.ids("orders where paid_at is null") == []
    expect(project)


@pytest.mark.parametrize("shape", SHAPES)
def test_rebuild_on_change_makes_a_gap_that_the_proposal_ends(root, sqlite, shape):
    project = Shaped(root, sqlite, shape)
    project.mbplan("run")
    project.orders(DOUBLED, rebuild_on_change=True, **project.settings)
    project.mbplan("run")
    obey(project, project.expect([("outdated", 0, 6)]))
    assert rows(project) == [(n, total * 2) for n, total in rows(project, "raw.orders")]


def test_outdated_keeps_to_a_range_and_reaches_the_children(edited):
    edited.model("child", copy_of("orders"))
    edited.mbplan("run -s child")
    edited.now = march(10, "14:00")
    edited.mbplan(f"backfill {between(3, 5)} --only-gaps --outdated --execute")
    assert doubled_days(edited, "child") == [3, 4, 9, 10]
    expect(edited, [], ["orders outdated 1-3", "orders outdated 5-9"])


def test_outdated_never_rebuilds_expired_history(edited):
    expire(edited, 4)
    with edited.background("backfill --outdated --execute --allow-shrink") as process:
        process.finish(0, 1)
    assert edited.warehouse.ids("orders") == order_ids(1, 10)
    assert doubled_days(edited) == list(range(4, 11))
    expect(edited, notices=None)


def test_outdated_history_that_has_expired_gets_proposals_that_keep_it(edited):
    edited.orders(DOUBLED, rebuild_on_change=True)
    expire(edited, 4)
    obey(edited, edited.json("gaps --verify", code=1))
    assert edited.warehouse.ids("orders") == order_ids(1, 10)


def test_an_edit_that_filters_rows_out_is_repaired_by_its_proposal(local):
    build(local)
    local.orders(f"{ORDERS_SQL} where total <> 3 and id <> 51", rebuild_on_change=True)
    local.mbplan("run")
    obey(local, expect(local, ["orders outdated 1-9"]))
    assert local.warehouse.ids("orders where total between 3 and 5") == [40, 41, 50]


def test_current_lets_batches_stay_until_the_next_edit(edited):
    edited.orders(DOUBLED, rebuild_on_change=True)
    edited.record("orders", 1, 5, "current")
    obey(edited, expect(edited, ["orders outdated 5-9"]))
    assert doubled_days(edited) == list(range(5, 11))
    edited.orders(f"{DOUBLED} where id > 0")
    expect(edited, [], ["orders outdated 1-10"])


def test_current_hides_no_other_gap_and_makes_no_child_stale(local):
    local.model("child", copy_of("orders"))
    build(local)
    local.orders(DOUBLED)
    local.warehouse.execute("delete from child where id = 31")
    local.record("child", 5, 6, "failed")
    local.now = march(10, "14:00")
    for model in "orders", "child":
        local.record(model, 1, 11, "current")
    expect(local, ["child drifted 3-4", "child failed 5-6"])


def test_an_export_keeps_what_is_outdated_and_what_is_current(edited):
    edited.record("orders", 3, 5, "current")
    notices = ["orders outdated 1-3", "orders outdated 5-9"]
    before = expect(edited, [], notices, flags="")
    lines = edited.mbplan("export").stdout.splitlines(keepends=True)
    edited.ledger.unlink()
    edited.mbplan("import", stdin="".join(lines))
    assert expect(edited, [], notices, flags="")["notices"] == before["notices"]


def test_a_definition_on_one_target_outdates_nothing_on_another(local):
    other = {**local.warehouse.target(), "path": "prod.db", "vars": {"rate": 2}}
    local.configure(vars={"rate": 1}, targets={"dev": local.warehouse.target(), "prod": other})
    local.orders(f"{ORDERS_SQL} where {{{{ var('rate') }}}} > 0")
    build(local)
    local.mbplan("run --target prod")
    assert outdated(local) + outdated(local, "--target prod") == []


def test_work_whose_definition_is_unknown_is_never_outdated(local):
    build(local)
    local.ledger.unlink()
    local.mbplan("adopt")
    local.orders(DOUBLED, rebuild_on_change=True)
    expect(local)


@pytest.mark.parametrize("name", ["format_1"])
def test_a_ledger_of_the_release_has_nothing_outdated(root, name):
    project, _ = restore(root, name)
    path = root / "models/orders.sql"
    path.write_text(path.read_text().replace("select id,", "select -id as id,"))
    assert outdated(project) == []
