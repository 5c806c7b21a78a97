"""A batch that equals a rebuild is done, whatever it was, and has a new baseline."""

import pytest
from diffs import assert_all_equal, correct, diff, differing, repair
from harness import ORDERS_SQL, between, march, pick
from stories import (
    COLUMNS,
    arrive,
    build,
    copy_in,
    copy_of,
    expect,
    remove,
    rows,
    set_source,
    states,
)

# Leaves out the rows that arrive() adds.
FILTERED_SQL = f"{ORDERS_SQL} where id % 10 < 5"


def late(project):
    arrive(project, 3)


def stale(project):
    project.record("orders", 3, 4, "stale")


def outdated(project):
    project.orders(f"{FILTERED_SQL} and id > 0", rebuild_on_change=True)


def shrunk(project):
    remove(project, "id = 37")


def drifted(project):
    arrive(project, 3, number=2)
    copy_in(project, "id = 32")


def builds(project):
    return [entry for entry in project.attempts() if entry["origin"] == "run"]


@pytest.mark.parametrize("doubt", [late, stale, outdated, shrunk, drifted])
def test_an_equal_batch_is_done_without_a_rebuild(project, doubt):
    project.orders(FILTERED_SQL)
    arrive(project, 3, number=7)
    build(project)
    before = builds(project)
    doubt(project)
    assert pick(project.json("gaps --verify", code=1)["gaps"], "kind") == [doubt.__name__]
    assert_all_equal(project)
    assert states(project)[0] == "done 1-10"
    expect(project)
    assert builds(project) == before


def test_a_partial_batch_that_missed_nothing_is_done(project):
    project.load(1, 6)
    project.mbplan("run", now=march(3, "12:00"))
    project.now = march(7)
    project.mbplan(f"run {between(4, 7)}")
    expect(project, ["orders partial 3-4"], flags="")
    assert_all_equal(project, 6)
    assert states(project)[0] == "done 1-7"


def test_missing_batches_that_something_else_filled_are_done_or_empty(project):
    project.warehouse.execute(f"create table orders ({COLUMNS})")
    project.load(1, 3)
    copy_in(project)
    expect(project, ["orders missing 1-5"], flags="")
    assert_all_equal(project, 4, ["orders empty 4-5"])
    assert states(project)[:2] == ["done 1-4", "empty 4-5"]
    assert set(pick(project.attempts(), "status", "origin")) == {("success", "diff")}
    expect(project, [], ["orders empty 4-5"])


def test_a_batch_that_was_never_built_stays_missing_and_one_filled_wrongly_differs(local):
    local.warehouse.execute(f"create table orders ({COLUMNS})")
    local.load(1, 4)
    copy_in(local, "total <> 2 and id <> 31")
    report = diff(local, ["orders missing 2-3", "orders differs 3-4"])
    assert differing(report) == ["orders 2-3", "orders 3-4"]
    repair(local, report)
    assert rows(local) == rows(local, "raw.orders")


def test_a_failed_batch_stays_failed_though_it_is_equal(local):
    build(local)
    local.record("orders", 3, 4, "failed")
    assert differing(diff(local, ["orders failed 3-4"])) == []


def test_an_empty_batch_is_still_a_gap_under_expect_rows(local):
    local.orders(f"{ORDERS_SQL} where total <> 3", expect_rows=True)
    build(local)
    assert differing(diff(local, ["orders empty 3-4"], notices=None)) == []


def test_an_edit_costs_a_rebuild_only_where_it_changes_rows(project):
    project.model("child", copy_of("orders"))
    build(project)
    project.orders(
        ORDERS_SQL.replace("total", "case when id = 51 then 0 else total end as total"),
        rebuild_on_change=True,
    )
    diff(project, ["orders differs 5-6"])
    assert project.labels("backfill --execute") == ["2025-03-05"] * 2
    assert_all_equal(project)


def test_a_child_that_its_parents_rebuild_did_not_change_is_no_longer_stale(project):
    project.model("child", "select id, ordered_at from {{ ref('orders') }}")
    build(project)
    correct(project, "id = 31")
    project.mbplan(f"run --select orders {between(3, 4)}")
    expect(project, ["child stale 3-4"])
    assert_all_equal(project)
    expect(project)


def test_a_proof_of_the_parent_makes_no_child_stale(local):
    local.model("child", copy_of("orders"))
    build(local)
    stale(local)
    assert_all_equal(local, flags="--select orders")
    expect(local)


def test_the_counts_of_the_proof_are_the_new_baseline(local):
    local.orders(FILTERED_SQL)
    build(local)
    late(local)
    assert_all_equal(local)
    arrive(local, 3, number=6)
    (gap,) = expect(local, ["orders late 3-4"])["gaps"]
    assert "4 rows, 3 when compared" in gap["detail"]


def test_so_are_its_checksums(local):
    set_source(local, checksum=True)
    local.orders(ORDERS_SQL.replace("total", "1 as total"), checksum=True)
    build(local)
    correct(local, "id = 31")
    expect(local, ["orders late 3-4"])
    assert_all_equal(local)
    expect(local)
    correct(local, "id = 31", "orders")
    expect(local, ["orders drifted 3-4"])


def test_a_diff_that_finds_nothing_new_does_not_grow_the_ledger(local):
    build(local)
    correct(local, "id = 31")
    stale(local)
    local.record("orders", 5, 6, "stale")
    diff(local, ["orders differs 3-4"])
    before = len(local.mbplan("export").stdout.splitlines())
    local.now = march(10, "14:00")
    diff(local, ["orders differs 3-4"])
    assert len(local.mbplan("export").stdout.splitlines()) == before


def build_and_correct_a_parent(project):
    project.model("child", copy_of("orders"))
    build(project)
    correct(project, "id = 31")
    assert differing(project.json("diff", code=1)) == ["orders 3-4"]


def test_a_parent_that_was_mended_by_hand_leaves_its_child_stale(project):
    build_and_correct_a_parent(project)
    correct(project, "id = 31", "orders")
    diff(project, flags="--select orders")
    expect(project, ["child stale 3-4"])


def test_the_same_diff_proves_a_child_that_was_mended_too(local):
    build_and_correct_a_parent(local)
    for table in "orders", "child":
        correct(local, "id = 31", table)
    assert_all_equal(local)
    expect(local)


def test_a_difference_that_went_away_by_itself_makes_nothing_stale(local):
    build_and_correct_a_parent(local)
    local.warehouse.execute("update raw.orders set total = 3 where id = 31")
    diff(local, flags="--select orders")
    expect(local)


def test_a_difference_can_be_ended_by_a_proof_though_it_was_marked_current(local):
    build(local)
    correct(local, "id = 31")
    diff(local, ["orders differs 3-4"])
    local.record("orders", 3, 4, "current")
    correct(local, "id = 31", "orders")
    assert_all_equal(local)


def test_the_verdict_names_a_difference_that_is_within_reach(local):
    build(local)
    correct(local, "id = 91")
    diff(local, code=1)
    assert "1 model differs from a rebuild within reach" in local.mbplan("gaps").stdout
