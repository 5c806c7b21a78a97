"""`event_time_zone`: timestamps that have no zone, and are not in UTC."""

import pytest
from harness import Project, between, march, pick

COLUMNS = "id integer, total integer, created_at timestamp"
# India is five and a half hours ahead, so these are the edges of 1 and 2 March in UTC.
EDGES = [
    (1, 0, "2025-03-01 05:29:59"),
    (10, 0, "2025-03-01 05:30:00"),
    (11, 0, "2025-03-02 05:29:59"),
    (20, 0, "2025-03-02 05:30:00"),
    (21, 0, "2025-03-03 05:29:59"),
    (30, 0, "2025-03-03 05:30:00"),
]


def in_india(root, warehouse, **settings):
    project = Project(root, warehouse)
    project.now = march(2, "23:59")
    project.source("orders", COLUMNS, "created_at", event_time_zone="Asia/Kolkata")
    project.orders(event_time_zone="Asia/Kolkata", **settings)
    warehouse.insert("raw.orders", EDGES)
    return project


def test_a_source_in_local_time_is_read_and_verified_by_its_own_clock(root, warehouse):
    project = in_india(root, warehouse)
    assert pick(project.json("run")["batches"], "rows", "stray_rows") == [(2, 0), (2, 0)]
    assert warehouse.ids("orders") == [10, 11, 20, 21]

    project.now = march(5, "12:00")
    project.mbplan(f"run {between(3, 6)}")
    project.assert_gaps([], [("empty", 4, 5)], "--verify")
    warehouse.insert("raw.orders", [(12, 0, "2025-03-02 03:00:00")])
    project.assert_gaps([("late", 1, 2)], [("empty", 4, 5)], "--verify")
    project.mbplan("backfill --execute")
    project.assert_gaps([], [("empty", 4, 5)], "--verify")
    assert warehouse.ids("orders") == [10, 11, 12, 20, 21, 30]


def test_a_table_in_local_time_is_replaced_and_refreshed_by_its_own_clock(root, warehouse):
    project = in_india(root, warehouse)
    project.mbplan("run")
    warehouse.execute("update raw.orders set id = id + 100")
    project.mbplan(f"run {between(2, 3)}")
    assert warehouse.ids("orders") == [10, 11, 120, 121]

    warehouse.execute("update raw.orders set id = id + 100")
    project.orders(event_time_zone="Asia/Kolkata", frozen_before="2025-03-02")
    project.mbplan("run --full-refresh")
    assert warehouse.ids("orders") == [10, 11, 220, 221]


def test_a_script_goes_by_the_same_clock(root, warehouse):
    project = in_india(root, warehouse)
    script = project.mbplan("plan --format sql").stdout
    for _ in range(2):
        assert warehouse.run_script(script).returncode == 0
        assert warehouse.ids("orders") == [10, 11, 20, 21]


@pytest.mark.parametrize(
    "dialect", ["postgres", "duckdb", "trino", "snowflake", "bigquery", "redshift", "databricks"]
)
def test_every_dialect_converts_the_bounds_and_says_what_it_assumed(root, sqlite, dialect):
    script = in_india(root, sqlite).mbplan(f"plan --format sql --dialect {dialect}").stdout
    assert "'2025-03-02 05:30:00'" in script
    assert "2025-03-02 00:00:00" not in script
    assert "raw.orders.created_at is taken to be a timestamp without a zone" in script


def test_in_sqlite_only_a_time_without_an_offset_is_local(root, sqlite):
    project = in_india(root, sqlite)
    on_the_second = ["2025-03-02", "2025-03-02T00:00Z", "2025-03-01 19:00-05:00", 1740873600]
    on_the_first = ["2025-03-02T00:00", "2025-03-02 08:59+09:00"]
    sqlite.insert("raw.orders", [(0, 0, time) for time in on_the_second + on_the_first])
    assert pick(project.json("run")["batches"], "rows") == [4, 6]
    project.assert_gaps([], flags="--verify")


def test_a_column_with_a_zone_keeps_it_whatever_the_project_says(root, postgres):
    project = Project(root, postgres)
    settings = {"event_time_type": "timestamp", "event_time_zone": "Asia/Tokyo"}
    project.source("orders", f"{COLUMNS} with time zone", "created_at", **settings)
    project.orders(**settings)
    project.load(1, 5)
    assert pick(project.json("run")["batches"], "rows") == [2] * 5
    project.assert_gaps([], flags="--verify")


# What the table keeps, what the model yields, the hour in UTC that stores it, and as what.
# Berlin's clocks skip an hour on 30 March, and repeat one on 26 October.
CONVERSIONS = [
    ("timestamp", "timestamptz '2025-10-26 00:30:00Z'", "10-26T00", "2025-10-26 02:30:00"),
    ("timestamp", "timestamptz '2025-10-26 01:30:00Z'", "10-26T00", "2025-10-26 02:30:00"),
    ("timestamptz", "timestamp '2025-10-26 02:30'", "10-26T00", "2025-10-26 00:30:00"),
    ("timestamptz", "timestamp '2025-10-26 03:30'", "10-26T02", "2025-10-26 02:30:00"),
    ("timestamptz", "timestamp '2025-03-30 02:30'", "03-30T01", "2025-03-30 01:30:00"),
]


def check_conversion(project, kept, yielded, hour, stored):
    project.warehouse.execute(f"create table orders (id integer, ordered_at {kept})")
    project.now = "2025-10-27T00:00:00Z"
    sql = f"select 1 as id, {yielded} as ordered_at from (select count(*) from %s) as anything"
    project.orders(
        sql % "{{ source('raw', 'orders') }}", batch_size="hour", event_time_zone="Europe/Berlin"
    )
    day = f"2025-{hour[:5]}"
    for _ in range(2):
        batches = project.json(f"run --start {day}T00:00 --end {day}T03:00")["batches"]
        assert [b["start"] for b in batches if b["rows"]] == [f"2025-{hour}:00:00Z"]
    in_utc = "ordered_at at time zone 'UTC'" if kept == "timestamptz" else "ordered_at"
    assert project.warehouse.column(f"select ({in_utc})::text from orders") == [stored]


@pytest.mark.parametrize("case", CONVERSIONS)
def test_a_converted_time_is_stored_by_the_batch_that_deletes_it(served, case):
    check_conversion(served, *case)


@pytest.mark.parametrize(
    ("kept", "yielded", "stored"),
    [
        ("timestamp", "date '2025-03-02'", "2025-03-02 09:00:00"),
        ("date", "timestamp '2025-03-03 08:59'", "2025-03-02"),
    ],
)
def test_dates_and_local_times_convert_through_the_models_days(served, kept, yielded, stored):
    served.warehouse.execute(f"create table orders (id integer, ordered_at {kept})")
    served.orders(f"select 1 as id, {yielded} as ordered_at", event_time_zone="Asia/Tokyo")
    for _ in range(2):
        served.mbplan(f"run {between(2, 3)}")
    assert served.warehouse.column("select ordered_at::text from orders") == [stored]
