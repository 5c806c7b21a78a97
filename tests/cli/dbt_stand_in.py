"""Stands in for dbt: notes how it was started, writes the manifest, and logs its work as dbt does.

STAND_IN names a folder with its `manifest.json`, whose version says whether it acts as v2, and its
`script.json`. It gets `calls.jsonl`, `errands.jsonl` and `environment.json`. The script may have:

    batches   "MODEL LABEL" to "error", "silent", "hang", "wait" or "kill"; the rest succeed.
              One that waits goes on once the folder has a file `go`.
    nodes     the name of a test or an unbatched model to its status; the rest pass
    rows      how many each batch wrote; without it, the day of the month
    creates   whether the table is new
    retried   the words that a `retry` goes by; it logs its own
    listed    the ids that `ls` prints
    compiled  each model's id to the SQL that mbplan's module for `compile` would report
    exit      a status to end with at once

It has no warehouse, so it answers no query that mbplan sends through it.
"""

import json
import os
import signal
import sys
import time
from datetime import UTC, datetime, timedelta
from itertools import takewhile
from pathlib import Path

HOME = Path(os.environ["STAND_IN"])
SCRIPT = json.loads((HOME / "script.json").read_text())
MANIFEST = json.loads((HOME / "manifest.json").read_text())
IS_V2 = MANIFEST["metadata"]["dbt_version"].startswith("2.")
TYPED = sys.argv[1:]
WORDS = SCRIPT["retried"].split() if TYPED[0] == "retry" else TYPED
INVOCATION = os.urandom(16).hex()
IS_WHOLE = "--full-refresh" in WORDS or SCRIPT.get("creates", False)


def option(name, default=None):
    if f"--{name}" in WORDS:
        return WORDS[WORDS.index(f"--{name}") + 1]
    return os.environ.get(f"DBT_{name.upper().replace('-', '_')}", default)


def append(path, record, in_parts=False):
    """With `in_parts` a reader may find half of the line."""
    line = json.dumps(record) + "\n"
    with open(path, "a") as file:
        file.write(line[:40])
        if in_parts:
            file.flush()
            time.sleep(0.005)
        file.write(line[40:])


def write_artifact(name, content):
    target = Path(option("project-dir", ".")) / option("target-path", "target")
    target.mkdir(parents=True, exist_ok=True)
    (target / name).write_text(json.dumps(content))


class Log:
    """The JSON log of dbt 1.x."""

    def write(self, name, level="info", **data):
        info = {
            "name": name,
            "level": level,
            "msg": f"{name} {data.get('description', '')}",
            "thread": "MainThread",
            "invocation_id": INVOCATION,
            "ts": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ"),
        }
        if option("log-format-file") == "json":
            path = Path(option("log-path")) / "dbt.log"
            append(path, {"data": data, "info": info}, in_parts=name == "LogBatchResult")

    def about(self, node):
        relation = {"relation_name": node["relation_name"], "alias": node["alias"]}
        return {"unique_id": node["unique_id"], "node_relation": relation}

    def batch(self, node, labels, label):
        return {
            "node_info": self.about(node),
            "description": f"batch {label} of {node['schema']}.{node['alias']}",
            "batch_index": labels.index(label) + 1,
            "total_batches": len(labels),
        }

    def begin(self):
        command = " ".join(["dbt", *TYPED])
        self.write("MainReportArgs", "debug", args={"invocation_command": command})

    def begin_model(self, node, _labels):
        self.write("LogStartLine", node_info=self.about(node))

    def begin_batch(self, node, labels, label):
        self.write("LogStartBatch", **self.batch(node, labels, label))

    def end_batch(self, node, labels, label, failed):
        if failed:
            self.write("GenericExceptionOnRun", exc="division by zero")
        verb = "SELECT" if IS_WHOLE and label == labels[0] else "MERGE"
        status = "error" if failed else f"{verb} {SCRIPT.get('rows', int(label[-2:]))}"
        batch = self.batch(node, labels, label)
        self.write("LogBatchResult", status=status, execution_time=0.25, **batch)

    def end_node(self, node, status):
        if node["resource_type"] == "test":
            self.write("LogTestResult", node_info=self.about(node), status=status)

    def end(self):
        self.write("CommandCompleted", "debug")


class Telemetry:
    """What v2 writes for --otel-file-name. It has no event for the end of a batch."""

    def write(self, kind, event, attributes, **rest):
        clock = {"SpanStart": "start_time", "SpanEnd": "end_time", "LogRecord": "time"}[kind]
        record = {
            "record_type": kind,
            "trace_id": INVOCATION,
            f"{clock}_unix_nano": str(time.time_ns()),
            "event_type": f"v1.public.events.fusion.{event}",
            "attributes": attributes,
            **rest,
        }
        if option("otel-file-name"):
            append(Path(option("log-path")) / option("otel-file-name"), record)

    def say(self, node, body, level="DEBUG"):
        attributes = {"unique_id": node["unique_id"], "original_severity_text": level}
        self.write("LogRecord", "log.LogMessage", attributes, body=body)

    def about(self, node):
        return {
            **{key: node[key] for key in ("unique_id", "database", "schema")},
            "identifier": node["alias"],
            "node_type": f"NODE_TYPE_{node['resource_type'].upper()}",
        }

    def begin(self):
        self.write("SpanStart", "invocation.Invocation", {"raw_command": " ".join(["dbt", *TYPED])})

    def begin_model(self, node, labels):
        self.write("SpanStart", "node.NodeProcessed", self.about(node))
        start = datetime.fromisoformat(labels[0])
        span = f"start={start} UTC, end={start + timedelta(len(labels))} UTC"
        what = f"{node['unique_id']} with {len(labels)} batches"
        self.say(node, f"Executing microbatch model {what} ({span})")

    def begin_batch(self, node, _labels, _label):
        self.say(node, "Rendered batch SQL: select")

    def end_batch(self, node, _labels, _label, failed):
        if failed:
            self.say(node, "division by zero", "ERROR")

    def end_node(self, node, status):
        outcome = status.upper() if status in ("error", "skipped") else "SUCCESS"
        attributes = {**self.about(node), "node_outcome": f"NODE_OUTCOME_{outcome}"}
        if node["resource_type"] == "test":
            verdict = {"fail": "FAILED", "warn": "WARNED"}.get(status, "PASSED")
            attributes["node_test_detail"] = {"test_outcome": f"TEST_OUTCOME_{verdict}"}
        self.write("SpanEnd", "node.NodeProcessed", attributes)

    def end(self):
        self.write("SpanEnd", "invocation.Invocation", {})


