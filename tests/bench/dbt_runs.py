"""A dbt project of any size, and what a backfill of it through dbt leaves behind."""

import json
from datetime import timedelta

import manifest
from measure import write


def days_before(end, days):
    return [end - timedelta(ago) for ago in range(days, 0, -1)]


def write_project(root, models, begin):
    """Returns the nodes of its microbatch models."""
    manifest.parse_small_project(root, begin)
    path = root / "target" / "manifest.json"
    manifest.multiply(path, models)
    nodes = json.loads(path.read_text())["nodes"].values()
    return [node for node in nodes if node["config"].get("incremental_strategy") == "microbatch"]


def write_results(root, nodes, days, now):
    windows = [[f"{day}T00:00:00+00:00", f"{day + timedelta(1)}T00:00:00+00:00"] for day in days]
    results = [
        {
            "unique_id": node["unique_id"],
            "status": "partial success",
            "relation_name": node["relation_name"],
            "timing": [{"name": "compile", "started_at": now}],
            "batch_results": {
                "successful": [window for i, window in enumerate(windows) if i % 73 != 5],
                "failed": windows[5::73],
            },
        }
        for node in nodes
    ]
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json",
        "dbt_version": "1.11.7",
        "invocation_id": "results",
    }
    args = {"which": "run", "invocation_command": "dbt run"}
    artifact = {"metadata": metadata, "results": results, "args": args}
    return write(root / "run_results.json", json.dumps(artifact))


def write_log(root, nodes, days, now):
    def event(name, **data):
        info = {"name": name, "invocation_id": "log", "ts": now, "level": "info", "thread": "T1"}
        print(json.dumps({"data": data, "info": info}), file=log)

    with (root / "backfill.log").open("w") as log:
        event("MainReportArgs", args={"invocation_command": "dbt run"})
        for node in nodes:
            relation = {key: node[key] for key in ("alias", "relation_name")}
            info = {"unique_id": node["unique_id"], "node_relation": relation}
            event("LogStartLine", node_info=info)
            for index, day in enumerate(days, 1):
                batch = {
                    "node_info": info,
                    "description": f"batch {day} of main.{node['alias']}",
                    "batch_index": index,
                    "total_batches": len(days),
                }
                event("LogStartBatch", **batch)
                event("LogBatchResult", status="OK", execution_time=1, **batch)
        event("CommandCompleted")
    return root / "backfill.log"


def write_instant_dbt(root, log):
    """Returns a folder with a `dbt` that does nothing but write that log."""
    write(root / "bin" / "dbt", f'#!/bin/sh\ncp "{log}" "$DBT_LOG_PATH/dbt.log"\n').chmod(0o755)
    return root / "bin"
