"""A project in a scratch folder, and the built program run on it as a user would run it."""

import json
import os
import shlex
import subprocess
import time
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

REPOSITORY = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("MBPLAN", REPOSITORY / "build" / "mbplan")).resolve()
FAULTS = PROGRAM.parent / "tests" / "libfaults.so"
STRIDE = int(os.environ.get("MBPLAN_TEST_FAULT_STRIDE", "1"))
PATIENCE = 120  # Seconds. It only keeps a hang from stalling the suite.

DAILY = {"begin": "2025-03-01", "batch_size": "day"}
ORDERS_SQL = "select id, total, created_at as ordered_at from {{ source('raw', 'orders') }}"
# Overflows on every engine, but only on the rows that Project.load() gives to 3 March.
BROKEN_SQL = f"{ORDERS_SQL} where abs(-9223372036854775807 - cast(total = 3 as integer)) > 0"


def environment(**extra):
    """The caller's, with `mbplan` on PATH, and a local zone that no result may depend on."""
    inherited = {k: v for k, v in os.environ.items() if not k.startswith(("MBPLAN_", "NO_COLOR"))}
    path = f"{PROGRAM.parent}{os.pathsep}{os.environ['PATH']}"
    return {**inherited, "PATH": path, "TZ": "Pacific/Chatham", **extra}


def fault_at(fault, call, mark):
    """The variables that make that call go wrong: see tests/support/faults.c."""
    return {
        "FAULT": fault,
        "FAULT_AT": str(call),
        "FAULT_MARK": str(mark),
        "LD_PRELOAD": str(FAULTS),
        "ASAN_OPTIONS": f"{os.environ.get('ASAN_OPTIONS', '')}:verify_asan_link_order=0",
    }


def march(day, time="00:00"):
    """An instant of March 2025, as JSON output spells it."""
    return f"2025-03-{day:02}T{time}:00Z"


def days(first, last):
    """The labels of those days of March 2025, both included."""
    return [f"2025-03-{day:02}" for day in range(first, last + 1)]


def between(start, end):
    """The flags for a range of days of March 2025."""
    return f"--start 2025-03-{start:02} --end 2025-03-{end:02}"


def pick(items, *keys):
    """Those fields of each JSON object: a tuple for several keys, the bare value for one."""
    return [tuple(item[k] for k in keys) if len(keys) > 1 else item[keys[0]] for item in items]


def wait_until(condition):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert time.monotonic() < deadline, "what the test waited for never happened"
        time.sleep(0.005)


@dataclass
class Result:
    stdout: str
    stderr: str

    @property
    def output(self):
        return self.stdout + self.stderr

    def complains(self, *words):
        """Asserts that standard error has each of the words."""
        for word in words:
            assert word in self.stderr


class Background(subprocess.Popen):
    def finish(self, *codes):
        """Waits for the end, and asserts that the exit code is one of those."""
        result = Result(*self.communicate(timeout=PATIENCE))
        assert self.returncode in codes, result.output
        return result


