"""Audits of rows that are in the table already, and audits that are themselves wrong."""

import json
import sys

import pytest
from harness import ORDERS_SQL, between, march, order_ids, pick
from test_audits import (
    CHILD_SQL,
    FOUR_DAYS,
    MAKE_NEGATIVE,
    NEGATIVE,
    WARNS,
    build,
    each_kind,
    unbuilt,
)

IN_THE_TABLE = "audit negative found 1 row; the rows are in the table"
COPY = "create table orders as select id, total, created_at as ordered_at from raw.orders"
LOADER = """
import os, sqlite3
bounds = [os.environ[f"MBPLAN_{name}"][:10] for name in ("START", "END")]
with sqlite3.connect("warehouse.db") as db:
    db.execute("attach 'raw.db' as raw")
    db.execute("create table if not exists loaded (id int, total int, ordered_at timestamp)")
    db.execute("delete from loaded where ordered_at >= ? and ordered_at < ?", bounds)
    db.execute("insert into loaded select * from raw.orders where created_at between ? and ?",
               bounds)
"""


def by_command(project, audit, command=(sys.executable, "-S", "-c", LOADER)):
    (project.root / "models/orders.sql").unlink(missing_ok=True)
    project.track("loaded", command=list(command), event_time="ordered_at", audits=[audit])


@pytest.mark.parametrize("threads", [1, 3])
def test_a_commands_rows_are_audited_before_its_children_read_them(local, threads):
    by_command(local, NEGATIVE)
    local.model("child", "select * from {{ ref('loaded') }}")
    local.load(1, 4)
    local.warehouse.execute(MAKE_NEGATIVE)
    run = local.json(f"{FOUR_DAYS} --threads {threads}", code=1)
    assert unbuilt(run) == [("loaded", 3, "failed"), ("child", 3, "skipped")]
    assert run["batches"][2]["error"] == IN_THE_TABLE
    assert local.warehouse.ids("loaded") == order_ids(1, 4)
    assert local.warehouse.ids("child") == order_ids(1, 2) + order_ids(4, 4)
    assert "only once they are in the table" in " ".join(local.mbplan("check").output.split())


def test_a_commands_warning_is_a_notice(local):
    by_command(local, WARNS)
    local.load(1, 5)
    local.warehouse.execute(MAKE_NEGATIVE)
    local.mbplan("run").complains("audit negative found 1 row")
    local.assert_gaps([], [("audit", 3, 4)])


def test_a_command_that_leaves_no_table_to_audit_fails(project):
    by_command(project, NEGATIVE, ["true"])
    assert "left no table" in project.mbplan(f"run {between(1, 2)}", code=1).output


def test_a_command_whose_audits_cannot_run_says_so(tracked):
    tracked.track("clicks", command="true", event_time="at", audits=[{"min_rows": 1}])
    tracked.mbplan(f"run {between(1, 2)}").complains("clicks: its audits will not run")


def test_a_dbt_model_whose_audits_cannot_run_says_so(shop):
    shop.configure(models={"orders": {"audits": [NEGATIVE]}})
    shop.mbplan(f"run {between(1, 2)}").complains("orders: its audits did not run")


def test_a_broken_audit_fails_what_dbt_has_built_until_it_is_mended(connected):
    connected.create_orders()
    connected.add("child", [connected.orders_id])
    connected.configure(models={"orders": {"audits": [{"not_null": "absent"}]}})
    run = connected.json(f"run {between(1, 2)}", code=1)
    assert unbuilt(run) == [("orders", 1, "failed"), ("child", 1, "skipped")]
    assert "its audits cannot run" in run["batches"][0]["error"]
    flags = f"--select orders {between(1, 2)}"
    connected.assert_gaps([("failed", 1, 2)], flags=flags)
    connected.configure(models={"orders": {"audits": [{"not_null": "id"}]}})
    connected.assert_gaps([], flags=f"{flags} --verify")


@pytest.fixture
def spoiled(project):
    """Something else has built the table, with a negative total on 3 March."""
    project.load(1, 5)
    project.warehouse.execute(f"{MAKE_NEGATIVE}; {COPY}")
    project.orders(audits=[NEGATIVE])
    project.record("orders", 1, 5)
    project.now = march(5, "13:00")
    return project


@each_kind
@pytest.mark.parametrize("claim", [f"record orders {between(1, 5)} --status success", "adopt"])
def test_verify_audits_what_others_have_built(project, claim, audit, spoil, finding):
    project.load(1, 5)
    project.warehouse.execute(f"{spoil}; {COPY}")
    project.orders(audits=[audit])
    project.mbplan(claim)
    project.assert_gaps([])
    report = project.assert_gaps([("failed", 3, 4)], flags="--verify")
    assert f"{finding}; the rows are in the table" in json.dumps(report["gaps"])


def test_the_gap_is_recorded_once_and_ends_when_the_table_is_mended(spoiled):
    spoiled.assert_gaps([("failed", 3, 4)], flags="--verify")
    history = spoiled.attempts()
    spoiled.assert_gaps([("failed", 3, 4)], flags="--verify")
    assert spoiled.attempts() == history
    spoiled.assert_gaps([("failed", 3, 4)])
    spoiled.warehouse.execute("update orders set total = 3 where id = 31")
    spoiled.assert_gaps([], flags="--verify")


def test_the_gap_ends_with_a_rebuild(spoiled):
    (command,) = pick(spoiled.json("gaps --verify", code=1)["backfills"], "command")
    spoiled.paste(command, code=1)
    spoiled.assert_gaps([("failed", 3, 4)], flags="--verify")
    spoiled.warehouse.execute("update raw.orders set total = 3 where id = 31")
    spoiled.paste(command)
    spoiled.assert_gaps([], flags="--verify")


