"""What real dbt leaves behind when a run does less than it says, and what mbplan makes of it."""

import json
import os
import signal
import subprocess
from types import SimpleNamespace

import pytest
from dbt_project import DbtProject, dbt_program
from harness import ORDERS_SQL, PATIENCE, environment, march, order_ids, pick, wait_until

# On 3 March alone, the model divides by zero or waits for a lock, as raw.fault says.
SQL = ORDERS_SQL + " where raw.admit(total)"
ADMIT = """
create table raw.fault (kind text);
create function raw.admit(day integer) returns boolean language sql as $$
    select case when day <> 3 then true
                when exists (select from raw.fault where kind = 'error') then 1 / (day - 3) = 0
                else pg_advisory_xact_lock(3) is not null end
$$
"""
WAITING = "select pid from pg_locks where locktype = 'advisory' and not granted and objid = 3"
FORMS = "run_results.json", "dbt.log"


@pytest.fixture(scope="module")
def project(root, postgres):
    project = DbtProject(root, postgres)
    project.source("orders", "id integer, total integer, created_at timestamp", "created_at")
    project.load(1, 5)
    postgres.execute(ADMIT)
    project.orders(SQL)
    return project


@pytest.fixture(scope="module")
def runs(project):
    """dbt alone, an hour apart on 5 March: the folder of each run's artifacts."""
    warehouse, folders = project.warehouse, {}

    def run(name, command, code=0):
        now = march(5, f"{10 + len(folders)}:00")
        project.dbt(f"{command} --log-format-file json", code=code, now=now)
        folders[name] = project.keep_artifacts(name)

    run("elsewhere", "run --target ci")
    run("first", "run")
    run("empty", "run --empty --event-time-start 2025-03-02 --event-time-end 2025-03-03")
    warehouse.execute("insert into raw.fault values ('error')")
    run("refresh", "run --full-refresh", code=1)
    warehouse.execute("delete from raw.fault")
    run("retry", "retry")
    after_retry = warehouse.ids("orders")
    warehouse.execute("drop table orders")
    run("dropped", "run --event-time-start 2025-03-04 --event-time-end 2025-03-06")
    project.now = march(5, "20:00")
    return SimpleNamespace(**folders, after_retry=after_retry)


@pytest.fixture
def ledger(tmp_path):
    return f"--ledger {tmp_path}/ledger.db"


def load(project, ledger, form, *folders):
    for folder in folders:
        project.mbplan(f"import {folder}/{form} {ledger}")


@pytest.mark.parametrize("form", FORMS)
def test_a_plain_run_counts_once_however_often_it_is_imported(project, runs, ledger, form):
    load(project, ledger, form, runs.first)
    project.assert_gaps([], flags=ledger)
    once = project.mbplan(f"export {ledger}").stdout
    load(project, ledger, form, runs.first)
    assert project.mbplan(f"export {ledger}").stdout == once


@pytest.mark.parametrize("form", FORMS)
def test_an_empty_run_fails_its_batches(project, runs, ledger, form):
    load(project, ledger, form, runs.empty, runs.first)
    project.assert_gaps([("failed", 2, 3)], flags=ledger)


@pytest.mark.parametrize("form", FORMS)
def test_another_targets_run_counts_for_nothing(project, runs, ledger, form):
    load(project, ledger, form, runs.elsewhere)
    assert pick(project.json(f"gaps {ledger}", code=1)["gaps"], "kind", "start") == [
        ("missing", march(1))
    ]


@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("order", [1, -1])
def test_the_retry_of_a_full_refresh_keeps_only_what_it_reran(project, runs, ledger, form, order):
    assert runs.after_retry == order_ids(3, 3)
    load(project, ledger, form, *[runs.first, runs.refresh, runs.retry][::order])
    project.assert_gaps([("missing", 1, 3), ("missing", 4, 5)], flags=ledger)


def test_a_dropped_table_that_dbt_built_again_is_recreated(project, runs, ledger):
    load(project, ledger, "dbt.log", runs.first, runs.dropped)
    report = project.json(f"gaps {ledger}", code=1)
    assert pick(report["gaps"], "kind", "start", "end") == [("missing", march(1), march(4))]
    assert pick(report["notices"], "kind") == ["recreated"]


def test_a_truncated_or_foreign_artifact_changes_nothing(project, runs):
    project.mbplan(f"import {runs.first}")
    results = (project.root / "target" / "run_results.json").read_text()
    other = json.loads(results)
    other["metadata"]["dbt_schema_version"] = "https://schemas.getdbt.com/dbt/sources/v3.json"
    for name, text in {
        "cut.json": results[: len(results) // 2],
        "sources.json": json.dumps(other),
        "package.json": '{"name": "shop", "version": "1.0.0"}',
    }.items():
        project.write(name, text)
        project.refuses(f"import {runs.refresh} {name}", name)


def test_the_batches_before_a_kill_are_kept(project, runs, tmp_path):
    warehouse, ledger = project.warehouse, f"--ledger {tmp_path}/ledger.db"
    pid_file = tmp_path / "pid"
    dbt = tmp_path / "dbt"
    # dbt's own program, so that the signal hits dbt and not the client of dbt_server.py.
    dbt.write_text(f'#!/bin/sh\necho $$ >{pid_file}\nexec {dbt_program("dbt")} "$@"\n')
    dbt.chmod(0o755)
    command = f"mbplan {ledger} dbt run --event-time-start 2025-03-01 --event-time-end 2025-03-05"

    warehouse.execute("select pg_advisory_lock(3)")
    try:
        with subprocess.Popen(
            ["faketime", project.now, "sh", "-c", command],
            cwd=project.root,
            env=environment(**project.variables(), MBPLAN_DBT=str(dbt)),
        ) as process:
            wait_until(lambda: process.poll() is not None or warehouse.column(WAITING))
            os.kill(int(pid_file.read_text()), signal.SIGKILL)
            assert process.wait(PATIENCE) != 0
    finally:
        warehouse.execute("select pg_advisory_unlock(3)")

    assert warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 5)
    report = project.json(f"gaps {ledger}", code=1, now=march(5, "21:00"))
    assert pick(report["gaps"], "kind", "start", "end") == [
        ("failed", march(3), march(4)),
        ("missing", march(4), march(5)),
    ]
