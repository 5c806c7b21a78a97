"""record, history, export and import, and ledgers that must not be touched."""

import json
import sqlite3
from contextlib import closing

import pytest
from harness import ORDERS_SQL, between, march, pick


def line(first, end_day, **fields):
    attempt = {"model": "clicks", "start": march(first), "end": march(end_day)}
    return json.dumps({**attempt, "status": "success", "as_of": march(5, "01:00"), **fields}) + "\n"


def test_record_keeps_what_it_is_told(tracked):
    tracked.record("clicks", 1, 2, flags="--rows 120 --as-of '2025-03-02 00:05'")
    tracked.record("clicks", 2, 3, "failed", '--error "it\'s down"')
    success, failure = tracked.attempts()
    assert pick([success, failure], "target", "model", "start", "end", "status", "as_of") == [
        ("default", "clicks", march(1), march(2), "success", march(2, "00:05")),
        ("default", "clicks", march(2), march(3), "failed", tracked.now),
    ]
    assert (success["rows"], failure["error"]) == (120, "it's down")


def test_record_widens_to_whole_batches(tracked):
    tracked.mbplan("record clicks --start 2025-03-02T07 --end 2025-03-03T01 --status success")
    tracked.assert_gaps([("missing", 1, 2), ("missing", 4, 5)])


def test_writing_with_a_clock_in_the_future_draws_a_warning(tracked):
    tracked.now = "2999-01-01"
    tracked.record("clicks", 1, 2).complains("future")


def test_an_attempt_keeps_its_rows_duration_and_sql_hash(local):
    local.load(1, 2)
    local.mbplan(f"run {between(1, 3)}")
    local.orders(f"{ORDERS_SQL} where id > 10")
    local.mbplan(f"run {between(1, 2)}")
    first, second, changed = attempts = local.attempts()
    assert pick(attempts, "start", "status", "rows", "as_of") == [
        (march(1), "success", 2, local.now),
        (march(2), "success", 2, local.now),
        (march(1), "success", 1, local.now),
    ]
    assert first["sql_hash"] == second["sql_hash"] != changed["sql_hash"]
    assert all(attempt["duration"] > 0 for attempt in attempts)


def test_history_shows_the_attempts_and_why_a_batch_is_in_its_state(tracked):
    tracked.record("clicks", 1, 2, "failed", f"--error 'quota exceeded' --as-of {march(2)}")
    tracked.record("clicks", 1, 2, flags="--rows 987")
    tracked.record("clicks", 2, 3, "accepted", "--reason 'tracker outage'")
    tracked.record("clicks", 3, 4, flags=f"--as-of {march(3, '00:05')}")
    text = tracked.mbplan("history clicks").stdout
    for word in "quota exceeded", "987", "tracker outage", "partial":
        assert word in text
    narrowed = tracked.mbplan(f"history clicks {between(2, 3)}").stdout
    assert "tracker outage" in narrowed
    assert "quota exceeded" not in narrowed


def test_import_reads_json_lines_and_twice_changes_nothing(tracked):
    tracked.write(
        "done.jsonl",
        line(1, 3, rows=120)
        + line(3, 4, status="failed", error="timed out")
        + line(4, 5, rows=0, target="default"),
    )
    tracked.mbplan("import done.jsonl")
    report = tracked.assert_gaps([("failed", 3, 4)], notices=[("empty", 4, 5)])
    assert "timed out" in report["gaps"][0]["detail"]
    once = tracked.attempts()
    assert len(once) == 3
    tracked.mbplan("import done.jsonl done.jsonl")
    assert tracked.attempts() == once


def test_import_reads_standard_input(tracked):
    tracked.mbplan("import -", stdin=line(1, 5))
    tracked.assert_gaps([])


@pytest.mark.parametrize(
    "saved",
    [
        "\ufeff" + line(1, 3) + line(3, 5),
        (line(1, 3) + line(3, 5)).replace("\n", "\r\n"),
        "\n" + line(1, 3) + "  \n" + line(3, 5).rstrip(),
        line(1, 3, rows=None, error=None) + line(3, 5, start="2025-03-03", end="2025-03-05"),
    ],
    ids=["bom", "crlf", "blank lines", "nulls and dates"],
)
def test_import_takes_files_as_people_save_them(tracked, saved):
    tracked.write("résultats du jour.jsonl", saved)
    tracked.mbplan("import 'résultats du jour.jsonl'")
    tracked.assert_gaps([])


@pytest.mark.parametrize(
    ("bad", "word"),
    [
        ('{"model": "clicks", \n', "JSON"),
        (line(2, 3, model="clicsk"), "clicsk"),
        (line(2, 3, status="fine"), "fine"),
        (line(2, 3, start="2025-02-30"), "2025-02-30"),
        (line(2, 3, as_of=None), "as_of"),
        (line(2, 3, rows=-1), "rows"),
        (line(3, 2), "end"),
        (line(2, 3, error="x" * (1 << 20)), "MiB"),
    ],
    ids=["json", "model", "status", "date", "as_of", "rows", "reversed", "long line"],
)
def test_one_bad_line_imports_nothing(tracked, bad, word):
    tracked.record("clicks", 4, 5)
    before = tracked.attempts()
    tracked.write("good.jsonl", line(3, 4))
    tracked.write("bad.jsonl", line(1, 2) + bad)
    tracked.mbplan("import good.jsonl bad.jsonl", code=2).complains("bad.jsonl:2", word)
    assert tracked.attempts() == before


