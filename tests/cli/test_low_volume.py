"""`low_volume`: a notice for a batch with far fewer rows than its like."""

import json
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from harness import march, pick
from stories import iso
from waits import WEEKDAYS, metric

DAY, HOUR = timedelta(days=1), timedelta(hours=1)
END = datetime(2025, 3, 12)  # A Wednesday.


def history(project, count, rows, step=DAY, zone="UTC", **settings):
    """Records `count` batches up to END. `rows` gives the rows for the start of each."""
    edges = [(END - step * n).replace(tzinfo=ZoneInfo(zone)) for n in range(count, -1, -1)]
    settings = {"low_volume": 0.5, "batch_size": "day" if step == DAY else "hour", **settings}
    project.track("clicks", begin=f"{edges[0]:%Y-%m-%d}", timezone=zone, **settings)
    project.now = iso(edges[-1])
    lines = [
        {"model": "clicks", "status": "success", "start": iso(start), "end": iso(end)}
        | {"as_of": iso(end), "rows": rows(start)}
        for start, end in zip(edges, edges[1:], strict=False)
        if iso(start) != iso(end)
    ]
    project.mbplan("import -", stdin="\n".join(map(json.dumps, lines)))


def but(usual, **odd):
    """As in but(100, mar10=3)."""
    return lambda start: odd.get(f"{start:%b}{start.day}".lower(), usual)


def low(project):
    notices = project.json("gaps")["notices"]
    return [notice["start"] for notice in notices if notice["kind"] == "low_volume"]


def test_a_batch_under_the_share_of_the_median_is_a_notice_and_no_gap(tracked):
    history(tracked, 60, but(100, mar10=49, mar11=50))
    (notice,) = tracked.assert_gaps([], [("low_volume", 10, 11)])["notices"]
    assert notice["detail"] == "49 rows, where the median of 8 earlier batches like it is 100"


def test_it_is_off_unless_set(tracked):
    history(tracked, 60, but(100, mar10=1))
    tracked.track("clicks", begin="2025-02-01")
    assert low(tracked) == []


def test_it_needs_four_batches_of_the_same_weekday(tracked):
    history(tracked, 29, but(100, mar10=1, mar11=1))
    assert low(tracked) == [march(11)]


def test_a_weekday_that_is_always_quiet_is_not_low(tracked):
    history(tracked, 60, lambda start: 5 if start.weekday() == 6 else 100)
    assert low(tracked) == []


def test_one_huge_batch_does_not_make_the_next_look_low(tracked):
    history(tracked, 60, but(100, mar3=100000))
    assert low(tracked) == []


def test_growth_does_not_make_the_past_look_low(tracked):
    history(tracked, 100, lambda start: 10 if start.month != 3 else 1000)
    assert low(tracked) == []


def test_only_the_last_eight_weeks_are_judged(tracked):
    history(tracked, 150, but(100, jan14=1, jan15=1))
    assert low(tracked) == ["2025-01-15T00:00:00Z"]


def test_days_off_are_neither_judged_nor_counted(tracked):
    calendar = {**WEEKDAYS, "holidays": ["2025-03-04", "2025-03-10"]}
    history(tracked, 36, but(100, mar4=1, mar8=1, mar10=1, mar11=1), calendar=calendar)
    (notice,) = tracked.assert_gaps([], [("low_volume", 11, 12)])["notices"]
    assert "median of 4" in notice["detail"]


def test_a_batch_that_is_unfinished_uncounted_or_accepted_is_not_judged(tracked):
    history(tracked, 60, but(100, mar9=1, mar10=None))
    tracked.record("clicks", 9, 10, "accepted", "--reason strike")
    tracked.now = march(12, "01:00")
    tracked.record("clicks", 12, 13, flags="--rows 1")
    tracked.now = march(13, "00:00")
    assert low(tracked) == []


def test_a_rebuild_with_the_usual_rows_ends_the_notice(tracked):
    history(tracked, 60, but(100, mar10=1))
    tracked.record("clicks", 10, 11, flags="--rows 90")
    assert low(tracked) == []


def test_a_young_hourly_model_goes_by_the_same_hour_of_any_day(tracked):
    def rows(start):
        return 2 if start.hour < 6 or (start.day, start.hour) == (11, 9) else 100

    history(tracked, 5 * 24, rows, HOUR)
    assert low(tracked) == [march(11, "09:00")]


def test_an_older_hourly_model_goes_by_weekday_and_local_hour_as_the_clock_changes(tracked):
    def rows(start):
        is_busy = start.weekday() == 0 and start.hour in (9, 10)
        return 100 if is_busy and (start.month, start.day, start.hour) != (3, 10, 10) else 10

    history(tracked, 35 * 24, rows, HOUR, "America/New_York")
    assert march(10, "14:00") in low(tracked)
    assert [start for start in low(tracked) if start >= march(5)] == [march(10, "14:00")]


def test_rows_that_never_reached_the_source_are_caught_in_a_coalesced_build(local):
    local.orders(low_volume=0.6, coalesce=31)
    local.load(1, 31)
    local.warehouse.execute("delete from raw.orders where id = 301")
    local.now = march(31, "12:00")
    local.mbplan("run")
    local.assert_gaps([], [("low_volume", 30, 31)], "--verify")
    assert metric(local, "low_volume_batches") == 1
    local.warehouse.path.unlink()
    local.assert_gaps([], [("low_volume", 30, 31)])


def test_history_and_each_form_of_the_report_show_it(tracked):
    history(tracked, 60, but(100, mar10=7))
    assert pick(tracked.json("history clicks")["low_volume"], "start") == [march(10)]
    reports = [f"report --peek --format {f}" for f in ("text", "json", "markdown", "html", "csv")]
    for command in "gaps", "history clicks", *reports:
        assert "7 rows, where the median" in tracked.mbplan(command).stdout, command


def test_a_dbt_model_goes_by_the_rows_that_dbt_reports(shop):
    shop.manifest.orders(begin="2025-01-25", meta={"mbplan": {"low_volume": 0.1}})
    shop.parse()
    shop.mbplan("backfill --execute")
    assert low(shop) == [march(1)]  # The stand-in writes as many rows as the day of the month.


def test_check_warns_that_it_has_no_effect_on_months(tracked):
    tracked.track("clicks", low_volume=0.5, batch_size="month")
    tracked.mbplan("check").complains("low_volume", "four")


@pytest.mark.parametrize("share", [-0.5, 1.5, "half"])
def test_check_names_the_file_of_a_share_that_is_none(tracked, share):
    tracked.track("clicks", low_volume=share)
    tracked.refuses("check", "mbplan.yml:6:", "low_volume")
