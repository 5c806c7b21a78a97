"""Timing whole processes, and printing what was found."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
MBPLAN = os.environ.get("MBPLAN", "mbplan")
NO_TELEMETRY = {
    "DO_NOT_TRACK": "1",
    "DBT_SEND_ANONYMOUS_USAGE_STATS": "false",
    "SQLMESH__DISABLE_ANONYMIZED_ANALYTICS": "true",
}


def say(text):
    print(f"bench: {text}", file=sys.stderr, flush=True)


@cache
def peer(environment, program):
    argv = [REPOSITORY / "tests" / "support" / "environment", environment]
    return Path(subprocess.check_output(argv, text=True).strip()) / "bin" / program


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text)
    return path


def call(argv, cwd=None, code=0, stdin=None, stdout=subprocess.PIPE):
    """Runs a command that must exit with `code`, and returns its standard output."""
    done = subprocess.run(
        [str(word) for word in argv],
        cwd=cwd,
        env={**os.environ, **NO_TELEMETRY},
        stdin=stdin or subprocess.DEVNULL,
        stdout=stdout,
        stderr=subprocess.PIPE,
        text=True,
    )
    if done.returncode != code:
        said = f"{(done.stdout or '')[-2000:]}{done.stderr[-2000:]}"
        sys.exit(f"bench: {argv} exited with {done.returncode}, not {code}\n{said}")
    return done.stdout


def expect_equal(what, found, wanted):
    if found != wanted:
        sys.exit(f"bench: {what} differ:\n  {str(found)[:500]}\n  {str(wanted)[:500]}")


@dataclass
class Timing:
    """Several runs of one piece of work."""

    name: str
    runs: list = field(default_factory=list)
    peak_mib: float = 0

    def run(self, argv, cwd=None, code=0, stdin=None):
        """Times the command from its start to its exit, and returns the file of its output.

        GNU time starts it, since a child of ours would report our memory as its own.
        """
        output = tempfile.TemporaryFile("w+")  # noqa: SIM115
        with tempfile.NamedTemporaryFile("r") as usage:
            argv = ["/usr/bin/time", "--quiet", "--format=%M", f"--output={usage.name}", *argv]
            began = time.perf_counter()
            call(argv, cwd, code, stdin, output)
            self.runs.append(time.perf_counter() - began)
            self.peak_mib = max(self.peak_mib, int(usage.read()) / 1024)
        output.seek(0)
        return output

    @property
    def seconds(self):
        return statistics.median(self.runs)


def in_turns(runs):
    """Yields each key as often as its value says, all spread evenly over the same stretch of time.

    A slow minute of the machine then falls on every tool, however seldom it runs.
    """
    turns = [((turn + 0.5) / count, key) for key, count in runs.items() for turn in range(count)]
    for _, key in sorted(turns, key=lambda turn: turn[0]):
        yield key


def duration(seconds):
    return f"{seconds * 1000:.3g} ms" if seconds < 0.9995 else f"{seconds:.3g} s"


def table(title, header, rows):
    """Prints Markdown that also lines up in a terminal."""
    widths = [max(len(row[i]) for row in [header, *rows]) for i in range(len(header))]
    print(f"\n### {title}\n")
    for row in [header, ["-" * width for width in widths], *rows]:
        cells = [cell.ljust(width) for cell, width in zip(row, widths, strict=True)]
        print("|", " | ".join(cells), "|", flush=True)


def compare(title, timings):
    """The first timing is the one that the others are measured by."""
    base = timings[0]
    rows = [
        [
            timing.name,
            duration(timing.seconds),
            f"{timing.seconds / base.seconds:.3g}",
            f"{timing.peak_mib:.0f} MiB",
            str(len(timing.runs)),
            f"{duration(min(timing.runs))} to {duration(max(timing.runs))}",
        ]
        for timing in timings
    ]
    table(title, ["", "Median", "Ratio", "Peak memory", "Runs", "Range"], rows)


def goal(what, value, least=None, most=None):
    """A goal that is missed is news, not a failure: timings belong to the machine too."""
    is_met = value >= least if most is None else value <= most
    bound = f"at least {least:,}" if most is None else f"at most {most:,}"
    shown = f"{value:,.0f}" if value >= 100 else f"{value:.3g}"
    print(f"- {'met' if is_met else 'MISSED'}: {what}: {shown} ({bound})", flush=True)
