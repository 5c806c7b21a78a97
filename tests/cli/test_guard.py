"""Present, absent or unknown: a table is created only when it is known not to be there."""

import re
import threading
from contextlib import ExitStack, closing

import pytest
from gate import GATED_SQL, Gate
from harness import BROKEN_SQL, ORDERS_SQL, between, march, order_ids, wait_until
from postgres_proxy import proxy_for

WRITES = re.compile(rb"\b(create|drop|alter|delete|insert|truncate|update)\s", re.IGNORECASE)


def test_block_creation_is_set_per_target(project):
    targets = project.config["targets"]
    targets["prod"] = {**targets["dev"], "config": {"block_creation": True}}
    project.configure()
    project.mbplan("run --target prod", code=3).complains("block_creation")
    assert project.warehouse.tables() == []
    project.mbplan("run")
    project.mbplan("run --target prod")


def test_a_vanished_table_under_block_creation_takes_both_flags(project):
    project.orders(block_creation=True)
    project.load(1, 5)
    project.mbplan("run --allow-create")
    project.warehouse.execute("drop table orders")
    project.mbplan("run", code=3).complains("--allow-create --full-refresh")
    project.mbplan("run --allow-create", code=3).complains("vanished")
    project.mbplan("run --full-refresh", code=3).complains("block_creation")
    assert project.warehouse.tables() == []
    project.mbplan("run --allow-create --full-refresh")
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_refusal_holds_back_only_the_model_and_its_children(project):
    project.orders(block_creation=True)
    project.model("child", "select * from {{ ref('orders') }}")
    project.model("other", "select created_at as ordered_at from {{ source('raw', 'orders') }}")
    project.mbplan("run", code=3)
    assert project.warehouse.tables() == ["other"]


def test_a_failed_full_refresh_is_no_history_to_repair_from(project):
    project.load(1, 5)
    project.mbplan("run --ledger lost.db")
    project.orders(BROKEN_SQL)
    project.mbplan("run --full-refresh", code=1)
    project.mbplan("backfill --execute", code=3).complains("adopt")


def test_a_new_table_has_an_index_and_a_table_that_was_there_gets_none(project):
    project.mbplan("run")
    assert len(project.warehouse.indexes("orders")) == 1
    project.warehouse.execute("drop table orders; create table orders (ordered_at timestamp)")
    project.mbplan("run")
    assert project.warehouse.indexes("orders") == []


@pytest.mark.parametrize(
    ("kind", "definition"),
    [("materialized view", "as select 1"), ("sequence", ""), ("index", "on raw_copy (id)")],
)
def test_any_other_object_in_the_tables_place_is_refused(served, kind, definition):
    served.warehouse.execute(f"create table raw_copy (id int); create {kind} orders {definition}")
    served.mbplan("run --full-refresh", code=3).complains(kind)
    assert served.warehouse.tables() == ["raw_copy"]


def test_no_table_is_recreated_while_others_come_and_go(served):
    warehouse = served.warehouse
    served.load(1, 5)
    served.mbplan("run")
    identity = "select oid, relfilenode from pg_class where relname = 'orders' order by oid"
    before = warehouse.query(identity)
    # A rebuild would now lose the early days.
    warehouse.execute("delete from raw.orders where total < 4")
    rounds = []
    enough = threading.Event()

    def churn():
        with closing(warehouse.connect()) as connection, connection.cursor() as cursor:
            while not enough.is_set():
                cursor.execute("create table orders__tmp (id int)")
                cursor.execute("drop table orders__tmp")
                rounds.append(1)

    churner = threading.Thread(target=churn)
    churner.start()
    try:
        # With no history, the lookup is all that stands between a run and a first build.
        for number in range(25):
            assert len(served.labels(f"run --ledger {number}.db")) == 2
        assert churner.is_alive()
    finally:
        enough.set()
        churner.join()
    assert rounds
    assert warehouse.query(identity) == before
    assert warehouse.ids("orders") == order_ids(1, 5)


def failing(project, proxy, stack):
    """The catalog cannot be read."""
    project.warehouse.execute("revoke select on pg_attribute from public")
    stack.callback(project.warehouse.execute, "grant select on pg_attribute to public")
    return "permission denied for table pg_attribute"


