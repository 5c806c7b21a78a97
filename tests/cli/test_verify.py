"""What --verify finds in the data, and what it leaves alone."""

from collections import Counter
from datetime import datetime
from re import findall
from zoneinfo import ZoneInfo

import pytest
from harness import ORDERS_SQL, Project, between, days, march, order_ids, pick
from postgres_proxy import proxy_for

COPY = "select * from {{ ref('orders') }}"
EVENTS = "select id, total, made as ordered_at from {{ source('raw', 'events') }}"


@pytest.fixture
def built(project):
    """Built from the 1st to the 5th, at noon on the 5th."""
    project.load(1, 5)
    project.mbplan("run")
    return project


def verify(project, gaps, notices=(), flags=""):
    """Asserts the findings, and that they are remembered. Returns their details."""
    report = project.assert_gaps(gaps, notices, f"--verify {flags}")
    project.assert_gaps(gaps, notices, flags)
    return pick(report["gaps"] + report["notices"], "detail")


def arrive(project, day):
    project.warehouse.insert("raw.orders", [(day * 10 + 5, day, f"2025-03-{day:02} 08:00:00")])


def delete(project, table, *ids):
    project.warehouse.execute(f"delete from {table} where id in ({', '.join(map(str, ids))})")


def build_elsewhere(project, where="true"):
    project.load(1, 5)
    project.warehouse.execute(
        "create table orders (id integer, total integer, ordered_at timestamp); "
        f"insert into orders select * from raw.orders where {where}"
    )


def with_load_times(project):
    columns = "id integer, total integer, made timestamp, loaded timestamp"
    project.source("events", columns, "made", loaded_at_field="loaded")
    rows = [(n, n, f"2025-03-0{n} 08:00:00", f"2025-03-0{n} 09:00:00") for n in range(1, 6)]
    project.warehouse.insert("raw.events", rows)
    project.orders(EVENTS)


def test_sound_tables_raise_nothing_and_add_nothing_to_the_ledger(built):
    before = built.attempts()
    verify(built, [])
    assert built.attempts() == before


def test_late_by_count_is_a_gap_only_out_of_reach(built):
    arrive(built, 2)
    arrive(built, 4)
    built.assert_gaps([])
    assert verify(built, [("late", 2, 3)]) == ["raw.orders has 3 rows, 2 when built"]
    assert built.labels("backfill --execute") == days(2, 2)
    built.now = march(6, "12:00")
    verify(built, [("late", 4, 5)])


def test_late_by_load_time(project):
    with_load_times(project)
    project.mbplan("run")
    project.warehouse.execute("update raw.events set loaded = '2025-03-05 13:00:00' where id = 2")
    assert verify(project, [("late", 2, 3)]) == [
        f"raw.events has rows loaded at {march(5, '13:00')}; "
        f"the latest when built was {march(2, '09:00')}"
    ]


def test_changed_values_take_a_checksum_to_see(project):
    project.load(1, 5)
    project.model("summed", ORDERS_SQL, checksum=True)
    project.mbplan("run")
    project.warehouse.execute("update raw.orders set total = 99 where id = 20")
    for table in "orders", "summed":
        project.warehouse.execute(f"update {table} set total = 99 where id = 10")
    verify(project, [], flags="-s orders")
    assert verify(project, [("drifted", 1, 2), ("late", 2, 3)], flags="-s summed") == [
        f"{table} has 2 rows as when built, but their checksum differs"
        for table in ("the table", "raw.orders")
    ]


def test_an_unfiltered_input_makes_nothing_late(project):
    project.source("shops", "shop integer")
    project.orders(ORDERS_SQL + " where id not in (select * from {{ source('raw', 'shops') }})")
    project.load(1, 5)
    project.mbplan("run")
    project.warehouse.insert("raw.shops", [(1,)])
    project.now = march(7, "12:00")
    verify(project, [("missing", 6, 7)])


def test_deleted_and_doubled_rows_have_drifted_even_within_reach(built):
    delete(built, "orders", 20)
    built.warehouse.execute("insert into orders select * from orders where total = 5")
    assert verify(built, [("drifted", 2, 3), ("drifted", 5, 6)]) == [
        "the table has 1 row, 2 when built",
        "the table has 4 rows, 2 when built",
    ]
    built.mbplan("backfill --execute")
    assert built.warehouse.ids("orders") == order_ids(1, 5)
    verify(built, [])


