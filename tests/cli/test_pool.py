"""Batches side by side on PostgreSQL: order, failures, retries, timeouts and Ctrl-C."""

import json
import re
import signal
import socket

import pytest
from gate import GATED_SQL, Gate
from harness import (
    BROKEN_SQL,
    ORDERS_SQL,
    PATIENCE,
    between,
    days,
    march,
    order_ids,
    pick,
    wait_until,
)
from postgres_proxy import proxy_for

CHILD_SQL = "select * from {{ ref('orders') }}"
BACKFILL = f"backfill {between(1, 6)} --execute"


@pytest.fixture
def pool(served):
    served.config["targets"]["dev"]["threads"] = 3
    served.configure()
    served.load(1, 5)
    return served


@pytest.fixture
def gate(pool):
    pool.orders(GATED_SQL)
    return Gate(pool.warehouse)


def with_status(report, status):
    return [(b["model"], int(b["label"][-2:])) for b in report["batches"] if b["status"] == status]


def test_batches_overlap_up_to_threads_each_worker_on_one_connection(pool, gate):
    pool.orders(GATED_SQL.replace("id,", "id, pg_backend_pid() as session,"))
    gate.shut(1, 2, 3, 4, 5)
    with pool.background("run") as run:
        gate.wait_for(1, 2, 3)
        sessions = set(pool.warehouse.sessions())
        assert len(sessions) == 3
        gate.open(2)
        gate.wait_for(1, 3, 4)
        gate.open(1, 3, 4, 5)
        run.finish(0)
    assert set(pool.warehouse.column("select session from orders")) == sessions
    assert pool.warehouse.ids("orders") == order_ids(1, 5)


@pytest.mark.parametrize(("before", "early"), [("0 days", [1, 3, 4, 5]), ("1 day", [1, 4, 5])])
def test_a_childs_batch_waits_only_for_the_batches_that_it_reads(pool, gate, before, early):
    pool.model("child", CHILD_SQL, reads={"orders": {"before": before}})
    gate.shut(2)
    built = "select distinct total from child order by 1"
    with pool.background("run") as run:
        wait_until(lambda: "child" in pool.warehouse.tables() and 5 in pool.warehouse.column(built))
        wait_until(lambda: pool.warehouse.column(built) == early)
        gate.open(2)
        run.finish(0)
    assert pool.warehouse.ids("child") == order_ids(1, 5)
    pool.assert_gaps([])


def test_a_failure_holds_back_only_what_depends_on_it(pool):
    pool.orders(BROKEN_SQL)
    pool.model("child", CHILD_SQL)
    pool.model("grandchild", "select * from {{ ref('child') }}")
    pool.model("other", ORDERS_SQL)
    report = pool.json("run", code=1)
    assert with_status(report, "failed") == [("orders", 3)]
    assert with_status(report, "skipped") == [("child", 3), ("grandchild", 3)]
    assert pool.warehouse.ids("grandchild") == order_ids(1, 2) + order_ids(4, 5)
    assert pool.warehouse.ids("other") == order_ids(1, 5)


def test_many_models_share_a_new_schema(pool):
    pool.config["targets"]["dev"].update(schema="fresh", threads=6)
    pool.configure()
    for number in range(5):
        pool.model(f"copy{number}", ORDERS_SQL)
        pool.model(f"child{number}", f"select * from {{{{ ref('copy{number}') }}}}")
    for command in "run", "run --full-refresh":
        pool.mbplan(command)
        for number in range(5):
            assert pool.warehouse.ids(f"fresh.child{number}") == order_ids(1, 5)


@pytest.mark.parametrize(
    ("reads", "settings", "flags", "counts"),
    [
        ("public.orders", {"concurrent_batches": False}, "", [0, 2, 4, 6, 8]),
        ("public.orders", {"concurrent_batches": False}, "--newest-first", [8, 6, 4, 2, 0]),
        ("{{ this }}", {}, "--newest-first", [0, 2, 4, 6, 8]),
        ("{{ this }}", {"concurrent_batches": True}, "--coalesce 2", [0, 2, 4, 6, 8]),
    ],
)
def test_batches_in_order_each_see_all_before_them(pool, reads, settings, flags, counts):
    pool.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    sql = ORDERS_SQL.replace("total", f"(select count(*) from {reads}) as total")
    pool.orders(f"{sql} where pg_sleep(0.01) is not null", **settings)
    pool.mbplan(f"{BACKFILL} {flags}")
    assert pool.warehouse.column("select total from orders order by id")[::2] == counts


@pytest.mark.parametrize(("flags", "first", "last"), [("", 1, 2), ("--newest-first", 4, 5)])
def test_max_batches(pool, flags, first, last):
    pool.mbplan(f"{BACKFILL} --max-batches 2 {flags}")
    assert pool.warehouse.ids("orders") == order_ids(first, last)


def stumble(pool, times, action):
    """Makes the first row of 2 March meet `action` so many times. A sequence counts the tries."""
    pool.warehouse.execute(
        "create sequence tries; create function stumble(id int) returns boolean language plpgsql "
        f"as $$ begin if id = 20 and nextval('tries') <= {times} then {action}; end if; "
        "return true; end $$"
    )
    pool.orders(f"{ORDERS_SQL} where stumble(id)", retries=1)


