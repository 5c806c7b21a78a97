"""Rows that only the table has: `on_shrink` guards those that a rebuild would lose."""

import pytest
from diffs import assert_all_equal, correct, diff, repair, tally
from harness import ORDERS_SQL, order_ids, pick
from stories import arrive, build, expect, remove, rows, set_source, spans, total_of

KNOWN_SQL = f"{ORDERS_SQL} where id in (select id from {{{{ source('raw', 'known') }}}})"


def build_and_forget(project, of_source=None, **settings):
    """The order 31 drops out of the query by way of a table that is not counted."""
    project.source("known", "id integer", **({"on_shrink": of_source} if of_source else {}))
    project.warehouse.insert("raw.known", [(n,) for n in order_ids(1, 10)])
    project.orders(KNOWN_SQL, **settings)
    build(project)
    project.warehouse.execute("delete from raw.known where id = 31")


def test_ask_makes_the_repair_a_decision(project):
    build_and_forget(project)
    report = diff(project, ["orders differs 3-4"])
    assert pick(report["gaps"], "detail") == ["2 rows, 1 expected: 1 is only in the table"]
    assert report["backfills"] == []
    assert "--allow-shrink" in report["decisions"][0]["command"]
    with project.background("backfill --execute") as process:
        assert "--allow-shrink" in process.finish(0, 1).output
    assert project.warehouse.ids("orders") == order_ids(1, 10)
    repair(project, expect(project, ["orders differs 3-4"]))
    assert 31 not in project.warehouse.ids("orders")
    assert_all_equal(project)


def test_follow_repairs_it_like_any_other_gap(project):
    build_and_forget(project, on_shrink="follow")
    report = diff(project, ["orders differs 3-4"])
    assert report["decisions"] == []
    assert "--allow-shrink" not in str(report["backfills"])
    repair(project, report)
    assert_all_equal(project)


@pytest.mark.parametrize("settings", [{"on_shrink": "keep"}, {"of_source": "keep"}])
def test_keep_makes_it_a_notice_and_no_run_removes_the_row(local, settings):
    build_and_forget(local, **settings)
    report = diff(local, [], ["orders shrunk 3-4"])
    assert tally(report) == {"batches": 8, "equal": 8, "left_out": 1}
    local.mbplan("backfill --verify --execute")
    local.mbplan("run --catchup --lookback 9").complains("2025-03-03")
    assert local.warehouse.ids("orders") == order_ids(1, 10)


def test_keep_holds_where_another_row_of_the_batch_has_changed(local):
    build_and_forget(local, on_shrink="keep", unique_key="id")
    correct(local, "id = 30")
    report = diff(local, ["orders differs 3-4"], notices=None)
    assert report["backfills"] == []
    with local.background("backfill --execute") as process:
        process.finish(0, 1)
    assert local.warehouse.ids("orders") == order_ids(1, 10)


def test_keep_holds_where_another_row_has_taken_the_place(local):
    """Only a key tells that from a row that has changed."""
    local.orders(on_shrink="keep", unique_key="id")
    build(local)
    remove(local, "id = 31")
    arrive(local, 3)
    local.mbplan("diff", code=1)
    with local.background("backfill --execute") as process:
        process.finish(0, 1)
    assert 31 in local.warehouse.ids("orders")


def test_a_kept_row_that_comes_back_ends_the_notice(local):
    build_and_forget(local, on_shrink="keep")
    diff(local, [], ["orders shrunk 3-4"])
    local.warehouse.insert("raw.known", [(31,)])
    assert_all_equal(local)


@pytest.mark.parametrize("on_shrink", ["ask", "keep"])
def test_copies_are_no_loss(project, on_shrink):
    project.orders(on_shrink=on_shrink)
    build(project)
    project.warehouse.execute("insert into orders select * from orders where total = 3")
    report = diff(project, ["orders differs 3-4"])
    assert pick(report["differences"], "only_in_table", "copies") == [(2, 2)]
    assert report["decisions"] == []
    repair(project, report)
    assert rows(project) == rows(project, "raw.orders")


def test_a_changed_row_is_no_loss(local):
    local.orders(on_shrink="keep")
    build(local)
    correct(local, "id = 31")
    report = diff(local, ["orders differs 3-4"])
    assert report["decisions"] == []
    repair(local, report)
    assert rows(local) == rows(local, "raw.orders")


def test_a_key_tells_a_replaced_row_from_a_changed_one(project):
    project.orders(unique_key="id")
    build(project)
    project.warehouse.execute("update raw.orders set id = 39 where id = 31")
    report = diff(project, ["orders differs 3-4"])
    assert pick(report["gaps"], "detail") == ["1 row is missing; 1 is only in the table"]
    assert (len(report["backfills"]), len(report["decisions"])) == (0, 1)


def test_a_row_that_was_added_by_hand_is_not_removed_unasked(local):
    build(local)
    local.warehouse.insert("orders", [(35, 3, "2025-03-03 08:00:00")])
    report = diff(local, ["orders differs 3-4"])
    assert report["backfills"] == []
    with local.background("backfill --verify --execute") as process:
        process.finish(0, 1)
    assert 35 in local.warehouse.ids("orders")


@pytest.mark.parametrize(("on_shrink", "decisions"), [("ask", 1), ("follow", 0)])
def test_a_deletion_that_the_counts_show_too_follows_its_source(local, on_shrink, decisions):
    set_source(local, on_shrink=on_shrink)
    build(local)
    remove(local, "id = 31")
    report = diff(local, ["orders differs 3-4"])
    assert len(report["decisions"]) == decisions
    repair(local, report)
    assert rows(local) == rows(local, "raw.orders")
    assert_all_equal(local)


@pytest.mark.parametrize(("policy", "code"), [("ask", 1), ("keep", 1), ("follow", 0)])
def test_rows_that_leave_between_the_diff_and_its_repair_are_guarded(project, policy, code):
    build_and_forget(project, on_shrink=policy)
    project.warehouse.insert("raw.known", [(31,)])
    correct(project, "id = 30")
    (backfill,) = diff(project, ["orders differs 3-4"])["backfills"]
    project.warehouse.execute("delete from raw.known where id = 31")
    project.mbplan(backfill["command"].removeprefix("mbplan "), code)
    assert (31 in project.warehouse.ids("orders")) == (policy != "follow")


def test_a_child_waits_for_the_decision_on_rows_that_were_put_into_its_parent(local):
    local.model("totals", total_of("orders"))
    build(local)
    local.warehouse.execute("insert into orders values (35, 9, '2025-03-03 08:00:00')")
    correct(local, "id in (10, 50)", "totals")
    report = local.json("diff", code=1)
    assert spans(report["decisions"]) == ["orders 3-4"]
    assert spans(report["backfills"]) == ["totals 1-2", "totals 5-6"]
    text = local.mbplan("diff", code=1).stdout
    assert "until that is decided" in text
    assert "--start 2025-03-01 --end 2025-03-06" not in text
    repair(local, report)
    assert_all_equal(local)
