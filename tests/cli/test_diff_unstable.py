"""A batch that no rebuild makes equal is a notice, and nothing else passes for one."""

import pytest
from diffs import assert_all_equal, correct, diff, repair, tally
from harness import ORDERS_SQL, between, march
from stories import build, copy_of, expect, rows

# Only the 3rd varies.
RANDOM_SQL = ORDERS_SQL.replace("total,", "total, case when total = 3 then random() end as luck,")
UNSTABLE = ["orders unstable 3-4"]


def make_unstable(project):
    project.orders(RANDOM_SQL)
    build(project)
    repair(project, diff(project, ["orders differs 3-4"]))
    return diff(project, [], UNSTABLE)


def test_a_batch_that_differs_again_after_its_repair_is_a_notice_with_the_columns(project):
    report = make_unstable(project)
    assert "differs in luck after a rebuild" in report["notices"][0]["detail"]
    assert tally(report) == {"batches": 9, "equal": 8, "unstable": 1}
    assert report["differences"] + report["backfills"] + report["decisions"] == []


def test_no_later_night_repairs_it_again(local):
    make_unstable(local)
    before = local.attempts()
    for hour in "14:00", "15:00":
        local.now = march(10, hour)
        assert "1 batch is unstable" in local.mbplan("diff").stdout
        assert local.labels("backfill --verify --execute") == []
    assert local.attempts() == before
    expect(local, [], UNSTABLE)


def test_it_is_still_known_after_a_rebuild_by_hand(local):
    make_unstable(local)
    local.mbplan(f"run {between(3, 4)}")
    diff(local, [], UNSTABLE)


def test_diff_ignore_ends_the_notice(local):
    make_unstable(local)
    local.orders(RANDOM_SQL, diff_ignore="luck")
    assert_all_equal(local)


@pytest.mark.parametrize("table", ["raw.orders", "orders"])
def test_a_change_just_after_a_repair_is_a_new_difference(project, table):
    build(project)
    correct(project, "id = 31")
    repair(project, diff(project, ["orders differs 3-4"]))
    correct(project, "id = 31", table)
    repair(project, diff(project, ["orders differs 3-4"]))
    assert rows(project) == rows(project, "raw.orders")


def test_so_is_a_change_to_a_table_that_is_read_whole(local):
    local.source("rates", "rate integer")
    local.warehouse.insert("raw.rates", [(1,)])
    rate = "(select rate from {{ source('raw', 'rates') }})"
    local.orders(ORDERS_SQL.replace("total", f"case when id = 31 then {rate} end as total"))
    build(local)
    for _ in range(2):
        local.warehouse.execute("update raw.rates set rate = rate + 1")
        repair(local, diff(local, ["orders differs 3-4"]))
    assert_all_equal(local)


def test_so_is_an_edit_of_the_model(local):
    build(local)
    correct(local, "id = 31")
    repair(local, diff(local, ["orders differs 3-4"]))
    local.orders(ORDERS_SQL.replace("total", "case when id = 30 then 0 else total end as total"))
    diff(local, ["orders differs 3-4"])


def test_so_is_a_change_to_the_rows_of_this_from_before_begin(local):
    local.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    local.warehouse.execute("insert into orders values (0, 0, '2025-02-28 00:00:00')")
    opening = "(select total from {{ this }} where id = 0)"
    local.orders(ORDERS_SQL.replace("total", f"case when id = 11 then {opening} end as total"))
    build(local, between(1, 11))
    for _ in range(2):
        correct(local, "id = 0", "orders")
        repair(local, diff(local, ["orders differs 1-2"], notices=None))
    assert local.warehouse.column("select total from orders where id = 11") == [200]


def test_batches_that_coalescing_has_spoilt_are_repaired_one_by_one(local):
    local.orders(
        ORDERS_SQL.replace("total", "row_number() over (order by id) as total"), coalesce=9
    )
    build(local)
    repair(local, diff(local, ["orders differs 2-9"]))
    local.mbplan("run")
    assert_all_equal(local)


def test_status_does_not_pass_over_an_unstable_batch(local):
    make_unstable(local)
    assert "but 1 model is in doubt" in local.mbplan("status").stdout


def test_an_unstable_batch_still_shows_a_correction_of_its_input(local):
    make_unstable(local)
    correct(local, "id = 31")
    repair(local, diff(local, ["orders differs 3-4"]))
    assert rows(local) == rows(local, "raw.orders")
    diff(local, [], UNSTABLE)


def test_a_hook_that_changes_rows_makes_no_loop(local):
    local.orders(post_hook="update {{ this }} set total = 0 where id = 31")
    build(local)
    repair(local, diff(local, ["orders differs 3-4"]))
    diff(local, [], UNSTABLE)


def test_a_parent_and_its_child_both_settle_after_one_repair(local):
    local.orders(RANDOM_SQL)
    local.model("child", copy_of("orders").replace("*", "*, luck * random() as more"))
    build(local)
    local.mbplan("diff", code=1)
    local.mbplan("backfill --execute")
    diff(local, [], [*UNSTABLE, "child unstable 3-4"])
