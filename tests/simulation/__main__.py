"""Plays many worlds, and prints the seeds that failed and a tally. One world tells its story."""

import argparse
import os
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from harness import PROGRAM, Project
from postgres import PostgresWarehouse, cluster
from warehouses import SqliteWarehouse

from .failures import FAILURES
from .play import play
from .world import SETTINGS

HEADINGS = [
    "played",
    "mishaps",
    "proposals followed",
    "compared",
    "excuses",
    "allowed misses",
    "failures",
]


def parse_arguments():
    parser = argparse.ArgumentParser(
        "tests/simulation/run",
        description=__doc__,
        epilog="MBPLAN names the program; the default is build/mbplan.",
    )
    parser.add_argument("--engine", choices=["sqlite", "postgres"], default="sqlite")
    parser.add_argument("--worlds", type=int, default=1, metavar="N")
    parser.add_argument("--first", type=int, default=0, metavar="SEED")
    parser.add_argument("--settings", choices=SETTINGS, default="strict")
    parser.add_argument("--jobs", type=int, default=1, metavar="N")
    parser.add_argument("--keep", action="store_true", help="keep the worlds' folders")
    if not PROGRAM.is_file():
        parser.error(f"{PROGRAM} is not there: build mbplan, or set MBPLAN to its path")
    return parser.parse_args()


def make_scratch():
    """In memory if possible, where fsync costs nothing."""
    in_memory = "TMPDIR" not in os.environ and os.access("/dev/shm", os.W_OK)
    return Path(tempfile.mkdtemp(prefix="mbplan-worlds-", dir="/dev/shm" if in_memory else None))


def start_cluster(scratch, cleanup):
    scratch.chmod(0o711)  # PostgreSQL's user must be able to pass through.
    os.environ["MBPLAN_TEST_SCRATCH"] = str(scratch)
    os.environ["MBPLAN_TEST_PGPORT"] = cluster("start", scratch / "cluster")
    os.environ["MBPLAN_TEST_PGHOST"] = "127.0.0.1"
    cleanup.callback(cluster, "stop", scratch / "cluster")


def open_warehouse(options, root, cleanup):
    if options.engine == "sqlite":
        return SqliteWarehouse(root)
    warehouse = PostgresWarehouse()
    cleanup.callback(warehouse.connection.close if options.keep else warehouse.drop)
    warehouse.clear()
    return warehouse


def play_seed(options, scratch, seed):
    root = scratch / str(seed)
    root.mkdir()
    with ExitStack() as cleanup:
        if not options.keep:
            cleanup.callback(shutil.rmtree, root)
        try:
            project = Project(root, open_warehouse(options, root, cleanup))
            return play(project, seed, options.settings)
        except Exception as error:
            error.add_note(f"in the world of seed {seed}")
            raise


def play_all(options, scratch):
    tally = Counter({("failures", kind): 0 for kind in FAILURES})
    seeds = range(options.first, options.first + options.worlds)
    with ProcessPoolExecutor(options.jobs) as pool:
        for outcome in pool.map(partial(play_seed, options, scratch), seeds):
            tally.update(outcome.tally)
            if options.worlds == 1:
                print(*outcome.story, sep="\n")
            if outcome.failure:
                print(f"seed {outcome.seed}: {outcome.failure}", flush=True)
    return tally


def print_tally(tally):
    for heading in HEADINGS:
        lines = sorted((what, number) for (h, what), number in tally.items() if h == heading)
        print(f"\n{heading.capitalize()}:" + ("" if lines else " none"))
        for what, number in lines:
            print(f"{number:10,}  {what}")


def main():
    options = parse_arguments()
    scratch = make_scratch()
    with ExitStack() as cleanup:
        if options.keep:
            cleanup.callback(print, f"\nThe folders are in {scratch}.")
        else:
            cleanup.callback(shutil.rmtree, scratch)
        if options.engine == "postgres" and "MBPLAN_TEST_PGPORT" not in os.environ:
            start_cluster(scratch, cleanup)
        tally = play_all(options, scratch)
        print_tally(tally)
    return int(any(tally["failures", kind] for kind in FAILURES))


if __name__ == "__main__":
    sys.exit(main())
