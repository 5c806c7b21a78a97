"""A diff among other work, with few rights, and when it is cut short or its queries fail."""

import json
import re
import signal

import pytest
from diffs import assert_all_equal, correct, diff, differing, last_compared, tally
from gate import GATED_SQL, Gate
from harness import BROKEN_SQL, ORDERS_SQL, between, pick
from stories import arrive, build, expect, rows, states
from test_terminal import on_terminal

# Only a diff waits at the gate, since only its transactions are read-only.
DIFF_GATED_SQL = (
    f"{ORDERS_SQL} where case when current_setting('transaction_read_only') = 'on' "
    "then gate(total) else true end"
)


@pytest.fixture
def gate(served):
    gate = Gate(served.warehouse)
    served.orders(GATED_SQL, retries=0)
    build(served)
    return gate


def finish(process, code):
    return json.loads(process.finish(code).stdout)


# ---- It only reads ----


@pytest.fixture
def reader(served):
    """The flag for a target whose role may only read, and cannot make even a temporary table."""
    build(served)
    database, role = served.warehouse.dbname, f"{served.warehouse.dbname}_reader"
    served.warehouse.execute(
        f"create role {role} login; grant usage on schema public, raw to {role};"
        f"grant select on orders, raw.orders to {role};"
        f"revoke temporary on database {database} from public"
    )
    served.config["targets"]["dev"]["user"] = role
    served.configure()
    yield role
    served.warehouse.execute(
        f"drop owned by {role}; drop role {role}; grant temporary on database {database} to public"
    )


def test_a_role_that_may_only_read_is_enough(served, reader):
    correct(served, "id = 31")
    report = diff(served, ["orders differs 3-4"], flags="--rows 2 --threads 2")
    assert tally(report) == {"batches": 9, "equal": 8}
    assert len(report["differing_rows"]) == 2


def test_a_table_that_the_role_may_not_read_is_an_error(served, reader):
    served.warehouse.execute(f"revoke select on orders from {reader}")
    report = diff(served, code=3)
    assert "permission denied" in report["compared"][0]["error"]
    assert "equal" not in tally(report)


def test_no_file_changes_but_the_ledger(local):
    build(local)
    correct(local, "id = 31")
    hook = "delete from {{ this }}"
    sql = ORDERS_SQL.replace("total", "total, null as tax")
    local.orders(sql, on_schema_change="append_new_columns", pre_hook=hook, post_hook=hook)
    before = local.snapshot()
    diff(local, ["orders differs 3-4"], flags="--rows 2")
    after = local.snapshot()
    changed = {name for name in {*before, *after} if before.get(name) != after.get(name)}
    assert {name.split("/")[0] for name in changed} == {".mbplan"}


def test_a_query_with_a_side_effect_cannot_write(served):
    served.warehouse.execute(
        "create table raw.notes (n bigint); create function note(n bigint) returns boolean "
        "language sql as 'insert into raw.notes values (n) returning true'"
    )
    served.orders(f"{ORDERS_SQL} where note(id)")
    build(served)
    served.warehouse.execute("delete from raw.notes")
    served.mbplan("diff", code=3).complains("read-only")
    assert served.warehouse.column("select n from raw.notes") == []


# ---- Failures ----


def test_a_batch_whose_query_fails_costs_only_itself_and_is_not_proved(project):
    build(project)
    correct(project, "id = 51")
    project.orders(BROKEN_SQL)
    report = diff(project, ["orders differs 5-6"], ["orders outdated 3-4"], code=3)
    assert tally(report) == {"batches": 8, "equal": 7, "failed": 1}
    assert "2025-03-03" in report["compared"][0]["error"]
    assert last_compared(project) == [1, 2, 4, 5, 6, 7, 8, 9]
    assert "1 batch could not be compared" in project.mbplan("diff", code=3).stdout


@pytest.mark.parametrize("sql", [ORDERS_SQL.replace("total", "nothing_such"), "select (("])
def test_a_model_whose_query_fails_costs_only_itself(project, sql):
    project.model("twin", ORDERS_SQL)
    build(project)
    project.orders(sql)
    report = diff(project, notices=["orders outdated 1-10"], code=3)
    assert pick(report["compared"], "model", "equal") == [("orders", 0), ("twin", 9)]
    assert [error is None for error in pick(report["compared"], "error")] == [False, True]
    assert project.json("history orders")["compared"]["batches"] == 0


def test_a_failure_does_not_end_a_difference(local):
    build(local)
    correct(local, "id = 30")
    diff(local, ["orders differs 3-4"])
    local.orders(BROKEN_SQL)
    diff(local, ["orders differs 3-4"], notices=None, code=3)


def test_a_source_that_is_gone_is_an_error_and_not_an_empty_answer(project):
    build(project)
    before = project.attempts()
    project.warehouse.execute("drop table raw.orders")
    result = project.mbplan("diff", code=3)
    result.complains("orders")
    assert "equal" not in result.stdout
    assert project.attempts() == before


