"""What goes wrong in a classic incremental table is found, and its repair gives a full refresh."""

import pytest
from classic_shop import MERGE, REPLACE, TODAY, ClassicShop, above, at, differing
from harness import between, march, pick

STRATEGIES = {"append": {}, "merge": MERGE, "replace": REPLACE}
DAILY = """select * from (
select cast(created_at as date) as day, sum(total) as total from {source} group by 1) days"""
HOOKS = {
    "pre_hook": "insert into raw.calls (hook) values ('pre {{ this.name }}')",
    "post_hook": "insert into raw.calls (hook) values ('post {{ this.name }}')",
}


@pytest.fixture(scope="module")
def shop(root, postgres):
    shop = ClassicShop(root, postgres)
    shop.sql("create table raw.calls (number serial, hook text)")
    for strategy, settings in STRATEGIES.items():
        shop.classic(f"by_{strategy}", **settings)
    for name in "future", "no_time", "constrained", "gone", "edited", "limited", "ranged":
        shop.classic(name)
    for name in "moved", "moved_today", "repeating":
        shop.classic(name, newer=above("loaded_at"), **MERGE)
    shop.classic("moved_from_null", **MERGE)
    shop.classic("hooked", **HOOKS)
    by_day = {**REPLACE, "unique_key": "day", "event_time": "day"}
    shop.classic("daily", DAILY, "where day >= (select max(day) from {{ this }})", **by_day)
    shop.classic("stamped", "select *, now() as built_at from {source}", **MERGE)
    for name, materialized in ("viewed", "view"), ("inlined", "ephemeral"):
        shop.feed(name)
        shop.plain(
            f"{name}_first", materialized, f"select * from {{{{ source('raw', '{name}') }}}}"
        )
        shop.classic(name, parent=f"{name}_first")
        shop.full_refreshes[name] = f"select * from raw.{name}"
    shop.microbatch("top")
    shop.classic("middle", parent="top", **MERGE)
    shop.microbatch("bottom", parent="middle")
    shop.sql("update raw.moved_from_null set created_at = null where id = 30")
    shop.shell("mbplan dbt run")
    shop.mbplan("diff")
    return shop


@pytest.mark.parametrize("name", [f"by_{strategy}" for strategy in STRATEGIES])
def test_late_and_doubled_rows_are_repaired_by_the_proposal(shop, name):
    shop.add(name, 22, 2)
    shop.sql(f"insert into {name} select * from {name} where id = 40")
    report = shop.diff(name, 1)
    counts = pick(report["differences"], "rows", "expected_rows", "only_in_table", "only_expected")
    assert (differing(report), counts) == ([2, 4], [(2, 3, 0, 1), (3, 2, 1, 0)])
    assert report["decisions"] == []
    assert "dbt run --full-refresh" in shop.mbplan(f"gaps --select {name}", 1).stdout
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []
    shop.mbplan(f"gaps --verify --select {name}")


@pytest.mark.parametrize("name", ["by_merge", "by_replace"])
def test_an_update_of_a_key_needs_no_decision(shop, name):
    shop.sql(f"update raw.{name} set total = 99 where id = 50")
    report = shop.diff(name, 1)
    assert (differing(report), report["differences"][0]["columns"]) == ([5], ["total"])
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []


@pytest.mark.parametrize("name", [f"by_{strategy}" for strategy in STRATEGIES])
def test_a_deletion_is_a_decision(shop, name):
    shop.sql(f"delete from raw.{name} where id = 60")
    before = shop.rows(name)
    report = shop.diff(name, 1)
    assert (differing(report), report["backfills"]) == ([6], [])
    shop.repair(name).complains("--allow-shrink")
    assert shop.rows(name) == before
    shop.follow(report["decisions"])
    assert shop.unlike_full_refresh(name) == []
    shop.mbplan(f"gaps --verify --select {name}")


def test_a_daily_total_takes_its_late_row(shop):
    shop.sql(f"insert into raw.daily values (32, 7, '{at(3, '12:00')}', null)")
    report = shop.diff("daily", 1)
    assert differing(report) == [3]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh("daily") == []


@pytest.mark.parametrize("name", ["viewed", "inlined"])
def test_counts_alone_find_a_late_row_through_a_staging_model(shop, name):
    shop.add(name, 32, 3)
    report = shop.json(f"gaps --verify --select {name}", code=1)
    assert pick(report["gaps"], "kind", "start") == [("late", march(3))]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []
    shop.mbplan(f"gaps --verify --select {name}")


