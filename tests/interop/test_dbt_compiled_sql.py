"""What else dbt's compiled SQL serves: scripts, diff, and the repairs that dbt cannot make."""

import json

import pytest
from dbt_project import DbtProject
from direct_story import ALL_TIME, Case, lay_out, ref, rows, run_direct, select
from harness import march

CASES = {
    "in_cents": Case(select("{{ cents('total') }}")),
    "child": Case(select("{{ cents('total') }}", ref("in_cents"))),
    "dated": Case(select("{{ model.batch.event_time_start.day if model.batch else 0 }}")),
    "rekeyed": Case(select(key="id % 10")),
    "of_rekeyed": Case(select(key="total", source=ref("rekeyed"))),
    "straying": Case(select("{{ cents('total') }}", time="ordered_at + interval '1 hour'")),
    "with_header": Case(select(), settings={"sql_header": "select 1;"}),
}
DIRECT = ["in_cents", "child", "dated"]
SELECTED = f"--select {' '.join(DIRECT)}"


@pytest.fixture(scope="module")
def project(root, postgres):
    project = DbtProject(root, postgres)
    lay_out(project, CASES)
    project.now = march(4, "12:00")
    project.shell("mbplan dbt run")
    project.now = march(4, "12:10")
    project.by_dbt = tables(project)
    return project


def tables(project):
    return [rows(project, name) for name in DIRECT]


def spoil(project):
    project.warehouse.execute(";".join(f"update {name} set total = -1" for name in DIRECT))


def report(project, command):
    return json.loads(project.shell(f"mbplan {command} --format json || [ $? = 1 ]").stdout)


def test_the_script_gives_dbts_tables(project):
    script = project.shell(f"mbplan plan {SELECTED} {ALL_TIME} --format sql").stdout
    spoil(project)
    process = project.warehouse.run_script(script)
    assert process.returncode == 0, process.stderr
    assert tables(project) == project.by_dbt


@pytest.mark.parametrize("flags", ["--threads 3", "--coalesce 3", "--threads 2 --coalesce 2"])
def test_threads_and_coalescing_give_dbts_tables(project, flags):
    spoil(project)
    run_direct(project, f"{SELECTED} {flags}", target="dev")
    assert tables(project) == project.by_dbt


def test_a_child_waits_until_its_parents_repeated_keys_are_gone(project):
    by_dbt = rows(project, "of_rekeyed")
    for _ in range(5):
        project.warehouse.execute("truncate rekeyed, of_rekeyed")
        run_direct(project, "--select rekeyed of_rekeyed --threads 3", target="dev")
        assert rows(project, "of_rekeyed") == by_dbt


def test_a_regular_run_builds_the_latest_batches_alone(project):
    project.warehouse.execute("update in_cents set total = -1")
    project.shell("mbplan run --direct --select in_cents")
    assert project.warehouse.column("select id from in_cents where total < 0 order by 1") == [
        20,
        21,
    ]
    run_direct(project, SELECTED, target="dev")


@pytest.mark.parametrize("connect", ["auto", "dbt"])
def test_diff_finds_the_day_that_differs_and_no_other(project, connect):
    project.write("mbplan.yml", json.dumps({"dbt": {"connect": connect}}))
    project.warehouse.execute("update child set total = 0 where id = 21")
    project.shell("mbplan diff --select child", 1)
    (project.root / "mbplan.yml").unlink()
    assert project.found(SELECTED) == [("child", "differs", 2, 3)]
    project.shell(f"mbplan backfill {SELECTED} --execute --direct")
    assert tables(project) == project.by_dbt
    assert project.found(SELECTED) == []


def proposals(project, flags):
    found = report(project, f"gaps --verify {flags}")
    return [each["command"] for each in found["backfills"] + found["decisions"]]


def test_the_proposal_for_doubled_rows_is_direct_and_ends_the_gap(project):
    project.warehouse.execute("insert into dated select * from dated where id = 20")
    (command,) = proposals(project, "--select dated")
    assert "--direct" in command
    project.shell(command)
    assert tables(project) == project.by_dbt
    assert project.found("--verify --select dated") == []


def test_where_direct_is_refused_it_is_not_proposed(project):
    project.warehouse.execute("insert into with_header select * from with_header where id = 20")
    found = report(project, "gaps --verify --select with_header")
    assert [gap["kind"] for gap in found["gaps"]] == ["drifted"]
    assert not any("--direct" in each for each in proposals(project, "--select with_header"))


def test_once_direct_has_been_refused_for_stray_rows_it_is_not_proposed(project):
    project.shell("mbplan adopt --select straying")
    project.warehouse.execute("insert into straying select * from straying where id = 31")
    before = rows(project, "straying")
    (command,) = proposals(project, "--select straying")
    project.shell(command, 3).complains("straying: --direct refuses it")
    assert rows(project, "straying") == before
    project.shell("mbplan diff --select straying", 1)
    assert not any("--direct" in each for each in proposals(project, "--select straying"))


def test_the_proposal_for_deleted_rows_is_direct_and_ends_the_gap(project):
    project.warehouse.execute("delete from raw.orders where id = 21")
    project.shell("mbplan diff --select in_cents || [ $? = 1 ]")
    (command,) = proposals(project, "--select in_cents child")
    assert "--direct" in command
    project.shell(command)
    assert project.warehouse.ids("in_cents") == project.warehouse.ids("child") == [20, 30, 31, 32]
    assert project.found("--verify --select in_cents child") == []
