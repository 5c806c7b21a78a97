"""Expired history is kept whatever lies between it and the source, and whoever builds the table."""

import sqlite3
from contextlib import closing

import pytest
from harness import between, march, order_ids, pick
from stories import (
    COLUMNS,
    LOADER,
    SOURCE,
    arrive,
    build,
    copy_in,
    copy_of,
    expect,
    expire,
    obey,
    remove,
    rows,
    set_source,
    total_of,
    without_sql,
)

ALL = order_ids(1, 10)


def run_backfills(project):
    for command in pick(project.json("gaps --verify", code=1)["backfills"], "command"):
        project.paste(command)


def view(project, name, sql, query):
    """Declares a model that is not batched, and creates it as dbt would."""
    project.write(f"models/{name}.sql", f"{{{{ config(event_time='ordered_at') }}}}\n{sql}")
    project.warehouse.execute(f"create view {name} as {query}")


@pytest.mark.parametrize("on_shrink", ["ask", "follow"])
@pytest.mark.parametrize("how", ["alias", "dropped"])
def test_a_child_keeps_what_its_parents_new_table_cannot_get_back(project, how, on_shrink):
    project.model("child", copy_of("orders"), on_shrink=on_shrink)
    build(project)
    expire(project, 5)
    if how == "alias":
        project.orders(alias="orders_2")
        project.mbplan("run").complains("child", "skipped")
    else:
        project.warehouse.execute("drop table orders")
        project.mbplan("run --select orders --full-refresh")
    obey(project, project.json("gaps --verify", code=1))
    assert project.warehouse.ids("child") == ALL


@pytest.mark.parametrize("size", ["day", "6 hours"])
def test_a_total_does_not_hide_what_a_new_table_lacks(local, size):
    local.model("totals", total_of("orders"))
    local.model("child", copy_of("totals"))
    build(local)
    before = rows(local, "child")
    remove(local, "id <= 40")
    local.warehouse.execute("drop table orders; drop table totals")
    local.orders(batch_size=size)
    local.mbplan("run --select orders totals --full-refresh")
    obey(local, local.json("gaps --verify", code=1))
    assert rows(local, "child") == before


def test_a_parents_late_row_does_not_excuse_what_a_source_in_the_same_view_lost(served):
    served.source("extras", COLUMNS, "ordered_at")
    build(served)
    served.model("child", copy_of("both_kinds"))
    served.warehouse.execute("insert into raw.extras select -id, total, ordered_at from orders")
    view(
        served,
        "both_kinds",
        f"{copy_of('orders')} union all select * from {{{{ source('raw', 'extras') }}}}",
        "select * from orders union all select * from raw.extras",
    )
    served.mbplan("run --select child")
    served.warehouse.execute("delete from raw.extras where id >= -21")
    arrive(served, 2)
    run_backfills(served)
    assert {-20, -21} <= set(served.warehouse.ids("child"))


def test_keep_on_a_source_holds_behind_a_view(served):
    set_source(served, on_shrink="keep")
    columns = "id, total, created_at as ordered_at"
    view(served, "staged", f"select {columns} from {SOURCE}", f"select {columns} from raw.orders")
    served.orders(copy_of("staged"))
    build(served)
    remove(served, "id = 91")
    served.mbplan("run").complains("keep")
    served.mbplan("run --full-refresh", code=3).complains("keep")
    assert served.warehouse.ids("orders") == ALL


@pytest.fixture
def loaded(local):
    without_sql(local, command=LOADER)
    build(local, "--start 2025-03-01 --coalesce 10")
    return local


@pytest.mark.parametrize("threads", [1, 2])
def test_a_range_for_a_command_warns_of_the_rows_that_it_erases(loaded, threads):
    expire(loaded, 4)
    loaded.mbplan(f"run {between(1, 6)} --threads {threads}").complains("erases 6 rows")


def test_a_command_is_not_fully_refreshed_from_an_empty_source(loaded):
    remove(loaded)
    loaded.mbplan("run --full-refresh", code=3).complains("--allow-shrink")
    assert loaded.warehouse.ids("orders") == ALL
    loaded.mbplan("run --full-refresh --allow-shrink")
    assert loaded.warehouse.ids("orders") == []


def test_a_run_says_when_its_threads_keep_it_from_counting(loaded):
    loaded.mbplan("run --threads 2").complains("not be counted", "one thread")


def test_what_a_command_wrote_is_known_before_the_first_verify(loaded):
    loaded.warehouse.execute("delete from orders where id = 31")
    obey(loaded, expect(loaded, ["orders drifted 3-4"]))
    assert loaded.warehouse.ids("orders") == ALL


def test_late_rows_do_not_hide_the_cut_from_a_ledger_without_oldest_times(local):
    build(local)
    with closing(sqlite3.connect(local.root / ".mbplan/ledger.db")) as ledger, ledger:
        ledger.execute("drop trigger records_never_change")
        oldest = '$."raw.orders".oldest'
        ledger.execute("update records set inputs = json_remove(inputs, ?)", [oldest])
    remove(local, "id <= 40")
    arrive(local, 4)
    arrive(local, 4, number=6)
    assert local.json("gaps --verify", code=1)["backfills"] == []


def test_an_adopted_monthly_total_outlasts_the_start_of_its_month(local):
    total = "select 1 as id, sum(total) as total, '2025-03-01 00:00:00' as ordered_at from"
    local.orders(f"{total} {SOURCE}", batch_size="month")
    local.load(1, 10)
    local.warehouse.execute(f"create table orders as {total} raw.orders")
    expire(local, 4)
    local.mbplan("adopt", now=march(10, "12:00"))
    local.mbplan("run", now=march(10, "13:00")).complains("skipped")
    assert rows(local) == [(1, 110)]


def test_a_total_over_a_larger_batch_may_replace_those_of_smaller_ones(local):
    local.model("totals", total_of("orders"))
    build(local)
    local.model("totals", total_of("orders"), batch_size="week", rebuild_on_change=True)
    obey(local, local.json("gaps --verify", code=1))
    assert rows(local, "totals")[0] == (10, 6)


def test_an_input_that_never_had_rows_has_not_expired(local):
    local.source("refunds", COLUMNS, "ordered_at")
    columns = "id, total, created_at as ordered_at"
    refunds = "{{ source('raw', 'refunds') }}"
    local.orders(f"select {columns} from {SOURCE} union all select * from {refunds}")
    local.load(1, 10)
    local.warehouse.execute(f"create table orders ({COLUMNS})")
    copy_in(local, "id / 10 <> 5")
    local.now = march(10, "12:00")
    local.mbplan("adopt")
    obey(local, local.json("gaps --verify", code=1))
    assert local.mbplan("run --quiet").stderr.count("warning") == 0
    assert local.warehouse.ids("orders") == ALL


def test_a_few_old_rows_do_not_make_retention_a_deletion(local):
    local.orders(on_shrink="follow")
    local.warehouse.insert(
        "raw.orders",
        [
            (day * 1000 + n, 1, f"2025-03-{day:02} {n:02}:30:00")
            for day in range(2, 7)
            for n in range(24)
        ],
    )
    build(local)
    remove(local, "created_at >= '2025-03-02' and created_at < '2025-03-06 06:00:00'")
    expect(local, notices=["orders shrunk 2-7"])
