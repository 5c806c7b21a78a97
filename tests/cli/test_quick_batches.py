"""On PostgreSQL quick batches are recorded together, and each still has its own transaction."""

import signal
from collections import Counter

import pytest
from harness import ORDERS_SQL, PATIENCE, pick, wait_until
from postgres import cluster
from postgres_proxy import proxy_for

DAYS = 90
BACKFILL = "backfill --start 2024-12-01 --end 2025-03-01 --execute --threads 1"
DAY, NUMBER = "2025-02-17", 78  # Late enough to be recorded with others.


def fill(project):
    """Each day has two rows, whose `total` is the number of the day."""
    build_as(project, ORDERS_SQL)
    project.warehouse.execute(
        f"""insert into raw.orders select n, n / 2, date '2024-12-01' + n / 2
            from generate_series(0, {2 * DAYS - 1}) as n"""
    )
    return project


@pytest.fixture
def quick(served):
    return fill(served)


@pytest.fixture
def fragile(private):
    """Its server writes out nothing that it is not asked to."""
    private.warehouse.execute("alter system set wal_writer_delay = '10s'")
    private.warehouse.execute("select pg_reload_conf()")
    return fill(private)


def crash(project):
    cluster("crash", project.cluster)
    cluster("start", project.cluster)
    project.warehouse.reconnect()


def build_as(project, sql, **settings):
    project.orders(sql, begin="2024-12-01", end="2025-03-01", **settings)


def transactions(project):
    return project.warehouse.column("select count(distinct xmin::text) from orders")[0]


def all_but(*days):
    return [n for n in range(2 * DAYS) if n // 2 not in days]


def outcomes(project, code=0):
    return project.json(BACKFILL, code=code)["batches"]


def is_asleep(project):
    return project.warehouse.column(
        "select count(*) from pg_stat_activity"
        " where wait_event = 'PgSleep' and datname = current_database()"
    )[0]


def failed(batches):
    return [batch["label"] for batch in batches if batch["status"] != "success"]


def test_each_batch_has_its_own_counts(quick):
    stray = (
        "select -1, 0, timestamp '2020-01-01' from {{ source('raw', 'orders') }} where id % 4 = 0"
    )
    build_as(quick, f"{ORDERS_SQL} union all {stray}")
    for _ in range(2):
        counts = pick(outcomes(quick), "rows", "stray_rows")
        assert counts == [(2, 1), (2, 0)] * (DAYS // 2)
        assert quick.warehouse.ids("orders") == all_but()
    assert transactions(quick) == DAYS
    statuses = Counter(pick(quick.attempts(), "status"))
    assert (statuses["success"], statuses["failed"]) == (2 * DAYS, 0)


def commit_modes(project, flags="", **settings):
    mode = "current_setting('synchronous_commit') as mode"
    hook = f"create table after as select {mode}"
    build_as(project, f"select *, {mode} from ({ORDERS_SQL}) o", post_hook=hook, **settings)
    project.mbplan(f"{BACKFILL} {flags}")
    assert project.warehouse.column("select mode from after") == ["on"]
    return project.warehouse.column("select mode from orders order by id")


def test_commits_wait_for_the_disk_until_batches_have_proved_quick(quick):
    modes = commit_modes(quick)
    assert set(modes[:32]) == {"on"}
    assert "off" in modes


@pytest.mark.parametrize(
    ("flags", "settings"), [("--threads 2", {}), ("", {"concurrent_batches": False})]
)
def test_some_always_wait(quick, flags, settings):
    assert set(commit_modes(quick, flags, **settings)) == {"on"}


def test_what_is_recorded_as_done_outlasts_a_crash(fragile):
    project = fragile
    outcomes(project)
    crash(project)
    assert project.warehouse.ids("orders") == all_but()


def test_what_a_crash_may_have_undone_is_built_again(fragile):
    project = fragile
    project.warehouse.execute("create unlogged table nap as select 100 as seconds")
    nap = f"pg_sleep(case when id = {2 * NUMBER} then (select sum(seconds) from nap) else 0 end)"
    build_as(project, f"{ORDERS_SQL} where {nap}::text is distinct from 'never'", retries=6)
    with project.background(BACKFILL) as run:
        wait_until(lambda: is_asleep(project))
        crash(project)  # That empties the unlogged table.
        run.finish(0)
    assert project.warehouse.ids("orders") == all_but()
    project.mbplan("gaps --verify")


def test_what_a_failed_batch_may_have_committed_is_flushed_before_its_rebuild(quick):
    """The rebuild itself may write nothing, and then does not wait for the disk."""
    rebuild = "backfill --start 2024-12-01 --end 2024-12-02 --execute"
    with proxy_for(quick.warehouse) as proxy:
        quick.config["targets"]["dev"]["port"] = proxy.port
        quick.configure()
        quick.mbplan(rebuild)
        assert b"pg_current_wal_flush_lsn" not in proxy.sent
        quick.mbplan("record orders --start 2024-12-01 --end 2024-12-02 --status failed")
        proxy.sent.clear()
        quick.mbplan(rebuild)
    assert proxy.sent.index(b"pg_current_wal_flush_lsn() >=") < proxy.sent.index(b"DELETE FROM")


def test_commits_wait_where_there_is_a_synchronous_standby(private):
    project = fill(private)
    project.warehouse.execute(
        f"alter database {project.warehouse.dbname} set synchronous_commit = local"
    )
    project.warehouse.execute("alter system set synchronous_standby_names = 'absent'")
    project.warehouse.execute("select pg_reload_conf()")
    build_as(
        project, f"select *, current_setting('synchronous_commit') as mode from ({ORDERS_SQL}) o"
    )
    outcomes(project)
    assert project.warehouse.column("select distinct mode from orders") == ["local"]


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


def test_a_slow_batch_puts_off_the_next_and_none_is_built_twice(quick):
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
        assert NUMBER - 32 < done <= NUMBER
        assert quick.warehouse.ids("orders") == list(range(2 * NUMBER))
        quick.mbplan("backfill --execute")
    assert quick.warehouse.ids("orders") == all_but()


def test_a_batch_that_was_put_off_keeps_its_state_and_its_loss(quick):
    outcomes(quick)
    quick.warehouse.execute(f"delete from raw.orders where id = {2 * NUMBER + 2}")
    quick.mbplan("gaps --verify", 1)
    build_as(quick, f"{ORDERS_SQL} where id <> {2 * NUMBER} or pg_sleep(100)::text = ''")
    with quick.background(BACKFILL) as run:
        wait_until(lambda: is_asleep(quick))
        run.send_signal(signal.SIGINT)
        run.finish(3)
    after = quick.json("gaps", code=1)
    assert pick(after["gaps"], "kind", "batches")[-2:] == [("failed", 1), ("shrunk", 1)]
    assert pick(after["decisions"], "start") == ["2025-02-18T00:00:00Z"]