@pytest.mark.parametrize(("audits", "notices"), [([], []), ([WARNS], [("audit", 3, 4)])])
def test_the_gap_ends_when_the_audit_goes_or_only_warns(spoiled, audits, notices):
    spoiled.assert_gaps([("failed", 3, 4)], flags="--verify")
    spoiled.orders(audits=audits)
    spoiled.assert_gaps([], notices, flags="--verify")


def test_a_new_audit_is_applied_to_older_batches_and_outdates_none(project):
    project.model("child", CHILD_SQL)
    build(project, {"min_rows": 1})
    project.warehouse.execute("update orders set total = -1 where id = 31")
    project.orders(audits=[{"min_rows": 1}, NEGATIVE])
    project.assert_gaps([])
    report = project.json("gaps --verify", code=1)
    assert pick(report["gaps"], "model", "kind", "start") == [("orders", "failed", march(3))]


def test_verify_asks_no_rows_of_a_batch_that_was_built_while_it_was_open(project):
    build(project)
    project.warehouse.execute("delete from raw.orders where total = 5")
    project.mbplan("run --allow-shrink")
    project.orders(audits=[{"min_rows": 1}])
    project.assert_gaps([], flags="--verify")


def test_verify_says_when_an_audit_cannot_run(spoiled):
    spoiled.orders(audits=[{"not_null": "absent"}])
    spoiled.mbplan("gaps --verify", code=3).complains("its audits cannot run", "absent")


def in_yaml(project, audits):
    """The first line of `audits` is line 6 of models/schema.yml."""
    head = "version: 2\nmodels:\n  - name: orders\n    config:\n      audits:\n"
    project.write("models/schema.yml", head + "".join(f"        {a}\n" for a in audits))


@pytest.mark.parametrize(
    ("audit", "name"),
    [
        ("not_null: absent", "not_null(absent)"),
        ("unique: [id, absent]", "unique(id, absent)"),
        ("{name: odd, severity: warn, sql: 'select absent from {{ this }}'}", "odd"),
    ],
)
def test_an_audit_that_does_not_compile_is_named_with_its_place(project, audit, name):
    in_yaml(project, ["- min_rows: 1", f"- {audit}"])
    project.load(1, 5)
    place = "models/schema.yml:7"
    checked = " ".join(project.mbplan("check", code=3).output.split())
    errors = pick(project.json("run", code=1)["batches"], "error")
    assert len(errors) == 5
    for text in checked, *errors:
        assert place in text and f"audit {name}" in text and "absent" in text
    assert project.warehouse.tables() == []


def test_an_audit_that_breaks_on_some_rows_fails_their_batch_though_it_only_warns(project):
    overflow = "abs(-9223372036854775807 - cast(total = 3 as integer)) < 0"
    project.load(1, 4)
    project.orders(audits=[{**WARNS, "sql": f"select * from {{{{ this }}}} where {overflow}"}])
    run = project.json(f"{FOUR_DAYS} --coalesce 4", code=1)
    assert unbuilt(run) == [("orders", 3, "failed")]
    assert "its audits cannot run" in run["batches"][2]["error"]
    assert project.warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 4)


def test_an_audit_may_end_in_a_semicolon_and_a_comment_and_have_a_with(project):
    sql = "with bad as (select * from {{ this }} where total < 0) select * from bad; -- none;"
    build(project, {"name": "negative", "sql": sql})
    project.warehouse.execute(MAKE_NEGATIVE)
    assert unbuilt(project.json(FOUR_DAYS, code=1)) == [("orders", 3, "failed")]


def test_columns_need_no_quotes_and_may_be_listed_twice(project):
    project.load(1, 4)
    audits = [{"not_null": "Order ID"}, {"unique": ["TOTAL", "Order ID", "total"]}]
    project.orders(ORDERS_SQL.replace("id,", 'id as "Order ID",'), audits=audits)
    assert unbuilt(project.json(FOUR_DAYS)) == []


def test_a_stronger_layer_replaces_the_list(local):
    local.configure(defaults={"audits": [{"min_rows": 3}]})
    local.load(1, 4)
    assert len(unbuilt(local.json(FOUR_DAYS, code=1))) == 4
    local.orders(audits=[NEGATIVE])
    assert unbuilt(local.json(FOUR_DAYS)) == []


@pytest.mark.parametrize(
    ("audit", "words"),
    [
        ("not_null", "a mapping"),
        ("notnull: id", "notnull"),
        ("name: odd", "exactly one of"),
        ("{not_null: id, unique: id}", "its own item"),
        ("unique: []", "a column"),
        ("min_rows: 0", "min_rows"),
        ("min_rows: many", "min_rows"),
        ("min_rows:", "a number of rows"),
        ("sql: select 1", "needs a name"),
        ("{name: odd, sql: ''}", "a query"),
        ("{name: odd, sql: [select 1]}", "a query"),
        ("{min_rows: 1, severity: fatal}", "warn"),
        ("""{name: odd, sql: "select * from {{ ref('absent') }}"}""", "absent"),
    ],
)
def test_a_bad_setting_is_refused_with_its_place(local, audit, words):
    in_yaml(local, [f"- {audit}"])
    local.refuses("run", "models/schema.yml:6", words)


def test_more_than_a_hundred_audits_are_refused(local):
    build(local, *[{"min_rows": 1}] * 99, NEGATIVE)
    local.orders(audits=[{"min_rows": 1}] * 101)
    local.refuses("run", "at most 100 audits")
