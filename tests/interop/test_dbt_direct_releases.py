"""--direct on each release of dbt but 1.11, and on a dbt that cannot see mbplan's module."""

import pytest
from dbt_project import DbtProject
from direct_story import (
    ALL_TIME,
    Case,
    assert_outcome,
    copy_spoiled,
    count_starts,
    equal,
    lay_out,
    ref,
    run_direct,
    select,
)
from duckdb_warehouse import DuckDBWarehouse
from test_dbt_releases import duckdb_variables

BLIND = "v2", "wrapped"
DAY = "{{ model.batch.id if model.batch else 0 }}"
INCREMENTAL = select("{{ 1 if is_incremental() else 2 }}")

# The refusals are those of a dbt that mbplan cannot look into. Any other must give equal tables.
CASES = {
    "in_cents": equal(select("{{ cents('total') }}")),
    "of_ephemeral": equal(select(source=ref("timed_cte"))),
    "rendered": equal(select("(select sum(total) from {{ source('raw', 'orders').render() }})")),
    "never_refreshed": equal(INCREMENTAL, full_refresh=False),
    "incremental": Case(INCREMENTAL, "depends on how dbt is run"),
    "of_batch": Case(select(DAY), "`batch`"),
    "asking": Case(select("{{ ask('select max(total) from raw.orders') }}"), "`run_query`"),
    "hooked": Case(select(), "its hooks", {"post_hook": "select 1"}),
}
AUDIT = (
    "api.Relation.create(database=this.database, schema='raw', identifier='audit', type='table')"
)
WRITES = {
    "by_execute": "adapter.execute('delete from raw.audit; commit')",
    "by_adapter": f"adapter.truncate_relation({AUDIT})",
    "by_dbts_macro": f"truncate_relation({AUDIT})",
}


def open_project(release, tmp_path_factory, postgres):
    root = tmp_path_factory.mktemp("repository") / "project"
    root.mkdir()
    postgres.clear()
    if release != "v2":
        return DbtProject(root, postgres, None if release == "wrapped" else f"dbt-{release}")
    project = DbtProject(root, DuckDBWarehouse(root), "dbt-v2")
    project.extra_variables = duckdb_variables(tmp_path_factory.mktemp("drivers"))
    return project


def add_writers(project):
    project.warehouse.execute("create table raw.audit as select 1 as id")
    for name, call in WRITES.items():
        project.model(name, f"{{% if execute %}}{{% do {call} %}}{{% endif %}}{select()}")
        project.warehouse.execute(f"create table ci.{name} as select * from raw.orders")


@pytest.fixture(scope="module", params=["1.9", "1.12", *BLIND])
def project(request, tmp_path_factory, postgres):
    project = open_project(request.param, tmp_path_factory, postgres)
    project.release = request.param
    lay_out(project, CASES)
    project.plain("timed_cte", "ephemeral", select("count(*) over ()"), event_time="ordered_at")
    project.dbt("run")
    project.spoiled = copy_spoiled(project, CASES)
    add_writers(project)
    project.starts = count_starts(project, "unset PYTHONPATH" * (project.release == "wrapped"))
    project.errors = run_direct(project, code=3)
    project.compiles = project.starts().count("compile")
    return project


@pytest.mark.parametrize("name", CASES)
def test_the_table_is_dbts_or_the_model_is_refused(project, name):
    case = CASES[name]
    assert_outcome(project, name, case if project.release in BLIND else equal(case.sql))


def test_a_macro_that_writes_is_refused_and_has_written_nothing(project):
    for name in WRITES:
        assert "--direct refuses it" in project.errors[name][0]
    assert project.warehouse.ids("raw.audit") == [1]


def test_few_starts_serve_the_project_and_a_hit_takes_none(project):
    """A wrapped dbt takes one start to show that it does not see the module."""
    assert project.compiles == {"v2": 2, "wrapped": 3}.get(project.release, 1)
    assert run_direct(project, "--select in_cents") == {"in_cents": []}
    assert project.starts() == []


def test_sql_from_before_the_table_was_there_is_not_used_on_it(tmp_path_factory, postgres):
    project = open_project("v2", tmp_path_factory, postgres)
    lay_out(project, {"never_refreshed": CASES["never_refreshed"]})
    project.dbt("parse")
    project.shell(f"mbplan plan {ALL_TIME} --format sql", 2).complains("whether its table exists")
    project.warehouse.execute("create table never_refreshed as select * from raw.orders")
    run_direct(project, target="dev")
    assert project.warehouse.column("select distinct total from never_refreshed") == [1]


@pytest.mark.parametrize("member", ["compile", "task_end_messages"])
def test_a_dbt_with_other_internals_is_compiled_by_its_flags(tmp_path_factory, postgres, member):
    """The module is made to ask for a name that dbt lacks, as if dbt had renamed the member."""
    project = open_project("wrapped", tmp_path_factory, postgres)
    cases = {name: CASES[name] for name in ("in_cents", "asking")}
    lay_out(project, cases)
    project.dbt("run")
    project.spoiled = copy_spoiled(project, cases)
    add_writers(project)
    module = "${PYTHONPATH%%:*}/dbt_mbplan.py"
    count_starts(project, f"""[ -f "{module}" ] && sed -i 's/"{member}"/"renamed"/' "{module}" """)
    project.errors = run_direct(project, code=3)
    for name, case in cases.items():
        assert_outcome(project, name, case)
    assert project.warehouse.ids("raw.audit") == [1]
