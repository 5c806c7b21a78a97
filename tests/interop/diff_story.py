"""The story of `mbplan diff` that each engine's module plays. Its SQL suits them all."""

from contextlib import contextmanager, nullcontext

from harness import ORDERS_SQL, march, pick

EXTRAS = "sum(exp(total)) over (partition by id) as weight, current_timestamp as loaded_at"


def find_and_repair(project, correct, total, watching=nullcontext):
    """`correct()` sets the total of order 11 to 7 at the source, and `total()` reads it from the
    model's table. The diff that finds it runs within `watching()`."""
    project.now = march(4, "12:00")
    project.orders(ORDERS_SQL.replace("total", f"total, {EXTRAS}"), unique_key="id")
    project.mbplan("run --coalesce 4")
    correct()
    with watching():
        report = project.json("diff --threads 3 --rows 5", code=1)
    assert pick(report["compared"], "batches", "equal", "error") == [(3, 2, None)]
    assert pick(report["gaps"], "kind", "start", "end") == [("differs", march(1), march(2))]
    [difference] = report["differences"]
    assert [name.lower() for name in difference["columns"]] == ["total", "weight"]
    [row] = report["differing_rows"]
    sides = [list(row[side].values())[:2] for side in ("in_table", "expected")]
    assert sides == [["11", "1"], ["11", "7"]]
    assert total() == [1]

    assert project.labels("backfill --only-gaps --execute") == ["2025-03-01"]
    assert total() == [7]
    report = project.json("diff --start 2025-03-01 --end 2025-03-02")
    assert (pick(report["compared"], "batches", "equal"), report["gaps"]) == ([(1, 1)], [])


def play(project, table="orders", watching=nullcontext):
    """For a project of Project.with_orders() that has been loaded."""
    find_and_repair(
        project,
        lambda: project.warehouse.execute("update raw.orders set total = 7 where id = 11"),
        lambda: project.warehouse.column(f"select total from {table} where id = 11"),
        watching,
    )


def only_reading(proxy, path, statement_of):
    """Watches the statements that are posted to `path`."""

    @contextmanager
    def watching():
        proxy.reset()
        yield
        verbs = {statement_of(r).split()[0].upper() for r in proxy.seen("POST", path)}
        assert {"SELECT"} <= verbs <= {"SELECT", "DESCRIBE", "SHOW"}

    return watching
