"""Ledgers that earlier versions wrote: see ledgers/README.md."""

import json
import re
import shutil
import signal
import sqlite3
from contextlib import closing
from itertools import count
from pathlib import Path

import pytest
from harness import REPOSITORY, STRIDE, Project, fault_at, march, order_ids, pick

FOLDER = Path(__file__).with_name("ledgers")
NAMES = sorted(path.stem for path in FOLDER.glob("format_*.db"))


def query(ledger, sql):
    with closing(sqlite3.connect(ledger)) as connection:
        connection.row_factory = sqlite3.Row
        return [dict(row) for row in connection.execute(sql)]


def format_of(ledger):
    return query(ledger, "pragma user_version")[0]["user_version"]


def schema_of(ledger):
    """The words of each definition. SQLite keeps comments too, but those may change."""
    rows = query(ledger, "select name, coalesce(sql, '') as sql from sqlite_schema")
    return {row["name"]: re.sub(r"--.*", "", row["sql"]).split() for row in rows}


def restore(root, name):
    """The project with a copy of that ledger, and what is expected of it."""
    project = Project(root)
    own = FOLDER / name.replace("format", "project")
    shutil.copytree(own if own.exists() else FOLDER / "project", root, dirs_exist_ok=True)
    project.write(".mbplan/ledger.db", (FOLDER / f"{name}.db").read_bytes())
    expected = json.loads((FOLDER / f"{name}.json").read_text(encoding="utf-8"))
    project.now = expected["now"]
    return project, expected


def assert_keeps(actual, expected, where):
    """Objects may have gained fields, and a repair may go on to the children. That is all."""
    assert type(actual) is type(expected), where
    if isinstance(expected, dict):
        for key, value in expected.items():
            assert key in actual, where
            assert_keeps(actual[key], value, f"{where}.{key}")
    elif isinstance(expected, list):
        assert len(actual) == len(expected), where
        for index, value in enumerate(expected):
            assert_keeps(actual[index], value, f"{where}[{index}]")
    elif where.endswith(".command"):
        assert actual.replace(" --children", "") == expected, where
    else:
        assert actual == expected, where


def assert_answers(project, expected):
    exported = [json.loads(line) for line in project.mbplan("export").stdout.splitlines()]
    assert_keeps(exported, expected["export"], "export")
    for command, answer in expected["commands"].items():
        assert_keeps(project.json(command, code=answer["exit"]), answer["output"], command)


def test_every_format_has_a_fixture(tracked):
    tracked.record("clicks", 1, 2)
    assert set(NAMES) == {f"format_{n}" for n in range(1, format_of(tracked.ledger) + 1)}


@pytest.mark.parametrize("name", NAMES)
def test_reading_gives_the_same_answers_and_changes_nothing(root, name):
    project, expected = restore(root, name)
    assert name == f"format_{format_of(project.ledger)}"
    before = project.ledger.read_bytes()
    assert_answers(project, expected)
    assert project.ledger.read_bytes() == before


@pytest.mark.parametrize("name", NAMES)
def test_writing_loses_nothing(root, name):
    project, expected = restore(root, name)
    # This changes no fact, but brings the file to the current format.
    project.write("old.jsonl", "".join(f"{json.dumps(line)}\n" for line in expected["export"]))
    assert project.json("import old.jsonl")["added"] == 0
    assert_answers(project, expected)
    for sql, rows in expected["views"].items():
        assert_keeps(query(project.ledger, sql), rows, sql)

    before = project.attempts()
    project.record("clicks", 8, 10, flags="--rows 77")
    *kept, added = project.attempts()
    assert kept == before
    assert pick([added], "start", "end", "rows") == [(march(8, "05:00"), march(10, "04:00"), 77)]
    project.assert_gaps([], flags="--select clicks")
    assert query(project.ledger, "pragma integrity_check") == [{"integrity_check": "ok"}]


@pytest.mark.parametrize("name", NAMES)
def test_an_old_export_restores_the_same_answers(root, name):
    project, expected = restore(root, name)
    project.ledger.unlink()
    project.write("old.jsonl", "".join(f"{json.dumps(line)}\n" for line in expected["export"]))
    assert project.json("import old.jsonl")["added"] == len(expected["export"])
    assert_answers(project, expected)


