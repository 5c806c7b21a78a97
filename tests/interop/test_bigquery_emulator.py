"""The BigQuery driver against bqemulator, whose authors read Google's protocol independently."""

import json
import os
import socket
import subprocess

import pytest
from bigquery_warehouse import BigQueryWarehouse
from environments import installed
from harness import Project, between, march, order_ids, pick, wait_until
from ports import reserved_port
from proxy import Proxy

# From its package, so that the emulator has nothing to download.
INSTALL_SPATIAL = """
import duckdb, duckdb_extension_spatial as package, pathlib
[file] = pathlib.Path(package.__file__).parent.rglob("*.duckdb_extension")
duckdb.install_extension(str(file))
"""


def is_listening(port):
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0


def in_googles_words(reply):
    """The emulator words a missing table in a way of its own, which mbplan takes for unknown."""
    reply.body = reply.body.replace(b"Not found: table:acme.", b"Not found: Table acme:")
    return reply


def with_working_temp_tables(request, forward):
    """The emulator puts temporary tables in the default dataset, and keeps them after a script."""
    job = json.loads(request.text.replace("CREATE TEMP", "CREATE OR REPLACE TEMP"))
    del job["configuration"]["query"]["defaultDataset"]
    request.body = json.dumps(job).encode()
    return forward(request)


@pytest.fixture
def ports():
    with reserved_port() as rest, reserved_port() as grpc:
        yield rest, grpc


@pytest.fixture
def warehouse(tmp_path, ports):
    programs = installed("bqemulator") / "bin"
    env = {**os.environ, "HOME": str(tmp_path), "BQEMU_ENABLE_FORMAT_EXTENSIONS": "false"}
    subprocess.run([programs / "python", "-c", INSTALL_SPATIAL], env=env, check=True)
    rest, grpc = ports
    argv = [programs / "bqemulator", "start", "--ephemeral"]
    argv += [f"--rest-port={rest}", f"--grpc-port={grpc}"]
    with Proxy(rest) as proxy, subprocess.Popen(argv, env=env, cwd=tmp_path) as server:
        proxy.when("GET", "/tables/").edit_reply(in_googles_words)
        proxy.when("POST", "/jobs$", "CREATE TEMP").call(with_working_temp_tables)
        try:
            wait_until(lambda: server.poll() is not None or is_listening(rest))
            warehouse = BigQueryWarehouse(proxy.port)
            for name in "raw", "marts":
                reference = {"projectId": "acme", "datasetId": name}
                warehouse.call("datasets", {"datasetReference": reference})
            yield warehouse
        finally:
            server.kill()


def test_a_table_is_repaired_refreshed_and_adopted(tmp_path, warehouse):
    project = Project.with_orders(tmp_path / "project", warehouse)
    project.load(1, 5)
    project.mbplan(f"run {between(1, 3)}")
    project.mbplan(f"run {between(4, 6)}")
    warehouse.execute("delete from marts.orders where id = 20")
    project.assert_gaps([("drifted", 2, 3), ("missing", 3, 4)], flags="--verify")
    project.mbplan("backfill --execute")
    project.assert_gaps([], flags="--verify")
    assert warehouse.ids("marts.orders") == order_ids(1, 5)
    assert warehouse.tables() == ["orders"]

    warehouse.execute("update marts.orders set total = 9 where id = 21")
    report = project.json(f"diff {between(1, 3)} --rows 2", code=1)
    assert pick(report["differences"], "start", "columns") == [(march(2), ["total"])]
    assert [(row["in_table"] or row["expected"])["total"] for row in report["differing_rows"]] == [
        "2",
        "9",
    ]

    warehouse.execute("delete from raw.orders where total = 1")
    project.mbplan("run --full-refresh --coalesce 5")
    assert warehouse.ids("marts.orders") == order_ids(2, 5)
    assert warehouse.tables() == ["orders"]

    project.ledger.unlink()
    project.mbplan("adopt")
    project.assert_gaps([], notices=[("empty", 1, 2)])
