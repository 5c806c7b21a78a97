"""Limits on a diff, and the order in which they let batches have their turn."""

import pytest
from diffs import correct, diff, last_compared, tally
from harness import BROKEN_SQL, ORDERS_SQL, march, pick
from stories import arrive, build, expect, spans

# No query is this quick, and the first batch is always begun.
INSTANT = "0.000001s"


def turn(project, batches, code=0):
    """The days that one limited diff compares."""
    project.mbplan(f"diff --max-batches {batches}", code)
    return last_compared(project)


@pytest.mark.parametrize("threads", [1, 3])
def test_max_batches_stops_there_and_says_what_is_left(project, threads):
    build(project)
    report = diff(project, flags=f"--max-batches 4 --threads {threads}")
    assert tally(report) == {"batches": 4, "equal": 4, "not_reached": 5}
    assert pick(report["checked"], "by", "partial") == [("diff", True)]
    assert "8 batches were not reached" in project.mbplan("diff --max-batches 1").stdout


def test_limited_diffs_go_through_all_history_and_then_start_again(local):
    build(local)
    assert [turn(local, 4) for _ in range(4)] == [
        [1, 2, 3, 4],
        [5, 6, 7, 8],
        [1, 2, 3, 9],
        [4, 5, 6, 7],
    ]


def test_the_turns_go_round_all_models(local):
    local.model("twin", ORDERS_SQL)
    build(local)
    reports = [diff(local, flags="--max-batches 6") for _ in range(4)]
    assert [pick(report["compared"], "batches") for report in reports] == [
        [6, 0],
        [3, 3],
        [0, 6],
        [6, 0],
    ]


def test_suspects_go_before_batches_that_were_never_compared(local):
    local.orders(f"{ORDERS_SQL} where id % 10 < 5")
    build(local)
    arrive(local, 7)
    local.record("orders", 5, 6, "stale")
    expect(local, ["orders stale 5-6", "orders late 7-8"])
    assert turn(local, 3) == [1, 5, 7]


def test_a_suspect_of_a_later_model_goes_first_too(local):
    local.model("twin", ORDERS_SQL)
    build(local)
    local.record("twin", 5, 6, "stale")
    assert pick(diff(local, flags="--max-batches 1")["compared"], "batches") == [0, 1]


def test_gaps_that_a_diff_cannot_end_do_not_use_up_every_night(local):
    build(local)
    correct(local, "id = 10")
    local.record("orders", 2, 3, "failed")
    assert [turn(local, 2, code=1) for _ in range(3)] == [[1, 2], [3, 4], [5, 6]]


def test_nor_does_a_batch_whose_query_fails(local):
    build(local)
    local.orders(BROKEN_SQL)
    assert [turn(local, 3, code=3) for _ in range(2)] == [[1, 2, 4], [5, 6, 7]]


def test_batches_that_are_left_out_cost_nothing(local):
    build(local)
    local.record("orders", 1, 4, "accepted", "--reason closed")
    assert turn(local, 2) == [4, 5]


def test_a_budget_that_is_spent_at_once_still_gets_one_batch_further(project):
    build(project)
    for day in 1, 2:
        report = diff(project, flags=f"--budget {INSTANT} --threads 1")
        assert tally(report) == {"batches": 1, "equal": 1, "not_reached": 8}
        assert last_compared(project) == [day]


def test_the_tighter_of_two_limits_holds(local):
    build(local)
    assert tally(diff(local, flags="--budget '2 hours' --max-batches 2"))["batches"] == 2
    assert tally(diff(local, flags=f"--budget {INSTANT} --max-batches 2"))["batches"] == 1


def test_the_nightly_report_gets_to_an_old_difference_in_its_turn(local):
    local.orders(verify_window="2 days")
    build(local)
    correct(local, "id = 31")
    for hour in "14:00", "15:00":
        text = local.mbplan(f"report --diff {INSTANT}", now=march(10, hour)).stdout
        assert "Compared 1 batch with a rebuild." in text
    report = local.json(f"report --verify --diff {INSTANT}", code=1, now=march(10, "16:00"))
    assert spans(report["gaps"]) == ["orders differs 3-4"]
    assert pick(report["gaps"], "new") == [True]


def test_days_of_failing_batches_hide_no_difference_behind_them(local):
    local.orders(batch_size="hour")
    build(local)
    is_early = "'{{ model.batch.event_time_start }}' < '2025-03-04'"
    local.orders(f"{ORDERS_SQL} limit abs(-9223372036854775807 - ({is_early}))", batch_size="hour")
    correct(local, "id = 70")
    report = local.json("diff --budget 1h", code=3)
    assert len(report["differences"]) == 1
    assert "not_reached" not in tally(report)


def test_a_diff_with_a_clock_that_was_ahead_dates_no_later_one(local):
    build(local)
    local.mbplan("diff --end 2025-03-03", now=march(30))
    assert turn(local, 3) == [1, 2, 3]
    local.now = march(10, "18:00")
    assert "3 of 9 batches, 5 h" in local.mbplan("status").stdout
