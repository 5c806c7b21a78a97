"""Real DuckDB: the conformance suite, and the command-line tests that every engine passes."""

import subprocess
from contextlib import closing, contextmanager

import audit_story
import diff_story
import pytest
import test_deletes
import test_refresh
import test_run
import test_story
import test_verify
import test_zones
from duckdb_warehouse import DuckDBWarehouse
from environments import installed
from harness import PROGRAM, Project, environment, order_ids

SHARED = {
    test_deletes: "a_window_keeps_its_rows_if_all_new_ones_stray",
    test_story: """the_proposed_command_leaves_no_gap
        days_that_were_built_before_their_rows_arrived_are_empty_and_then_found_late""",
    test_run: """a_first_build_creates_the_table_and_nothing_else
        columns_are_matched_by_name coalesced_batches_give_the_same_table
        a_vanished_table_is_refused_until_a_full_refresh a_view_in_the_tables_place_is_refused""",
    test_refresh: """views_and_indexes_survive_and_rows_before_begin_do_not
        a_failure_leaves_table_and_ledger_as_they_were a_full_refresh_takes_the_models_columns
        frozen_batches_are_never_rewritten on_schema_change hooks_run_once_around_all_batches""",
    test_verify: """late_by_load_time changed_values_take_a_checksum_to_see
        adopt_shows_the_real_holes repeated_keys_are_a_notice_until_they_are_gone
        every_type_of_event_time_is_counted_in_the_models_zone""",
    test_zones: """a_source_in_local_time_is_read_and_verified_by_its_own_clock
        a_table_in_local_time_is_replaced_and_refreshed_by_its_own_clock""",
}
for module, names in SHARED.items():
    globals().update({f"test_{name}": getattr(module, f"test_{name}") for name in names.split()})
built = test_refresh.built


@pytest.fixture(autouse=True)
def library(monkeypatch):
    """By the library path, since the harness passes on none of mbplan's own variables."""
    folder = installed("duckdb") / "lib"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(folder))
    return folder / "libduckdb.so"


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


@pytest.fixture
def warehouse(root):
    return DuckDBWarehouse(root)


@pytest.fixture
def project(root, warehouse):
    return Project.with_orders(root, warehouse)


def test_conformance():
    suite = PROGRAM.parent / "tests" / "test_conformance_duckdb"
    result = subprocess.run([suite], env=environment(), capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout


def test_diff_finds_a_corrected_value_and_leaves_the_file_alone(project):
    @contextmanager
    def watching():
        before = project.warehouse.path.read_bytes()
        yield
        assert project.warehouse.path.read_bytes() == before

    project.load(1, 4)
    diff_story.play(project, watching=watching)


def test_audits_keep_bad_rows_out(project):
    audit_story.play(project)


def test_the_library_can_be_named_and_its_absence_is_explained(project, library):
    project.load(1, 5)
    absent = {"MBPLAN_DUCKDB_LIBRARY": "nowhere.so"}
    project.mbplan("run", code=3, env=absent).complains("nowhere.so", "1.3 or later", "conda-forge")
    project.mbplan("run", env={"MBPLAN_DUCKDB_LIBRARY": str(library), "LD_LIBRARY_PATH": ""})
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_file_that_another_process_holds_is_unknown_not_empty(project):
    project.orders(retries=0)
    with closing(project.warehouse.connect()):
        project.mbplan("run", code=3).complains("Could not set lock")
    assert project.warehouse.tables() == []


@pytest.mark.parametrize("column", ["timestamp_s", "timestamp_ms"])
def test_a_table_that_would_round_a_row_into_the_next_batch_is_refused(project, column):
    project.warehouse.execute(f"create table orders (id int, total int, ordered_at {column})")
    project.warehouse.insert("raw.orders", [(1, 0, "2025-03-01 23:59:59.9997")])
    project.mbplan("run", code=2).complains("round it down")
    assert project.warehouse.ids("orders") == []


def test_sources_in_an_attached_file_which_is_never_created(project):
    with closing(project.warehouse.connect(project.root / "lake.duckdb")) as lake:
        lake.execute(
            "create table orders as select 1 id, 2 total, timestamp '2025-03-02' created_at"
        )
    project.warehouse.execute("drop schema raw cascade")
    target = project.config["targets"]["dev"]
    target.update(attach=[{"path": "lake.duckdb", "alias": "raw"}], settings={"threads": 1})
    project.configure()
    project.mbplan("run")
    project.assert_gaps([], [("empty", 1, 2), ("empty", 3, 5)], "--verify")
    assert project.warehouse.ids("orders") == [1]

    target["attach"][0]["path"] = "mistyped.duckdb"
    project.configure()
    project.mbplan("run", code=3).complains("mistyped.duckdb does not exist")
    assert not (project.root / "mistyped.duckdb").exists()


@pytest.mark.parametrize("path", ["dbname=raw password=hunter2", "db://etl:hunter2@/raw"])
def test_a_password_in_a_path_is_not_shown(project, path):
    project.config["targets"]["dev"]["attach"] = [{"path": f"./{path}"}]
    project.configure()
    result = project.mbplan("run", code=3)
    result.complains("*****", "does not exist")
    assert "hunter2" not in result.stdout + result.stderr


@pytest.mark.parametrize(
    ("kept", "yielded", "zone", "stored"),
    [
        ("timestamp", "date '2025-03-02'", "America/Los_Angeles", "2025-03-02 08:00:00"),
        ("date", "timestamp '2025-03-01 16:00:00'", "Asia/Tokyo", "2025-03-02"),
    ],
)
def test_a_time_of_another_type_stays_in_its_window(project, kept, yielded, zone, stored):
    project.warehouse.execute(f"create table orders (id integer, ordered_at {kept})")
    project.orders(f"select 1 as id, {yielded} as ordered_at", timezone=zone)
    for _ in range(2):
        project.mbplan("run --start 2025-03-02 --end 2025-03-03")
    assert project.warehouse.column("select ordered_at::varchar from orders") == [stored]


@pytest.mark.parametrize("case", test_zones.CONVERSIONS)
def test_a_converted_time_is_stored_by_the_batch_that_deletes_it(project, case):
    test_zones.check_conversion(project, *case)


def test_an_unknown_database_is_not_an_absent_table(project):
    project.config["targets"]["dev"]["database"] = "elsewhere"
    project.configure()
    project.mbplan("run", code=3).complains("cannot tell whether", "elsewhere is not attached")


def test_the_emitted_script_builds_the_table(project):
    project.load(1, 5)
    project.warehouse.run_script(project.mbplan("plan --format sql").stdout)
    assert project.warehouse.ids("orders") == order_ids(1, 5)
