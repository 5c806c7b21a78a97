"""`calendar`: on a day off an empty batch is expected. 1 March 2025 is a Saturday."""

import pytest
from harness import march, pick
from stories import copy_in, copy_of, expect, obey, states, without_sql
from waits import FILE, WEEKDAYS, land, outcome


@pytest.mark.parametrize("expect_rows", [False, True])
def test_an_empty_day_off_is_neither_a_gap_nor_a_notice(local, expect_rows):
    local.orders(calendar={**WEEKDAYS, "holidays": ["2025-03-03"]}, expect_rows=expect_rows)
    local.load(4, 5)
    local.mbplan("run")
    expect(local)
    assert "day off" in local.mbplan("history orders").stdout
    assert pick(local.json("status")["models"], "gap_batches") == [0]
    assert local.json("report")["notices"] == []


def test_an_empty_working_day_still_is_one(local):
    local.orders(calendar={"days": ["monday", "tue", "wednesday"]})
    local.load(4, 5)
    local.mbplan("run")
    expect(local, notices=["orders empty 3-4"])
    local.orders(calendar=WEEKDAYS, expect_rows=True)
    report = expect(local, ["orders empty 3-4"])
    local.load(3, 3)
    obey(local, report)


def test_holidays_alone_leave_the_weekend_at_work(tracked):
    tracked.track("clicks", calendar={"holidays": ["2025-03-04", "2025-03-02"]})
    tracked.record("clicks", 1, 5, flags="--rows 0")
    tracked.assert_gaps([], [("empty", 1, 2), ("empty", 3, 4)])


def test_a_day_off_that_was_never_built_is_missing(tracked):
    tracked.track("clicks", calendar=WEEKDAYS)
    tracked.record("clicks", 3, 5)
    tracked.assert_gaps([("missing", 1, 3)])


def test_rows_on_a_day_off_are_built(local):
    local.orders(calendar=WEEKDAYS)
    local.load(1, 5)
    local.mbplan("run")
    assert states(local)[0] == "done 1-5"


def test_a_child_does_not_inherit_the_calendar(local):
    local.orders(calendar=WEEKDAYS)
    local.model("child", copy_of("orders"))
    local.load(3, 5)
    local.mbplan("run")
    expect(local, notices=["child empty 1-3"])


def test_a_batch_with_any_working_day_in_it_is_no_day_off(tracked):
    tracked.track("clicks", calendar=WEEKDAYS, batch_size="week", begin="2025-03-03")
    tracked.now = march(11)
    tracked.record("clicks", 3, 10, flags="--rows 0")
    tracked.assert_gaps([], [("empty", 3, 10)])


def test_the_days_of_hourly_batches_are_those_of_the_zone_as_its_clock_changes(tracked):
    zone = {"timezone": "America/New_York", "batch_size": "hour", "begin": "2025-03-07"}
    tracked.track("clicks", calendar=WEEKDAYS, **zone)
    tracked.now = march(11, "04:00")
    tracked.record("clicks", 7, 11, flags="--rows 0")
    assert pick(tracked.json("gaps")["notices"], "start", "end") == [
        (march(7, "05:00"), march(8, "05:00")),
        (march(10, "04:00"), march(11, "04:00")),
    ]


def test_adopt_takes_a_day_off_without_rows_for_empty(local):
    without_sql(local, calendar=WEEKDAYS, expect_rows=True)
    local.now = march(11, "12:00")
    local.load(3, 7)
    local.load(10, 11)
    copy_in(local)
    local.mbplan("adopt")
    assert "empty 8-10" in states(local)
    expect(local)


def test_a_day_off_waits_until_a_later_batch_is_ready(local):
    local.orders(calendar=WEEKDAYS, wait_for=FILE)
    assert outcome(local, "run --due", now=march(4)) == ["orders waiting 1 2 3"]
    local.now = march(4, "06:00")
    expect(local, notices=None, flags="")
    land(local, 3)
    assert outcome(local, "run --due") == ["orders success 1 2 3"]


def test_a_command_is_told_of_a_day_off(local):
    local.orders(calendar=WEEKDAYS, wait_for={"command": 'test -n "$MBPLAN_DAY_OFF"'})
    assert outcome(local) == ["orders success 1 2", "orders waiting 3 4 5"]


def test_a_day_off_that_was_built_is_not_rebuilt_without_its_file(local):
    local.orders(calendar=WEEKDAYS, wait_for=FILE, lookback=3)
    land(local, 1, 2, 3)
    local.mbplan("run --due", now=march(3))
    (local.root / "landed/2025-03-01").unlink()
    assert outcome(local, "run --due", now=march(4)) == ["orders waiting 1", "orders success 2 3"]


def test_inputs_are_awaited_on_a_day_off(local):
    local.orders(calendar=WEEKDAYS, wait_for="inputs")
    assert outcome(local, now=march(3))[0] == "orders waiting 1 2 3"


@pytest.mark.parametrize(("holidays", "day"), [([], 11), (["2025-03-10"], 12)])
def test_the_timeout_of_a_wait_stands_still_on_days_off(local, holidays, day):
    local.orders(calendar={**WEEKDAYS, "holidays": holidays}, wait_for=FILE)
    land(local, 3, 4, 5, 6, 10, 11)
    local.mbplan("run --due", now=march(day))
    local.now = march(day - 1, "23:59")
    expect(local, notices=None, flags="")
    local.now = march(day)
    expect(local, ["orders waiting 7-8"], None, flags="")


def test_min_rows_skips_a_day_off(local):
    local.orders(calendar=WEEKDAYS, audits=[{"min_rows": 1}])
    local.load(4, 5)
    assert outcome(local, code=1) == ["orders success 1 2", "orders failed 3", "orders success 4 5"]


def test_a_dbt_model_takes_its_calendar_from_meta(shop):
    shop.manifest.orders(meta={"mbplan": {"calendar": WEEKDAYS}})
    shop.parse()
    shop.script(rows=0)
    shop.mbplan("backfill --execute")
    shop.assert_gaps([], [("empty", 3, 5)])


@pytest.mark.parametrize(
    ("calendar", "words"),
    [
        ("{days: []}", "at least one day"),
        ("{days: [mon, tues]}", "tues"),
        ("{holidays: [2025-02-30]}", "a date"),
        ("{holidays: ['2025-03-03 12:00']}", "a date"),
        ("{day: [mon]}", "days"),
        ("weekdays", "calendar"),
    ],
)
def test_check_names_the_file_and_line_of_a_mistake(tracked, calendar, words):
    head = "models:\n  clicks:\n    begin: 2025-03-01\n    batch_size: day\n"
    tracked.write("mbplan.yml", f"{head}    calendar: {calendar}\n")
    tracked.refuses("check", "mbplan.yml:5:", words)
