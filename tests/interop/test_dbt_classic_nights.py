"""Classic incremental models beside dbt's own runs: what dbt has yet to take is no difference."""

import pytest
from classic_shop import MERGE, REPLACE, TODAY, ClassicShop, above, at, differing
from harness import between, march

LOADED = {"meta": {"mbplan": {"loaded_at_field": "loaded_at"}}}
NO_LOAD_TIME = "select id, total, created_at from {source}"
DAILY = """select * from (
select cast(created_at as date) as day, count(*) as orders from {source} group by 1) days"""
WAYS = {
    "wrapped": "mbplan dbt build",
    "imported": "dbt build; mbplan import target/run_results.json",
    "plain": "dbt build",
}


@pytest.fixture
def shop(tmp_path, postgres):
    (tmp_path / "project").mkdir()
    postgres.clear()
    return ClassicShop(tmp_path / "project", postgres)


def night(shop, way, day):
    shop.shell(WAYS[way], now=march(day, "06:00"))
    shop.now = march(day, "07:00")


@pytest.mark.parametrize("way", WAYS)
def test_a_row_after_dbts_last_run_is_a_difference_once_a_run_has_skipped_it(shop, way):
    names = "skips", "skips_unstamped", "takes"
    for name in names:
        shop.feed(name, **LOADED)
    shop.classic("skips")
    shop.classic("skips_unstamped", NO_LOAD_TIME)
    shop.classic("takes", newer=above("loaded_at"), **MERGE)
    night(shop, way, TODAY)
    for name in names:
        shop.add(name, 32, 3, loaded=at(TODAY, "06:30"))
    shop.sql(f"update raw.takes set total = 0, loaded_at = '{at(TODAY, '06:30')}' where id = 50")
    report = shop.json("diff")
    assert [each["left_out"] for each in report["compared"]] == [1, 1, 2]
    shop.mbplan("gaps --verify")
    adopted = f"--ledger {shop.root.parent}/adopted.db"
    shop.mbplan(f"adopt --select {' '.join(names)} {adopted}")
    shop.mbplan(f"gaps --verify {adopted}")

    shop.shell(WAYS[way], now=march(TODAY, "22:00"))
    for ledger in "", adopted:
        assert shop.gap_days(f"--verify {ledger}") == [(name, "late", 3) for name in names[:2]]
    report = shop.json("diff", code=1)
    assert [(each["model"], each["start"]) for each in report["differences"]] == [
        ("skips", march(3)),
        ("skips_unstamped", march(3)),
    ]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(*names) == []


def test_a_repair_leaves_no_row_below_the_watermark_that_it_raises(shop):
    names = "whole", "ranged", "limited"
    for name in names:
        shop.feed(name, **LOADED)
        shop.classic(name, newer=above("loaded_at"), **MERGE)
    night(shop, "wrapped", TODAY)
    for name in names:
        shop.sql(f"delete from {name} where id = 20")
        shop.add(name, 52, 5, loaded=at(TODAY, "06:20"))
        shop.add(name, 92, TODAY, "06:30")
        shop.add(name, 22, 2, loaded=at(TODAY, "06:40"))
    assert differing(shop.json("diff", code=1)) == [2, 2, 2]

    shop.repair("whole").complains("also replaced 2 batches")
    shop.repair("ranged", between(2, 3)).complains("watermark")
    assert shop.gap_days("--select whole ranged") == [("ranged", "differs", 5)]
    shop.repair("limited", "--max-batches 1")
    for name in names:
        shop.add(name, 93, TODAY, "23:00")
    night(shop, "wrapped", TODAY + 1)
    assert shop.unlike_full_refresh(*names) == ["ranged"]
    shop.follow(shop.json("gaps --verify", code=1)["backfills"])
    assert shop.unlike_full_refresh(*names) == []


@pytest.mark.parametrize("way", ["wrapped", "plain"])
def test_healthy_nights_raise_no_alarm(shop, way):
    by_day = {**REPLACE, "unique_key": "day", "event_time": "day"}
    shop.feed("stamped", **LOADED)
    shop.classic("stamped", newer=above("loaded_at"), **MERGE)
    shop.classic("merged", newer=above("loaded_at"), **MERGE)
    shop.classic("appended")
    shop.classic("daily", DAILY, "where day >= (select max(day) - 3 from {{ this }})", **by_day)
    shop.classic("second", newer=above("loaded_at"), parent="merged", **MERGE)
    shop.classic("refunds", "select * from (select * from {source} where id = 30) refunds")
    shop.feed("touched", event_time=None)
    shop.classic("touched", newer=above("loaded_at"), event_time="loaded_at", **MERGE)
    if way == "wrapped":
        shop.microbatch("parent", lookback=3)
        shop.classic("child", newer=above("loaded_at"), parent="parent", **MERGE)
        shop.microbatch("grandchild", parent="child", lookback=3)
    night(shop, way, TODAY)
    shop.mbplan("diff")
    for day in range(TODAY + 1, TODAY + 4):
        for name in shop.sources:
            shop.add(name, day * 10 - 9, day - 1, "23:00")
            shop.add(name, day * 10, day, "01:00")
            if name not in ("appended", "refunds"):
                shop.add(name, day * 10 - 15, day - 2, loaded=at(day, "02:00"))
        for name in "stamped", "merged", "touched":
            changes = f"total = -1, loaded_at = '{at(day, '03:00')}'"
            shop.sql(f"update raw.{name} set {changes} where id = {(day - TODAY) * 10}")
        night(shop, way, day)
        assert shop.unlike_full_refresh(*shop.full_refreshes) == []
        if way == "wrapped":
            shop.mbplan("gaps")
        shop.mbplan("gaps --verify")
        if day > TODAY + 1:
            shop.mbplan("diff")

    shop.add("daily", 12, 1)
    shop.sql(f"update raw.stamped set total = 0, loaded_at = '{at(5, '23:30')}' where id = 50")
    shop.shell(WAYS[way])
    assert shop.gap_days("--verify") == [("daily", "late", 1), ("stamped", "late", 5)]


def test_a_run_that_mbplan_never_hears_of_ends_the_excuse_too(shop):
    shop.feed("skips", **LOADED)
    shop.classic("skips", NO_LOAD_TIME)
    night(shop, "plain", TODAY)
    shop.add("skips", 32, 3, loaded=at(TODAY, "06:30"))
    shop.mbplan("diff")
    shop.add("skips", 100, TODAY + 1, "01:00")
    shop.dbt("run --target-path elsewhere", now=march(TODAY + 2, "06:00"))
    assert shop.gap_days("--verify") == [("skips", "late", 3)]
    assert differing(shop.json("diff", code=1)) == [3]


def test_the_vars_of_a_plain_run_are_not_forgotten(shop):
    shop.classic("priced", "select *, {{{{ var('fee', 1) }}}} as fee from {source}")
    shop.dbt("run --vars '{fee: 3}'")
    shop.add("priced", 32, 3)
    shop.mbplan("diff", 3).complains("{fee: 3}")
    report = shop.json("diff --vars '{fee: 3}'", code=1)
    assert differing(report) == [3]
    shop.follow(report["backfills"])
    assert shop.warehouse.column("select distinct fee from priced") == [3]
    assert shop.warehouse.ids("priced") == shop.warehouse.ids("raw.priced")
