"""Queries through real dbt give the findings of mbplan's own driver, in a few starts of dbt."""

import json

import pytest
import reader_story
from dbt_project import DbtProject
from duckdb_warehouse import DuckDBWarehouse
from environments import installed
from harness import march, pick
from reader_story import Reader

# An adapter of which mbplan has never heard, over PostgreSQL.
ADAPTER = """
from dataclasses import dataclass
from pathlib import Path
from dbt.adapters import postgres
from dbt.adapters.base import AdapterPlugin

@dataclass
class Credentials(postgres.PostgresCredentials):
    type = property(lambda self: "unheard")

class Connections(postgres.PostgresConnectionManager):
    TYPE = "unheard"

class Adapter(postgres.PostgresAdapter):
    ConnectionManager = Connections

Plugin = AdapterPlugin(Adapter, Credentials, str(Path(__file__).parent), ["postgres"])
"""


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def warehouse(postgres):
    postgres.clear()
    return postgres


def edit_profile(project, **keys):
    profiles = json.loads((project.root / "profiles.yml").read_text())
    profiles["shop"]["outputs"]["dev"].update(keys)
    project.write("profiles.yml", json.dumps(profiles))


def play(project, schema, ways):
    """What each way to connect answered."""
    reader_story.write_models(project)
    project.warehouse.execute(";".join(reader_story.building(schema)))
    project.dbt("parse")
    readers = [Reader(project, way) for way in ways]
    answers = [[reader_story.check(reader), reader_story.adopt(reader)] for reader in readers]
    project.warehouse.execute(";".join(reader_story.damage(schema)))
    verdicts = [reader_story.verify(reader) for reader in readers]
    keys = "model", "kind", "start", "end", "detail"
    return [[*given, pick(v["gaps"], *keys)] for given, v in zip(answers, verdicts, strict=True)]


def test_postgresql_in_a_zone_of_its_own(root, warehouse):
    project = DbtProject(root, warehouse)
    warehouse.execute(f"alter database {warehouse.dbname} set timezone = 'Asia/Kathmandu'")
    by_driver, by_dbt = play(project, "public", ["driver", "dbt"])
    assert by_dbt == by_driver


def test_duckdb(root):
    project = DbtProject(root, DuckDBWarehouse(root))
    project.extra_variables["MBPLAN_DUCKDB_LIBRARY"] = str(installed("duckdb") / "lib/libduckdb.so")
    by_driver, by_dbt = play(project, "main", ["driver", "dbt"])
    assert by_dbt == by_driver


def test_an_adapter_whose_sql_mbplan_does_not_know(root, warehouse):
    project = DbtProject(root, warehouse, "dbt")
    plugin = "../plugins/dbt/adapters/unheard"
    project.write(f"{plugin}/__init__.py", ADAPTER)
    project.write(f"{plugin}/__version__.py", "version = '1.11.0'")
    project.write(
        f"{plugin}/dbt_project.yml", "{name: dbt_unheard, version: '1.0', config-version: 2}"
    )
    paths = project.variables()["PYTHONPATH"]
    project.extra_variables["PYTHONPATH"] = f"{paths}:{root.parent / 'plugins'}"
    edit_profile(project, type="unheard")
    play(project, "public", ["auto"])
    reader_story.diff_classic(
        Reader(project, "auto"), "public", lambda statements: warehouse.execute(*statements)
    )


@pytest.fixture
def two_models(root, warehouse):
    """One reads its source through a view. The flags are strict, and the profile needs dbt."""
    flags = {"warn_error": True, "fail_fast": True, "cache_selected_only": True}
    project = DbtProject(root, warehouse, flags=flags)
    edit_profile(project, user="{{ env_var('ROLE', 'post') ~ 'gres' }}")
    project.source("orders", "id integer, total integer, created_at timestamp", "created_at")
    project.load(1, 5)
    project.plain(
        "staged", "view", "select * from {{ source('raw', 'orders') }}", event_time="created_at"
    )
    project.orders()
    project.model("viewed", "select id, total, created_at as ordered_at from {{ ref('staged') }}")
    project.dbt("run --select staged")
    project.shell("mbplan dbt run")
    project.now = march(5, "13:00")
    return project


def test_a_query_that_fails_costs_only_its_own_model(two_models):
    two_models.warehouse.insert("raw.orders", [(12, 1, "2025-03-01 09:00:00")])
    two_models.warehouse.execute(
        "create or replace view staged as select * from raw.orders where 1 / (total - 3) < 9"
    )
    result = two_models.mbplan("gaps --verify --format json", 3)
    result.complains("viewed", "division by zero")
    assert reader_story.days_of(json.loads(result.stdout)) == [("orders", "late", 1, 2)]


def test_a_login_that_fails_is_an_error_and_no_finding(two_models):
    before = two_models.attempts()
    result = two_models.mbplan("gaps --verify", 2, env={"ROLE": "no-"})
    result.complains('"no-gres" does not exist')
    assert "No gaps" not in result.stdout
    assert two_models.attempts() == before


def test_a_repair_is_guarded_and_counted_through_dbt(two_models):
    two_models.warehouse.insert("raw.orders", [(12, 1, "2025-03-01 09:00:00")])
    two_models.warehouse.execute("drop table viewed")
    result = two_models.shell("mbplan backfill --verify --execute", 3)
    assert two_models.warehouse.tables() == ["orders"], result.output
    assert two_models.warehouse.ids("orders") == two_models.warehouse.ids("raw.orders")
    assert two_models.found("--verify --select orders") == []
