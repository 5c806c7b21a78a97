"""When dbt is started to compile, and what it may leave behind. Each test goes on from the last."""

import json
import shutil

import pytest
from dbt_project import DbtProject
from direct_story import ALL_TIME, count_starts, equal, lay_out, rows, run_direct, select

SECRET = "hunter2-of-the-shop"
LISTING = "{{ run_query('select * from raw.rates limit 0').column_names[0] | length if execute }}"
CASES = {
    "in_cents": equal(select("{{ cents('total') }}")),
    "of_variable": equal(select("{{ env_var('SHOP_FEE', '1') | int }}")),
    "asking": equal(select("{{ ask('select rate from raw.rates') }}")),
}


@pytest.fixture(scope="module")
def project(root, postgres):
    project = DbtProject(root, postgres)
    lay_out(project, CASES)
    project.write("macros/other.sql", "{% macro other() %}1{% endmacro %}")
    postgres.execute("create table raw.rates as select 4 as rate")
    project.shell("mbplan dbt run")
    project.starts = count_starts(project)
    return project


def rebuild(project, flags=""):
    """Returns how often dbt compiled."""
    project.starts()
    assert not any(run_direct(project, flags, target="dev").values())
    return project.starts().count("compile")


def total(project, name):
    return project.warehouse.column(f"select total from {name} where id = 20")[0]


def edit(project, file, old, new):
    text = (project.root / file).read_text()
    assert old in text
    project.write(file, text.replace(old, new))


def add_model(project, name, sql, **settings):
    """With a table, as if dbt had built it."""
    project.model(name, sql, **settings)
    project.warehouse.execute(f"create table {name} as select * from raw.orders")


def outdated(project):
    report = json.loads(project.shell("mbplan gaps --format json || [ $? = 1 ]").stdout)
    found = report["gaps"] + report["notices"]
    return {each["model"] for each in found if each["kind"] == "outdated"}


def test_one_start_serves_the_project_and_a_hit_takes_none(project):
    by_dbt = [rows(project, name) for name in CASES]
    for starts in ["compile"], []:
        project.warehouse.execute(";".join(f"update {name} set total = -1" for name in CASES))
        assert run_direct(project, target="dev") == {name: [] for name in CASES}
        assert project.starts() == starts
        assert [rows(project, name) for name in CASES] == by_dbt


def test_other_rows_for_a_macros_query_miss(project):
    project.warehouse.execute("update raw.rates set rate = 9")
    assert rebuild(project) == 1
    assert total(project, "asking") == 9
    assert rebuild(project) == 0


def test_vars_are_among_dbts_arguments(project):
    add_model(project, "given", select("{{ invocation_args_dict.vars.get('factor', 1) }}"))
    rebuild(project, "--select given --vars '{factor: 7}'")
    assert total(project, "given") == 7
    (project.root / "models" / "given.sql").unlink()
    rebuild(project)


def test_a_variable_misses_only_if_the_project_reads_it(project):
    project.extra_variables["SHOP_UNREAD"] = "5"
    assert rebuild(project) == 0
    project.extra_variables["SHOP_FEE"] = "5"
    assert rebuild(project) == 1
    assert total(project, "of_variable") == 5


def test_an_edited_macro_misses_and_outdates_its_own_models_alone(project):
    edit(project, "macros/other.sql", "1", "2")
    project.dbt("parse")
    assert outdated(project) == set()
    edit(project, "macros/shop.sql", "}} * {{", "}} + {{")
    project.dbt("parse")
    assert outdated(project) == {"in_cents"}
    assert rebuild(project) == 1
    assert total(project, "in_cents") == 102
    assert outdated(project) == set()


def test_an_edited_model_misses_though_the_manifest_is_older(project):
    edit(project, "models/in_cents.sql", "cents('total')", "cents('id')")
    assert rebuild(project) == 1
    assert total(project, "in_cents") == 120


def test_a_var_of_the_project_misses_without_any_manifest(project):
    shutil.rmtree(project.root / "target")
    edit(project, "dbt_project.yml", '"profile"', '"vars": {"scale": 200}, "profile"')
    assert rebuild(project) == 1
    assert total(project, "in_cents") == 220
    assert not (project.root / "target").exists()


def test_a_var_on_the_command_line_misses(project):
    assert rebuild(project, "--vars '{scale: 300}'") == 1
    assert total(project, "in_cents") == 320


def test_an_edited_docs_block_misses(project):
    block = "{% docs fee %}ab{% enddocs %}"
    described = {"models": [{"name": "described", "description": "{{ doc('fee') }}"}]}
    add_model(project, "described", select("{{ model.description | length }}"))
    project.write("models/fee.md", block)
    project.write("models/described.yml", json.dumps(described))
    rebuild(project, "--select described")
    assert total(project, "described") == 2
    assert rebuild(project, "--select described") == 0
    edit(project, "models/fee.md", "ab", "abc")
    rebuild(project, "--select described")
    assert total(project, "described") == 3


