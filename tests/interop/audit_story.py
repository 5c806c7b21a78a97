"""The story of audits that each engine's module plays. Its SQL suits them all."""

from dataclasses import dataclass
from typing import Any

import pytest
from harness import ORDERS_SQL, between, march, pick

ODD_TOTAL = "select * from {{ this }} where total = 7"
AUDITS = [
    {"not_null": ["id", "total"]},
    {"unique": ["id"]},
    {"min_rows": 2},
    {"name": "it's odd", "sql": ODD_TOTAL, "severity": "warn"},
]
# Each of these spoils order 21.
NO_TOTAL = ORDERS_SQL.replace("total", "nullif(id, 21) * 0 as total")
TOO_FEW = f"{ORDERS_SQL} where id <> 21"
ODD = ORDERS_SQL.replace("total", "case when id = 21 then 7 else total + 100 end as total")
BOTH_DAYS = f"run {between(1, 3)} --coalesce 2"


@dataclass
class Story:
    """The source has the orders of the first two days of March. `sql(text)` runs a statement, and
    gives the first column of its result. `tables()` lists the model's schema. `run_script(text)`
    raises the first error."""

    project: Any
    sql: Any
    tables: Any
    run_script: Any
    table: str = "orders"

    def totals(self):
        return self.sql(f"select total from {self.table} order by id")

    def use(self, sql):
        self.project.now = march(3, "00:30")
        self.project.orders(sql, audits=AUDITS, retries=0)

    def play_runs(self, tables):
        """`tables` is what the schema should be left with."""
        project = self.project
        self.use(ODD)
        batches = project.json(BOTH_DAYS)["batches"]
        assert [b.get("warning") for b in batches] == [None, "audit it's odd found 1 row"]
        project.assert_gaps([], [("audit", 2, 3)])

        self.use(NO_TOTAL)
        batches = project.json(BOTH_DAYS, code=1)["batches"]
        assert pick(batches, "status") == ["success", "failed"]
        assert "audit not_null(id, total) found 1 row with a NULL" in batches[1]["error"]
        assert self.totals() == [0, 0, 102, 7]

        self.use(TOO_FEW)
        refused = project.mbplan("run --full-refresh --coalesce 3", code=1).output
        assert "audit min_rows found 1 row, and wants 2" in refused
        assert (self.totals(), self.tables()) == ([0, 0, 102, 7], tables)

        self.use(ORDERS_SQL)
        project.mbplan("run --full-refresh --coalesce 3")
        assert (self.totals(), self.tables()) == ([1, 1, 2, 2], tables)

        self.sql(f"update {self.table} set id = 20 where id = 21")
        project.now = march(3, "00:40")
        project.record("orders", 1, 3)
        report = project.assert_gaps([("failed", 2, 3)], flags="--verify")
        assert "audit unique(id) found 1 value that repeats" in str(report["gaps"])

    def script(self, sql, flags):
        self.use(sql)
        self.project.now = march(3, "00:50")
        self.run_script(self.project.mbplan(f"plan {flags} --format sql").stdout)

    def play_script(self):
        """After play_runs(). The first day passes, and the second fails."""
        with pytest.raises(Exception, match="2025-03-02: audit min_rows finds it short by 1"):
            self.script(f"{ODD} where id <> 21", between(1, 3))
        assert self.totals() == [101, 101, 2, 2]

    def play_more_scripts(self, tables):
        """After play_script(). `tables` is what the schema should be left with."""
        self.script(ODD, between(1, 3))
        assert (self.totals(), self.tables()) == ([101, 101, 102, 7], tables)
        with pytest.raises(Exception, match="audit not_null.* finds this many faults: 1"):
            self.script(NO_TOTAL, "--full-refresh")
        assert self.totals() == [101, 101, 102, 7]
        self.script(ORDERS_SQL, "--full-refresh")
        assert (self.totals(), self.tables()) == ([1, 1, 2, 2], tables)


def play(project):
    """All of it, for a project of Project.with_orders()."""
    warehouse = project.warehouse
    warehouse.execute("delete from raw.orders where true")
    project.load(1, 2)
    story = Story(project, warehouse.column, warehouse.tables, warehouse.run_script)
    story.play_runs(["orders"])
    project.mbplan("check")
    story.play_script()
    story.play_more_scripts(["orders"])
