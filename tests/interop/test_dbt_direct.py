"""A varied project through dbt and with --direct: each table is equal, or its model is refused."""

import json

import pytest
from dbt_project import DbtProject
from direct_story import (
    ORDERS,
    assert_outcome,
    copy_spoiled,
    count_starts,
    dev_schema,
    equal,
    lay_out,
    ref,
    refused,
    rows,
    run_direct,
    select,
)
from duckdb_warehouse import DuckDBWarehouse
from environments import installed

WHOLE = "{{ source('raw', 'orders').render() }}"
BATCH = "{% set at = model.batch.event_time_start if model.batch else run_started_at %}"
COUNT_COLUMNS = "{{ adapter.get_columns_in_relation(source('raw', 'orders')) | length }}"
OWN_REF = """{% macro ref(name) %}
{{ return(builtins.ref('in_cents' if name == 'redirected' and execute else name)) }}
{% endmacro %}"""
PYTHON = """
def model(dbt, session):
    dbt.config(materialized="incremental", incremental_strategy="microbatch",
               event_time="ordered_at", begin="2025-03-03", batch_size="day")
    return session.sql("select * from raw.orders")
"""


def ask(sql):
    return f"{{{{ ask({sql}) }}}}"


def log(value):
    return f"insert into {{{{ target.schema }}}}.hook_log values ('{value}')"


CASES = {
    "in_cents": equal(select("{{ cents('total') }}")),
    "of_ephemeral": equal(select(source=ref("outer_cte"))),
    "beside_ephemeral": equal(select(f"(select count(*) from {ref('untimed_cte')})")),
    "rendered": equal(select(f"(select sum(total) from {WHOLE})")),
    "labelled": equal(select("length('{{ label() }}')")),
    "incremental": equal(select("{{ 1 if is_incremental() else 2 }}")),
    "by_command": equal(select("{{ 1 if flags.WHICH in ('run', 'build') else 2 }}")),
    "batch_plain": equal(BATCH + select(time="cast('{{ at }}' as timestamp)")),
    "batch_formatted": equal(BATCH + select("{{ at.strftime('%Y%m%d') }}")),
    "batch_computed": equal(BATCH + select("{{ (at - modules.datetime.timedelta(days=2)).day }}")),
    "batch_branch": equal(BATCH + select("{{ 1 if at.day == 2 else 0 }}")),
    "batch_by_key": equal(
        select("{{ model.get('ba' ~ 'tch').event_time_start.day if execute else 0 }}")
    ),
    "asking": equal(select(ask("'select max(total) from raw.orders'"))),
    "of_columns": equal(select(COUNT_COLUMNS)),
    "asking_parent": equal(
        select(ask("'select sum(total) from ' ~ ref('in_cents').render()"), ref("in_cents"))
    ),
    "by_clock": equal(select("{{ modules.datetime.date.today().year // 1000 }}", ref("in_cents"))),
    "hooked": equal(
        select(), pre_hook=log("before"), post_hook=[log("{{ this.name }}"), "{{ '' }}"]
    ),
    "contracted": equal(select(), on_schema_change="fail"),
    "redirected": equal(select()),
    "of_own_ref": equal("-- {{ ref('in_cents') }}\n" + select(source=ref("redirected"))),
    "hourly": equal(
        select("count(*) over ()") + " where id > 30",
        batch_size="hour",
        begin="2025-03-03 09:00:00",
    ),
    "monthly": equal(select("count(*) over ()"), batch_size="month", begin="2025-02-01"),
    "local_hour": equal(
        select("extract(hour from cast(ordered_at as timestamptz) at time zone 'UTC')")
    ),
    "past_table": equal(select(source=ref("plain"))),
    "reading_this": refused(
        "reads its own table",
        select()
        + "{% if is_incremental() %} where id not in (select id from {{ this }}){% endif %}",
    ),
    "asking_itself": refused(
        "reads its own table",
        select(ask("'select count(*) from ' ~ this if is_incremental() else 'select 0'")),
    ),
    "by_bare_name": refused(
        "reads its own table",
        select("{{ '(select count(*) from by_bare_name)' if is_incremental() else 0 }}"),
    ),
    "unfiltered": refused("filters none of its inputs", select(source=WHOLE)),
    "batch_reshaped": refused(
        "differs from batch to batch",
        BATCH + select("{{ 'id' if at.day == 2 else 'total' }}"),
        begin="2025-03-02",
    ),
    "asking_batch": refused(
        "queries the rows of each batch",
        select(ask("'select count(*) from ' ~ source('raw', 'orders')")),
    ),
    "stamped": refused("different in each run", select("{{ run_started_at.strftime('%j') }}")),
    "by_argument": refused(
        "of dbt's arguments", select("{{ 1 if invocation_args_dict.get('select') else 2 }}")
    ),
    "hook_of_batch": refused("depends on the batch", post_hook=BATCH + log("{{ at }}")),
    "hook_of_batch_id": refused(
        "depends on the batch", post_hook=log("{{ model.batch.id if execute }}")
    ),
    "hook_of_one_batch": refused(
        "depends on the batch", post_hook=BATCH + log("{{ 1 if at.day == 3 else 0 }}")
    ),
    "hook_of_session": refused("session", pre_hook="set search_path = 'raw'"),
    "hook_of_rows": refused("changes its rows", post_hook="update {{ this }} set total = 0"),
    "hook_of_bare_name": refused(
        "changes its rows", post_hook="update {{ this.name }} set total = 0"
    ),
    "hook_asking": refused(
        "a hook queries its table", post_hook=log(ask("'select count(*) from ' ~ this"))
    ),
    "hook_before_asking": refused(
        "pre_hook may change",
        select(ask("'select count(*) from ' ~ target.schema ~ '.hook_log'")),
        pre_hook=log("counted"),
    ),
    "with_header": refused("sql_header", sql_header="select 1;"),
    "setting_header": refused(
        "sql_header", "{% call set_sql_header(config) %}select 1;{% endcall %}" + select()
    ),
    "with_predicates": refused("incremental_predicates", incremental_predicates=["1 = 1"]),
    "more_columns": refused(
        "new: total2", select("1 as total2, 1"), on_schema_change="sync_all_columns"
    ),
    "fewer_columns": refused("gone: extra"),
}

