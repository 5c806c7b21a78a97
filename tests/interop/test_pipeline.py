"""May 2025 in the life of share/pipeline, played by its own cron line.

The tests that take `shop` are the chapters of one story, and share its project.
"""

import csv
import os
import re
import shlex
import shutil
from collections import Counter
from decimal import Decimal

import pytest
from environments import installed
from harness import REPOSITORY, Project, pick
from walks import replay

EXAMPLE = REPOSITORY / "share/pipeline"


def may(day):
    return f"2025-05-{day:02}"


class Pipeline(Project):
    def __init__(self, root):
        super().__init__(root)
        shutil.copytree(EXAMPLE, root, dirs_exist_ok=True)
        (line,) = (root / "crontab").read_text().splitlines()
        self.cron = line.split(None, 5)[5].replace("/srv/pipeline", shlex.quote(str(root)))

    def tick(self, now, code=0):
        """Runs the cron line away from the project, as cron does. Returns what cron would mail."""
        self.now = now
        return self.paste(f"cd / && {self.cron}", code).output

    def deliver(self, *days):
        self.spawn(["./deliver", *map(may, days)])

    def add_line(self, day, line):
        with (self.root / f"landing/{may(day)}.csv").open("a") as file:
            file.write(f"{line}\n")

    def morning_after(self, day):
        """An ordinary day's file comes, and is taken through without a word."""
        self.deliver(day)
        assert self.tick(f"{may(day + 1)}T06:00") == ""

    def query(self, sql):
        shown = self.spawn(["duckdb", "-readonly", "-csv", "-noheader", "shop.duckdb", sql])
        return sorted(map(tuple, csv.reader(shown.stdout.splitlines())))

    def builds(self, model):
        """The start of each batch that was built, once for each time."""
        attempts = self.json(f"history {model}")["attempts"]
        return sorted(item["start"][:13] for item in attempts if item["status"] == "success")

    def assert_verdict(self, gaps=(), notices=(), flags=""):
        """Asserts each gap and notice as (model, kind, first hour, batches). Returns them all."""
        report = self.json(f"gaps {flags}", code=1 if gaps else 0)
        for key, expected in ("gaps", gaps), ("notices", notices):
            found = pick(report[key], "model", "kind", "start", "batches")
            assert [(m, kind, start[5:13], n) for m, kind, start, n in found] == list(expected)
        return report

    def sales(self, last):
        """What the files say, up to that day."""
        for path in sorted(self.root.glob("landing/*.csv")):
            if path.stem <= may(last):
                for number, time, store, amount in csv.reader(path.read_text().splitlines()[1:]):
                    yield number, time, store.upper(), amount

    def region(self, store):
        regions = dict(csv.reader((self.root / "stores.csv").read_text().splitlines()))
        return regions.get(store, "NULL")

    def assert_tables(self, last):
        """The hourly and daily tables are just what the files add up to."""
        counts, totals = Counter(), Counter()
        for _, time, store, amount in self.sales(last):
            key = time[:10], self.region(store)
            counts[key] += 1
            totals[key] += Decimal(amount)
        assert self.query("from hourly_sales") == sorted(self.sales(last))
        assert self.query("from daily_revenue") == sorted(
            (*key, str(counts[key]), str(totals[key])) for key in counts
        )


@pytest.fixture(scope="module", autouse=True)
def duckdb():
    folder = installed("duckdb-cli")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        patch.setenv("LD_LIBRARY_PATH", str(folder / "lib"))
        yield


@pytest.fixture(scope="module")
def shop(root):
    return Pipeline(root)


def test_the_readme_shows_what_the_program_prints(tmp_path):
    (tmp_path / "copy").mkdir()
    assert replay(Pipeline(tmp_path / "copy"), EXAMPLE / "README.md") == 9


