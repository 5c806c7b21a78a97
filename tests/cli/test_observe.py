"""Tables that another tool writes: observing them, and adopting them."""

import pytest
from harness import ORDERS_SQL, march, order_ids, pick
from stories import (
    COLUMNS,
    SHAPES,
    Shaped,
    arrive,
    copy_in,
    expect,
    obey,
    states,
    without_sql,
)


def observe(project, **settings):
    """The other tool has written up to the 5th, which is adopted; then up to the 10th."""
    without_sql(project, **{"observe": True, **settings})
    project.load(1, 5)
    copy_in(project)
    project.mbplan("adopt")
    project.load(6, 10)
    copy_in(project, "total > 5")
    project.now = march(10, "12:00")


@pytest.fixture
def observed(project):
    observe(project)
    expect(project)
    project.now = march(10, "13:00")
    return project


def written_elsewhere(project, where, last=12):
    project.now = march(last, "12:00")
    project.load(1, last)
    project.warehouse.execute(f"create table orders ({COLUMNS})")
    copy_in(project, where)


def test_only_verify_adopts_the_windows_that_have_ended(local):
    observe(local)
    local.mbplan("gaps", code=1)
    expect(local)
    assert states(local)[0] == "done 1-10"
    expect(local, flags="")


def test_without_observe_unrecorded_rows_earn_nothing(local):
    observe(local, observe=False)
    expect(local, ["orders partial 5-6", "orders missing 6-10"])


def test_observing_needs_no_adopt_first(local):
    without_sql(local, observe=True)
    local.load(1, 5)
    copy_in(local)
    expect(local)


def test_a_window_is_late_if_only_its_input_changed(observed):
    arrive(observed, 3)
    expect(observed, ["orders late 3-4"])
    copy_in(observed, "id = 35")
    expect(observed)


def test_a_window_has_drifted_if_only_it_changed(observed):
    observed.warehouse.execute("delete from orders where id = 71")
    expect(observed, ["orders drifted 7-8"])


def test_a_window_takes_a_new_baseline_if_both_changed(observed):
    arrive(observed, 3)
    copy_in(observed, "id = 35")
    expect(observed)
    arrive(observed, 3, number=6)
    (gap,) = expect(observed, ["orders late 3-4"])["gaps"]
    assert "4 rows, 3 when" in gap["detail"]


def test_an_observed_window_is_a_gap_only_once_it_is_out_of_reach(local):
    observe(local, lookback=3)
    expect(local)
    arrive(local, 7)
    local.warehouse.execute("delete from orders where id = 81")
    expect(local)
    local.load(11, 12)
    copy_in(local, "total > 10")
    local.now = march(12, "12:00")
    expect(local, ["orders late 7-8", "orders drifted 8-9"])


def test_a_day_that_the_tool_skipped_is_a_gap_until_it_fills_it(local):
    observe(local)
    local.warehouse.execute("delete from orders where total = 7")
    assert ("missing", march(7), march(8)) in pick(
        local.json("gaps --verify", code=1)["gaps"], "kind", "start", "end"
    )
    copy_in(local, "total = 7")
    local.now = march(10, "13:00")
    expect(local)


@pytest.mark.parametrize("shape", SHAPES)
def test_every_grain_zone_and_type_is_observed(root, sqlite, shape):
    project = Shaped(root, sqlite, shape, observe=True)
    sqlite.execute(
        "create table orders as select id, total, created_at as ordered_at from raw.orders"
    )
    project.expect()
    sqlite.execute("insert into raw.orders select * from raw.orders where id = 21")
    sqlite.execute("delete from orders where id = 40")
    project.expect([("late", 2, 3), ("drifted", 4, 5)])


def test_adopting_again_settles_a_partial_window_only_if_rows_followed_it(project):
    without_sql(project)
    project.load(1, 10)
    copy_in(project, "total <= 5")
    project.mbplan("adopt")
    project.mbplan("adopt", now=march(6, "12:00"))
    assert states(project)[:2] == ["done 1-5", "partial 5-6"]
    copy_in(project, "total > 5")
    project.now = march(10, "12:00")
    project.mbplan("adopt")
    assert states(project) == ["done 1-10", "partial 10-11"]
    expect(project)


def test_adopt_takes_a_short_window_of_a_one_to_one_model_as_partial(project):
    written_elsewhere(project, "id <> 41")
    project.mbplan("adopt")
    obey(project, expect(project, ["orders partial 4-5"]))
    assert project.warehouse.ids("orders") == order_ids(1, 12)


@pytest.mark.parametrize(
    ("where", "last"), [("id not in (21, 41, 61)", 12), ("id <> 21", 4)], ids=["filters", "young"]
)
def test_adopt_doubts_no_window_of_a_model_that_is_not_shown_to_be_one_to_one(local, where, last):
    written_elsewhere(local, where, last)
    local.mbplan("adopt")
    expect(local)


def test_reconcile_makes_a_model_one_to_one_however_young(local):
    local.orders(ORDERS_SQL, reconcile="rows")
    written_elsewhere(local, "id <> 21", last=4)
    local.mbplan("adopt")
    obey(local, expect(local, ["orders partial 2-3"], flags=""))
    assert local.warehouse.ids("orders") == order_ids(1, 4)
