"""Every command at a usual size, with ten times the models, and with ten times the history.

The models are daily, in chains of four, on SQLite. Each loses one day in 73. At the end every
day gets a late row, and then half of the source's history expires. The files are in memory,
or the warehouse's commits would hide what mbplan itself costs.
"""

import os
import sqlite3
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory

import dbt_runs
from history import name, write_chains
from measure import MBPLAN, Timing, duration, expect_equal, goal, say, table, write

MODELS, DAYS = 40, 365
END = date(2026, 1, 1)
SIZES = {
    "Usual": (MODELS, DAYS),
    "Models x 10": (MODELS * 10, DAYS),
    "Days x 10": (MODELS, DAYS * 10),
}


def write_project(root, models, days):
    write_chains(root, END - timedelta(days), ["day"] * models, "id, created_at")
    with closing(sqlite3.connect(root / "raw.db")) as db, db:
        db.execute("create table orders (id integer, created_at timestamp)")
        db.execute("create index by_time on orders (created_at)")
        rows = [(n, f"{END - timedelta(n // 3)} 00:00:00") for n in range(3 * days + 3)]
        db.executemany("insert into orders values (?, ?)", rows)


def lose_days(root, models):
    with closing(sqlite3.connect(root / "warehouse.db")) as db, db:
        for number in range(models):
            db.execute(f"delete from {name(number)} where id / 3 % 73 = {5 + number % 60}")


def change_source(root, statement):
    with closing(sqlite3.connect(root / "raw.db")) as db, db:
        db.execute(statement)


def story(root, models, days):
    """Returns a Timing for each command, in the order of a project's life."""
    timings = []

    def mbplan(command, *more, code=0, when=""):
        timings.append(Timing(command + when))
        argv = [MBPLAN, *command.split(), *more, f"--now={END}T01:00"]
        return timings[-1].run(argv, root, code)

    write_project(root, models, days)
    mbplan("plan")
    mbplan("run --coalesce 31")
    mbplan("check")
    mbplan("run")
    write(root / "export.jsonl", mbplan("export").read())
    mbplan("import", "export.jsonl", "--ledger=imported.db")
    lose_days(root, models)
    mbplan("adopt", "--ledger=adopted.db")
    mbplan("gaps --verify", code=1)
    mbplan("gaps", code=1)
    mbplan("status")
    mbplan("history", name(3))
    mbplan("report --format html", code=1)
    mbplan("report", code=1)
    mbplan("backfill")
    mbplan("backfill --format sql")
    mbplan("backfill --execute")
    mbplan("record", name(0), "--start=2025-06-01", "--end=2025-06-02", "--status=stale")
    mbplan("run --full-refresh", "--select", f"{name(2)}+")
    change_source(root, "insert into orders select -id, created_at from orders where id % 3 = 1")
    mbplan("gaps --verify", code=1, when=", all days late")
    mbplan("backfill --execute --coalesce 31", when=", all days late")
    change_source(root, f"delete from orders where created_at < '{END - timedelta(days // 2)}'")
    mbplan("gaps --verify", when=", then half expired")
    return timings


def story_beside_dbt(root, models, days):
    """Each way of reading a backfill that dbt ran gets a ledger of its own."""
    dates, now = dbt_runs.days_before(END, days), f"{END}T00:30:00.000000Z"
    nodes = dbt_runs.write_project(root, models, dates[0])
    results = dbt_runs.write_results(root, nodes, dates, now)
    log = dbt_runs.write_log(root, nodes, dates, now)
    path = f"PATH={dbt_runs.write_instant_dbt(root, log)}:{os.environ['PATH']}"
    mbplan = ["env", path, f"XDG_CACHE_HOME={root}/cache", MBPLAN, f"--now={END}T01:00"]
    commands = {
        "import of run results": ["--ledger=results.db", "import", results],
        "import of dbt's log": ["--ledger=log.db", "import", log],
        "dbt run, less dbt": ["--ledger=live.db", "dbt", "run"],
        "backfill --format shell": ["--ledger=results.db", "backfill", "--format=shell"],
    }
    timings = [Timing(title) for title in commands]
    for timing, words in zip(timings, commands.values(), strict=True):
        timing.run([*mbplan, *words], root)
    for ledger in "results.db", "log.db", "live.db":
        with closing(sqlite3.connect(root / ledger)) as db:
            (count,) = db.execute("select count(*) from attempts where status != 'void'").fetchone()
        expect_equal(f"the batches and the attempts in {ledger}", count, models * days)
    return timings


def measure(options):
    columns = []
    for title, size in SIZES.items():
        say(f"every command: {title.lower()}")
        with TemporaryDirectory(dir="/dev/shm") as folder:
            alone, beside = Path(folder, "alone"), Path(folder, "beside")
            columns.append(story(alone, *size) + story_beside_dbt(beside, *size))
    rows = []
    for usual, *larger in zip(*columns, strict=True):
        cells = [
            f"{duration(timing.seconds)} ({timing.seconds / usual.seconds:.1f}), "
            f"{timing.peak_mib:.0f} MiB"
            for timing in larger
        ]
        rows.append([usual.name, f"{duration(usual.seconds)}, {usual.peak_mib:.0f} MiB", *cells])
    table(f"Every command, once, on {MODELS} daily models of {DAYS} days", ["", *SIZES], rows)
    print()
    growth, command = max(
        (timing.seconds / usual.seconds, usual.name)
        for usual, *larger in zip(*columns, strict=True)
        for timing in larger
    )
    goal(f"the steepest growth, of `{command}`", growth, most=15)