def test_a_table_that_is_gone_and_then_restored(built):
    built.warehouse.execute("alter table orders rename to aside")
    assert "the table is gone" in verify(built, [("drifted", 1, 6)])[0]
    built.mbplan("backfill --execute", code=3).complains("vanished")
    built.warehouse.execute("alter table aside rename to orders")
    verify(built, [])


def test_an_input_that_shrank_is_a_notice(built):
    delete(built, "raw.orders", 10)
    assert verify(built, [], [("shrunk", 1, 2)]) == ["raw.orders has 1 row, 2 when built"]
    assert built.labels("backfill") == []


def test_a_partial_batch_is_proved_whole_only_if_its_inputs_still_match(built):
    built.now = march(7, "12:00")
    built.assert_gaps([("partial", 5, 6), ("missing", 6, 7)])
    arrive(built, 5)
    verify(built, [("partial", 5, 6), ("missing", 6, 7)])
    delete(built, "raw.orders", 55)
    verify(built, [("missing", 6, 7)])
    arrive(built, 5)
    verify(built, [("late", 5, 6), ("missing", 6, 7)])


def test_a_later_baseline_proves_no_partial_batch_whole(project):
    build_elsewhere(project)
    project.record("orders", 1, 6)
    verify(project, [])
    project.now = march(7, "12:00")
    for _ in range(2):
        verify(project, [("partial", 5, 6), ("missing", 6, 7)])


@pytest.mark.parametrize("flags", ["", "--rows 8"])
def test_built_elsewhere_and_empty_is_late_until_a_rebuild_settles_it(project, flags):
    build_elsewhere(project, "total <> 2")
    project.record("orders", 1, 6, flags=flags)
    assert verify(project, [("late", 2, 3)]) == [
        "the table has no rows, but its inputs have 2 rows"
    ]
    project.record("orders", 2, 3)
    verify(project, [])


def test_built_elsewhere_takes_the_first_counts_as_its_baseline(project):
    build_elsewhere(project)
    project.record("orders", 1, 6)
    verify(project, [])
    arrive(project, 1)
    delete(project, "orders", 30)
    assert verify(project, [("late", 1, 2), ("drifted", 3, 4)]) == [
        "raw.orders has 3 rows, 2 when first verified",
        "the table has 1 row, 2 when first verified",
    ]


def test_built_elsewhere_is_late_if_a_row_was_loaded_afterwards(project):
    build_elsewhere(project)
    with_load_times(project)
    project.record("orders", 1, 6)
    project.warehouse.execute("update raw.events set loaded = '2025-03-05 12:00:01' where id = 3")
    assert verify(project, [("late", 3, 4)]) == [
        "raw.events has rows loaded at 2025-03-05T12:00:01Z, after it was built"
    ]


def test_reconcile_finds_a_short_batch_that_was_built_elsewhere(project):
    project.orders(reconcile="rows")
    build_elsewhere(project, "id <> 21")
    project.record("orders", 1, 6)
    assert verify(project, [("late", 2, 3)]) == ["the table has 1 row, but its inputs have 2 rows"]
    project.mbplan("backfill --execute")
    verify(project, [])


def test_reconcile_is_a_notice_where_a_rebuild_would_change_nothing(project):
    project.orders(f"{ORDERS_SQL} where id <> 21", reconcile="rows")
    project.load(1, 5)
    project.mbplan("run")
    assert verify(project, [], [("unreconciled", 2, 3)]) == [
        "reconcile: 2025-03-02 was built with 1 row from 2 input rows"
    ]


def test_repeated_keys_are_a_notice_until_they_are_gone(project):
    project.orders(unique_key="id")
    project.load(1, 5)
    project.warehouse.insert("raw.orders", [(10, 3, "2025-03-03 08:00:00")])
    project.mbplan("run")
    assert verify(project, [], [("duplicates", 1, 2), ("duplicates", 3, 4)]) == 2 * [
        "1 value of unique_key (id) appears more than once in the table"
    ]
    project.warehouse.execute("delete from raw.orders where id = 10 and total = 3")
    project.mbplan(f"backfill {between(3, 4)} --execute")
    verify(project, [])


