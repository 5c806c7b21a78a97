"""Time columns of every type, and names of every shape."""

import pytest
from harness import ORDERS_SQL, between, order_ids, wait_until

DAY = 1740873600  # 2 March 2025.


def edges(*times):
    return [f"2025-03-{time}" for time in times]


# Each has the last value before 2 March, its first and last, and the first after it.
KEYS = {
    "date": ("date", None, edges("01", "02", "02", "03")),
    "timestamp": (
        "timestamp",
        None,
        edges("01 23:59:59.999999", "02 00:00", "02 23:59:59.999999", "03 00:00"),
    ),
    "timestamptz": (
        "timestamptz",
        None,
        edges("02 08:59:59+09", "01 16:00-08", "02 23:59:59.999999Z", "03 09:00+09"),
    ),
    "seconds": ("bigint", "epoch_seconds", [DAY - 1, DAY, DAY + 86399, DAY + 86400]),
    "millis": ("bigint", "epoch_millis", [DAY * 1000 + n for n in (-1, 0, 86399999, 86400000)]),
    "yyyymmdd": ("integer", "yyyymmdd", [20250301, 20250302, 20250302, 20250303]),
}


@pytest.mark.parametrize("zone", ["America/Los_Angeles", "Asia/Tokyo"])
@pytest.mark.parametrize("key", KEYS)
def test_windows_owe_nothing_to_the_servers_zone_and_use_the_index(served, key, zone):
    column_type, meaning, values = KEYS[key]
    warehouse = served.warehouse
    settings = {"event_time_type": meaning} if meaning else {}
    # A scan that has no index then looks so dear that the server would spend seconds compiling it.
    for setting in f"timezone = '{zone}'", "enable_seqscan = off", "jit = off":
        warehouse.execute(f"alter database {warehouse.dbname} set {setting}")
    served.source("events", f"id integer, at {column_type}", "at", **settings)
    warehouse.insert("raw.events", enumerate(values))
    served.model(
        "events", "select * from {{ source('raw', 'events') }}", event_time="at", **settings
    )

    result = served.mbplan(f"run -s events {between(2, 3)}")
    assert "stray" not in result.stderr
    assert warehouse.ids("events") == [1, 2]

    served.mbplan(f"run -s events {between(1, 4)}")
    warehouse.execute("delete from raw.events")
    served.mbplan(f"run -s events {between(2, 3)}")
    assert warehouse.ids("events") == [0, 3]
    scans = "select idx_scan from pg_stat_user_tables where relid = 'public.events'::regclass"
    wait_until(lambda: warehouse.column(scans)[0] >= 5)


def test_hourly_batches_on_a_date_are_refused(served):
    served.orders(ORDERS_SQL.replace("created_at", "created_at::date"), batch_size="hour")
    served.mbplan(f"run {between(2, 3)}", code=2).complains("date")
    assert served.warehouse.tables() == []


def quoted(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.mark.parametrize(
    "name", ["select", "Mixed Case", 'it\'s "so"; -- $$ \\ %s `', "заказы", "n" * 63]
)
def test_any_name_does_for_a_table_and_a_column(project, name):
    project.load(1, 5)
    project.orders(ORDERS_SQL.replace("ordered_at", quoted(name)))
    project.config["models"]["orders"] = {"alias": name, "event_time": name}
    project.configure()
    for command in "run", "run", "run --full-refresh":
        project.mbplan(command)
        assert project.warehouse.tables() == [name]
        assert project.warehouse.ids(quoted(name)) == order_ids(1, 5)
