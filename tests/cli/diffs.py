"""Steps that the tests of `diff` share. After stories.build(), nine batches have ended."""

import json
from datetime import datetime

from harness import pick
from stories import spans


def correct(project, where, table="raw.orders"):
    """Changes values and no count."""
    project.warehouse.execute(f"update {table} set total = total + 100 where {where}")


def differing(report):
    """The batches that differ, as spans() spells them."""
    return spans(report["differences"])


def diff(project, gaps=(), notices=(), flags="", code=None):
    """Asserts every gap and, unless `notices` is None, every notice, as spans() spells them."""
    report = project.json(f"diff {flags}", code=int(bool(gaps)) if code is None else code)
    assert spans(report["gaps"]) == list(gaps), report["gaps"]
    assert notices is None or spans(report["notices"]) == list(notices), report["notices"]
    return report


def tally(report, model="orders"):
    """The model's counts of batches, without those that are 0."""
    (entry,) = (entry for entry in report["compared"] if entry["model"] == model)
    keys = "batches", "equal", "unstable", "left_out", "failed", "not_reached"
    return {key: entry[key] for key in keys if entry[key]}


def assert_all_equal(project, batches=9, notices=(), flags=""):
    """Asserts that every model has that many batches, all equal, and that there is no gap."""
    report = diff(project, notices=notices, flags=flags)
    assert set(pick(report["compared"], "batches", "equal", "error")) == {(batches, batches, None)}
    return report


def repair(project, report):
    """Pastes each proposal once."""
    commands = pick(report["backfills"] + report["decisions"], "command")
    assert commands
    for command in commands:
        project.paste(command)


def last_compared(project, model="orders"):
    """The days of March that the latest diff compared."""
    lines = map(json.loads, project.mbplan("export").stdout.splitlines())
    (fact,) = (x for x in lines if x["mbplan"] == "compared" and x["model"] == model)
    latest = max(pick(fact["windows"], "at"), key=datetime.fromisoformat)
    return [
        day
        for window in fact["windows"]
        if window["at"] == latest
        for day in range(int(window["start"][8:10]), int(window["end"][8:10]))
    ]


def on_engine(project, sqlite, postgres):
    return sqlite if project.warehouse.target()["type"] == "sqlite" else postgres
