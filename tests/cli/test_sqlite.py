"""What is particular to SQLite: times kept as text or numbers, and a warehouse that is a file."""

import subprocess
import time

import pytest
from harness import PATIENCE, between, environment, march, order_ids, pick

# Each is the first or the last moment of 3 March, in UTC.
INSIDE = [
    "2025-03-03",
    "2025-03-03 00:00",
    "2025-03-03T00:00",
    "2025-03-03 00:00:00",
    "2025-03-03T00:00:00Z",
    "2025-03-03 00:00:00.000",
    "2025-03-02T12:00:00-12:00",
    "2025-03-03 14:00:00+14:00",
    "2025-03-03 23:59",
    "2025-03-03T23:59:59.999Z",
    "2025-03-03 23:59:59.999999",
    "2025-03-04T13:59:59+14:00",
    "2025-03-04 05:29:59 +05:30",
]
BEFORE = ["2025-03-02", "2025-03-02T23:59:59.999", "2025-03-03T13:59:59+14:00"]
AFTER = ["2025-03-04", "2025-03-04T00:00", "2025-03-04 00:00:00Z", "2025-03-03T12:00:00-12:00"]


def built_times(project):
    return project.warehouse.column("select ordered_at from orders order by id")


def load_times(project, times):
    project.warehouse.insert("raw.orders", [(n, 0, time) for n, time in enumerate(times)])


def test_text_times_in_every_spelling_land_in_their_window(local):
    load_times(local, BEFORE + INSIDE + AFTER)
    local.mbplan(f"run {between(3, 4)}")
    assert built_times(local) == INSIDE

    batches = local.json(f"run {between(2, 5)}")["batches"]
    assert pick(batches, "rows") == [len(BEFORE), len(INSIDE), len(AFTER)]
    assert built_times(local) == BEFORE + INSIDE + AFTER

    local.warehouse.execute("delete from raw.orders")
    local.mbplan(f"run {between(3, 4)}")
    assert built_times(local) == BEFORE + AFTER


def test_hourly_windows_follow_the_offset(local):
    local.orders(batch_size="hour")
    load_times(local, ["2025-03-03 07:30:00+02:00", "2025-03-03T05:59:59Z", "2025-03-03 06:00"])
    batches = local.json("run --start 2025-03-03T05 --end 2025-03-03T08")["batches"]
    assert pick(batches, "rows") == [2, 1, 0]


@pytest.mark.parametrize(
    "value",
    [
        "2025-03-03 12:00:00+00",
        "2025-03-03 12:00:00 UTC",
        "2025-3-3",
        "2025/03/03",
        "03/03/2025",
        "soon",
        1741003200000,
    ],
)
def test_a_time_that_sqlite_cannot_read_is_reported(local, value):
    load_times(local, ["2025-03-03 12:00:00", value])
    local.mbplan("run").complains("created_at", str(value))


@pytest.mark.parametrize(
    ("kind", "before", "first", "last", "after"),
    [
        ("date", "2025-03-02", "2025-03-03", "2025-03-03", "2025-03-04"),
        ("yyyymmdd", 20250302, 20250303, 20250303, 20250304),
        ("epoch_seconds", 1740959999, 1740960000, 1741046399, 1741046400),
        ("epoch_millis", 1740959999999, 1740960000000, 1741046399999, 1741046400000),
    ],
)
def test_event_time_types(local, kind, before, first, last, after):
    local.source("events", "id integer, at", "at", event_time_type=kind)
    local.orders(
        "select id, at as ordered_at from {{ source('raw', 'events') }}", event_time_type=kind
    )
    local.warehouse.insert("raw.events", enumerate([before, first, last, after]))
    for _ in range(2):
        assert "warning" not in local.mbplan(f"run {between(3, 4)}").stderr
        assert built_times(local) == [first, last]


def test_epoch_seconds_may_be_mixed_with_text(local):
    load_times(local, [1740959999, 1740960000, "2025-03-03 12:00", 1741046400])
    local.mbplan(f"run {between(3, 4)}")
    assert built_times(local) == [1740960000, "2025-03-03 12:00"]


def test_a_date_is_a_day_of_the_models_zone(local):
    local.source("days", "id integer, day date", "day")
    local.orders(
        "select id, day as ordered_at from {{ source('raw', 'days') }}", timezone="America/New_York"
    )
    local.warehouse.insert("raw.days", [(2, "2025-03-02"), (3, "2025-03-03"), (4, "2025-03-04")])
    for _ in range(2):
        local.mbplan(f"run {between(3, 4)}")
        assert local.warehouse.ids("orders") == [3]


def test_a_lookup_that_fails_is_not_taken_for_a_missing_table(local):
    content = b"This is not a database.\n" * 200
    local.warehouse.path.write_bytes(content)
    local.mbplan("run", code=3).complains("not a database")
    assert local.warehouse.path.read_bytes() == content
    assert local.attempts() == []


def test_a_deleted_warehouse_file_is_a_vanished_table(local):
    local.mbplan("run")
    local.warehouse.path.unlink()
    local.mbplan("run", code=3).complains("--full-refresh")


def test_a_mistyped_attachment_is_not_created(local):
    local.configure(targets={"dev": {**local.warehouse.target(), "attach": {"raw": "rwa.db"}}})
    local.mbplan("run", code=3).complains("rwa.db")
    assert not (local.root / "rwa.db").exists()


def test_table_names_are_looked_up_without_regard_to_case(local):
    local.warehouse.execute("create table ORDERS (ID, TOTAL, ORDERED_AT)")
    local.warehouse.insert("orders", [(1, 1, "2025-03-01 08:00:00")])
    local.load(1, 5)
    local.mbplan("run")
    assert local.warehouse.ids("orders") == [1, *order_ids(4, 5)]


@pytest.fixture
def busy(local):
    """A run that has recorded its batch of 2 March as running, and whose query never ends."""
    local.load(1, 5)
    local.mbplan("run")
    local.orders(
        "with recursive endless(n) as (select 1 union all select n + 1 from endless)\n"
        "select id, total, created_at as ordered_at from {{ source('raw', 'orders') }}\n"
        "where (select max(n) from endless) > 0"
    )
    argv = local.argv(f"run {between(2, 3)}")
    with subprocess.Popen(argv, cwd=local.root, env=environment()) as process:
        try:
            deadline = time.monotonic() + PATIENCE
            while "running" not in local.mbplan(f"history orders {between(2, 3)}").stdout:
                assert process.poll() is None
                assert time.monotonic() < deadline
                time.sleep(0.01)
            local.orders()
            yield process
        finally:
            process.kill()


def test_a_running_batch_is_no_gap_and_its_model_is_held(local, busy):
    local.assert_gaps([])
    local.mbplan("run", code=3).complains("orders", "another")
    assert busy.poll() is None


def test_a_batch_whose_process_died_is_failed_and_keeps_its_rows(local, busy):
    busy.kill()
    busy.wait()
    local.assert_gaps([("failed", 2, 3)])
    assert local.warehouse.ids("orders") == order_ids(1, 5)
    assert pick(local.json("backfill --execute")["batches"], "start") == [march(2)]
    local.assert_gaps([])
