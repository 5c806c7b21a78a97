"""Finding the gaps of many hourly models: mbplan beside SQLMesh, and with ten times the history."""

import json
import re
import shutil
import sqlite3
import subprocess
from contextlib import closing
from datetime import datetime

import history
from history import END, HOUR, YEAR, name, stamp
from measure import MBPLAN, Timing, call, compare, expect_equal, goal, in_turns, peer, say, write

MODELS = 1000
GAPS = 12


def holes(number):
    """Of one to three hours each, as (start, end) in hours ago, oldest first."""
    starts = (100 + 700 * i + number % 500 for i in reversed(range(GAPS)))
    return [(start, start - 1 - start % 3) for start in starts]


WANTED = {(name(n), stamp(a), stamp(b)) for n in range(MODELS) for a, b in holes(n)}


def import_year(root):
    history.write_project(root, MODELS, YEAR)
    year = list(history.successes(YEAR))
    argv = [MBPLAN, "import", "--quiet", "-", history.NOW]
    with subprocess.Popen(
        argv, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL, text=True
    ) as importer:
        for number in range(MODELS):
            missing = {ago for start, end in holes(number) for ago in range(start, end, -1)}
            head = history.line(number, "")
            importer.stdin.write("".join(head + rest for ago, rest in year if ago not in missing))
    expect_equal("import's exit status and 0", importer.returncode, 0)


def add_nine_years(year, root):
    """Writes to the ledger's own tables, since importing 79 million lines takes ten minutes."""
    history.write_project(root, MODELS, 10 * YEAR)
    shutil.copytree(year / ".mbplan", root / ".mbplan")
    hour = 3600 * 10**6
    begin = int(END.timestamp()) * 10**6 - YEAR * hour
    starts = range(begin - 9 * YEAR * hour, begin, hour)
    with closing(sqlite3.connect(root / ".mbplan" / "ledger.db")) as db:
        db.executescript("pragma journal_mode = off; pragma synchronous = off")
        db.execute("create temp table hours (lo integer primary key)")
        db.executemany("insert into hours values (?)", [(start,) for start in starts])
        ((last,),) = db.execute("select max(seq) from records")
        seq = f"{last + 1} + series * {len(starts)} + (lo - {starts[0]}) / {hour}"
        db.execute(
            f"""insert into records (seq, id, kind, target, model, uid, lo, hi, status, origin,
                                     regular, as_of, row_count)
                select {seq}, {seq}, 'entry', target, model, 1, lo, lo + {hour}, 1, 2,
                       0, lo + {hour}, 1000
                from reaches cross join series on series = series.id cross join hours"""
        )
        db.execute(
            f"""insert into entry_index
                select series, reach, lo, 1, {seq} from reaches cross join hours"""
        )
        db.execute("update last_entry set id = (select max(seq) from records)")
        db.execute("update spans set lo = ? where lo = ?", (starts[0], begin))
        db.commit()
        db.execute("pragma journal_mode = wal")
    # As any command that writes does, this brings the stored staleness up to date with `begin`.
    window = ["--start", stamp(1), "--end", stamp(0)]
    call([MBPLAN, "record", name(0), *window, "--status=success", history.NOW], root)


def time_mbplan(timing, root):
    output = timing.run([MBPLAN, "gaps", history.NOW], root, code=1).read()
    expect_equal("the numbers of gaps", output.count("\n  missing  "), len(WANTED))


def check_mbplan(root):
    gaps = json.loads(call([MBPLAN, "gaps", "--format=json", history.NOW], root, code=1))["gaps"]
    found = {(gap["model"], gap["start"], gap["end"]) for gap in gaps}
    expect_equal("mbplan's gaps and the holes", sorted(found ^ WANTED), [])


def prepare_sqlmesh(root):
    """Its state is already merged into one row for each stretch."""
    built = {}
    for number in range(MODELS):
        write(
            root / "models" / f"{name(number)}.sql",
            f"MODEL (name marts.{name(number)}, start '{stamp(YEAR)[:10]}', cron '@hourly',\n"
            "    kind INCREMENTAL_BY_TIME_RANGE (time_column created_at));\n"
            f"{history.SELECT} from raw.orders\n"
            f"where shop = {number} and created_at between @start_dt and @end_dt\n",
        )
        edges = [YEAR, *(ago for hole in holes(number) for ago in hole), 0]
        edges = [int((END - ago * HOUR).timestamp()) * 1000 for ago in edges]
        built[f"marts.{name(number)}"] = list(zip(edges[::2], edges[1::2], strict=True))
    history.write_sqlmesh_state(root, built)


def time_sqlmesh(timing, root):
    argv = [peer("sqlmesh", "sqlmesh"), "check_intervals", "--no-signals", "--end", stamp(0)]
    output = timing.run(["env", "COLUMNS=1000", *argv], root).read()
    found = set()
    for model, intervals in re.findall(r"marts\.(\w+): \[(.*)\]", output):
        for interval in intervals.split(", "):
            start, last = (datetime.fromisoformat(time) for time in interval.split(" - "))
            end = last.replace(minute=0, second=0, microsecond=0) + HOUR
            found.add((model, *(f"{time:%Y-%m-%dT%H:%M:%SZ}" for time in (start, end))))
    expect_equal("SQLMesh's gaps and the holes", sorted(found ^ WANTED), [])


def measure(options):
    year, decade, mesh = (options.work / folder for folder in ("year", "decade", "sqlmesh"))
    say("a ledger of one year")
    import_year(year)
    say("a ledger of ten years")
    add_nine_years(year, decade)
    timings = {year: Timing("mbplan"), decade: Timing("mbplan, ten times the history")}
    for root in timings:
        check_mbplan(root)
    runs = dict.fromkeys(timings, options.runs)
    if options.peer_runs:
        say("SQLMesh's state")
        prepare_sqlmesh(mesh)
        timings[mesh] = Timing("SQLMesh")
        runs[mesh] = options.peer_runs
    for root in in_turns(runs):
        (time_sqlmesh if root == mesh else time_mbplan)(timings[root], root)
    shutil.rmtree(decade)

    title = f"The gaps of {MODELS:,} hourly models, with a year of history and {GAPS} gaps each"
    compare(title, list(timings.values()))
    print()
    usual = timings[year]
    if mesh in timings:
        goal("SQLMesh's time over mbplan's", timings[mesh].seconds / usual.seconds, least=400)
    goal("mbplan's MiB", usual.peak_mib, most=64)
    goal("ten years' time over one's", timings[decade].seconds / usual.seconds, most=1.5)