class Project:
    """Each change is written to the folder at once. `now` is the clock of the next command."""

    def __init__(self, root, warehouse=None):
        self.root = root
        self.warehouse = warehouse
        self.ledger = root / ".mbplan" / "ledger.db"
        self.now = march(5, "12:00")
        self.config = {"models": {}}
        self.sources = {}
        if warehouse:
            self.config.update(target="dev", targets={"dev": warehouse.target()})
        self.configure()

    @classmethod
    def with_orders(cls, root, warehouse):
        project = cls(root, warehouse)
        project.source("orders", "id integer, total integer, created_at timestamp", "created_at")
        project.orders()
        return project

    def write(self, name, content):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content.encode() if isinstance(content, str) else content)
        return path

    def configure(self, **keys):
        """Sets top-level keys of mbplan.yml. JSON is YAML too."""
        self.config.update(keys)
        self.write("mbplan.yml", json.dumps(self.config, indent=2, ensure_ascii=False))

    def track(self, name, **settings):
        """Declares a model without SQL."""
        self.config["models"][name] = {**DAILY, **settings}
        self.configure()

    def model(self, name, sql, **settings):
        """Writes a model file, with its config() on line 1 and `sql` from line 2."""
        settings = {
            "materialized": "incremental",
            "incremental_strategy": "microbatch",
            "event_time": "ordered_at",
            **DAILY,
            **settings,
        }
        arguments = ", ".join(f"{key}={value!r}" for key, value in settings.items())
        self.write(f"models/{name}.sql", f"{{{{ config({arguments}) }}}}\n{sql}\n")

    def orders(self, sql=ORDERS_SQL, **settings):
        self.model("orders", sql, **settings)

    def source(self, name, columns, event_time=None, **settings):
        """Creates a table in the schema `raw`, and declares it."""
        self.warehouse.execute(f"create table raw.{name} ({columns})")
        config = {"event_time": event_time, **settings} if event_time else settings
        self.sources[name] = {"name": name, "config": config}
        sources = [{"name": "raw", "tables": list(self.sources.values())}]
        self.write("models/sources.yml", json.dumps({"sources": sources}, indent=2))

    def load(self, first, last):
        """Gives raw.orders two rows for each of those days of March: see order_ids()."""
        self.warehouse.insert(
            "raw.orders",
            [
                (day * 10 + number, day, f"2025-03-{day:02} {time}")
                for day in range(first, last + 1)
                for number, time in enumerate(["00:00:00", "23:59:59"])
            ],
        )

    def argv(self, command, now=None):
        return [str(PROGRAM), "--now", now or self.now, *shlex.split(command)]

    def spawn(self, argv, code=0, cwd=None, env=None, stdin=""):
        process = subprocess.run(
            argv,
            cwd=cwd or self.root,
            env=environment(**env or {}),
            input=stdin,
            capture_output=True,
            encoding="utf-8",
            timeout=PATIENCE,
            check=False,
        )
        assert process.returncode == code, f"{argv}\n{process.stdout}{process.stderr}"
        return Result(process.stdout, process.stderr)

    def mbplan(self, command, code=0, now=None, **options):
        """Runs `mbplan COMMAND`, split as a shell would split it, and asserts its exit code."""
        return self.spawn(self.argv(command, now), code, **options)

    @contextmanager
    def background(self, command, env=None):
        """Starts `mbplan COMMAND`, and kills it if it outlives the block."""
        with Background(
            self.argv(command),
            cwd=self.root,
            env=environment(**env or {}),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        ) as process:
            try:
                yield process
            finally:
                process.kill()

    def json(self, command, **options):
        return json.loads(self.mbplan(f"{command} --format json", **options).stdout)

    def labels(self, command, **options):
        """The batches of a plan, run or backfill."""
        return pick(self.json(command, **options)["batches"], "label")

    def paste(self, script, code=0):
        """Runs commands in sh, where `mbplan` goes by this project's clock."""
        wrapper = self.root.parent / "bin" / "mbplan"
        wrapper.parent.mkdir(exist_ok=True)
        wrapper.write_text(f'#!/bin/sh\nexec {shlex.join(self.argv(""))} "$@"\n')
        wrapper.chmod(0o755)
        path = f"{wrapper.parent}{os.pathsep}{os.environ['PATH']}"
        return self.spawn(["sh", "-c", script], code, env={"PATH": path})

    def record(self, model, start, end, status="success", flags=""):
        return self.mbplan(f"record {model} {between(start, end)} --status {status} {flags}")

    def assert_gaps(self, gaps, notices=(), flags=""):
        """Asserts every gap and notice, each as (kind, first day, end day) of March 2025."""
        report = self.json(f"gaps {flags}", code=1 if gaps else 0)
        for key, expected in ("gaps", gaps), ("notices", notices):
            assert pick(report[key], "kind", "start", "end") == [
                (kind, march(start), march(end)) for kind, start, end in expected
            ]
        return report

    def attempts(self):
        """The ledger's entries, without the rest of an export."""
        lines = map(json.loads, self.mbplan("export").stdout.splitlines())
        return [line for line in lines if "status" in line]

    def snapshot(self):
        """Every file and folder, to show that a command wrote nothing."""
        return {
            str(path.relative_to(self.root)): path.read_bytes() if path.is_file() else None
            for path in self.root.rglob("*")
        }

    def refuses(self, command, *words, code=2, **options):
        """Asserts that a command stops with those words, no result and no change to any file."""
        before = self.snapshot()
        result = self.mbplan(command, code, **options)
        result.complains(*words)
        assert result.stdout == ""
        assert self.snapshot() == before
        return result


def order_ids(first, last):
    """The ids that Project.load() gives to those days."""
    return [day * 10 + number for day in range(first, last + 1) for number in (0, 1)]