AN_HOUR_ON = select(time="ordered_at + interval '1 hour'")
OF_ENGINE = {
    "postgres": {
        "straying": refused("outside that time", AN_HOUR_ON, begin="2025-03-01"),
        "straying_back": refused(
            "outside that time", AN_HOUR_ON.replace("+", "-"), begin="2025-03-01"
        ),
        "key_in_two_batches": equal(select(key="id % 10")),
        "key_moved": equal(select("{{ cents('total') }}")),
        "retired_column": refused("no longer gives", on_schema_change="append_new_columns"),
    },
    "duckdb": {"straying": equal(AN_HOUR_ON)},
}


def add_neighbours(project):
    """What the cases read, and the models that are no case."""
    project.plain("inner_cte", "ephemeral", select("{{ cents('total') }}"))
    timed = {"event_time": "ordered_at"}
    project.plain("outer_cte", "ephemeral", select("count(*) over ()", ref("inner_cte")), **timed)
    project.plain("untimed_cte", "ephemeral", select(source=ORDERS))
    project.plain("plain", "table", select("total + 1", ref("in_cents")), **timed)
    project.model("absent", select())
    project.write("macros/ref.sql", OWN_REF)
    types = {"ordered_at": "timestamp", "total": "integer", "id": "integer"}
    contract = {
        "name": "contracted",
        "config": {"contract": {"enforced": True}},
        "columns": [{"name": name, "data_type": kind} for name, kind in types.items()],
    }
    project.write("models/contracts.yml", json.dumps({"models": [contract]}))
    project.warehouse.execute(
        "create schema ci; create table hook_log (said text); create table ci.hook_log (said text)"
    )


def spoil(project, names):
    copy_spoiled(project, [*names, "plain"])
    project.warehouse.execute(
        "alter table ci.more_columns drop column total2;"
        "alter table ci.fewer_columns add column extra integer;"
        "delete from ci.rendered"
    )
    if "key_moved" in names:
        project.warehouse.execute("update ci.key_moved set ordered_at = '2025-02-20' where id = 31")
    if "retired_column" in names:
        project.warehouse.execute("alter table ci.retired_column add column old integer default 7")
    return {name: rows(project, f"ci.{name}") for name in names}


def build_both_ways(project, engine, flags=""):
    cases = {**CASES, **OF_ENGINE[engine]}
    lay_out(project, cases)
    add_neighbours(project)
    project.dbt("run --exclude absent in_python")
    project.spoiled = spoil(project, list(cases))
    starts = count_starts(project)
    project.errors = run_direct(project, flags, code=3)
    project.starts = starts()
    return project


@pytest.fixture(scope="module")
def on_postgres(root, postgres):
    return build_both_ways(DbtProject(root, postgres), "postgres")


@pytest.fixture(scope="module")
def on_duckdb(tmp_path_factory):
    """DuckDB's session is in the machine's zone, which the harness sets far from UTC."""
    root = tmp_path_factory.mktemp("duckdb") / "project"
    root.mkdir()
    project = DbtProject(root, DuckDBWarehouse(root))
    library = installed("duckdb") / "lib" / "libduckdb.so"
    project.extra_variables["MBPLAN_DUCKDB_LIBRARY"] = str(library)
    project.write("models/in_python.py", PYTHON)
    project.warehouse.execute("create table in_python (id integer, ordered_at timestamp)")
    return build_both_ways(project, "duckdb")


@pytest.fixture(params=list(OF_ENGINE))
def project(request):
    return request.getfixturevalue(f"on_{request.param}")


@pytest.mark.parametrize(
    ("engine", "name"),
    [(engine, name) for engine, own in OF_ENGINE.items() for name in CASES | own],
)
def test_the_table_is_dbts_or_the_model_is_refused(request, engine, name):
    project = request.getfixturevalue(f"on_{engine}")
    assert_outcome(project, name, (CASES | OF_ENGINE[engine])[name])


def test_an_absent_table_is_not_created(project):
    assert "only dbt creates that" in project.errors["absent"][0]
    named = "select table_name from information_schema.tables where table_name = 'absent'"
    assert project.warehouse.column(named) == []


def test_hooks_run_as_under_dbt_and_a_refused_model_runs_none(project):
    said = project.warehouse.column("select said from ci.hook_log")
    by_dbt = project.warehouse.column(f"select said from {dev_schema(project)}.hook_log")
    assert said == [each for each in by_dbt if each in ("before", "hooked")] == ["before", "hooked"]


def test_dbt_compiles_again_only_for_the_macro_that_asks_a_rebuilt_parent(project):
    assert project.starts == ["parse", "compile", "compile", "run"]


def test_a_python_model_is_refused(on_duckdb):
    assert "not written in SQL" in on_duckdb.errors["in_python"][0]
