"""The main story of classic incremental models on DuckDB: with dbt 1.x and v2, and through dbt."""

import pytest
from classic_shop import REPLACE, ClassicShop, above, at
from duckdb_warehouse import DuckDBWarehouse
from harness import pick
from test_dbt_releases import duckdb_variables

NAMES = "appended", "dated", "replaced"
DIFFERENCES = [("appended", 2), ("appended", 4), ("dated", 3), ("replaced", 3), ("replaced", 6)]


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def damaged_shop(root, dbt):
    shop = ClassicShop(root, DuckDBWarehouse(root), dbt)
    shop.extra_variables = duckdb_variables(root.parent)
    shop.feed("dated", "date")
    shop.feed("replaced", "timestamptz")
    shop.classic("appended")
    shop.classic("dated")
    shop.classic("replaced", newer=above("loaded_at"), **REPLACE)
    shop.classic("untimed", event_time=None)
    shop.dbt("run")
    shop.add("appended", 22, 2)
    shop.add("dated", 32, 3)
    shop.sql(
        "insert into appended select * from appended where id = 40",
        f"update raw.replaced set created_at = '{at(6, '12:00')}+00' where id = 31",
    )
    return shop


def first_diff(shop):
    report = shop.json("diff", code=1)
    found = pick(report["differences"], "model", "start")
    assert [(model, int(start[8:10])) for model, start in found] == DIFFERENCES
    assert "created_at, loaded_at" in report["unwatched"][0]["reason"]
    return report


def unlike_source(shop):
    """In seconds, since the client needs another package to fetch a time with a zone."""

    def rows(table):
        return sorted(shop.warehouse.query(f"select id, total, epoch(created_at) from {table}"))

    return [name for name in NAMES if rows(name) != rows(f"raw.{name}")]


@pytest.mark.parametrize("dbt", [None, "dbt-v2"])
def test_the_proposals_repair_every_table(root, dbt):
    shop = damaged_shop(root, dbt)
    shop.follow(first_diff(shop)["backfills"])
    assert unlike_source(shop) == []
    shop.mbplan("diff")
    shop.mbplan("gaps --verify")


def test_through_dbt_the_proposal_is_its_full_refresh(root):
    """With v2, whose starts are short."""
    shop = damaged_shop(root, "dbt-v2")
    shop.declare(dbt={"connect": "dbt"})
    report = first_diff(shop)
    assert (report["backfills"], pick(report["decisions"], "model")) == ([], list(NAMES))
    shop.follow(report["decisions"])
    assert unlike_source(shop) == []
    shop.mbplan("gaps")
