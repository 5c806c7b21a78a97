"""mbplan arrives in a project that dbt built alone, with names that are easy to select wrongly."""

import json
import shlex

import pytest
from dbt_project import DbtProject
from harness import ORDERS_SQL, between, march, order_ids, pick

VIEW = {"materialized": "view", "incremental_strategy": None}


@pytest.fixture(scope="module")
def project(root, postgres):
    """dbt ran on the 3rd and the 7th. `orders` is also a folder, and `sales` has two versions."""
    project = DbtProject(root, postgres)
    project.source("orders", "id integer, total integer, created_at timestamp", "created_at")
    project.orders(alias="All orders")
    project.write("macros/cents.sql", "{% macro cents(x) %}{{ x }} * 100{% endmacro %}")
    project.model(
        "orders/priced",
        "select id, {{ cents('total') }} as total, ordered_at from {{ ref('seen') }}",
    )
    project.model("seen", "select * from {{ ref('orders') }}", **VIEW)
    for version in 1, 2:
        project.model(f"sales_v{version}", ORDERS_SQL)
    sales = {"name": "sales", "latest_version": 2, "versions": [{"v": 1}, {"v": 2}]}
    project.write("models/sales.yml", json.dumps({"models": [sales]}))
    for first, day in (1, 3), (4, 7):
        project.load(first, day)
        project.dbt("run", now=march(day, "23:00"))
    project.now = march(7, "23:30")
    return project


@pytest.fixture(scope="module")
def adopted(project):
    """The gaps right after `adopt`."""
    project.mbplan("adopt")
    return project.json("gaps", code=1)


def commands(project, flags):
    """The dbt commands of a backfill, each as its words."""
    script = project.mbplan(f"backfill {flags} --format shell").stdout.replace("\\\n", " ")
    lines = [shlex.split(line, comments=True) for line in script.splitlines()]
    return [words for words in lines if words[:2] == ["dbt", "run"]]


def test_adopt_shows_the_holes(adopted):
    ours = [gap for gap in adopted["gaps"] if gap["model"] == "orders"]
    assert pick(ours, "kind", "start", "end") == [
        ("partial", march(3), march(4)),
        ("missing", march(4), march(6)),
    ]
    assert {*pick(adopted["gaps"], "model")} == {"orders", "sales.v1", "sales.v2"}
    assert ("priced", "empty", march(4)) in pick(adopted["notices"], "model", "kind", "start")


def test_dbt_reads_the_selectors_as_exactly_those_models(project, adopted):
    selectors = []
    for words in commands(project, f"--select orders sales.v1 {between(4, 6)}"):
        rest = words[words.index("--select") + 1 :]
        selectors += rest[: next(n for n, word in enumerate(rest) if word.startswith("--"))]
    listed = project.dbt(f"--quiet ls --output json --select {shlex.join(selectors)}").stdout
    assert sorted(json.loads(line)["unique_id"] for line in listed.splitlines()) == [
        "model.shop.orders",
        "model.shop.sales.v1",
    ]


def test_a_model_with_a_macro_gets_dbts_sql(project, adopted):
    command = f"backfill --select priced {between(4, 6)} --format sql"
    assert project.mbplan(command).stdout.count("total * 100") == 2


def test_the_script_and_the_backfill_through_dbt_give_the_same_rows(project, adopted):
    warehouse = project.warehouse
    script = project.mbplan(f"backfill --select orders {between(3, 6)} --format sql").stdout
    ran = warehouse.run_script(script)
    assert (ran.returncode, "ERROR" in ran.stderr) == (0, False), ran.stderr
    by_script = warehouse.query('select * from "All orders" order by id')
    warehouse.execute('delete from "All orders" where id between 40 and 59')

    assert len(commands(project, "")) == 1, "the same range of four models is one command"
    project.shell("mbplan backfill --execute")
    assert warehouse.query('select * from "All orders" order by id') == by_script
    for table in '"All orders"', "priced", "sales_v1", "sales_v2":
        assert warehouse.ids(table) == order_ids(1, 7)
    assert project.json("gaps --verify", now=march(7, "23:50"))["gaps"] == []


def test_diff_finds_a_corrected_value_and_dbt_repairs_it(project, adopted):
    """It comes last, since it changes the source."""
    project.warehouse.execute("update raw.orders set total = 9 where id = 11")
    flags = f"--select orders priced {between(1, 3)}"
    report = project.json(f"diff {flags}", code=1, now=march(7, "23:52"))
    assert pick(report["compared"], "model", "batches", "equal", "skipped") == [
        ("orders", 2, 1, None),
        ("priced", 2, 2, None),
    ]
    assert pick(report["differences"], "start", "columns") == [(march(1), ["total"])]

    repair = f"--select orders {between(1, 3)} --only-gaps"
    assert len(commands(project, repair)) == 1
    project.shell(f"mbplan backfill {repair} --execute", now=march(7, "23:54"))
    built = project.warehouse.column('select total from "All orders" where id = 11')
    assert built == [9]
    report = project.json(f"diff --select orders {between(1, 3)}", now=march(7, "23:58"))
    assert (report["compared"][0]["equal"], report["gaps"]) == (2, [])
