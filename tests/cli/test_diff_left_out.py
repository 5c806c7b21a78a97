"""The batches and models that `diff` does not compare, and how it says so."""

import pytest
from diffs import correct, diff, last_compared, tally
from harness import ORDERS_SQL, between, order_ids, pick
from stories import LOADER, SOURCE, build, expect, expire, remove, states, without_sql


def freeze(project):
    project.orders(frozen_before="2025-03-03")


def accept(project):
    project.record("orders", 1, 3, "accepted", "--reason closed")


def declare_current(project):
    project.orders(f"{ORDERS_SQL} where id > 0")
    project.record("orders", 1, 3, "current")


def let_expire(project):
    expire(project, 3)


@pytest.mark.parametrize(
    ("cause", "reason"),
    [
        (freeze, "frozen"),
        (accept, "accepted"),
        (declare_current, "marked current"),
        (let_expire, "expired"),
    ],
)
def test_a_batch_that_is_not_to_be_rebuilt_is_left_out_with_the_reason(project, cause, reason):
    build(project)
    correct(project, "total < 3")
    cause(project)
    assert f"  left out 2 batches: 2 {reason}\n" in project.mbplan("diff").stdout
    assert tally(diff(project, notices=None)) == {"batches": 7, "equal": 7, "left_out": 2}
    assert last_compared(project) == [3, 4, 5, 6, 7, 8, 9]


def test_a_batch_that_on_shrink_keeps_is_left_out(project):
    project.orders(on_shrink="keep")
    build(project)
    remove(project, "id = 31")
    assert "  left out 1 batch: 1 kept by on_shrink\n" in project.mbplan("diff").stdout
    report = diff(project, [], ["orders shrunk 3-4"])
    assert tally(report) == {"batches": 8, "equal": 8, "left_out": 1}


def test_several_reasons_are_counted_apart(local):
    build(local)
    freeze(local)
    local.record("orders", 5, 6, "accepted", "--reason closed")
    assert "left out 3 batches: 2 frozen, 1 accepted\n" in local.mbplan("diff").stdout


def test_a_mark_of_current_does_not_outlast_the_next_edit(local):
    build(local)
    declare_current(local)
    local.orders(f"{ORDERS_SQL} where id > 1")
    assert tally(diff(local)) == {"batches": 9, "equal": 9}


def test_an_expired_batch_is_compared_again_once_its_rows_are_back(local):
    build(local)
    expire(local, 3)
    diff(local, [], ["orders shrunk 1-3"])
    local.load(1, 2)
    assert tally(diff(local)) == {"batches": 9, "equal": 9}


def test_accepting_a_difference_ends_the_gap(local):
    build(local)
    correct(local, "id = 31")
    diff(local, ["orders differs 3-4"])
    local.record("orders", 3, 4, "accepted", "--reason 'as it was reported'")
    assert tally(diff(local)) == {"batches": 8, "equal": 8, "left_out": 1}


def test_a_source_in_the_middle_of_a_reload_proposes_no_rebuild(local):
    local.orders(on_shrink="follow")
    build(local)
    remove(local)
    assert "9 with an input that is empty" in local.mbplan("diff").stdout
    local.mbplan("backfill --execute")
    assert local.warehouse.ids("orders") == order_ids(1, 10)


def test_so_does_an_empty_table_that_is_read_whole(local):
    local.source("known", "id integer")
    local.warehouse.insert("raw.known", [(n,) for n in order_ids(1, 10)])
    known = "{{ source('raw', 'known') }}"
    local.orders(f"{ORDERS_SQL} where id in (select id from {known})", on_shrink="follow")
    build(local)
    local.warehouse.execute("delete from raw.known")
    assert tally(diff(local)) == {"left_out": 9}
    assert "done 1-10" in states(local)


@pytest.mark.parametrize("settings", [{}, {"command": LOADER}])
def test_a_model_without_sql_is_skipped_and_the_others_are_compared(local, settings):
    without_sql(local, **settings)
    local.model("twin", f"select id, total, created_at as ordered_at from {SOURCE}")
    build(local, "--select twin")
    local.record("orders", 1, 10)
    assert "not compared, since it is not built from SQL" in local.mbplan("diff").stdout
    report = diff(local)
    assert pick(report["compared"], "model", "batches", "skipped") == [
        ("orders", 0, "it is not built from SQL"),
        ("twin", 9, None),
    ]
    assert pick(report["checked"], "by") == ["ledger", "diff"]


def test_a_model_that_was_never_built_is_skipped_and_stays_missing(project):
    project.load(1, 5)
    report = diff(project, ["orders missing 1-5"])
    assert pick(report["compared"], "batches", "skipped") == [(0, "its table does not exist")]
    assert project.warehouse.tables() == []
    assert project.labels("run")[0] == "2025-03-01"


def test_an_empty_table_with_no_history_still_gets_its_first_build(local):
    local.warehouse.execute("create table orders (id integer, total integer, ordered_at timestamp)")
    local.load(2, 5)
    assert "batches" not in tally(diff(local, ["orders missing 1-5"]))
    local.mbplan("run")
    assert local.warehouse.ids("orders") == order_ids(2, 5)


def test_a_table_that_was_dropped_is_a_gap_in_every_batch(local):
    build(local)
    local.warehouse.execute("drop table orders")
    assert "batches" not in tally(diff(local, ["orders drifted 1-11"]))
    expect(local, ["orders drifted 1-11"], flags="")


def test_a_range_in_which_no_batch_has_ended_is_not_called_equal(local):
    build(local)
    text = local.mbplan(f"diff {between(10, 12)}").stdout
    assert "not compared, since no batch has ended in that time" in text
