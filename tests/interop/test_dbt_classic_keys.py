"""A new row with an old one's key does not always stand for it, and a copy is not always one."""

import pytest
from classic_shop import MERGE, REPLACE, ClassicShop, above, at
from harness import pick

DAILY = {"incremental_strategy": "delete+insert", "unique_key": "day", "event_time": "day"}
TOTALS = "select cast(created_at as date) as day, count(*) as n from {source} group by 1"
FIRST_SEEN = "select id % 2 as id, min(created_at) as created_at from {source} group by 1"
STAMPED = "select *, clock_timestamp() as seen_at, total as first_total from {source}"
IGNORING = {"mbplan": {"diff_ignore": ["seen_at", "first_total"]}}
NEVER = "having false"
PURGE = f"delete from raw.{{0}} where created_at < '{at(1, '12:00')}'"
SWAP = "delete from raw.{0} where total = 3; insert into raw.{0} values "
LATE = f"(39, 0, '{at(3, '12:00')}', '{at(3, '12:00')}')"

# What happens to each model's source once dbt has run twice.
LOSSES = {
    "totals": PURGE,
    "first_seen": f"delete from raw.{{0}} where created_at < '{at(3, '00:00')}'",
    "snapshots": "select 1",
    "keyed_snapshots": "insert into {0} select id, created_at, taken - 1 from {0}",
    "first_values": f"insert into raw.{{0}} values {LATE}",
    "null_keys": SWAP + LATE.replace("39", "null") + "," + LATE.replace("39", "null"),
    "shared_keys": SWAP + LATE + "," + LATE.replace("39", "38"),
}
REFUSALS = {
    "spelled_key": "unique_key is not a column",
    "ignored_key": "diff_ignore leaves out its unique_key",
    "tidied": "a hook changes its rows",
    "retired": "no longer gives",
    "narrowed": "no longer gives",
}


@pytest.fixture(scope="module")
def shop(root, postgres):
    shop = ClassicShop(root, postgres)
    shop.classic("totals", TOTALS, NEVER, **DAILY)
    shop.classic("late_totals", TOTALS, NEVER, **DAILY)
    shop.classic("first_seen", FIRST_SEEN, NEVER, **MERGE)
    shop.classic("snapshots", STAMPED, "where true", meta=IGNORING)
    taken = "select id, created_at, current_date as taken from {source}"
    shop.classic("keyed_snapshots", taken, **MERGE | {"unique_key": ["id", "taken"]})
    shop.classic(
        "first_values", STAMPED, **MERGE, merge_exclude_columns=["first_total"], meta=IGNORING
    )
    shop.classic("null_keys", **MERGE)
    shop.sql("update raw.null_keys set id = null where total = 3")
    shop.classic(
        "shared_keys",
        "select *, cast(created_at as date) as day from {source}",
        **REPLACE | {"unique_key": "day"},
    )
    shop.classic("spelled_key", **REPLACE | {"unique_key": "id, total"})
    shop.classic("ignored_key", **MERGE, meta={"mbplan": {"diff_ignore": ["id"]}})
    tidy = "{% if is_incremental() %} delete from {{ this }} where id = 0 {% endif %}"
    shop.classic("tidied", post_hook=tidy)
    shop.classic("retired", on_schema_change="append_new_columns")
    shop.classic("narrowed")
    shop.classic("retyped")
    shop.classic("untimed_row", newer=above("loaded_at"))
    shop.classic("begun", newer=above("loaded_at"), begin="2025-03-01")
    shop.dbt("run")
    shop.dbt("run")
    narrower = "select id, created_at from {source}"
    shop.classic("retired", narrower, on_schema_change="append_new_columns")
    shop.classic("narrowed", narrower)
    for name, loss in LOSSES.items():
        shop.sql(loss.format(name))
    shop.mbplan("diff", 1)
    return shop


@pytest.mark.parametrize("name", LOSSES)
def test_what_cannot_be_derived_again_goes_only_by_a_decision(shop, name):
    before = shop.rows(name)
    report = shop.diff(name, 1)
    assert report["backfills"] == []
    shop.repair(name)
    shop.repair(name, "--start 2025-03-01 --end 2025-03-10")
    assert shop.rows(name) == before
    shop.follow(report["decisions"])
    shop.diff(name)


def test_a_total_that_lacks_a_late_row_needs_no_decision(shop):
    for day in 1, 4:
        shop.add("late_totals", day, day)
    report = shop.diff("late_totals", 1)
    assert report["decisions"] == []
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh("late_totals") == []


@pytest.mark.parametrize("name", REFUSALS)
def test_once_refused_it_is_left_to_dbts_full_refresh(shop, name):
    shop.add(name, 32, 3)
    before = shop.rows(name)
    shop.diff(name, 1)
    shop.repair(name, code=3).complains(name, REFUSALS[name])
    assert shop.rows(name) == before
    report = shop.diff(name, 1)
    assert report["backfills"] == []
    assert "dbt run --full-refresh" in report["decisions"][0]["command"]


def test_a_column_of_another_type_is_said_not_to_be_compared(shop):
    shop.sql("alter table raw.retyped alter total type numeric")
    shop.sql("update raw.retyped set total = total + 0.25")
    (notice,) = shop.diff("retyped")["notices"]
    assert notice["kind"] == "columns"
    assert "of another type: total" in notice["detail"]


def test_a_repair_warns_of_a_row_with_no_time(shop):
    shop.add("untimed_row", 32, 3, loaded=at(9, "05:30"))
    shop.sql(f"insert into raw.untimed_row values (1, 0, null, '{at(9, '05:00')}')")
    assert pick(shop.diff("untimed_row", 1)["notices"], "kind") == ["outside"]
    shop.repair("untimed_row").complains("1 row with no created_at", "watermark")


def test_a_repair_takes_a_new_row_from_before_begin(shop):
    shop.add("begun", 32, 3, loaded=at(9, "05:30"))
    shop.sql(f"insert into raw.begun values (1, 0, '2025-01-05', '{at(9, '05:00')}')")
    shop.follow(shop.diff("begun", 1)["backfills"])
    assert shop.unlike_full_refresh("begun") == []