@pytest.mark.parametrize("setting", ["DBT_EMPTY=true", "DBT_SAMPLE=1days", "DBT_FULL_REFRESH=true"])
def test_dbts_switches_in_the_environment_change_no_row(project, setting):
    if not (project.root / "models" / "incremental.sql").exists():
        add_model(project, "incremental", select("{{ 1 if is_incremental() else 2 }}"))
    project.warehouse.execute("update incremental set total = -1")
    project.shell(f"{setting} mbplan run --direct --select incremental {ALL_TIME}")
    assert project.warehouse.column("select total from incremental") == [1] * 5


def test_a_macro_that_goes_by_the_names_of_columns_sees_them_change(project):
    add_model(project, "listing", select(LISTING))
    rebuild(project, "--select listing")
    assert total(project, "listing") == len("rate")
    project.warehouse.execute("alter table raw.rates rename rate to percent")
    rebuild(project, "--select listing")
    assert total(project, "listing") == len("percent")


def test_a_macro_that_writes_is_refused_and_has_written_nothing(project):
    project.warehouse.execute(
        "create table raw.audit (id integer); insert into raw.audit values (1);"
        "create function raw.note() returns integer language sql "
        "as 'insert into raw.audit values (2) returning id'"
    )
    audit = "api.Relation.create(target.dbname, 'raw', 'audit', type='table')"
    writes = {
        "by_query": "run_query('insert into raw.audit values (2); commit')",
        "by_cte": "run_query('with gone as (delete from raw.audit returning id) select 1')",
        "by_adapter": f"adapter.drop_relation({audit})",
        "by_function": "run_query('select raw.note()')",
        "by_commit": "[adapter.execute('select raw.note()', true), adapter.commit()]",
    }
    for name, call in writes.items():
        add_model(project, name, f"{{% if execute %}}{{% do {call} %}}{{% endif %}}{select()}")
    errors = run_direct(project, f"--select {' '.join(writes)}", 3, "dev")
    assert errors.keys() == writes.keys()
    assert all(each and "--direct refuses it" in each[0] for each in errors.values()), errors
    assert project.warehouse.ids("raw.audit") == [1]


@pytest.mark.parametrize(
    ("variable", "expression"),
    [
        ("DBT_ENV_SECRET_APP", "target.application_name"),
        ("MBPLAN_SECRET_KEY", "env_var('MBPLAN_SECRET_KEY')"),
    ],
)
def test_a_secret_is_used_but_reaches_no_file_and_no_script(project, variable, expression):
    name = variable.lower()
    project.extra_variables[variable] = SECRET
    profiles = json.loads((project.root / "profiles.yml").read_text())
    application = "{{ env_var('DBT_ENV_SECRET_APP') }}"
    profiles["shop"]["outputs"]["dev"]["application_name"] = application
    project.write("profiles.yml", json.dumps(profiles))
    add_model(project, name, select(f"length('{{{{ {expression} | trim }}}}')"))
    rebuild(project, f"--select {name}")
    assert total(project, name) == len(SECRET)
    script = project.shell(f"mbplan plan --select {name} {ALL_TIME} --format sql", 2)
    script.complains(variable)
    assert SECRET not in script.output
    kept = [path for path in (project.root / ".mbplan").rglob("*") if path.is_file()]
    assert project.ledger in kept
    assert [path.name for path in kept if SECRET.encode() in path.read_bytes()] == []


def test_a_macro_that_takes_dbts_place_in_writing_is_refused(project):
    body = "(arg_dict) %}{{ return(get_incremental_append_sql(arg_dict)) }}{% endmacro %}"
    strategy = "{% macro postgres__get_incremental_microbatch_sql" + body
    own = project.write("macros/strategy.sql", strategy)
    errors = run_direct(project, "--select in_cents", 3, "dev")
    assert "postgres__get_incremental_microbatch_sql decides" in errors["in_cents"][0]

    own.unlink()
    project.write("packages.yml", json.dumps({"packages": [{"local": "dbt_packages/tools"}]}))
    project.write("dbt_packages/tools/dbt_project.yml", "name: tools")
    project.write("dbt_packages/tools/macros/strategy.sql", strategy)
    assert rebuild(project, "--select in_cents") == 1
    dispatch = [{"macro_namespace": "dbt", "search_order": ["tools", "dbt"]}]
    edit(project, "dbt_project.yml", '"profile"', f'"dispatch": {json.dumps(dispatch)}, "profile"')
    errors = run_direct(project, "--select in_cents", 3, "dev")
    assert "tools.postgres__get_incremental_microbatch_sql decides" in errors["in_cents"][0]