def test_a_failed_import_creates_no_ledger(tracked):
    tracked.refuses("import absent.jsonl", "absent.jsonl")


def test_an_export_restores_the_ledger(local):
    local.load(1, 1)
    local.mbplan("run")
    local.record("orders", 2, 3, "failed", "--error 'ünïcode \"quoted\"'")
    local.record("orders", 3, 4, "accepted", "--reason holiday")
    exported, report = local.mbplan("export").stdout, local.json("gaps", code=1)
    local.write("backup.jsonl", exported)

    local.mbplan("import backup.jsonl")
    assert local.mbplan("export").stdout == exported
    local.mbplan("import backup.jsonl --ledger new.db")
    assert local.mbplan("export --ledger new.db").stdout == exported
    restored = local.json("gaps --ledger new.db", code=1)
    assert (restored["gaps"], restored["notices"]) == (report["gaps"], report["notices"])


@pytest.mark.parametrize("files", ["a.jsonl b.jsonl", "b.jsonl a.jsonl"])
def test_exports_merge_in_any_order(tracked, files):
    tracked.record("clicks", 1, 4, "failed", f"--ledger a.db --as-of {march(5, '01:00')}")
    tracked.record("clicks", 2, 5, flags=f"--ledger b.db --as-of {march(5, '02:00')}")
    for name in "ab":
        tracked.write(f"{name}.jsonl", tracked.mbplan(f"export --ledger {name}.db").stdout)
    tracked.mbplan(f"import {files}")
    tracked.assert_gaps([("failed", 1, 2)])


def alter(ledger, sql):
    with closing(sqlite3.connect(ledger)) as connection:
        connection.executescript(sql)


def not_a_database(ledger):
    ledger.write_text("These are my notes.\n" * 100)


def truncated(ledger):
    ledger.write_bytes(ledger.read_bytes()[:5000])


def overwritten(ledger):
    content = ledger.read_bytes()
    ledger.write_bytes(content[:4096] + b"\xa5" * (len(content) - 4096))


def foreign(ledger):
    ledger.unlink()
    alter(ledger, "create table recipes (name text)")


def newer(ledger):
    alter(ledger, "pragma user_version = 9999")


@pytest.mark.parametrize("spoil", [not_a_database, truncated, overwritten, foreign, newer])
def test_a_ledger_that_cannot_be_trusted_is_refused_untouched(local, spoil):
    local.record("orders", 1, 2)
    local.write("more.jsonl", line(2, 3, model="orders"))
    spoil(local.ledger)
    content = local.ledger.read_bytes()
    for command in [
        "check",
        "plan",
        "gaps",
        "run",
        "backfill --execute",
        "history orders",
        "export",
        "import more.jsonl",
        f"record orders {between(2, 3)} --status success",
    ]:
        local.mbplan(command, code=3).complains("ledger.db")
        assert local.ledger.read_bytes() == content, command
    assert local.warehouse.tables() == []


READERS = [
    "plan",
    "plan --full-refresh --format sql",
    "gaps",
    "backfill --format shell",
    f"backfill {between(1, 3)}",
    "history orders",
    "export",
    "check",
]


@pytest.mark.parametrize("has_run", [False, True])
def test_commands_that_read_write_nothing(local, has_run):
    if has_run:
        local.mbplan("run", now=march(1, "12:00"))
    else:
        local.warehouse.path.unlink()
    before = local.snapshot()
    for command in READERS:
        local.mbplan(command, code=1 if command == "gaps" else 0)
        assert local.snapshot() == before, command


def test_planning_connects_to_nothing(local):
    local.warehouse.path.write_text("Not a database, so that connecting would fail.\n" * 100)
    for command in "plan", "plan --format sql", "backfill":
        local.mbplan(command)
    local.assert_gaps([("missing", 1, 5)])


def test_a_long_file_keeps_its_order_and_its_line_numbers(tracked):
    lines = [
        line(1, 2, rows=n, padding="x" * (200_000 if n % 700 == 0 else 0)) for n in range(2000)
    ]
    tracked.write("bad.jsonl", "".join([*lines[:1500], "\n", "{\n", *lines[1500:], "[]\n"]))
    tracked.refuses("import bad.jsonl", "bad.jsonl:1502:", "not a JSON object")
    tracked.write("good.jsonl", "".join(lines).rstrip())
    tracked.mbplan("import good.jsonl")
    assert [attempt["rows"] for attempt in tracked.attempts()] == list(range(2000))
