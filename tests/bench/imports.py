"""How fast JSON Lines go into a ledger, and how fast a ledger grows."""

import json
import sqlite3
from contextlib import closing

import history
from measure import MBPLAN, Timing, call, compare, expect_equal, goal, say, table

MODELS = 1000


def hour_by_hour(hours):
    """As in a scheduler's log. This is the hard order: each line goes to another page."""
    return (history.line(number, rest) for rest in hours for number in range(MODELS))


def model_by_model(hours):
    return (history.line(number, rest) for number in range(MODELS) for rest in hours)


def time_import(root, hours, order, runs):
    lines = root / "lines.jsonl"
    with lines.open("w") as out:
        out.writelines(order([rest for _, rest in history.successes(hours)]))
    timing = Timing(f"{MODELS * hours:,} lines, {order.__name__.replace('_', ' ')}")
    for _ in range(runs):
        (root / "ledger.db").unlink(missing_ok=True)
        argv = [MBPLAN, "import", lines, "--ledger=ledger.db", "--format=json", history.NOW]
        added = json.load(timing.run(argv, root))["added"]
        expect_equal("the lines and the entries", added, MODELS * hours)
    return timing


def measure_imports(root, runs):
    say("imports")
    history.write_project(root, MODELS, 3000)
    million = time_import(root, 1000, hour_by_hour, runs)
    more = time_import(root, 3000, hour_by_hour, 1)
    grouped = time_import(root, 1000, model_by_model, runs)
    compare("An import into a new ledger", [million, more, grouped])
    print()
    goal("lines a second, hour by hour", 1e6 / million.seconds, least=100_000)
    goal("lines a second, model by model", 1e6 / grouped.seconds, least=100_000)
    goal("memory for three times the lines", more.peak_mib / million.peak_mib, most=1.1)


def ledger_size(root):
    ledger = root / ".mbplan" / "ledger.db"
    with closing(sqlite3.connect(ledger)) as db:
        (attempts,) = db.execute("select count(*) from attempts").fetchone()
    return attempts, ledger.stat().st_size


def measure_growth(root, models=10, hours=240):
    """Real runs, once an hour. With a lookback of 1, each batch is attempted twice."""
    say("the ledger's growth")
    history.write_project(root, models, hours)
    config = json.loads((root / "mbplan.yml").read_text())
    config["targets"]["dev"]["attach"] = {"raw": "raw.db"}
    (root / "mbplan.yml").write_text(json.dumps(config))
    with closing(sqlite3.connect(root / "raw.db")) as db, db:
        db.execute("create table orders (id, created_at timestamp, customer_id, cents, shop)")
        db.execute("create index by_time on orders (created_at)")
        rows = [(n, history.stamp(n // 100), n % models) for n in range(hours * 100)]
        db.executemany("insert into orders values (?, ?, 1, 100, ?)", rows)
    sizes = []
    for ago in range(hours, 0, -1):
        call([MBPLAN, "run", "--now", history.stamp(ago - 0.1)], root)
        if ago in (hours, 1):
            sizes.append(ledger_size(root))
    attempts, size = (last - first for first, last in zip(*sizes, strict=True))
    each = size / attempts
    rows = [
        ["an attempt with one input", f"{each:.0f} bytes"],
        ["a year of a daily model", f"{each * 2 * 365 / 1e6:.2f} MB"],
        ["a year of an hourly model", f"{each * 2 * history.YEAR / 1e6:.1f} MB"],
    ]
    table("The ledger's growth", ["For", "Size"], rows)


def measure(options):
    measure_imports(options.work / "import", min(options.runs, 3))
    measure_growth(options.work / "growth")