def test_expect_rows_makes_an_empty_batch_a_gap(project):
    project.orders(expect_rows=True)
    project.load(2, 5)
    project.mbplan("run")
    verify(project, [("empty", 1, 2)])


def test_verify_window_limits_the_look_and_says_so(project):
    project.orders(verify_window="2 days")
    project.load(1, 5)
    project.mbplan("run")
    arrive(project, 2)
    assert "only from 2025-03-03 on" in project.mbplan("gaps --verify").stdout
    verify(project, [("late", 2, 3)], flags="--start 2025-03-01")


def test_counts_of_a_coarser_batch_are_handed_down_to_finer_ones(project):
    project.orders(batch_size="month", begin="2025-03-01")
    project.load(1, 31)
    project.now = "2025-04-01T12:00:00Z"
    project.mbplan("run")
    project.orders(complete_only=True)
    project.mbplan("record orders --start 2025-03-01 --end 2025-04-01 --status current")
    verify(project, [])
    arrive(project, 2)
    assert verify(project, [("late", 2, 3)]) == ["raw.orders has 3 rows, 2 when built"]


def test_days_of_a_month_that_was_built_open_can_be_late(project):
    project.orders(batch_size="month")
    project.load(1, 5)
    project.mbplan("run")
    project.orders()
    arrive(project, 2)
    verify(project, [("late", 1, 4)])


TYPES = {
    "timestamp": ("timestamp", lambda t: f"{t:%Y-%m-%d %H:%M:%S}"),
    "timestamptz": ("timestamptz", lambda t: f"{t:%Y-%m-%d %H:%M:%S}+00:00"),
    "epoch_seconds": ("bigint", lambda t: int(t.timestamp())),
    "epoch_millis": ("bigint", lambda t: int(t.timestamp()) * 1000 + 999),
    "date": ("date", lambda t: f"{t.astimezone(ZoneInfo(ZONE)):%Y-%m-%d}"),
    "yyyymmdd": ("integer", lambda t: int(f"{t.astimezone(ZoneInfo(ZONE)):%Y%m%d}")),
}
ZONE = "America/St_Johns"  # Half an hour off, and its clocks go forward on 9 March.


@pytest.mark.parametrize("kind", TYPES)
def test_every_type_of_event_time_is_counted_in_the_models_zone(root, warehouse, kind):
    column, spell = TYPES[kind]
    project = Project(root, warehouse)
    project.now = march(13, "12:00")
    project.source(
        "events", f"id integer, total integer, made {column}", "made", event_time_type=kind
    )
    project.orders(EVENTS, begin="2025-03-08", timezone=ZONE, event_time_type=kind, checksum=True)

    def add(*times):
        rows = [(1, 1, spell(datetime.fromisoformat(f"2025-03-{t}+00:00"))) for t in times]
        warehouse.insert("raw.events", rows)

    add("09 03:29:59", "09 03:30:00", "10 02:29:59", "10 02:30:00")
    project.mbplan("run")
    project.mbplan("gaps --verify")
    add("10 02:29:59")
    assert pick(
        project.json("gaps --verify", code=1)["gaps"], "kind", "start", "end", "detail"
    ) == [("late", march(9, "03:30"), march(10, "02:30"), "raw.events has 3 rows, 2 when built")]


def add_readers(project):
    project.load(1, 5)
    project.model("hourly", ORDERS_SQL, batch_size="hour", begin="2025-03-05")
    project.model("child", COPY, unique_key="id")


def test_each_table_is_counted_once_however_many_read_it(project):
    add_readers(project)

    def counted(command):
        return Counter(findall(r"counting (\S+)", project.mbplan(f"{command} --debug").stderr))

    assert counted("run --threads 1") == {}, "each batch counts what it reads as it writes"
    assert counted("gaps --verify") == {"raw.orders": 1, "orders": 1, "hourly": 1, "child": 1}


def test_the_server_gets_one_query_for_each_table(served):
    add_readers(served)
    served.mbplan("run")
    with proxy_for(served.warehouse) as proxy:
        served.configure(targets={"dev": {**served.warehouse.target(), "port": proxy.port}})
        served.mbplan("gaps --verify")
        assert proxy.sent.count(b"GROUP BY date_bin") == 4


def refusal(project, command):
    return pick(project.json(command, code=1)["batches"], "error")[0]


