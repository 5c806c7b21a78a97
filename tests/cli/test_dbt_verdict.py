"""Shrinking, expiry, definitions and staleness, for models that dbt builds."""

import pytest
from harness import ORDERS_SQL, between, march, pick
from stories import expect, expire, remove, spans


@pytest.fixture
def adopted(connected):
    """The stand-in writes no rows, so these tests look at what it is asked to build."""
    connected.create_orders()
    connected.mbplan("adopt")
    connected.now = march(5, "13:00")
    return connected


def test_a_deletion_goes_to_dbt_only_with_allow_shrink(adopted):
    adopted.leave_orders_to_dbt()
    remove(adopted, "id = 21")
    report = expect(adopted, ["orders shrunk 2-3"])
    assert (report["backfills"], spans(report["decisions"])) == ([], ["orders 2-3"])
    adopted.mbplan("backfill --execute").complains("--allow-shrink")
    assert "dbt_stand_in" not in adopted.mbplan("backfill --format shell").stdout
    assert adopted.handed_over() == []
    adopted.paste(report["decisions"][0]["command"])
    assert adopted.handed_over() == ["orders 2025-03-02 2025-03-03"]


def test_on_shrink_is_read_from_the_meta_of_a_dbt_model(adopted):
    adopted.manifest.orders(meta={"mbplan": {"on_shrink": "keep"}})
    adopted.parse()
    remove(adopted, "id = 21")
    expect(adopted, [], ["orders shrunk 2-3"])


def test_a_regular_run_does_not_hand_expired_windows_to_dbt(adopted):
    remove(adopted, "id <= 30")
    adopted.mbplan("run --lookback 4 --quiet").complains("orders", "2025-03-01")
    assert adopted.handed_over() == ["orders 2025-03-04 2025-03-06"]


def test_a_full_refresh_of_kept_history_is_not_handed_to_dbt(adopted):
    adopted.configure(models={"orders": {"on_shrink": "keep"}})
    expire(adopted, 3)
    adopted.mbplan("run --full-refresh", code=3).complains("--allow-shrink")
    assert adopted.handed_over() == []


def test_a_range_warns_before_dbt_erases_expired_rows(adopted):
    expire(adopted, 4)
    adopted.mbplan(f"run {between(1, 4)} --quiet").complains("6 rows", "on_shrink")
    assert adopted.handed_over() == ["orders 2025-03-01 2025-03-04"]


def test_a_full_refresh_over_an_empty_source_is_not_handed_to_dbt(adopted):
    remove(adopted)
    adopted.mbplan("run --full-refresh", code=3).complains("--allow-shrink")
    assert adopted.handed_over() == []


@pytest.mark.parametrize(
    "command",
    [f"run {between(1, 5)}", "dbt run --event-time-start 2025-03-01 --event-time-end 2025-03-05"],
)
def test_an_edit_outdates_what_dbt_built_and_a_comment_does_not(shop, command):
    shop.mbplan(command)
    shop.manifest.orders(f"-- All of them.\n{ORDERS_SQL}")
    shop.parse()
    expect(shop, flags="")
    shop.manifest.orders(f"{ORDERS_SQL} where id > 0")
    shop.parse()
    expect(shop, [], ["orders outdated 1-5"], flags="")
    shop.now = march(5, "13:00")
    shop.mbplan("backfill --outdated --execute")
    expect(shop, flags="")


def test_a_range_that_dbt_rebuilds_makes_every_depth_stale(shop):
    child = shop.manifest.model("child", "select * from {{ ref('orders') }}", [shop.orders_id])
    shop.manifest.model("grandchild", "select * from {{ ref('child') }}", [child])
    shop.parse()
    shop.mbplan(f"run {between(1, 5)}")
    shop.now = march(5, "13:00")
    shop.mbplan(f"run -s orders {between(2, 3)}")
    expect(shop, ["child stale 2-3", "grandchild stale 2-3"], flags="")


def test_dbts_other_incremental_models_are_unwatched(shop):
    shop.manifest.node("visits", materialized="incremental", incremental_strategy="append")
    shop.manifest.node("users", materialized="incremental")
    shop.manifest.node("names", materialized="table")
    shop.parse()
    assert pick(shop.json("gaps", code=1)["unwatched"], "model") == ["users", "visits"]
    assert shop.mbplan("gaps", code=1).stdout.endswith("2 incremental models are not watched.\n")


def test_diff_compares_a_plain_dbt_model_and_starts_no_dbt(adopted):
    report = adopted.json("diff --select orders")
    assert pick(report["compared"], "equal", "skipped") == [(4, None)]
    assert adopted.handed_over() == []
