"""The fault loop: whatever goes wrong at the Nth call, no window is torn and no batch is falsely
done, and one backfill repairs it all. tests/support/faults.c describes the faults."""

import os
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count

import pytest
from harness import FAULTS, ORDERS_SQL, STRIDE, fault_at, march
from postgres import PostgresWarehouse, cluster

MODELS = "orders", "child"
DAYS = 1, 2
OLD = {1: [10], 2: [20]}
NEW = {1: [11, 12], 2: [21, 22]}
NOTHING = {1: [], 2: []}


class Scene:
    """Two models of two batches each, about to be built from a source that has changed."""

    def __init__(self, project, name):
        self.project = project
        self.warehouse = project.warehouse
        self.name = name
        self.old = NOTHING if name == "first build" else OLD
        self.command = "run --full-refresh" if name == "full refresh" else "run"
        self.mark = project.root / "struck"
        self.saved = project.root / "saved"
        settings = {"end": "2025-03-03", "lookback": 2, "retries": 0}
        project.orders(**settings)
        project.model("child", "select * from {{ ref('orders') }}", **settings)

        schema = "public" if isinstance(self.warehouse, PostgresWarehouse) else "main"
        self.restore = "".join(f"drop table if exists {schema}.{model};" for model in MODELS)
        if name != "first build":
            self.build_old()
        self.load(NEW)
        project.now = march(3, "00:30")

    def load(self, content):
        self.warehouse.execute("delete from raw.orders")
        rows = [(n, day, f"2025-03-0{day} 06:00:00") for day in DAYS for n in content[day]]
        self.warehouse.insert("raw.orders", rows)

    def build_old(self):
        """Before a regular run the old rows are partial, so `done` can only mean the new ones."""
        self.load(OLD)
        now = march(1, "12:00") if self.name == "run" else march(3, "00:10")
        self.project.mbplan("run --start 2025-03-01 --end 2025-03-03", now=now)
        shutil.copytree(self.project.ledger.parent, self.saved)
        self.history = self.project.attempts()
        self.warehouse.execute("create table raw.old as select * from orders")
        self.restore = "".join(
            f"delete from {model}; insert into {model} select * from raw.old;" for model in MODELS
        )

    def reset(self):
        self.mark.unlink(missing_ok=True)
        self.warehouse.execute(self.restore)
        shutil.rmtree(self.project.ledger.parent, ignore_errors=True)
        if self.saved.exists():
            shutil.copytree(self.saved, self.project.ledger.parent)

    def start(self, fault, at):
        return self.project.background(self.command, fault_at(fault, at, self.mark))

    def contents(self):
        tables = self.warehouse.tables()
        contents = {model: {day: [] for day in DAYS} for model in MODELS}
        for model in set(MODELS) & set(tables):
            for number in self.warehouse.ids(model):
                contents[model][number // 10].append(number)
        return contents

    def check(self, code):
        """All that must hold after a run that ended with `code`."""
        contents = self.contents()
        if code == 0:
            assert contents == dict.fromkeys(MODELS, NEW)
        for model in MODELS:
            for day in DAYS:
                assert contents[model][day] in (self.old[day], NEW[day])
            if self.name == "full refresh":
                assert contents[model] in (OLD, NEW)

        # Every batch that is not `done` is a gap by then, so this leaves only what claims to be.
        repairs = self.project.json("backfill --execute", now=march(20))["batches"]
        if self.name == "full refresh" and contents["orders"] == OLD:
            assert self.project.attempts() == self.history
            assert self.contents() == dict.fromkeys(MODELS, OLD)
        else:
            assert self.contents() == dict.fromkeys(MODELS, NEW)
        assert code != 0 or repairs == []
        assert self.warehouse.tables() == sorted(MODELS)
        assert all(self.warehouse.indexes(model) for model in MODELS)

    def loop(self, fault, codes, stride=STRIDE, meanwhile=None):
        """Tries N after N, until the run ends before its Nth call."""
        assert FAULTS.is_file()
        seen = set()
        for at in count(1, stride):
            self.reset()
            with self.start(fault, at) as run:
                if meanwhile:
                    meanwhile(run)
                result = run.finish(0, *codes)
            print(f"--- {fault} at call {at}: exit {run.returncode}\n{result.output}")
            self.check(run.returncode)
            seen.add(run.returncode)
            if not self.mark.exists():
                assert run.returncode == 0
                assert seen != {0}
                return


scenes = pytest.mark.parametrize("name", ["run", "first build", "full refresh"])


@scenes
def test_a_call_fails(project, engine, name):
    Scene(project, name).loop("fail" if engine == "sqlite" else "cut", [1, 3])


@scenes
def test_the_process_is_killed(project, name):
    Scene(project, name).loop("kill", [-signal.SIGKILL])


@scenes
def test_the_server_acts_and_its_answer_is_lost(served, name):
    Scene(served, name).loop("lose", [1, 3])


def test_a_scratch_table_that_is_created_after_its_run_gave_up_is_dropped(served):
    # The server goes on with a statement whose client has left. This one ends its own session,
    # and the test creates the table in its place.
    served.warehouse.execute(
        "create function raw.hang_up() returns boolean immutable language sql"
        " as 'select pg_terminate_backend(pg_backend_pid())'"
    )
    served.orders(f"{ORDERS_SQL} where raw.hang_up()", retries=0)
    assert "cannot create the scratch table" in served.mbplan("run --full-refresh", code=3).stderr
    with closing(sqlite3.connect(served.ledger)) as ledger:
        [(*_, name)] = ledger.execute("select * from lock_notes where kind = 'staging'")
    served.warehouse.execute(f"create table {name} ()")

    served.orders()
    served.mbplan("run")
    assert served.warehouse.tables() == ["orders"]


@scenes
def test_the_ledgers_disk_fills_up(local, name):
    Scene(local, name).loop("full", [3], 3 * STRIDE)


@scenes
def test_the_server_crashes_and_comes_back(private, name):
    def crash_once_paused(run):
        event = os.waitid(os.P_PID, run.pid, os.WSTOPPED | os.WEXITED | os.WNOWAIT)
        if event.si_code == os.CLD_STOPPED:
            cluster("crash", private.cluster)
            cluster("start", private.cluster)
            private.warehouse.reconnect()
            run.send_signal(signal.SIGCONT)

    Scene(private, name).loop("pause", [1, 3], 7, crash_once_paused)