@pytest.mark.parametrize(
    ("action", "times", "tries", "code"),
    [
        ("raise deadlock_detected", 1, 2, 0),
        ("perform pg_terminate_backend(pg_backend_pid()), pg_sleep(60)", 1, 2, 0),
        ("raise serialization_failure", 9, 2, 1),
        ("raise division_by_zero", 1, 1, 1),
    ],
    ids=["deadlock", "session ended", "never clears", "not transient"],
)
def test_only_transient_errors_are_retried(pool, action, times, tries, code):
    stumble(pool, times, action)
    result = pool.mbplan("run", code=code)
    assert ("retry 1 of 1" in result.stderr) == (tries == 2)
    assert pool.warehouse.column("select last_value from tries") == [tries]
    lost = order_ids(2, 2) if code else []
    assert pool.warehouse.ids("orders") == [n for n in order_ids(1, 5) if n not in lost]
    assert len(pool.attempts()) == 5


def test_a_batch_that_times_out_is_cancelled_on_the_server(pool, gate):
    pool.orders(GATED_SQL, batch_timeout="5 seconds")
    gate.shut(2)
    report = pool.json(f"run {between(2, 3)}", code=1)
    assert "timed out" in report["batches"][0]["error"]
    gate.wait_for()
    pool.assert_gaps([("failed", 2, 3)], flags=between(2, 3))


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_cancels_and_the_next_run_does_what_is_left(pool, gate, number):
    pool.load(6, 9)
    pool.now = march(9, "12:00")
    gate.shut(3, 4, 5)
    with pool.background("run --format json") as run:
        gate.wait_for(3, 4, 5)
        run.send_signal(number)
        report = json.loads(run.finish(3).stdout)
    assert gate.waiting() == []
    statuses = ["success"] * 2 + ["failed"] * 3 + ["skipped"] * 4
    assert pick(report["batches"], "status") == statuses
    assert sorted(pick(pool.attempts(), "status")) == sorted(statuses[:5])
    assert pool.warehouse.ids("orders") == order_ids(1, 2)

    gate.open(3, 4, 5)
    assert pool.labels("run") == days(3, 9)
    assert pool.warehouse.ids("orders") == order_ids(1, 9)


def test_an_interruption_ends_the_wait_for_a_silent_server(pool):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        silent.settimeout(PATIENCE)
        pool.config["targets"]["dev"].update(port=silent.getsockname()[1], connect_timeout=0)
        pool.configure()
        with pool.background("run") as run, silent.accept()[0]:
            run.send_signal(signal.SIGINT)
            run.finish(3).complains("interrupted")
    assert pool.attempts() == []


def test_an_interrupted_range_prints_the_command_for_the_rest(pool, gate):
    pool.now = march(20)
    pool.mbplan(BACKFILL)
    pool.warehouse.execute("update raw.orders set id = -id")
    gate.shut(3)
    with pool.background(f"{BACKFILL} --threads 1") as run:
        gate.wait_for(3)
        run.send_signal(signal.SIGINT)
        advice = run.finish(3).output
    gate.open(3)
    before = len(pool.attempts())
    pool.paste(advice[advice.rindex("mbplan backfill") :].splitlines()[0])
    assert len(pool.attempts()) == before + 3
    assert pool.warehouse.ids("orders") == sorted(-n for n in order_ids(1, 5))


def test_an_interrupted_full_refresh_leaves_nothing_behind(pool, gate):
    pool.mbplan("run")
    history = pool.attempts()
    pool.warehouse.execute("update raw.orders set id = -id")
    gate.shut(3)
    with pool.background("run --full-refresh") as run:
        gate.wait_for(3)
        run.send_signal(signal.SIGINT)
        run.finish(3)
    assert pool.warehouse.tables() == ["orders"]
    assert pool.warehouse.ids("orders") == order_ids(1, 5)
    assert pool.attempts() == history


# Without retries, the connection that Ctrl-C finds stalled is the one that is to tidy up.
@pytest.mark.parametrize(
    ("retries", "timeout", "gives_up_after"),
    [(2, 0, None), (2, 0, 5), (0, 0, 5), (2, 2, 2)],
)
def test_tidying_up_after_an_interruption_gives_a_lost_server_a_brief_chance(
    pool, gate, retries, timeout, gives_up_after
):
    server_returns = gives_up_after is None
    pool.orders(GATED_SQL, retries=retries)
    pool.mbplan("run")
    gate.shut(3)
    greeting = b"application_name\0"
    with proxy_for(pool.warehouse) as proxy:
        pool.config["targets"]["dev"].update(port=proxy.port, connect_timeout=timeout, threads=1)
        pool.configure()
        with pool.background("run --full-refresh --debug") as run:
            gate.wait_for(3)
            proxy.stall_at = greeting
            [session] = pool.warehouse.sessions()
            pool.warehouse.execute(f"select pg_terminate_backend({session})")
            wait_until(proxy.has_stalled.is_set)
            proxy.stall_at = None if server_returns else greeting
            run.send_signal(signal.SIGINT)
            result = run.finish(3)
        if not server_returns:
            result.complains("could not drop the scratch table")
            assert re.search(f"could not tidy up: .* after {gives_up_after}", result.stderr)
            proxy.stall_at = None
            gate.open(3)
            pool.mbplan("run")
    assert pool.warehouse.tables() == ["orders"]
    assert pool.warehouse.ids("orders") == order_ids(1, 5)