def test_an_outage_over_the_first_weekend_is_made_up_for(tmp_path):
    """DuckDB 1.5.1 errs on min() over an empty window that lies between old rows and new ones."""
    (tmp_path / "copy").mkdir()
    shop = Pipeline(tmp_path / "copy")
    shop.deliver(1)
    shop.morning_after(2)
    shop.morning_after(5)
    shop.assert_verdict()
    shop.assert_tables(5)


def test_a_failed_batch_is_rebuilt_by_the_tick_that_ends_an_outage(tmp_path):
    (tmp_path / "copy").mkdir()
    shop = Pipeline(tmp_path / "copy")
    shop.morning_after(1)
    shop.mbplan(f"record daily_revenue --start {may(1)} --end {may(2)} --status failed")
    shop.deliver(2)
    assert shop.tick("2025-05-05T06:00") == ""
    shop.assert_verdict()
    shop.assert_tables(2)


def test_a_file_that_is_some_hours_late_is_waited_for_and_is_no_gap(shop):
    shop.mbplan("check", now="2025-05-01T00:00")
    for now in "2025-05-01T12:00", "2025-05-02T00:00", "2025-05-02T11:55":
        assert shop.tick(now) == ""
        shop.assert_verdict()
    assert shop.builds("raw_sales") == []

    shop.deliver(1)
    assert shop.tick("2025-05-02T12:00") == ""
    shop.assert_verdict()
    shop.assert_tables(1)


def test_a_tick_with_nothing_new_builds_nothing(shop):
    before = (shop.root / "shop.duckdb").read_bytes()
    for now in "2025-05-02T12:05", "2025-05-02T13:00":
        assert shop.tick(now) == ""
    assert shop.builds("raw_sales") == shop.builds("daily_revenue") == ["2025-05-01T00"]
    assert (shop.root / "shop.duckdb").read_bytes() == before


def test_nobody_waits_for_a_weekend_and_it_is_neither_gap_nor_notice(shop):
    shop.morning_after(2)
    for now in "2025-05-04T00:00", "2025-05-05T00:00", "2025-05-05T18:00":
        assert shop.tick(now) == ""
        shop.assert_verdict()
    assert "2025-05-04T00" in shop.builds("daily_revenue")
    shop.morning_after(5)
    shop.assert_tables(5)


def test_a_file_that_is_days_late_becomes_a_gap_and_holds_up_no_other_day(shop):
    overdue = ("raw_sales", "waiting", "05-06T00", 1)
    shop.tick("2025-05-07T11:55")
    shop.assert_verdict()
    shop.tick("2025-05-07T12:00")
    report = shop.assert_verdict([overdue])
    assert (report["backfills"], pick(report["decisions"], "model")) == ([], ["raw_sales"])

    shop.morning_after(7)
    shop.morning_after(8)
    held = [("hourly_sales", "waiting", "05-06T00", 24), ("daily_revenue", "waiting", *overdue[2:])]
    shop.assert_verdict([overdue, *held])
    shop.assert_tables(8)

    shop.deliver(6)
    assert shop.tick("2025-05-09T15:00") == ""
    shop.assert_verdict()
    shop.assert_tables(8)


def test_bad_rows_stay_out_until_the_file_is_corrected(shop):
    shop.morning_after(9)
    shop.tick("2025-05-12T06:00")
    shop.deliver(12)
    good = sorted(shop.sales(12))
    shop.add_line(12, "7,2025-05-12 10:15:00,york,")
    shop.add_line(12, "2025051245,2025-05-12 15:00:00,leeds,1.00")
    failed = [("hourly_sales", "failed", f"05-12T{hour}", 1) for hour in (10, 15)]

    # It is tried again after five minutes, and then after ten.
    for time, code in ("06:00", 1), ("06:05", 1), ("06:10", 0), ("06:15", 1):
        mail = shop.tick(f"2025-05-13T{time}", code)
        assert ("audit not_null(store, amount)" in mail) == ("audit unique(id)" in mail) == code
        assert shop.query("from hourly_sales") == [
            row for row in good if not re.match("2025-05-12 1[05]", row[1])
        ]
        assert shop.query("from daily_revenue where day = '2025-05-12'") == []
        shop.assert_verdict(failed)

    shop.deliver(12)
    shop.mbplan(f"backfill -s raw_sales --start {may(12)} --end {may(13)} --children --execute")
    shop.assert_verdict()
    shop.assert_tables(12)