@pytest.mark.parametrize(
    "command", ["backfill --execute", f"backfill {between(1, 3)} --only-gaps --execute"]
)
def test_a_chosen_repair_never_rebuilds_from_an_input_that_shrank(built, command):
    delete(built, "raw.orders", 20)
    built.record("orders", 2, 3, "stale")
    for _ in range(2):
        error = refusal(built, command)
        assert "raw.orders has 1 row, 2 when built" in error
        assert built.warehouse.ids("orders") == order_ids(1, 5)
    built.paste(error[error.index("mbplan backfill") :])
    assert 20 not in built.warehouse.ids("orders")
    verify(built, [])


def test_catchup_never_replaces_rows_with_none(project):
    build_elsewhere(project)
    project.record("orders", 1, 6)
    project.record("orders", 2, 3, "failed")
    delete(project, "raw.orders", 20, 21)
    assert "would replace 2 rows with none" in refusal(project, "run --catchup")
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_child_follows_a_parent_that_was_rebuilt_with_fewer_rows(project):
    project.model("child", COPY)
    project.load(1, 5)
    project.mbplan("run")
    delete(project, "raw.orders", 20)
    project.mbplan(f"backfill -s orders {between(2, 3)} --execute")
    assert project.labels("backfill --verify --execute") == days(2, 2)
    assert 20 not in project.warehouse.ids("child")


def test_a_child_keeps_rows_that_its_parent_lost_after_a_rebuild(project):
    project.model("child", COPY)
    project.load(1, 5)
    project.mbplan("run")
    project.mbplan("run -s orders --lookback 4")
    delete(project, "orders", 20)
    verify(project, [("shrunk", 2, 3)], [], "-s child")
    project.record("child", 2, 3, "stale")
    assert "an input shrank" in refusal(project, "backfill -s child --execute")
    assert project.warehouse.ids("child") == order_ids(1, 5)


def test_adopt_shows_the_real_holes(project):
    project.now = march(10, "12:00")
    project.load(7, 9)
    build_elsewhere(project, "total not in (4, 5)")
    project.model("child", COPY)
    project.warehouse.execute("create table child as select * from orders")
    project.mbplan("backfill -s orders --execute", code=3).complains("adopt")
    rows = project.warehouse.ids("orders")

    adopted = project.json("adopt")["adopted"]
    assert pick(adopted, "model", "done", "empty", "partial", "missing") == [
        ("orders", 4, 1, 2, 3),
        ("child", 5, 3, 1, 1),
    ]
    assert project.warehouse.ids("orders") == rows
    holes = [("partial", 3, 4), ("missing", 4, 6)]
    verify(project, holes, [("empty", 6, 7)], "-s orders")
    verify(project, [], [("empty", 4, 7)], "-s child")

    project.mbplan("backfill --execute")
    assert project.warehouse.ids("child") == project.warehouse.ids("raw.orders")


def test_adopt_ranks_below_real_attempts_and_blesses_no_finding(project):
    build_elsewhere(project)
    project.mbplan("adopt")
    project.record("orders", 1, 2, "failed", "--as-of 2025-03-02")
    arrive(project, 3)
    gaps = [("failed", 1, 2), ("late", 3, 4)]
    assert verify(project, gaps)[1] == "raw.orders has 3 rows, 2 when adopted"
    project.mbplan("adopt")
    verify(project, gaps)


@pytest.mark.parametrize(
    ("late_days", "nights", "lookback", "advised"),
    [([3, 7, 11], 20, 1, True), ([3, 7], 20, 1, False), ([2, 3, 4], 9, 1, False)]
    + [([3, 7, 11], 20, 3, False)],
    ids=["evidence", "an incident", "a short history", "lookback is enough"],
)
def test_lookback_advice(local, late_days, nights, lookback, advised):
    local.orders(lookback=lookback)
    for night in range(1, nights + 1):
        local.now = march(night, "00:05")
        local.load(night, night)
        if night - 3 in late_days:
            arrive(local, night - 3)
        local.mbplan("run")
        local.mbplan("backfill --verify --execute")
    advice = (
        "rows arrived up to 3 days late in 3 of the last 19 batches; "
        "lookback 3 would have caught them"
    )
    assert local.json("history orders")["advice"] == (advice if advised else None)
    assert (advice in local.mbplan("history orders").stdout) == advised
