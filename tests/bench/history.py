"""Projects of many models, for mbplan and for SQLMesh, and their past."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

from measure import call, peer, write

END = datetime(2026, 1, 1, tzinfo=UTC)
NOW = f"--now={END:%Y-%m-%d}T00:30:00Z"
HOUR = timedelta(hours=1)
YEAR = 8760
SELECT = "select id, created_at, customer_id, cents, cents * 20 / 100 as tax"
SOURCES = "sources: [{name: raw, tables: [{name: orders, config: {event_time: created_at}}]}]"


def name(number):
    return f"model_{number:04}"


def stamp(hours_ago):
    return f"{END - hours_ago * HOUR:%Y-%m-%dT%H:%M:%SZ}"


def write_project(root, models, hours):
    """Each model is a file of SQL that reads one source."""
    config = {"target": "dev", "targets": {"dev": {"type": "sqlite", "path": "warehouse.db"}}}
    write(root / "mbplan.yml", json.dumps(config))
    write(root / "models" / "sources.yml", SOURCES)
    for number in range(models):
        write(
            root / "models" / f"{name(number)}.sql",
            "{{ config(materialized='incremental', incremental_strategy='microbatch',\n"
            f"    event_time='created_at', begin='{stamp(hours)}', batch_size='hour') }}}}\n\n"
            f"{SELECT}\nfrom {{{{ source('raw', 'orders') }}}}\nwhere shop = {number}\n",
        )


def write_chains(root, begin, sizes, columns, **config):
    """A model for each batch size in `sizes`. Every fourth reads the source and starts a chain."""
    target = {"type": "sqlite", "path": "warehouse.db", "attach": {"raw": "raw.db"}}
    config |= {"target": "dev", "targets": {"dev": target}}
    write(root / "mbplan.yml", json.dumps(config, indent=2))
    write(root / "models" / "sources.yml", SOURCES)
    for number, size in enumerate(sizes):
        parent = f"ref('{name(number - 1)}')" if number % 4 else "source('raw', 'orders')"
        write(
            root / "models" / f"{name(number)}.sql",
            "{{ config(materialized='incremental', incremental_strategy='microbatch',\n"
            f"    event_time='created_at', begin='{begin:%F}', batch_size='{size}') }}}}\n"
            f"select {columns} from {{{{ {parent} }}}}\n",
        )


def write_sqlmesh_state(root, built):
    """`built` has each model's intervals, in milliseconds. The state is in a DuckDB file."""
    config = {
        "gateways": {"dev": {"connection": {"type": "duckdb", "database": "state.duckdb"}}},
        "model_defaults": {"dialect": "duckdb"},
        "disable_anonymized_analytics": True,
    }
    write(root / "config.yaml", json.dumps(config))
    path = write(root / "built.json", json.dumps(built))
    call([peer("sqlmesh", "python"), Path(__file__).with_name("sqlmesh_state.py"), path], root)


def successes(hours):
    """For each hour, oldest first: how many hours ago it began, and a line without its model."""
    for ago in range(hours, 0, -1):
        fields = {
            "start": stamp(ago),
            "end": stamp(ago - 1),
            "status": "success",
            "as_of": stamp(ago - 1).replace("00:00Z", "05:00Z"),
            "rows": 1000 + ago % 97,
        }
        yield ago, json.dumps(fields)[1:] + "\n"


def line(number, rest):
    return f'{{"model": "{name(number)}", {rest}'
