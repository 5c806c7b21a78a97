"""The scripts of every dialect parse under sqlglot. That shows their syntax, and no more."""

import json
import subprocess

import pytest
from audit_story import AUDITS
from environments import installed
from harness import BROKEN_SQL, Project
from warehouses import SqliteWarehouse

DIALECTS = [
    "sqlite",
    "postgres",
    "duckdb",
    "trino",
    "snowflake",
    "bigquery",
    "redshift",
    "databricks",
]

# Prints each statement's kind and text. sqlglot passes what it cannot parse through as a Command.
PARSER = """
import json, sys, sqlglot
scripts = json.load(sys.stdin)
json.dump({case: [[type(s).__name__, s.sql(sys.argv[1], comments=False)]
                  for s in sqlglot.parse(script, read=sys.argv[1]) if s]
           for case, script in scripts.items()}, sys.stdout)
"""
# Statements that sqlglot has no grammar for.
OPAQUE = {
    "postgres": ("DO ",),
    "redshift": ("LOCK ",),
    "trino": ("SET TIME ZONE",),
    "databricks": ("SET TIME ZONE",),
}


def parse(dialect, scripts):
    argv = [installed("snowflake") / "bin/python", "-c", PARSER, dialect]
    return subprocess.run(
        argv, input=json.dumps(scripts), capture_output=True, text=True, check=False
    )


def project_in(folder):
    project = Project.with_orders(folder, SqliteWarehouse(folder))
    project.load(1, 5)
    return project


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    """Each case's project and flags."""
    new, recorded, built, emptied = (project_in(tmp_path_factory.mktemp("sql")) for _ in range(4))
    recorded.record("orders", 1, 5)
    built.mbplan("run")
    emptied.orders(BROKEN_SQL.replace("total = 3", "total > 0"))
    emptied.mbplan("run", code=1)
    audited, audited_new = (project_in(tmp_path_factory.mktemp("sql")) for _ in range(2))
    audited_new.orders(audits=[{"unique": "id"}, {"min_rows": 1}])
    audited.orders(audits=AUDITS)
    audited.mbplan("run")
    return {
        "first build, audited": (audited_new, ""),
        "regular, audited, remembered": (audited, ""),
        "full refresh, audited, remembered": (audited, "--full-refresh"),
        "first build": (new, ""),
        "regular": (recorded, ""),
        "full refresh": (recorded, "--full-refresh"),
        "first build, remembered": (emptied, ""),
        "regular, remembered": (built, ""),
        "full refresh, remembered": (built, "--full-refresh"),
    }


@pytest.mark.parametrize("dialect", DIALECTS)
def test_every_script_parses(cases, dialect):
    scripts = {
        case: project.mbplan(f"plan --format sql --dialect {dialect} {flags}").stdout
        for case, (project, flags) in cases.items()
    }
    parsed = parse(dialect, scripts)
    assert parsed.returncode == 0, parsed.stderr
    for case, statements in json.loads(parsed.stdout).items():
        unparsed = [text for kind, text in statements if kind == "Command"]
        assert [text for text in unparsed if not text.startswith(OPAQUE.get(dialect, ()))] == [], (
            case
        )
        assert {"Insert", "Merge"} & {kind for kind, _ in statements}, case
        assert ("mbplan_new_" in scripts[case].lower()) == case.startswith("full"), case
        assert ("mbplan_faults" in scripts[case]) == ("audited" in case), case
        names_columns = any(f"{q}total{q}" in scripts[case].lower() for q in '"`')
        if not case.startswith("full"):  # That takes the model's columns, whatever they were.
            assert names_columns == case.endswith("remembered"), case


def test_the_parser_can_fail():
    assert "ParseError" in parse("trino", {"broken": "DELETE FROM (t WHERE"}).stderr
