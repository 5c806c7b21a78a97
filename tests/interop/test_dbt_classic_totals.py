"""Rows that are made from several, once a diff has found them equal and their source is purged."""

import pytest
from classic_shop import MERGE, ClassicShop, at
from harness import pick

BY_TIME = {"incremental_strategy": "delete+insert", "unique_key": "created_at"}
NEVER = "where false"
DAILY = "select date_trunc('day', created_at) as created_at, count(*) as n from {source} group by 1"
LIFETIME = (
    "select id % 2 as id, max(created_at) as created_at, count(*) as n from {source} group by 1"
)
RUNNING = f"select created_at, sum(n) over (order by created_at) as n from ({DAILY}) as daily"
FIRST = "select distinct on (id % 2) id % 2 as id, created_at from {source} order by 1, 2"
WEEKLY = DAILY.replace("'day'", "'week'")

# Each model's query and settings, and the time before which its source is purged.
TOTALS = {
    "lifetime": (LIFETIME, MERGE, at(3, "00:00")),
    "verified": (LIFETIME, MERGE, at(3, "00:00")),
    "never_equal": (LIFETIME, MERGE, at(3, "00:00")),
    "first_row": (FIRST, MERGE, at(3, "00:00")),
    "running": (RUNNING, BY_TIME, at(3, "00:00")),
    "weekly": (WEEKLY, BY_TIME, at(2, "00:00")),
}


def purge(shop, name, before):
    shop.sql(f"delete from raw.{name} where created_at < '{before}'")


@pytest.fixture(scope="module")
def shop(root, postgres):
    shop = ClassicShop(root, postgres)
    for name, (sql, settings, _) in {**TOTALS, "intact": (LIFETIME, MERGE, None)}.items():
        shop.classic(name, f"select * from ({sql}) as rows", NEVER, **settings)
        shop.sql(f"delete from raw.{name} where id >= 70")
    shop.feed("viewed")
    view = DAILY.format(source="{{ source('raw', 'viewed') }}")
    shop.plain("daily", "view", view, event_time="created_at")
    shop.classic("over_view", newer=NEVER, parent="daily", **BY_TIME)
    shop.classic("oldest_left", **MERGE)
    shop.classic("cut_through", **MERGE)
    shop.classic("monthly", batch_size="month")
    shop.sql("insert into raw.monthly values (1, 0, '2025-02-10', '2025-02-10')")
    shop.dbt("run")
    purge(shop, "never_equal", TOTALS["never_equal"][2])
    shop.mbplan("diff --exclude never_equal")
    for name, (_, _, before) in TOTALS.items():
        purge(shop, name, before)
    purge(shop, "viewed", at(1, "12:00"))
    shop.spawn(["sh", "-c", f"mbplan --now {shop.now} gaps --verify --select verified || true"])
    return shop


@pytest.mark.parametrize("name", [*TOTALS, "over_view"])
def test_it_stays_a_decision_however_often_it_is_compared(shop, name):
    before = shop.rows(name)
    for _ in range(2):
        assert shop.diff(name, 1)["backfills"] == []
    shop.repair(name)
    assert shop.rows(name) == before
    shop.follow(shop.diff(name, 1)["decisions"])
    assert shop.rows(name) != before
    shop.diff(name)


@pytest.mark.parametrize("name", ["intact", "lifetime", "verified"])
def test_a_late_row_needs_no_decision_while_no_total_has_lost_input(shop, name):
    shop.add(name, 42, 4)
    report = shop.diff(name, 1)
    assert report["decisions"] == []
    assert "lost_input" not in pick(report["notices"], "kind")
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []


def test_the_oldest_day_that_is_left_is_repaired_like_any_other(shop):
    purge(shop, "oldest_left", at(3, "00:00"))
    shop.sql("update raw.oldest_left set total = 99 where id = 30")
    shop.add("oldest_left", 32, 3)
    shop.follow(shop.diff("oldest_left", 1)["backfills"])
    assert not shop.full_refresh("oldest_left") - shop.rows("oldest_left")
    assert {10, 21} <= set(shop.warehouse.ids("oldest_left"))


def test_a_late_row_in_a_day_that_is_half_purged_is_a_decision(shop):
    purge(shop, "cut_through", at(3, "12:00"))
    shop.diff("cut_through")
    shop.add("cut_through", 32, 3, "15:00")
    report = shop.diff("cut_through", 1)
    assert report["backfills"] == []
    shop.follow(report["decisions"])
    assert {10, 32} <= set(shop.warehouse.ids("cut_through"))


def test_a_row_that_last_month_lacks_is_a_gap(shop):
    shop.sql("insert into raw.monthly values (2, 0, '2025-02-25', '2025-02-25')")
    shop.follow(shop.diff("monthly", 1)["backfills"])
    assert shop.unlike_full_refresh("monthly") == []