@pytest.mark.parametrize("name", NAMES)
def test_a_ledger_that_was_written_to_has_the_tables_of_a_new_one(root, name):
    """So a change to the schema of a released format fails here, until it has a new number."""
    project, _ = restore(root, name)
    project.record("clicks", 8, 10)
    project.record("clicks", 8, 10, flags="--ledger new.db")
    assert schema_of(project.ledger) == schema_of(root / "new.db")


@pytest.mark.parametrize(
    ("fault", "codes"), [("crash", [-signal.SIGKILL]), ("full", [0, 3]), ("fail", [0, 3])]
)
def test_an_upgrade_that_is_cut_short_at_any_point_loses_nothing(root, fault, codes):
    """The file is then of the old format or of the new, and whole either way."""
    project, expected = restore(root, "format_1")
    original, mark = project.ledger.read_bytes(), root / "struck"
    project.write("known.jsonl", json.dumps(expected["export"][0]))
    formats = set()
    for call in count(1, STRIDE * (7 if fault == "fail" else 1)):
        shutil.rmtree(project.ledger.parent)
        project.write(".mbplan/ledger.db", original)
        mark.unlink(missing_ok=True)
        with project.background("import known.jsonl", fault_at(fault, call, mark)) as run:
            run.finish(0, *codes)
        exported = [json.loads(line) for line in project.mbplan("export").stdout.splitlines()]
        assert_keeps(exported, expected["export"], f"export after call {call}")
        for sql, rows in expected["views"].items():
            assert_keeps(query(project.ledger, sql), rows, f"{sql} after call {call}")
        formats.add(format_of(project.ledger))
        assert project.json("import known.jsonl")["added"] == 0
        if not mark.exists():
            break
    assert formats == {1, format_of(project.ledger)}


def test_the_work_that_format_1_left_unfinished_is_taken_up(root, sqlite):
    """No export shows a scratch table or an open job."""
    project, _ = restore(root, "format_1")
    project.warehouse = sqlite
    sqlite.execute(
        "create table raw.orders (id integer, total integer, created_at timestamp);"
        "create table legacy (id integer, total integer, ordered_at timestamp);"
        "create table refunds as select * from legacy;"
        "create table orders as select * from legacy;"
        "create table mbplan_new_1aebf1def3bb as select * from legacy"
    )
    project.load(1, 5)
    project.mbplan("run --select legacy --start 2025-03-01 --end 2025-03-02")
    assert sqlite.tables() == ["legacy", "orders", "refunds"]
    project.mbplan("run --select refunds")
    assert sqlite.ids("refunds")[-4:] == order_ids(2, 3)
    project.mbplan("run --select orders --target cloud").complains("settling a job")


def test_the_work_that_format_2_left_unfinished_is_taken_up(root, sqlite):
    """No export shows a lock's notes."""
    project, _ = restore(root, "format_2")
    project.warehouse = sqlite
    sqlite.execute(
        "create table raw.orders (id integer, total integer, created_at timestamp);"
        "create table returns (id integer, total integer, ordered_at timestamp);"
        "create table orders as select * from returns;"
        "create table mbplan_new_06782cf05b35 as select * from returns"
    )
    project.load(1, 3)
    sqlite.execute("create table raw.rates as select * from raw.orders")
    project.mbplan("run --select returns --start 2025-03-01 --end 2025-03-02")
    assert sqlite.tables() == ["orders", "returns"]
    sqlite.execute("alter table raw.orders add loaded_at timestamp")
    project.mbplan("run --select orders --target cloud").complains("settling a job")


def test_the_notes_that_decide_something_are_worded_as_released():
    header = (REPOSITORY / "include/mbplan/state/notes.h").read_text()
    texts = re.findall(r'#define \w+ "(.*)"', header)
    exported = (FOLDER / "format_2.json").read_text()
    assert len(texts) >= 6
    assert [text for text in texts if text not in exported] == []
