"""Files as people save and type them give the same table as clean ones."""

import json

import pytest
from harness import Project, between, days, march, order_ids, pick
from warehouses import SqliteWarehouse

FILES = {
    "mbplan.yml": """\
target: dev
targets:
  dev:
    type: sqlite
    path: warehouse.db
    attach: {raw: raw.db}
defaults:
  begin: 2025-03-01
""",
    "models/sources.yml": """\
version: 2
sources:
  - name: raw
    description: What the shop's loader writes.
    tables:
      - name: orders
        config:
          event_time: created_at
""",
    "models/orders.sql": """\
{{ config(materialized='incremental', incremental_strategy='microbatch',
          event_time='ordered_at', batch_size='day') }}
select id, total, created_at as ordered_at
from {{ source('raw', 'orders') }}
""",
}


def assert_builds(project):
    project.load(1, 5)
    assert project.labels("run") == days(1, 5)
    assert project.warehouse.ids("orders") == order_ids(1, 5)


@pytest.mark.parametrize(
    "save",
    [
        lambda text: text,
        lambda text: text.replace("\n", "\r\n"),
        lambda text: "\ufeff" + text,
        lambda text: text.rstrip(),
        lambda text: "\n\n" + text.replace("\n", "  \n") + "\n\n",
        lambda text: text.replace("'day'", "'Day'").replace("sqlite", "SQLite"),
        lambda text: text.replace("'", '"'),
        lambda text: text.replace("2025-03-01", "'2025-03-01 00:00:00'  # the launch"),
        lambda text: text.replace("'day')", "'day',\n)"),
    ],
    ids=["clean", "crlf", "bom", "no newline", "spaces", "case", "quotes", "comment", "comma"],
)
def test_ways_of_saving(local, save):
    for name, text in FILES.items():
        local.write(name, save(text))
    assert_builds(local)


@pytest.mark.parametrize(
    "ending",
    [";", " ;\n\n", " -- the end", ";\n-- it's done;", "; /* the end; */", " where ';' > ''"],
)
def test_endings_of_a_query(local, ending):
    local.orders("select id, created_at as ordered_at from {{ source('raw', 'orders') }}" + ending)
    assert_builds(local)


def test_line_endings_do_not_change_the_sql_hash(local):
    for ending in "\n", "\r\n":
        for name, text in FILES.items():
            local.write(name, text.replace("\n", ending))
        local.mbplan("run")
    assert len({attempt["sql_hash"] for attempt in local.attempts()}) == 1


def test_editors_leftovers_are_not_models(local):
    for name in "models/.#orders.sql", "models/orders.sql~", "models/._orders.sql":
        local.write(name, b"\x00\x05{% \xff")
    assert_builds(local)


def test_spaces_and_accents_in_paths_and_names(tmp_path):
    root = tmp_path / "données d'été #1?"
    root.mkdir()
    project = Project.with_orders(root, SqliteWarehouse(root))
    project.model(
        "mes modèles/ventes à Noël",
        "select id, ordered_at as \"créé le\" from {{ ref('orders') }}",
        event_time="créé le",
    )
    project.load(1, 5)
    project.mbplan("run -s '+ventes à Noël'", env={"LC_ALL": "C"})
    assert project.warehouse.ids('"ventes à Noël"') == order_ids(1, 5)
    assert "ventes à Noël" in project.mbplan("history 'ventes à Noël'", env={"LC_ALL": "C"}).stdout


def test_an_accent_apart_from_its_letter_names_the_same_model(root):
    composed, apart = "caf\u00e9", "cafe\u0301"
    project = Project(root)
    project.track(composed)
    project.record(apart, 1, 2)
    line = {"start": march(2), "end": march(3), "status": "success", "as_of": march(3)}
    project.mbplan("import -", stdin=json.dumps({"model": apart, **line}))
    assert pick(project.attempts(), "model") == [composed] * 2
    project.assert_gaps([], flags=f"--select {apart}+ {between(1, 3)}")
