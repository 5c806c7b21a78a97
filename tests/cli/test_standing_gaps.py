"""A gap outlasts edits that change what is counted, and ends with the commands proposed for it."""

import pytest
from harness import ORDERS_SQL, between, march, order_ids, pick
from stories import (
    COLUMNS,
    SOURCE,
    arrive,
    build,
    copy_in,
    copy_of,
    expect,
    obey,
    remove,
    without_sql,
)

MARGIN = {"reads": {"raw.orders": {"before": "1 hour"}}}


@pytest.mark.parametrize("looked_before", [True, False])
def test_a_new_margin_hides_no_change_in_what_a_batch_read(project, looked_before):
    gaps = ["orders late 3-4", "orders shrunk 5-6"]
    build(project)
    arrive(project, 3)
    remove(project, "id = 51")
    if looked_before:
        expect(project, gaps)
    project.orders(**MARGIN)
    expect(project, gaps, notices=None)


def test_a_new_margin_does_not_defeat_keep(local):
    build(local)
    remove(local, "id = 51")
    local.orders(**MARGIN, on_shrink="keep", rebuild_on_change=True)
    obey(local, local.json("gaps --verify", code=1))
    assert local.warehouse.ids("orders") == order_ids(1, 10)


def test_a_new_column_does_not_end_a_gap_that_a_checksum_found(project):
    project.orders(checksum=True)
    build(project)
    project.warehouse.execute("update raw.orders set total = 0 where id = 30")
    expect(project, ["orders late 3-4"])
    project.warehouse.execute("alter table raw.orders add column note text")
    obey(project, expect(project, ["orders late 3-4"]))
    assert project.warehouse.column("select total from orders where id = 30") == [0]


def test_a_new_input_takes_a_baseline_and_says_so(local):
    build(local)
    local.source("copy", "id integer, total integer, created_at timestamp", "created_at")
    local.warehouse.execute("insert into raw.copy select * from raw.orders")
    local.orders(ORDERS_SQL.replace("'orders'", "'copy'"))
    assert "fresh baseline for 9 batches" in local.mbplan("gaps --verify").output


def test_an_observed_window_that_was_emptied_takes_no_baseline(local):
    without_sql(local, observe=True)
    local.load(1, 10)
    copy_in(local)
    local.now = march(10, "12:00")
    expect(local, notices=None)
    arrive(local, 4)
    local.warehouse.execute("delete from orders where id / 10 = 4")
    expect(local, ["orders drifted 4-5"], notices=None)


def test_the_verdict_tells_of_a_table_that_may_lag(local):
    local.write(
        "models/staged.sql",
        f"{{{{ config(materialized='table', event_time='ordered_at') }}}} select * from {SOURCE}",
    )
    local.warehouse.execute(f"create table staged ({COLUMNS})")
    local.orders(copy_of("staged"))
    build(local)
    assert "1 model reads an unbatched table" in local.mbplan("gaps --verify").stdout


def test_a_hook_that_names_its_batches_can_be_made_up_for_in_parts(local):
    local.orders(post_hook="insert into published values ('{{ model.batch.event_time_start }}')")
    local.load(1, 10)
    local.now = march(10, "12:00")
    local.mbplan("run", code=3)
    local.warehouse.execute("create table published (start text)")
    local.mbplan(f"backfill {between(3, 6)} --execute")
    report = local.json("gaps", code=1)
    assert pick(report["gaps"], "kind", "start")[:2] == [("failed", march(1)), ("failed", march(6))]
    obey(local, report)


@pytest.mark.parametrize("flags", ["", "--full-refresh"])
@pytest.mark.parametrize("change", ["delete from {{ this }}", "update {{ this }} set total = 0"])
def test_what_a_post_hook_does_to_the_new_rows_is_no_drift(project, change, flags):
    project.orders(post_hook=f"{change} where id = 31", checksum=True)
    build(project, flags)
    expect(project)
    project.warehouse.execute("delete from orders where id = 30")
    obey(project, expect(project, ["orders drifted 3-4"]))


def test_rows_that_an_open_batch_gains_do_not_hide_one_that_it_lost(local):
    local.orders(batch_size="month")
    local.model("child", copy_of("orders"))
    local.load(1, 5)
    local.mbplan("run", now=march(6))
    local.load(6, 9)
    remove(local, "id = 21")
    local.mbplan("run", now=march(10))
    local.mbplan("backfill --execute", now=march(10, "01:00"))
    assert local.warehouse.ids("child") == local.warehouse.ids("orders")