def test_a_file_that_cannot_be_loaded_changes_nothing_and_is_tried_again(shop):
    shop.deliver(13)
    shop.add_line(13, "8,2025-05-01 10:15:00,york,1.00")
    assert "has a sale of another day" in shop.tick("2025-05-14T06:00", 1)
    shop.assert_verdict([("raw_sales", "failed", "05-13T00", 1)])
    assert shop.query("select count(*) from raw_sales") == [(str(len(list(shop.sales(12)))),)]

    shop.deliver(13)
    assert shop.tick("2025-05-14T06:05") == ""
    shop.assert_verdict()
    shop.assert_tables(13)


def test_one_tick_makes_up_for_an_outage_of_a_week(shop):
    shop.deliver(14, 15, 16, 19, 20)
    shop.now = "2025-05-21T06:00"
    gaps = shop.json("gaps", code=1)["gaps"]
    assert ("raw_sales", "missing", 7) in pick(gaps, "model", "kind", "batches")

    assert shop.tick(shop.now) == ""
    shop.assert_verdict()
    shop.assert_tables(20)


def test_an_unknown_store_is_let_through_with_a_warning(shop):
    shop.deliver(21)
    shop.add_line(21, "9,2025-05-21 10:15:00,hull,3.00")
    assert "known_stores" in shop.tick("2025-05-22T06:00")
    shop.assert_verdict(notices=[("daily_revenue", "audit", "05-21T00", 1)])
    shop.assert_tables(21)

    shop.write("stores.csv", (shop.root / "stores.csv").read_text() + "HULL,east\n")
    shop.mbplan(f"run --select daily_revenue --start {may(21)} --end {may(22)}")
    shop.morning_after(22)
    shop.assert_verdict()
    shop.assert_tables(22)


def test_nobody_waits_for_a_holiday(shop):
    shop.morning_after(23)
    assert shop.tick("2025-05-27T18:00") == ""
    shop.assert_verdict()
    assert "2025-05-26T00" in shop.builds("daily_revenue")
    shop.morning_after(27)
    shop.morning_after(28)


THIN = ("raw_sales", "low_volume", "05-29T00", 1)


def test_a_thin_day_is_a_notice(shop):
    shop.deliver(29)
    path = shop.root / "landing/2025-05-29.csv"
    path.write_text("".join(path.read_text().splitlines(keepends=True)[::3]))
    shop.tick("2025-05-30T06:00")
    (notice,) = shop.assert_verdict(notices=[THIN])["notices"]
    assert notice["detail"] == "24 rows, where the median of 4 earlier batches like it is 72"


def test_the_month_is_built_once_when_it_has_ended_and_its_last_file_has_come(shop):
    for now in "2025-05-31T23:55", "2025-06-01T00:00":
        assert shop.tick(now) == ""
        assert shop.builds("monthly_revenue") == []
    assert "waiting" in pick(shop.json("history monthly_revenue")["states"], "state")

    shop.deliver(30)
    for now in "2025-06-01T09:00", "2025-06-01T09:05", "2025-06-02T00:00", "2025-06-02T12:00":
        assert shop.tick(now) == ""
        assert shop.builds("monthly_revenue") == ["2025-05-01T00"]

    totals = Counter()
    for _, _, store, amount in shop.sales(31):
        totals["2025-05-01", shop.region(store)] += Decimal(amount)
    assert shop.query("from monthly_revenue") == sorted((*k, str(v)) for k, v in totals.items())
    shop.assert_tables(31)


def test_a_look_at_the_tables_finds_nothing_more(shop):
    shop.assert_verdict(notices=[THIN], flags="--verify")
    assert shop.json("diff --select daily_revenue+")["differences"] == []
