"""A dbt project in which dbt_stand_in.py takes the part of dbt."""

import json
import shlex
import sys
from pathlib import Path

from dbt_artifacts import DbtProject
from stories import copy_of

# Without Python's site packages it starts in half the time.
STAND_IN = [sys.executable, "-S", str(Path(__file__).with_name("dbt_stand_in.py"))]
RANGE = "--event-time-start 2025-03-01 --event-time-end 2025-03-05"
V2 = "2.0.0-preview.196"


class Shop(DbtProject):
    """Has the daily model `orders`. With no warehouse its profile lacks a credential."""

    def __init__(self, root, monkeypatch, warehouse=None):
        super().__init__(root, warehouse)
        self.stand_in = root.parent / "stand_in"
        self.stand_in.mkdir()
        monkeypatch.setenv("STAND_IN", str(self.stand_in))
        monkeypatch.setenv("XDG_CACHE_HOME", str(root.parent / "cache"))
        self.configure(dbt={"command": STAND_IN})
        if warehouse:
            warehouse.execute("create table raw.orders (id int, total int, created_at timestamp)")
            self.load(1, 5)
        else:
            self.outputs["dev"]["password"] = "{{ env_var('NOT_SET_ANYWHERE') }}"
            self.profile()
        self.orders_id = self.manifest.orders()
        self.parse()
        self.script()

    def set_dbt(self, **settings):
        """Adds to the `dbt` section of mbplan.yml."""
        self.configure(dbt={**self.config["dbt"], **settings})

    def use_version(self, version):
        self.manifest.metadata["dbt_version"] = version
        self.parse()

    def parse(self, folder="target"):
        (self.stand_in / "manifest.json").write_text(self.manifest.text())
        return super().parse(folder)

    def add(self, name, parents=(), **config):
        """A microbatch model that copies its first parent."""
        code = copy_of(parents[0].split(".")[-1]) if parents else "select 1"
        unique_id = self.manifest.model(name, code, parents, **config)
        self.parse()
        return unique_id

    def add_unbatched(self, name, parent, materialized="table", **config):
        code = copy_of(parent.split(".")[-1])
        config = {"materialized": materialized, "event_time": "ordered_at", **config}
        unique_id = self.manifest.node(name, code, [parent], **config)
        self.parse()
        return unique_id

    def add_test(self, name, *subjects, severity="ERROR"):
        config = {"kind": "test", "materialized": "test", "severity": severity}
        unique_id = self.manifest.node(name, "select 1", subjects, **config)
        self.parse()
        return unique_id

    def script(self, batches=None, **rest):
        """The stand-in writes no rows, so with a warehouse it claims those that load() gives."""
        script = {"batches": batches or {}, **({"rows": 2} if self.warehouse else {}), **rest}
        (self.stand_in / "script.json").write_text(json.dumps(script))

    def calls(self, kind="calls"):
        path = self.stand_in / f"{kind}.jsonl"
        return [json.loads(line) for line in path.read_text().splitlines()] if path.exists() else []

    def errands(self, verb):
        """The times that mbplan started dbt to learn something."""
        return [words for words in self.calls("errands") if words[0] == verb]

    def handed_over(self):
        """The summary of each call since this was last asked."""
        calls = self.calls()
        (self.stand_in / "calls.jsonl").unlink(missing_ok=True)
        return list(map(summary, calls))

    def dbt_environment(self):
        """dbt's variables in the last call."""
        return json.loads((self.stand_in / "environment.json").read_text())

    def outcomes(self):
        """Each attempt's day and status."""
        tries = [entry for entry in self.attempts() if entry["status"] != "void"]
        return [(int(entry["start"][8:10]), entry["status"]) for entry in tries]

    def leave_orders_to_dbt(self):
        """With a setting that --direct refuses, so that no proposal has that flag."""
        self.manifest.orders(incremental_predicates=["true"])
        self.parse()

    def create_orders(self):
        self.warehouse.execute(
            "create table orders as select id, total, created_at as ordered_at from raw.orders"
        )


def summary(words):
    """A command's models, and the values of its range."""
    words = shlex.split(words) if isinstance(words, str) else words
    names = [word.split(",")[0].split(".")[-1] for word in words if word.startswith("shop.")]
    times = [words[i + 1] for i, word in enumerate(words) if word.startswith("--event-time")]
    return " ".join(names + times)


def value_of(flag, words):
    """The word after a flag in a command, or None if it lacks the flag."""
    words = shlex.split(words) if isinstance(words, str) else words
    return words[words.index(flag) + 1] if flag in words else None