def timing_out(project, proxy, stack):
    proxy.stall_at = b"pg_class"
    project.orders(retries=0, batch_timeout="1 second")
    return "timed out"


def denied(project, proxy, stack):
    project.warehouse.execute(f"revoke usage on schema public from {project.role}")
    return "permission denied"


def cut(project, proxy, stack):
    proxy.cut_at = b"pg_class"
    return "closed the connection"


@pytest.fixture
def unprivileged(served):
    """The same project, run by a role that has no more rights than it needs."""
    served.role = role = f"{served.warehouse.dbname}_etl"
    served.warehouse.execute(
        f"create role {role} login; grant all on schema public, raw to {role};"
        f"grant select on raw.orders to {role}"
    )
    served.config["targets"]["dev"]["user"] = role
    yield served
    served.warehouse.execute(f"drop owned by {role}; drop role {role}")


@pytest.mark.parametrize("trouble", [failing, timing_out, denied, cut])
def test_after_a_lookup_with_no_answer_no_write_is_sent(unprivileged, trouble):
    project = unprivileged
    project.orders(retries=0)
    project.load(1, 5)
    with proxy_for(project.warehouse) as proxy, ExitStack() as stack:
        project.config["targets"]["dev"]["port"] = proxy.port
        project.configure()
        project.mbplan("run")
        assert WRITES.search(proxy.sent)
        history = project.attempts()

        words = trouble(project, proxy, stack)
        proxy.sent.clear()
        for command in "run --ledger new.db --debug", "run --full-refresh --debug":
            project.mbplan(command, code=3).complains("cannot tell whether", "unknown", words)
        assert not WRITES.search(proxy.sent)
    assert project.attempts() == history
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_table_that_the_role_may_not_see_is_not_taken_for_absent(unprivileged):
    unprivileged.configure()
    unprivileged.warehouse.execute("create table orders as select 7 as id, now() as ordered_at")
    for command in "run", "run --full-refresh":
        with unprivileged.background(command) as run:
            run.finish(1, 3).complains("permission denied")
    assert unprivileged.warehouse.tables() == ["orders"]
    assert unprivileged.warehouse.ids("orders") == [7]


@pytest.mark.parametrize("shared", [True, False], ids=["one ledger", "three ledgers"])
@pytest.mark.parametrize("exists", [True, False], ids=["empty table", "no table"])
def test_three_processes_on_one_range_double_no_row(project, engine, shared, exists):
    project.load(1, 12)
    if exists:
        project.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    if engine == "postgres":
        # The default under which a lock alone would not help, and batches slow enough to meet.
        project.warehouse.execute(
            f"alter database {project.warehouse.dbname} "
            "set default_transaction_isolation = 'repeatable read'"
        )
        project.orders(f"{ORDERS_SQL} where pg_sleep(0.01) is not null")
    project.now = march(20)
    command = f"backfill {between(1, 13)} --execute --threads 2"
    with ExitStack() as stack:
        runs = [
            stack.enter_context(project.background(f"{command} --ledger {0 if shared else n}.db"))
            for n in range(3)
        ]
        results = [run.finish(0, 3) for run in runs]
    for run, result in zip(runs, results, strict=True):
        if run.returncode == 3:
            assert shared or not exists
            result.complains("another run" if shared else "cannot create")
    assert 0 in [run.returncode for run in runs]
    assert project.warehouse.ids("orders") == order_ids(1, 12)


def test_a_second_ledgers_run_waits_for_a_window_that_is_being_written(served):
    gate = Gate(served.warehouse)
    served.orders(GATED_SQL)
    served.mbplan("run")
    served.load(2, 2)
    gate.shut(2)
    command = f"backfill {between(2, 3)} --execute"
    blocked = "select count(*) from pg_stat_activity where wait_event = 'advisory' and datname = "
    blocked += "current_database()"
    with served.background(command) as first:
        gate.wait_for(2)
        with served.background(f"{command} --ledger other.db") as second:
            wait_until(lambda: served.warehouse.column(blocked) == [2])
            gate.open(2)
            first.finish(0)
            second.finish(0)
    assert served.warehouse.ids("orders") == order_ids(2, 2)
