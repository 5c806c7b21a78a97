"""Fixtures for the command-line tests, which run the program that MBPLAN names."""

import sys
from pathlib import Path

import pytest

sys.path.append(str(Path(__file__).resolve().parents[1]))  # For the package `simulation`.
pytest.register_assert_rewrite("diffs", "harness", "machines", "stories", "warehouses")

from dbt_shop import Shop  # noqa: E402
from harness import PROGRAM, Project  # noqa: E402
from machines import Store, share  # noqa: E402
from postgres import PostgresWarehouse, cluster  # noqa: E402
from warehouses import SqliteWarehouse  # noqa: E402

# A test that takes `engine`, `warehouse` or `project` runs once for each of these fixtures.
ENGINES = ["sqlite", "postgres"]


def pytest_configure():
    if not PROGRAM.is_file():
        raise pytest.UsageError(f"{PROGRAM} is not there: build mbplan, or set MBPLAN to its path")


@pytest.fixture
def root(tmp_path):
    """The project's folder."""
    folder = tmp_path / "project"
    folder.mkdir()
    return folder


@pytest.fixture
def sqlite(root):
    return SqliteWarehouse(root)


@pytest.fixture(scope="session")
def postgres_database():
    database = PostgresWarehouse()
    yield database
    database.drop()


@pytest.fixture
def postgres(postgres_database):
    postgres_database.clear()
    return postgres_database


@pytest.fixture(params=ENGINES)
def engine(request):
    """The name of each engine in turn."""
    return request.param


@pytest.fixture
def warehouse(request, engine):
    return request.getfixturevalue(engine)


@pytest.fixture
def project(root, warehouse):
    """The daily model `orders` over an empty `raw.orders`, on each engine."""
    return Project.with_orders(root, warehouse)


@pytest.fixture
def local(root, sqlite):
    """The same on SQLite alone, for what is particular to it or the same on every engine."""
    return Project.with_orders(root, sqlite)


@pytest.fixture
def served(root, postgres):
    """The same on PostgreSQL alone."""
    return Project.with_orders(root, postgres)


@pytest.fixture
def private(tmp_path, root):
    """A project on a server that no other test uses."""
    folder = tmp_path / "cluster"
    try:
        warehouse = PostgresWarehouse(cluster("start", folder))
        warehouse.clear()
        project = Project.with_orders(root, warehouse)
        project.cluster = folder
        yield project
    finally:
        cluster("stop", folder)


@pytest.fixture
def tracked(root):
    """No warehouse, and a daily model `clicks` that is built elsewhere."""
    project = Project(root)
    project.track("clicks")
    return project


@pytest.fixture
def shop(root, monkeypatch):
    """A dbt project with `orders`, a stand-in for dbt, and no way to its warehouse."""
    return Shop(root, monkeypatch)


@pytest.fixture
def connected(root, monkeypatch, postgres):
    """The same on PostgreSQL, where raw.orders has rows and `orders` has no table yet."""
    return Shop(root, monkeypatch, postgres)


@pytest.fixture(scope="session")
def store_database():
    database = PostgresWarehouse()
    yield database
    database.drop()


@pytest.fixture
def store(store_database):
    """A place for a ledger store, in another database than the warehouse's."""
    store_database.clear()
    return Store(store_database)


@pytest.fixture
def shared(served, store):
    """`served` with rows for the 1st to the 5th, and that store as its `ledger_store`."""
    served.load(1, 5)
    return share(served, store.url())
