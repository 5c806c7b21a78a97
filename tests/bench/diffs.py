"""Proving a table on PostgreSQL: `mbplan diff` beside a rebuild, and beside a second copy.

One row on each of three days is wrong, and both ways of comparing must name just those days.
"""

import json

from builds import (
    DAYS,
    END,
    FIRST,
    PSQL,
    SELECT,
    Mbplan,
    create_template,
    psql,
    use_default_settings,
)
from measure import MBPLAN, Timing, call, compare, expect_equal, goal, say, write

ROWS_A_DAY = 5000
WRONG_DAYS = ["2025-03-04", "2025-06-11", "2025-11-30"]
SECOND_COPY = f"""
    create table marts.copy as {SELECT} from raw.orders;
    select distinct created_at::date from (
        (table marts.orders except table marts.copy)
        union all (table marts.copy except table marts.orders)) as differing order by 1;
    drop table marts.copy;
"""


def spoil(tool):
    noons = ", ".join(f"'{day} 12:00+00'" for day in WRONG_DAYS)
    psql(
        tool.database,
        f"update marts.orders set tax = -1 where created_at in ({noons})",
        "vacuum analyze marts.orders",
        "checkpoint",
    )


def time_diff(tool, timing):
    argv = [MBPLAN, "diff", "--start", FIRST, "--end", END, "--format", "json"]
    found = json.load(timing.run(argv, tool.root, code=1))
    days = [difference["start"][:10] for difference in found["differences"]]
    expect_equal("the days that diff names and the wrong ones", days, WRONG_DAYS)
    expect_equal("the equal batches", found["compared"][0]["equal"], DAYS - len(WRONG_DAYS))


def time_second_copy(tool, timing):
    script = write(tool.root / "copy.sql", SECOND_COPY)
    found = timing.run([PSQL, "-XqAt", "-vON_ERROR_STOP=1", "-d", tool.database, "-f", script])
    expect_equal("the days that EXCEPT names and the wrong ones", found.read().split(), WRONG_DAYS)


def measure(options):
    say("diffs")
    use_default_settings()
    create_template(ROWS_A_DAY)
    tool = Mbplan("mbplan diff", options.work)
    call(tool.backfill(), tool.root)
    rebuild, diff = Timing("mbplan backfill"), Timing("mbplan diff")
    copy = Timing("psql, a second table and EXCEPT")
    for _ in range(max(options.runs // 3, 1)):
        spoil(tool)
        time_diff(tool, diff)
        time_second_copy(tool, copy)
        tool.time(rebuild, tool.backfill())
    compare(f"Comparing {DAYS} daily batches of {ROWS_A_DAY:,} rows", [rebuild, diff, copy])
    print()
    goal("a diff's time over a rebuild's", diff.seconds / rebuild.seconds, most=0.8)
    goal("its MiB", diff.peak_mib, most=30)
