"""Models that dbt builds for the target `dev`, and --direct for `ci`, over spoiled copies.

The rows start on 2 March, so the batch that creates a table is empty, and all others are as in a
table's later life.
"""

import json
import shlex
from collections import Counter
from dataclasses import dataclass, field
from pathlib import Path

from harness import march

NOW = march(3, "12:30")
ALL_TIME = "--start 2025-03-01 --end 2025-03-04"
ORDERS = "{{ source('raw', 'orders') }}"
ROWS = [
    (20, 2, "2025-03-02 00:00:00"),
    (21, 5, "2025-03-02 23:59:59"),
    (30, 3, "2025-03-03 00:00:00"),
    (31, 7, "2025-03-03 10:15:00"),
    (32, 7, "2025-03-03 11:00:00"),
]
MACROS = """
{% macro cents(column) %}({{ column }} * {{ var('scale', 100) }}){% endmacro %}
{% macro label() %}{{ this.identifier }}{% endmacro %}
{% macro ask(sql) %}{{ return(run_query(sql).rows[0][0] if execute else 0) }}{% endmacro %}
"""


def select(total="total", source=ORDERS, time="ordered_at", key="id"):
    return f"select {key} as id, {total} as total, {time} as ordered_at from {source}"


def ref(name):
    return f"{{{{ ref('{name}') }}}}"


@dataclass
class Case:
    """`refusal` is part of the reason that --direct must give. Without one, it must equal dbt."""

    sql: str
    refusal: str | None = None
    settings: dict = field(default_factory=dict)


def equal(sql, **settings):
    return Case(sql, None, settings)


def refused(reason, sql=None, **settings):
    """One batch is enough to show that dbt can build it."""
    return Case(sql or select(), reason, {"begin": "2025-03-03", **settings})


def lay_out(project, cases):
    project.now = NOW
    project.source("orders", "id integer, total integer, ordered_at timestamp", "ordered_at")
    project.warehouse.insert("raw.orders", ROWS)
    project.write("macros/shop.sql", MACROS)
    for name, case in cases.items():
        project.model(name, case.sql, **case.settings)


def count_starts(project, before=""):
    """Puts a `dbt` in front of the real one. Returns a function that gives the commands started
    since its last call."""
    log = project.write("../starts", "")
    real = shlex.quote(str(Path(project.programs) / "dbt"))
    script = f'#!/bin/sh\necho "$1" >>{shlex.quote(str(log))}\n{before}\nexec {real} "$@"\n'
    wrapper = project.write("../wrapper/dbt", script)
    wrapper.chmod(0o755)
    project.programs = str(wrapper.parent)

    def starts():
        commands = log.read_text().split()
        log.write_text("")
        return commands

    return starts


def rows(project, table):
    """In any order, and with the columns' names."""
    return Counter(
        project.warehouse.column(f"select cast(to_json(t) as varchar) from {table} as t")
    )


def dev_schema(project):
    return project.warehouse.target().get("schema", "main")


def copy_spoiled(project, names):
    """Returns the rows of each copy."""
    script = ["create schema if not exists ci"]
    for name in names:
        script.append(f"create table ci.{name} as select * from {dev_schema(project)}.{name}")
        script.append(f"update ci.{name} set total = -1")
    project.warehouse.execute(";".join(script))
    return {name: rows(project, f"ci.{name}") for name in names}


def run_direct(project, flags="", code=0, target="ci"):
    """Returns the errors of each model that has batches: none if all were built."""
    command = f"mbplan run --direct --target {target} {ALL_TIME} {flags} --format json"
    errors = {}
    for batch in json.loads(project.shell(command, code).stdout)["batches"]:
        errors.setdefault(batch["model"], [])
        if batch["status"] != "success":
            errors[batch["model"]].append(batch["error"])
    return errors


def assert_equal_to_dbt(project, name):
    by_dbt = rows(project, f"{dev_schema(project)}.{name}")
    direct = rows(project, f"ci.{name}")
    assert by_dbt, "dbt wrote no rows"
    assert direct == by_dbt, (direct, by_dbt)


def assert_outcome(project, name, case):
    """The project has `errors` from run_direct(), and `spoiled` from copy_spoiled()."""
    errors = project.errors[name]
    if case.refusal is None:
        assert errors == [], errors
        assert_equal_to_dbt(project, name)
    else:
        assert errors, "it was not refused"
        assert all("--direct refuses it" in each and case.refusal in each for each in errors), (
            errors
        )
        assert rows(project, f"ci.{name}") == project.spoiled[name], "its table was written"
