"""A change to a parent reaches exactly the batches that read it."""

import itertools
import json

import pytest
from harness import ORDERS_SQL, between, days, march, pick


def copy_of(parent):
    return f"select * from {{{{ ref('{parent}') }}}}"


def gaps(project, flags=""):
    return pick(project.json(f"gaps {flags}", code=1)["gaps"], "model", "kind", "start", "end")


def stale(model, start, end):
    return model, "stale", march(start), march(end)


def build(project, now="2025-03-10T12:00:00Z"):
    project.now = now
    project.load(1, 10)
    project.mbplan("run")


def rebuild(project, model, day):
    project.mbplan(f"backfill -s {model} {between(day, day + 1)} --execute")


def test_a_repair_goes_down_every_depth_and_no_wider(project):
    project.model("child", copy_of("orders"))
    project.model("grandchild", copy_of("child"))
    project.model("stranger", ORDERS_SQL)
    project.model("whole", "select * from {{ ref('orders').render() }}")
    build(project)
    rebuild(project, "orders", 3)
    assert gaps(project) == [stale("child", 3, 4), stale("grandchild", 3, 4)]
    for command in "backfill", "backfill --execute":
        assert pick(project.json(command)["batches"], "model", "label") == [
            ("child", "2025-03-03"),
            ("grandchild", "2025-03-03"),
        ]
    project.assert_gaps([], flags="--verify")


def test_hour_to_day_to_month_across_daylight_saving(project):
    zone = {"timezone": "America/New_York", "begin": "2025-03-09"}
    project.orders(batch_size="hour", end="2025-03-11", **zone)
    project.model("daily", copy_of("orders"), **zone)
    project.model("monthly", copy_of("daily"), batch_size="month", lookback=0, **zone)
    build(project, "2025-04-02T12:00:00Z")
    project.mbplan("backfill -s orders --start 2025-03-09T23 --end 2025-03-10 --execute")
    assert pick(project.json("backfill")["runs"], "model", "start", "end") == [
        ("daily", march(9, "05:00"), march(10, "04:00")),
        ("monthly", march(1, "05:00"), "2025-04-01T04:00:00Z"),
    ]


def test_margins_widen_what_is_stale(project):
    margins = {"orders": {"before": "2 days", "after": "1 hour"}}
    project.model("child", copy_of("orders"), reads=margins)
    build(project)
    rebuild(project, "orders", 4)
    assert gaps(project) == [stale("child", 3, 7)]


def test_a_model_that_reads_this_makes_its_later_batches_stale(project):
    build(project)
    project.orders(ORDERS_SQL + " where -id not in (select id from {{ this }})")
    rebuild(project, "orders", 4)
    assert gaps(project) == [stale("orders", 5, 9)]
    assert project.labels("backfill --execute") == days(5, 10)
    project.assert_gaps([], [("outdated", 1, 4)])


def test_lineage_passes_through_an_unbatched_table_and_names_it(project):
    build(project)
    config = "{{ config(materialized='table', event_time='ordered_at') }}"
    project.write("models/middle.sql", f"{config} {copy_of('orders')}")
    project.warehouse.execute("create table middle as select * from orders")
    project.model("child", copy_of("middle"))
    project.mbplan("run -s child")
    rebuild(project, "orders", 3)
    (gap,) = project.assert_gaps([("stale", 3, 4)])["gaps"]
    assert "read through middle, which must be rebuilt first" in gap["detail"]
    project.mbplan("backfill").complains("middle")


def test_a_rebuild_with_the_same_checksum_is_no_change(project):
    project.orders(checksum=True)
    project.model("child", copy_of("orders"))
    build(project)
    rebuild(project, "orders", 3)
    project.assert_gaps([])
    project.warehouse.execute("update raw.orders set total = 0 where id = 30")
    rebuild(project, "orders", 3)
    assert gaps(project) == [stale("child", 3, 4)]


def test_a_regular_rebuild_is_a_change_only_with_other_rows_or_other_sql(project):
    project.orders(lookback=4)
    project.model("child", copy_of("orders"))
    build(project)
    project.mbplan("run")
    project.assert_gaps([])
    project.warehouse.insert("raw.orders", [(75, 7, "2025-03-07 08:00:00")])
    project.mbplan("run -s orders")
    assert gaps(project) == [stale("child", 7, 8)]
    project.orders(f"{ORDERS_SQL} where id > 0", lookback=4)
    project.mbplan("run -s orders")
    assert gaps(project) == [stale("child", 6, 9)]


@pytest.mark.parametrize("order", list(itertools.permutations(range(3))), ids=str)
def test_the_order_of_import_makes_no_difference(tracked, order):
    tracked.track("child", depends_on=["clicks"])
    lines = [("clicks", 1, 5, "01:00"), ("child", 1, 5, "02:00"), ("clicks", 2, 3, "03:00")]
    for model, start, end, time in (lines[i] for i in order):
        window = {"model": model, "start": march(start), "end": march(end)}
        line = {**window, "status": "success", "as_of": march(5, time)}
        tracked.mbplan("import", stdin=json.dumps(line))
    assert gaps(tracked) == [stale("child", 2, 3)]


def test_an_export_restores_what_is_stale_and_what_was_found(project):
    project.model("child", copy_of("orders"))
    build(project)
    rebuild(project, "orders", 3)
    project.warehouse.insert("raw.orders", [(55, 5, "2025-03-05 08:00:00")])
    project.warehouse.execute(
        "delete from child where id = 70; delete from raw.orders where id = 10"
    )
    before = project.json("gaps --verify", code=1)
    assert pick(before["gaps"] + before["notices"], "kind") == [
        "late",
        "stale",
        "drifted",
        "shrunk",
    ]

    project.mbplan("import --ledger copy.db", stdin=project.mbplan("export").stdout)
    for flags in "", "--verify":
        after = project.json(f"gaps --ledger copy.db {flags}", code=1)
        assert (after["gaps"], after["notices"]) == (before["gaps"], before["notices"])