def test_a_batch_that_outlasts_batch_timeout_is_not_compared(served, gate):
    served.orders(GATED_SQL, retries=0, batch_timeout="1 second")
    gate.shut(3)
    report = diff(served, flags=between(3, 4), code=3)
    assert tally(report) == {"failed": 1}
    assert gate.waiting() == []


def test_the_report_goes_out_when_the_diff_fails(local):
    build(local)
    local.orders(BROKEN_SQL)
    assert "cannot compare 2025-03-03" in local.mbplan("report --diff 1h", code=3).stdout
    metrics = local.mbplan("report --diff 1h --format prometheus", code=3).stdout
    assert 'mbplan_verify_success{target="dev"} 0\n' in metrics
    local.warehouse.raw_path.write_text("This is no database, though it is long enough for one.")
    assert "verification failed" in local.mbplan("report --diff 1h", code=3).stdout


# ---- Cut short ----


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_an_interruption_shows_and_keeps_what_was_found(served, gate, number):
    correct(served, "id in (41, 71)")
    gate.shut(5)
    with served.background("diff --threads 1 --format json") as process:
        gate.wait_for(5)
        process.send_signal(number)
        report = finish(process, 3)
    assert gate.waiting() == []
    assert differing(report) == ["orders 4-5"]
    assert tally(report) == {"batches": 4, "equal": 3, "not_reached": 5}
    expect(served, ["orders differs 4-5"], flags="")
    gate.open(5)
    served.mbplan("diff --max-batches 5", code=1)
    assert last_compared(served) == [5, 6, 7, 8, 9]


def test_an_interrupted_report_is_not_sent_or_remembered(served, gate):
    gate.shut(2)
    with served.background("report --diff 1h") as process:
        gate.wait_for(2)
        process.send_signal(signal.SIGINT)
        assert process.finish(3).stdout == ""
    assert served.json("report")["previous"] is None


def test_a_lost_connection_proves_nothing(served, gate):
    served.record("orders", 3, 4, "stale")
    gate.shut(3)
    with served.background("diff --threads 1") as process:
        gate.wait_for(3)
        (session,) = served.warehouse.sessions()
        served.warehouse.execute(f"select pg_terminate_backend({session})")
        process.finish(3)
    assert "stale 3-4" in states(served)
    assert 3 not in last_compared(served)


# ---- Beside other work ----


def test_threads_compare_side_by_side(served, gate):
    gate.shut(1, 2, 3)
    with served.background("diff --threads 3 --format json") as process:
        gate.wait_for(1, 2, 3)
        gate.open(1, 2, 3)
        assert tally(finish(process, 0)) == {"batches": 9, "equal": 9}


def test_a_batch_that_is_being_built_is_left_out(served, gate):
    correct(served, "id = 31")
    gate.shut(3)
    with served.background(f"run {between(3, 4)}") as run:
        gate.wait_for(3)
        assert "left out 1 batch: 1 being built" in served.mbplan("diff").stdout
        gate.open(3)
        run.finish(0)
    assert_all_equal(served)


def test_a_batch_that_is_repaired_while_it_is_compared_does_not_differ(served, gate):
    served.orders(DIFF_GATED_SQL)
    correct(served, "id = 31")
    gate.shut(3)
    with served.background("diff --threads 1 --format json") as process:
        gate.wait_for(3)
        served.mbplan(f"run {between(3, 4)}")
        gate.open(3)
        assert tally(finish(process, 0)) == {"batches": 8, "equal": 8, "left_out": 1}
    assert rows(served) == rows(served, "raw.orders")
    expect(served)


def test_a_mark_made_while_a_batch_is_compared_outlasts_the_proof(served, gate):
    served.record("orders", 3, 4, "stale")
    gate.shut(3)
    with served.background("diff --threads 1") as process:
        gate.wait_for(3)
        correct(served, "id = 31")
        served.record("orders", 3, 4, "stale", "--reason corrected")
        gate.open(3)
        process.finish(1)
    expect(served, ["orders stale 3-4"])


def test_a_row_that_arrives_while_its_batch_is_compared_makes_it_late(served, gate):
    served.record("orders", 3, 4, "stale")
    gate.shut(3)
    with served.background("diff --threads 1") as process:
        gate.wait_for(3)
        arrive(served, 3)
        gate.open(3)
        process.finish(0, 1)
    expect(served, ["orders late 3-4"])


# ---- Progress ----


def test_a_terminal_gets_a_progress_bar(local):
    build(local)
    assert re.search(r"[1-8]/9[^\r\n]* left", on_terminal(local, "diff"))
    assert "/9" not in on_terminal(local, "diff --quiet")


def test_a_log_gets_a_line_once_the_work_is_long(served):
    build(served)
    served.orders(f"{ORDERS_SQL} where case when id = 10 then pg_sleep(2) is null end is not true")
    result = served.mbplan(f"diff {between(1, 3)} --threads 1")
    assert "Compared 1 of 2 batches in " in result.stderr
    assert "\x1b" not in result.output