LOG = Telemetry() if IS_V2 else Log()


def chosen_labels():
    regular = "2025-03-05" if IS_V2 else "2025-03-04"
    first = option("event-time-start", "2025-03-01" if IS_WHOLE else regular)
    start, end = map(datetime.fromisoformat, (first, option("event-time-end", "2025-03-06")))
    return [f"{start + timedelta(days):%Y-%m-%d}" for days in range((end - start).days)]


def meet(fate):
    if fate == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    deadline = time.monotonic() + 120
    while fate in ("hang", "wait") and time.monotonic() < deadline:
        if fate == "wait" and (HOME / "go").exists():
            return
        time.sleep(0.01)


def build_batches(node):
    labels = chosen_labels()
    LOG.begin_model(node, labels)
    status = "success"
    for label in labels:
        fate = SCRIPT["batches"].get(f"{node['name']} {label}")
        if fate == "silent" or (IS_V2 and status == "error"):
            continue
        LOG.begin_batch(node, labels, label)
        meet(fate)
        LOG.end_batch(node, labels, label, fate == "error")
        status = "error" if fate == "error" else status
    return status


def selected_nodes():
    """In the manifest's order, so a test must be added to it before the children that it holds."""
    selection = WORDS[WORDS.index("--select") + 1 :] if "--select" in WORDS else []
    selectors = takewhile(lambda word: word[0] != "-", selection)
    names = [selector.split(",")[0].split(".")[-1] for selector in selectors]
    nodes = MANIFEST["nodes"]
    kinds = {"run": ["model"], "test": ["test"], "build": ["model", "test"]}[WORDS[0]]
    for node in nodes.values():
        subjects = node["depends_on"]["nodes"] if node["resource_type"] == "test" else []
        own = {node["name"], *(nodes[subject]["name"] for subject in subjects)}
        if node["resource_type"] in kinds and (own & set(names) or not names):
            yield node


def execute(node, broken):
    is_test = node["resource_type"] == "test"
    if WORDS[0] == "build" and not is_test and broken & set(node["depends_on"]["nodes"]):
        return "skipped"
    if node["config"]["incremental_strategy"] == "microbatch":
        return build_batches(node)
    return SCRIPT.get("nodes", {}).get(node["name"], "pass" if is_test else "success")


def work():
    LOG.begin()
    write_artifact("manifest.json", MANIFEST)
    results, broken = [], set()
    for node in selected_nodes():
        status = execute(node, broken)
        LOG.end_node(node, status)
        results.append({"unique_id": node["unique_id"], "status": status})
        if status in ("error", "fail", "skipped"):
            is_test = node["resource_type"] == "test"
            broken.update(node["depends_on"]["nodes"] if is_test else [node["unique_id"]])
    write_artifact("run_results.json", {"results": results})
    LOG.end()
    return 1 if broken else 0


def run_errand():
    if WORDS[0] == "parse" and "exit" not in SCRIPT:
        write_artifact("manifest.json", MANIFEST)
        return 0
    if WORDS[0] == "compile" and "compiled" in SCRIPT:
        write_artifact("manifest.json", MANIFEST)
        wanted = json.loads(Path(option("target-path"), "request.json").read_text())
        answers = {key: {"query": {"texts": [SCRIPT["compiled"][key]]}} for key in wanted}
        write_artifact("answers.json", answers)
        return 0
    if WORDS[0] == "ls" and "listed" in SCRIPT:
        for unique_id in SCRIPT["listed"]:
            print(json.dumps({"unique_id": unique_id}))
        return 0
    print("Runtime Error: the stand-in cannot do that")
    return 2


def main():
    is_errand = {"--quiet", "--target-path", "--log-path"} <= set(TYPED)
    append(HOME / ("errands.jsonl" if is_errand else "calls.jsonl"), TYPED)
    if is_errand:
        return run_errand()
    settings = {name: value for name, value in os.environ.items() if name.startswith("DBT_")}
    (HOME / "environment.json").write_text(json.dumps(settings))
    print("\x1b[32mRunning\x1b[0m with dbt", flush=True)
    if WORDS[0] not in ("run", "build", "test") or "exit" in SCRIPT:
        return SCRIPT.get("exit", 0)
    return work()


try:
    sys.exit(main())
except KeyboardInterrupt:
    (HOME / "interrupted").touch()
    sys.exit(2)