def test_a_load_stamp_is_no_difference_and_only_the_repaired_day_gets_a_new_one(shop):
    shop.add("stamped", 32, 3)
    before = shop.rows("stamped")
    report = shop.diff("stamped", 1)
    assert differing(report) == [3]
    shop.follow(report["backfills"])
    assert sorted(row[0] for row in shop.rows("stamped") - before) == [30, 31, 32]
    shop.mbplan("gaps --verify --select stamped")


def test_a_late_row_that_changes_no_total_is_settled_by_a_diff(shop):
    shop.add("daily", 52, 5)
    shop.diff("daily")
    assert shop.gap_days("--verify --select daily") == []


def test_a_row_from_the_future_stops_dbt_until_it_is_removed(shop):
    shop.sql("insert into future values (1, 1, '2031-01-01', null)")
    shop.sql("delete from future where id >= 60")
    report = shop.diff("future", 1)
    assert differing(report) == [6, 7, 8]
    assert "outside" in pick(report["notices"], "kind")
    shop.repair("future")
    assert shop.warehouse.ids("future") == [1, *shop.warehouse.ids("raw.future")]
    shop.repair("future", "--allow-shrink --start 2025-03-01 --end 2032-01-01")
    assert shop.unlike_full_refresh("future") == []
    assert shop.diff("future")["notices"] == []


def test_a_row_without_a_time_is_named_and_never_lost(shop):
    shop.sql("insert into no_time values (1, 1, null, null)")
    assert "no created_at" in shop.mbplan("diff --select no_time").output
    shop.add("no_time", 32, 3)
    shop.diff("no_time", 1)
    shop.repair("no_time", "--allow-shrink")
    assert shop.warehouse.ids("no_time") == [1, *shop.warehouse.ids("raw.no_time")]


def test_a_key_that_has_moved_is_never_twice_and_never_lost(shop):
    shop.sql(f"update raw.moved set created_at = '{at(6, '12:00')}' where id = 20")
    before = shop.rows("moved")
    assert differing(shop.diff("moved", 1, between(2, 3))) == [2]
    report = shop.diff("moved", 1)
    assert (differing(report), report["decisions"]) == ([2, 6], [])
    for flags in between(2, 3), between(6, 7), "--max-batches 1":
        shop.repair("moved", f"{flags} --allow-shrink", 1).complains("moved")
        assert shop.rows("moved") == before
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh("moved") == []
    shop.mbplan("gaps --verify --select moved")


def test_a_key_may_move_into_the_open_batch(shop):
    shop.sql(f"update raw.moved_today set created_at = '{at(TODAY, '02:00')}' where id = 20")
    shop.follow(shop.diff("moved_today", 1)["backfills"])
    assert shop.unlike_full_refresh("moved_today") == []


def test_a_key_that_has_gained_a_time_is_not_put_in_twice(shop):
    shop.sql(f"update raw.moved_from_null set created_at = '{at(3, '12:00')}' where id = 30")
    before = shop.rows("moved_from_null")
    report = shop.diff("moved_from_null", 1)
    assert report["backfills"] == []
    shop.repair("moved_from_null", "--allow-shrink", 1).complains("moved")
    assert shop.rows("moved_from_null") == before
    shop.follow(report["decisions"])
    assert shop.unlike_full_refresh("moved_from_null") == []
    shop.mbplan("gaps --select moved_from_null")


def test_a_query_that_repeats_a_key_is_not_written(shop):
    shop.add("repeating", 20, 5)
    shop.add("repeating", 32, 3)
    report = shop.diff("repeating", 1)
    assert differing(report) == [3]
    assert "repeated_key" in pick(report["notices"], "kind")
    shop.repair("repeating", f"{between(1, 9)} --allow-shrink", 1).complains("unique_key")
    assert shop.warehouse.ids("repeating") == sorted(set(shop.warehouse.ids("raw.repeating")))


