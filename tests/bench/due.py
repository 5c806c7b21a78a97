"""A tick of the cron line with nothing due: mbplan beside SQLMesh.

The models are in chains of four: hourly, hourly, daily and monthly. Each has audits, a calendar
and low_volume, and the first of each chain waits for its inputs. A year of their batches is
imported, with empty weekends. The warehouse's files do not exist, so no tick can have read them.
"""

import json
from datetime import timedelta
from itertools import pairwise

from history import END, HOUR, NOW, YEAR, name, stamp, write_chains, write_sqlmesh_state
from measure import MBPLAN, Timing, call, compare, expect_equal, goal, in_turns, peer, say, write

MODELS = 100
SIZES = ["hour", "hour", "day", "month"]
CRONS = {"hour": "@hourly", "day": "@daily", "month": "@monthly"}
BEGIN = END - YEAR * HOUR
HOURS = [BEGIN + n * HOUR for n in range(YEAR + 1)]
EDGES = {"hour": HOURS, "day": HOURS[::24], "month": [day for day in HOURS[::24] if day.day == 1]}
GATES = {
    "audits": [
        {"not_null": ["id"]},
        {"unique": ["id"]},
        {"name": "no_refunds", "sql": "select * from {{ this }} where cents < 0"},
    ],
    "calendar": {"days": ["mon", "tue", "wed", "thu", "fri"], "holidays": ["2025-12-25"]},
    "low_volume": 0.5,
}


def size_of(number):
    return SIZES[number % len(SIZES)]


def write_project(root):
    models = {name(n): GATES | ({} if n % 4 else {"wait_for": "inputs"}) for n in range(MODELS)}
    write_chains(root, BEGIN, map(size_of, range(MODELS)), "id, created_at, cents", models=models)


def import_year(root):
    """Each model builds a batch a minute after its parent."""
    path = root / "year.jsonl"
    with path.open("w") as lines:
        for number in range(MODELS):
            for start, end in pairwise(EDGES[size_of(number)]):
                is_off = start.weekday() >= 5 and size_of(number) != "month"
                times = {"start": start, "end": end, "as_of": end + timedelta(minutes=number % 4)}
                entry = {"model": name(number), "status": "success", "rows": 0 if is_off else 1000}
                print(json.dumps(entry | times, default=str), file=lines)
    call([MBPLAN, "import", path, NOW], root)
    path.unlink()
    call([MBPLAN, "gaps", NOW], root)


def time_mbplan(timing, root):
    output = timing.run([MBPLAN, "run", "--due", NOW], root).read()
    expect_equal("a tick's first words and those of no work", output[:16], "Nothing to build")
    expect_equal("the warehouse's files and none", list(root.glob("*.db")), [])


def prepare_sqlmesh(root):
    """Its state has one row for each model's year. It has no signals."""
    for number in range(MODELS):
        parent = f"marts.{name(number - 1)}" if number % 4 else "raw.orders"
        write(
            root / "models" / f"{name(number)}.sql",
            f"MODEL (name marts.{name(number)}, start '{BEGIN:%F}',\n"
            f"    cron '{CRONS[size_of(number)]}',\n"
            "    kind INCREMENTAL_BY_TIME_RANGE (time_column created_at),\n"
            "    audits (not_null(columns := (id)), unique_values(columns := (id))));\n"
            f"select id, created_at, cents from {parent}\n"
            "where created_at between @start_dt and @end_dt\n",
        )
    year = [int(time.timestamp()) * 1000 for time in (BEGIN, END)]
    write_sqlmesh_state(root, {f"marts.{name(number)}": [year] for number in range(MODELS)})


def time_sqlmesh(timing, root):
    argv = [peer("sqlmesh", "sqlmesh"), "run", "--skip-janitor", "--end", stamp(0)]
    output = timing.run(argv, root).read()
    expect_equal("SQLMesh's having no work and true", "No models are ready" in output, True)


def measure(options):
    ours, mesh = options.work / "mbplan", options.work / "sqlmesh"
    say("a ledger of one year")
    write_project(ours)
    import_year(ours)
    timings, runs = {ours: Timing("mbplan run --due")}, {ours: options.runs}
    if options.peer_runs:
        say("SQLMesh's state")
        prepare_sqlmesh(mesh)
        timings[mesh], runs[mesh] = Timing("sqlmesh run"), options.peer_runs
    for root in in_turns(runs):
        (time_sqlmesh if root == mesh else time_mbplan)(timings[root], root)

    title = f"A tick with nothing due, for {MODELS} models with a year of history"
    compare(title, list(timings.values()))
    print()
    goal("mbplan's milliseconds", timings[ours].seconds * 1000, most=50)
