"""On PostgreSQL quick batches share a transaction, and each still gets its own outcome."""

import signal
from collections import Counter

import pytest
from harness import ORDERS_SQL, PATIENCE, pick, wait_until
from postgres_proxy import proxy_for

DAYS = 90
BACKFILL = "backfill --start 2024-12-01 --end 2025-03-01 --execute --threads 1"
DAY, NUMBER = "2025-02-17", 78  # Late enough to be in a shared transaction.


@pytest.fixture
def quick(served):
    """Each day has two rows, whose `total` is the number of the day."""
    served.orders(begin="2024-12-01", end="2025-03-01")
    served.warehouse.execute(
        f"""insert into raw.orders select n, n / 2, date '2024-12-01' + n / 2
            from generate_series(0, {2 * DAYS - 1}) as n"""
    )
    return served


def build_as(project, sql, **settings):
    project.orders(sql, begin="2024-12-01", end="2025-03-01", **settings)


def transactions(project):
    return project.warehouse.column("select count(distinct xmin::text) from orders")[0]


def all_but(*days):
    return [n for n in range(2 * DAYS) if n // 2 not in days]


def outcomes(project, code=0):
    return project.json(BACKFILL, code=code)["batches"]


def failed(batches):
    return [batch["label"] for batch in batches if batch["status"] != "success"]


def test_each_batch_has_its_own_counts(quick):
    stray = "select -1, 0, timestamp '2020-01-01' from {{ source('raw', 'orders') }} where id % 4 = 0"
    build_as(quick, f"{ORDERS_SQL} union all {stray}")
    for _ in range(2):
        counts = pick(outcomes(quick), "rows", "stray_rows")
        assert counts == [(2, 1), (2, 0)] * (DAYS // 2)
        assert quick.warehouse.ids("orders") == all_but()
    assert transactions(quick) < DAYS
    assert Counter(pick(quick.attempts(), "status"))["success"] == 2 * DAYS


@pytest.mark.parametrize(
    ("flags", "settings"),
    [("--newest-first", {}), ("", {"concurrent_batches": False}), ("", {"batch_timeout": "1h"})],
)
def test_some_batches_never_share_one(quick, flags, settings):
    build_as(quick, ORDERS_SQL, **settings)
    quick.mbplan(f"{BACKFILL} {flags}")
    assert transactions(quick) == DAYS


def test_a_batch_that_fails_fails_alone(quick):
    build_as(quick, f"{ORDERS_SQL} where 1 / (total - {NUMBER}) is not null")
    assert failed(outcomes(quick, 1)) == [DAY]
    assert quick.warehouse.ids("orders") == all_but(NUMBER)
    assert pick(quick.json("gaps --verify", code=1)["gaps"], "kind", "batches") == [("failed", 1)]


def test_so_does_one_that_breaks_an_audit(quick):
    build_as(quick, ORDERS_SQL, audits=[{"not_null": "id"}])
    quick.warehouse.execute(f"update raw.orders set id = null where total = {NUMBER}")
    assert failed(outcomes(quick, 1)) == [DAY]
    assert quick.warehouse.ids("orders") == all_but(NUMBER)


def test_and_one_that_spoils_the_commit(quick):
    quick.warehouse.execute(
        f"""create table orders (id integer unique deferrable initially deferred, total integer,
                                 ordered_at timestamp);
            update raw.orders set id = 0 where total = {NUMBER}"""
    )
    assert failed(outcomes(quick, 1)) == [DAY]
    assert pick(quick.json("gaps", code=1)["gaps"], "batches") == [1]
    assert quick.warehouse.ids("orders") == all_but(NUMBER)


def test_a_repair_keeps_the_rows_that_its_input_has_lost(quick):
    outcomes(quick)
    quick.warehouse.execute(f"delete from raw.orders where id = {2 * NUMBER}")
    quick.mbplan("record orders --start 2024-12-01 --end 2025-03-01 --status stale")
    assert failed(quick.json("backfill --execute --threads 1", code=1)["batches"]) == [DAY]
    assert quick.warehouse.ids("orders") == all_but()


def test_a_slow_batch_ends_the_transaction_and_none_is_built_twice(quick):
    quick.warehouse.execute("create sequence built")
    slow = f"pg_sleep(case when id = {2 * NUMBER} then 1.1 else 0 end)::text = ''"
    build_as(quick, f"{ORDERS_SQL} where {slow} and nextval('built') > 0")
    assert failed(outcomes(quick)) == []
    assert quick.warehouse.column("select last_value from built") == [2 * DAYS]
    quick.mbplan("gaps --verify")


@pytest.mark.parametrize("stop", [signal.SIGKILL, signal.SIGINT])
def test_a_run_that_is_stopped_calls_nothing_done_that_is_not_there(quick, stop):
    with proxy_for(quick.warehouse) as proxy:
        quick.config["targets"]["dev"]["port"] = proxy.port
        quick.configure()
        proxy.stall_at = f">= '{DAY}".encode()
        with quick.background(BACKFILL) as run:
            assert proxy.has_stalled.wait(PATIENCE)
            run.send_signal(stop)
            run.finish(-signal.SIGKILL, 3)
        proxy.stall_at = None
        gaps = quick.json("gaps", code=1)["gaps"]
        done = DAYS - sum(pick(gaps, "batches"))
        assert NUMBER - 16 < done <= NUMBER
        assert quick.warehouse.ids("orders") == list(range(2 * done))
        quick.mbplan("backfill --execute")
    assert quick.warehouse.ids("orders") == all_but()


def test_a_batch_that_was_put_off_keeps_its_state_and_its_loss(quick):
    outcomes(quick)
    quick.warehouse.execute(f"delete from raw.orders where id = {2 * NUMBER}")
    before = quick.json("gaps --verify", code=1)["gaps"]
    build_as(quick, f"{ORDERS_SQL} where id <> {2 * NUMBER + 1} or pg_sleep(100)::text = ''")
    asleep = "select count(*) from pg_stat_activity where wait_event = 'PgSleep'"
    with quick.background(BACKFILL) as run:
        wait_until(lambda: quick.warehouse.column(f"{asleep} and datname = current_database()")[0])
        run.send_signal(signal.SIGINT)
        run.finish(3)
    after = quick.json("gaps", code=1)
    shared = any(attempt["status"] == "withheld" for attempt in quick.attempts())
    assert pick(after["gaps"], "kind") == ["shrunk" if shared else "failed"]
    assert pick(after["gaps"], "start", "end") == pick(before, "start", "end")
    assert after["backfills"] == []