@pytest.mark.parametrize(
    ("name", "flags"), [("ranged", between(6, 7)), ("limited", "--max-batches 1")]
)
def test_what_a_range_or_a_limit_leaves_out_stays_a_gap(shop, name, flags):
    shop.add(name, 32, 3)
    shop.add(name, 62, 6)
    shop.diff(name, 1)
    shop.repair(name, flags).complains("watermark")
    ((left, *_),) = shop.full_refresh(name) - shop.rows(name)
    assert shop.gap_days(f"--select {name}") == [(name, "differs", left // 10)]
    shop.repair(name)
    assert shop.unlike_full_refresh(name) == []


def test_hooks_run_once_around_a_repair_and_never_for_a_diff(shop):
    shop.sql("truncate raw.calls")
    shop.add("hooked", 22, 2)
    shop.add("hooked", 52, 5)
    shop.follow(shop.diff("hooked", 1)["backfills"])
    calls = shop.warehouse.column("select hook from raw.calls order by number")
    assert calls == ["pre hooked", "post hooked"]
    assert shop.unlike_full_refresh("hooked") == []


def test_a_repair_that_fails_leaves_the_table_whole(shop):
    shop.sql("alter table constrained add constraint no_52 check (id <> 52)")
    shop.add("constrained", 22, 2)
    shop.add("constrained", 52, 5)
    before = shop.rows("constrained")
    shop.diff("constrained", 1)
    shop.repair("constrained", code=1).complains("no_52")
    assert shop.rows("constrained") == before
    assert [day for *_, day in shop.gap_days("--select constrained")] == [2, 5]
    shop.sql("alter table constrained drop constraint no_52")
    shop.follow(shop.json("gaps --select constrained", code=1)["backfills"])
    assert shop.unlike_full_refresh("constrained") == []
    shop.mbplan("gaps --verify --select constrained")


def test_a_failure_ends_once_the_row_that_caused_it_is_gone(shop):
    shop.sql("alter table constrained add constraint no_62 check (id <> 62)")
    shop.add("constrained", 62, 6)
    shop.diff("constrained", 1)
    shop.repair("constrained", code=1).complains("no_62")
    shop.sql("delete from raw.constrained where id = 62")
    shop.follow(shop.json("gaps --select constrained", code=1)["backfills"])
    assert shop.gap_days("--select constrained") == []


def test_dbts_full_refresh_ends_the_gap_and_leaves_its_readers_stale(shop):
    shop.sql(
        "update middle set total = 0 where id = 10", "update bottom set total = 0 where id = 10"
    )
    (proposal,) = shop.diff("middle", 1)["backfills"]
    shop.shell(proposal["full_refresh"])
    assert shop.gap_days("--select top+") == [("bottom", "stale", 1)]
    shop.repair("bottom")
    assert shop.unlike_full_refresh("top", "middle", "bottom") == []


def test_without_direct_it_is_skipped_and_its_child_held(shop):
    shop.add("top", 32, 3)
    shop.mbplan("gaps --verify --select top+", 1)
    skipping = shop.mbplan("backfill --select top --children --execute")
    skipping.complains("middle: skipped 1 batch", "--direct")
    assert shop.unlike_full_refresh("top", "middle") == ["middle"]
    assert {name for name, *_ in shop.gap_days("--select top+")} == {"middle", "bottom"}
    shop.shell(skipping.stderr.split("To pick up what is left:")[1])
    assert shop.unlike_full_refresh("top", "middle", "bottom") == []
    shop.mbplan("gaps --verify --select top+")


def test_one_pasted_command_mends_parent_and_child(shop):
    shop.add("top", 52, 5)
    shop.sql("delete from middle where id = 20")
    lines = shop.mbplan("diff --select top+", 1).stdout.splitlines()
    command = [line for line in lines if "mbplan backfill" in line][-1]
    shop.shell(command)
    assert shop.unlike_full_refresh("top", "middle", "bottom") == []
    shop.mbplan("gaps --verify --select top+")
    shop.diff("top+")


def test_a_table_that_is_gone_is_left_to_dbt(shop):
    shop.sql("drop table gone")
    report = shop.diff("gone", 1)
    assert report["backfills"] == []
    shop.repair("gone", f"{between(1, 9)} --allow-shrink", 3).complains("gone")
    assert "gone" not in shop.warehouse.tables()
    shop.follow(report["decisions"])
    assert shop.unlike_full_refresh("gone") == []
    shop.mbplan("gaps --select gone")


def test_an_edited_model_is_compared_with_its_new_query(shop):
    sql = "select id, case when id = 40 then 0 else total end total, created_at, loaded_at"
    shop.classic("edited", sql + " from {source}")
    report = shop.diff("edited", 1)
    assert differing(report) == [4]
    shop.follow(report["backfills"] + report["decisions"])
    assert shop.unlike_full_refresh("edited") == []
    assert shop.diff("edited")["notices"] == []
