"""Fifty models that something else built, some of them badly, and what mbplan must find in them.

The SQL here is plain enough for every engine.
"""

import json
import shutil

from harness import march, pick

NAMES = [f"m{number:02}" for number in range(50)]
SQL = "select id, total, created_at as ordered_at from {{ source('raw', 'orders') }}"
MOST_STARTS = 3

HOLED, ABSENT, BROKEN, DOUBLED, SHORT = NAMES[1:6]
ROWS = ", ".join(
    f"({day * 10 + number}, {day}, timestamp '2025-03-{day:02} {time}')"
    for day in range(1, 6)
    for number, time in enumerate(["00:00:00", "23:59:59"])
)
LATE_ROW = "(12, 1, timestamp '2025-03-01 09:00:00')"
# A source of its own keeps the late row from being a gap in every model.
LATE = NAMES[0]

AFTER_ADOPTION = [
    (HOLED, "missing", 2, 3),
    (HOLED, "partial", 1, 2),
    (ABSENT, "missing", 1, 5),
    (BROKEN, "missing", 1, 5),
]
AFTER_DAMAGE = sorted(
    [*AFTER_ADOPTION, (LATE, "late", 1, 2), (DOUBLED, "drifted", 3, 4), (SHORT, "drifted", 2, 3)]
)


def write_models(project, **settings):
    tables = [{"name": name, "config": {"event_time": "created_at"}} for name in ("orders", "late")]
    sources = [{"name": "raw", "tables": tables}]
    project.write("models/sources.yml", json.dumps({"sources": sources}))
    for name in NAMES:
        project.model(name, SQL.replace("orders", "late") if name == LATE else SQL, **settings)


def building(schema):
    """Every table, of which BROKEN's can be looked up and not counted."""
    query = "select id, total, created_at as ordered_at from raw.orders"
    faults = {HOLED: f"{query} where total <> 2", BROKEN: query.replace("ordered_at", "misnamed")}
    statements = []
    for source in "orders", "late":
        columns = "id integer, total integer, created_at timestamp"
        statements += [f"create table raw.{source} ({columns})"]
        statements += [f"insert into raw.{source} values {ROWS}"]
    return statements + [
        f"create table {schema}.{name} as {faults.get(name, query)}"
        for name in NAMES
        if name != ABSENT
    ]


def damage(schema):
    """Not every engine can delete rows."""
    query = "select id, total, created_at as ordered_at from raw.orders"
    return [
        f"insert into raw.late values {LATE_ROW}",
        f"insert into {schema}.{DOUBLED} {query} where total = 3",
        f"drop table {schema}.{SHORT}",
        f"create table {schema}.{SHORT} as {query} where id <> 21",
    ]


class Reader:
    """mbplan with one way to connect and a ledger of its own. It counts the starts of dbt."""

    def __init__(self, project, connect):
        self.project = project
        self.connect = connect
        self.starts = project.root.parent / f"starts-{connect}"
        dbt = shutil.which("dbt", path=project.programs)
        self.wrapper = project.write(
            f"../dbt-{connect}", f'#!/bin/sh\necho "$1" >>"{self.starts}"\nexec "{dbt}" "$@"\n'
        )
        self.wrapper.chmod(0o755)

    def ask(self, command, code):
        """The answer in JSON, and the lines of standard error."""
        self.starts.write_text("")
        variables = {"MBPLAN_DBT": str(self.wrapper), "MBPLAN_DBT_CONNECT": self.connect}
        before = self.files_of_dbt()
        result = self.project.mbplan(
            f"{command} --ledger ../{self.connect}.db --format json",
            code,
            now=march(5, "12:00"),
            env=variables,
        )
        starts = len(self.starts.read_text().split())
        assert starts == 0 if self.connect == "driver" else 1 <= starts <= MOST_STARTS
        assert self.files_of_dbt() == before
        return json.loads(result.stdout), result.stderr.splitlines()

    def files_of_dbt(self):
        root = self.project.root
        return {p: p.stat().st_mtime_ns for p in [*root.glob("target/**/*"), *root.glob("logs/*")]}

    def gaps(self, flags=""):
        return days_of(self.project.json(f"gaps --ledger ../{self.connect}.db {flags}", code=1))


def days_of(answer):
    gaps = pick(answer["gaps"], "model", "kind", "start", "end")
    return sorted((m, kind, int(start[8:10]), int(end[8:10])) for m, kind, start, end in gaps)


def blames_only_the_broken_model(lines):
    errors = [line for line in lines if line.startswith("error:")]
    return len(errors) == 1 and BROKEN in errors[0]


def check(reader):
    answer, lines = reader.ask("check", 2)
    assert blames_only_the_broken_model(lines), lines
    return answer


def adopt(reader):
    answer, lines = reader.ask("adopt", 2)
    assert blames_only_the_broken_model(lines), lines
    assert reader.gaps() == AFTER_ADOPTION
    return answer


def verify(reader):
    answer, _ = reader.ask("gaps --verify", 1)
    assert days_of(answer) == AFTER_DAMAGE
    return answer


def diff_classic(reader, schema, execute):
    """A classic incremental model that has missed the late row, after damage()."""
    sql = SQL.replace("orders", "late")
    reader.project.plain("log", "incremental", sql, event_time="ordered_at", unique_key="id")
    query = "select id, total, created_at as ordered_at from raw.orders"
    execute([f"create table {schema}.log as {query}"])
    variables = {"MBPLAN_DBT_CONNECT": reader.connect}
    command = "diff --select log --ledger ../classic.db --format json"
    result = reader.project.mbplan(command, 1, now=march(5, "12:00"), env=variables)
    report = json.loads(result.stdout)
    assert pick(report["differences"], "start", "only_expected") == [(march(1), 1)]
    assert "dbt run --full-refresh" in report["decisions"][0]["command"]
