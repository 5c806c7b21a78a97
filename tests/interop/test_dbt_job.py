"""A repair does as the scheduled job does: with its tests, and never at once."""

import json
import subprocess

import pytest
from dbt_project import DbtProject, dbt_range
from harness import ORDERS_SQL, between, environment, march, order_ids, wait_until

CHILD_SQL = "select id, total, ordered_at from {{ ref('orders') }}"


@pytest.fixture
def project(tmp_path, postgres):
    postgres.clear()
    (tmp_path / "project").mkdir()
    project = DbtProject(tmp_path / "project", postgres)
    project.source("orders", "id integer, total integer, created_at timestamp", "created_at")
    project.orders()
    project.load(1, 5)
    return project


def test_a_late_row_that_fails_a_test_does_not_reach_the_child(project):
    project.model("billed", CHILD_SQL)
    project.write("tests/no_refunds.sql", f"{CHILD_SQL} where total < 0")
    project.dbt("parse")
    project.shell("mbplan dbt build")
    project.warehouse.insert("raw.orders", [(12, -5, "2025-03-01 09:00:00")])
    for time in "13:00", "13:10":
        project.shell("mbplan backfill --verify --execute || true", now=march(5, time))
        assert project.warehouse.ids("billed") == order_ids(1, 5)
    assert ("orders", "test_failed", 1, 2) in project.found()

    project.warehouse.execute("update orders set total = 5 where id = 12")
    project.shell("mbplan dbt test --select orders", now=march(5, "13:20"))
    project.shell("mbplan backfill --execute", now=march(5, "13:30"))
    assert project.warehouse.ids("billed") == project.warehouse.ids("raw.orders")


@pytest.mark.parametrize(
    ("flags", "variables"),
    [
        ({"warn_error": True}, ""),
        ({"warn_error_options": {"error": ["NoNodesForSelectionCriteria"]}}, ""),
        ({}, """DBT_ENGINE_WARN_ERROR_OPTIONS='{"error": "all"}'"""),
    ],
)
def test_a_repair_and_its_script_work_where_warnings_are_errors(project, flags, variables):
    settings = {"name": "shop", "profile": "shop", "flags": flags}
    project.write("dbt_project.yml", json.dumps(settings))
    project.dbt("parse")
    project.shell(f"{variables} mbplan run {between(1, 2)}")
    script = project.shell(f"{variables} mbplan plan {between(2, 3)} --format shell").stdout
    project.shell(f"{variables} sh -s", stdin=script)
    assert project.warehouse.ids("orders") == order_ids(1, 2)


def test_doubled_rows_outlast_a_merge_and_so_does_their_gap(project):
    project.dbt("parse")
    project.shell("mbplan run")
    project.warehouse.execute("insert into orders select * from orders where total = 2")
    repair = project.shell("mbplan backfill --verify --execute", now=march(5, "13:00"))
    repair.complains("it stays a gap")
    project.now = march(5, "13:10")
    assert project.found("--verify") == [("orders", "drifted", 2, 3)]
    gaps = project.json("gaps", code=1)
    (command,) = [backfill["command"] for backfill in gaps["backfills"]]
    assert "--direct" in command
    project.shell(command)
    project.now = march(5, "13:20")
    assert project.warehouse.ids("orders") == order_ids(1, 5)
    assert project.found("--verify") == []


def test_the_job_waits_for_a_repair_of_the_same_day(project):
    warehouse = project.warehouse
    project.orders(post_hook="select pg_advisory_xact_lock_shared(1)")
    project.shell(f"mbplan dbt run {dbt_range(1, 3)}")

    def start(command):
        argv = ["faketime", march(5, "13:00"), "sh", "-c", command]
        pipes = {"stdout": subprocess.DEVNULL, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen(
            argv, cwd=project.root, env=environment(**project.variables()), **pipes
        )

    warehouse.execute("select pg_advisory_lock(1)")
    with start(f"mbplan backfill {between(3, 4)} --execute") as repair:
        try:
            wait_until(lambda: warehouse.column("select 1 from pg_locks where not granted"))
            job = start(f"mbplan dbt run {dbt_range(3, 6)}")
            said = job.stderr.readline()
        finally:
            warehouse.execute("select pg_advisory_unlock(1)")
        job.communicate()
        repair.communicate()
    assert "so dbt waits" in said
    assert (repair.returncode, job.returncode) == (0, 0)
    assert warehouse.ids("orders") == order_ids(1, 5)


def test_a_manifest_of_other_vars_does_not_hide_a_hole(project):
    path = project.root / "models" / "orders.sql"
    path.write_text(path.read_text().replace("'2025-03-01'", "var('since', '2025-03-01')"))
    project.shell(f"mbplan dbt run {dbt_range(3, 6)}")
    project.dbt("parse --vars '{since: \"2025-03-03\"}'")
    assert project.found() == [("orders", "missing", 1, 3)]


def declare_tests(project, model, column, *tests):
    models = [{"name": model, "columns": [{"name": column, "data_tests": tests}]}]
    project.write("models/tests.yml", json.dumps({"models": models}))


def test_a_repair_runs_a_test_that_also_reads_a_dimension(project):
    project.plain("totals", "table", "select generate_series(1, 5) as total")
    project.model("billed", CHILD_SQL)
    arguments = {"to": "ref('totals')", "field": "total"}
    declare_tests(project, "orders", "total", {"relationships": {"arguments": arguments}})
    project.dbt("parse")
    project.shell("mbplan dbt build")
    project.warehouse.insert("raw.orders", [(12, 99, "2025-03-01 09:00:00")])
    project.shell("mbplan backfill --verify --execute", 3, now=march(5, "13:00"))
    assert project.warehouse.ids("billed") == order_ids(1, 5)


def test_a_repair_runs_the_tests_of_a_staging_view_first(project):
    project.plain("staged", "view", ORDERS_SQL)
    project.orders(CHILD_SQL.replace("orders", "staged"))
    declare_tests(project, "staged", "total", {"not_null": {"name": "set,always"}})
    project.dbt("parse")
    project.shell("mbplan dbt build")
    project.warehouse.insert("raw.orders", [(12, None, "2025-03-01 09:00:00")])
    repair = project.shell("mbplan backfill --verify --execute", 1, now=march(5, "13:00"))
    repair.complains("a test failed")
    assert project.warehouse.ids("orders") == order_ids(1, 5)
    assert "mbplan dbt test --select staged" in project.mbplan("gaps", 1).stdout
