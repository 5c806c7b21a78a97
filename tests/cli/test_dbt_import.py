"""Importing dbt's run results and logs, and each way in which they mislead."""

import itertools
import json
import shutil

import pytest
from dbt_artifacts import DbtProject
from harness import march, pick

TABLE = '"analytics"."marts"."orders"'
RANGE = {"event_time_start": "2025-03-02T00:00:00", "event_time_end": "2025-03-03T00:00:00"}
ALL = [1, 2, 3, 4, 5]


@pytest.fixture
def shop(root):
    project = DbtProject(root)
    project.manifest.orders()
    project.parse()
    return project


def windows(days):
    return [[f"2025-03-{d:02}T00:00:00+00:00", f"2025-03-{d + 1:02}T00:00:00+00:00"] for d in days]


def results(hour, good, bad=(), command="run", version="1.11.7", result=None, **args):
    """The invocation at that hour of 5 March."""
    status = "error" if not good else "partial success" if bad else "success"
    entry = {
        "unique_id": "model.shop.orders",
        "status": status,
        "message": status.upper(),
        "relation_name": TABLE,
        "timing": [{"name": "compile", "started_at": f"2025-03-05T{hour:02}:00:00.020000Z"}],
        "batch_results": {"successful": windows(good), "failed": windows(bad)},
        **(result or {}),
    }
    metadata = {
        "dbt_schema_version": "https://schemas.getdbt.com/dbt/run-results/v6.json",
        "dbt_version": version,
        "invocation_id": f"at-{hour}",
    }
    args = {"which": "run", "invocation_command": f"dbt {command}", **args}
    return json.dumps({"metadata": metadata, "results": [entry], "args": args})


def log(hour, statuses, command="run", sql="merge into x", table=TABLE):
    """The same invocation's lines. `statuses` is by day; None never ends."""

    def event(name, millisecond=0, **data):
        time = f"2025-03-05T{hour:02}:00:00.{millisecond:03}000"
        data["node_info"] = {
            "unique_id": "model.shop.orders",
            "node_checksum": "0123456789abcdef" * 4,
            "node_started_at": time,
            "node_relation": {"alias": "orders", "relation_name": table},
        }
        info = {"name": name, "invocation_id": f"at-{hour}", "ts": f"{time}Z", "thread": "T1"}
        return json.dumps({"data": data, "info": info}) + "\n"

    lines = [
        event("MainReportArgs", args={"invocation_command": f"dbt {command}"}),
        event("LogStartLine", 10),
    ]
    for index, (day, status) in enumerate(statuses.items(), 1):
        batch = {
            "description": f"batch 2025-03-{day:02} of marts.orders",
            "batch_index": index,
            "total_batches": len(statuses),
        }
        lines += [event("LogStartBatch", 30 * index, **batch), event("SQLQuery", sql=sql)]
        if status is None:
            return lines
        if status == "error":
            lines.append(event("GenericExceptionOnRun", exc="division by zero"))
        lines.append(event("LogBatchResult", 30 * index, status=status, execution_time=2, **batch))
    return [*lines, event("CommandCompleted")]


def take(project, *contents):
    """Imports each by itself, and returns the last answer."""
    for content in contents:
        project.write("artifact", "".join(content))
        answer = project.json("import artifact")
    return answer


def remarks(answer):
    return pick(answer["remarks"], "kind")


def in_every_order(project, *contents):
    for order in itertools.permutations(contents):
        shutil.rmtree(project.ledger.parent, ignore_errors=True)
        take(project, *order)
        yield


def test_results_are_credited_once_as_of_the_models_start(shop):
    answer = take(shop, results(1, [1, 2, 4, 5], [3]))
    assert answer["credited"] == [{"model": "orders", "success": 4, "failed": 1, "resets": 1}]
    shop.assert_gaps([("failed", 3, 4)])
    assert pick(shop.attempts()[1:], "as_of")[0].startswith("2025-03-05T01:00:00.02")
    again = take(shop, results(1, [1, 2, 4, 5], [3]))
    assert (again["added"], again["known"]) == (0, 6)


def test_a_log_and_results_make_one_attempt_with_all_that_either_knew(shop):
    lines = log(1, {1: "SELECT 7", 2: "MERGE 8", 3: "error", 4: "INSERT 0 9", 5: "OK"})
    for _ in in_every_order(shop, lines, results(1, [1, 2, 4, 5], [3])):
        report = shop.assert_gaps([("failed", 3, 4)])
        assert "division by zero" in report["gaps"][0]["detail"]
        batches = sorted(shop.attempts()[1:], key=lambda attempt: attempt["start"])
        assert [batch.get("rows") for batch in batches] == [7, 8, None, 9, None]
        assert set(pick(batches, "duration", "sql_hash")) == {(2, "0123456789abcdef")}


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        *[(results(1, ALL, which=which), "no_build") for which in ("compile", "show", "generate")],
        (results(1, ALL, result={"relation_name": '"analytics"."ci"."orders"'}), "other_table"),
        (log(1, {1: "SELECT 1"}, table='"analytics"."ci"."orders"'), "other_table"),
        (results(1, ALL, version="2.0.8", result={"batch_results": None}), "no_batches"),
        (results(1, [], result={"batch_results": None, "status": "skipped"}), "skipped"),
        (results(1, ALL, result={"unique_id": "model.shop.other"}), "not_batched"),
        (results(1, [2]).replace("2025-03-02", "2025-03-20"), "empty_window"),
        (log(1, {6: "MERGE 0"}), "empty_window"),
    ],
    ids=lambda value: value if len(value) < 20 and isinstance(value, str) else "",
)
def test_no_credit(shop, content, kind):
    assert remarks(take(shop, content)) == [kind]
    assert shop.attempts() == []


@pytest.mark.parametrize(
    "trial",
    [
        results(2, [3, 4], empty=True),
        results(2, [3, 4], sample={"start": march(3), "end": march(5)}),
        log(2, {3: "MERGE 0", 4: "MERGE 0"}, "run --empty"),
        log(2, {3: "MERGE 1", 4: "MERGE 1"}, "build --sample=2 days"),
    ],
    ids=range(4),
)
def test_trials_are_failures(shop, trial):
    assert remarks(take(shop, results(1, ALL), trial)) == ["trial"]
    shop.assert_gaps([("failed", 3, 5)])


def test_results_correct_a_log_that_could_not_see_the_environment(shop):
    trial = results(2, [3], sample={"start": march(3)})
    for _ in in_every_order(shop, results(1, ALL), log(2, {3: "MERGE 1"}), trial):
        shop.assert_gaps([("failed", 3, 4)])


@pytest.mark.parametrize(
    ("good", "bad", "options", "credited"),
    [
        ([2, 4, 1, 3, 5], [], {}, [2, 4]),
        ([2, 1, 3], [4], {"result": {"message": "PARTIAL SUCCESS (1/2)"}}, [2]),
        ([1, 3], [2], {"result": {"status": "error"}}, []),
        ([1, 2, 3, 1, 3], [], {}, [2]),
        ([3, 4], [], {}, [3, 4]),
        ([3, 4], [], {"version": "1.9.0"}, [3]),
    ],
)
def test_a_retry_counts_for_what_it_reran(shop, good, bad, options, credited):
    take(shop, results(2, good, bad, "retry", **options))
    starts = [attempt["start"] for attempt in shop.attempts() if attempt["status"] == "success"]
    assert starts == [march(day) for day in credited]


def test_the_retry_of_a_full_refresh_keeps_only_its_own_batches(shop):
    first = results(1, [1, 2, 4, 5], [3], full_refresh=True)
    retry = results(2, [3, 1, 2, 4, 5], [], "retry", full_refresh=True)
    for _ in in_every_order(shop, first, retry):
        shop.assert_gaps([("missing", 1, 3), ("missing", 4, 5)])


def test_a_retry_in_a_log_has_the_flags_of_what_it_repeats(shop):
    first = log(2, {2: "OK", 3: "error"}, "run --empty")
    take(shop, results(1, ALL), first + log(3, {3: "OK"}, "retry"))
    shop.assert_gaps([("failed", 2, 4)])


@pytest.mark.parametrize(
    ("config", "flag", "resets"), [(None, True, True), (False, True, False), (True, False, True)]
)
def test_a_full_refresh_goes_by_the_config_and_then_the_flag(shop, config, flag, resets):
    shop.manifest.orders(full_refresh=config)
    shop.parse()
    for _ in in_every_order(shop, results(1, ALL), results(2, [2], full_refresh=flag, **RANGE)):
        shop.assert_gaps([("missing", 1, 2), ("missing", 3, 5)] if resets else [])


@pytest.mark.parametrize(
    "refresh",
    [results(2, [], ALL, full_refresh=True), log(2, {1: "error", 2: "skipped"}, "run -f")],
    ids=["results", "log"],
)
def test_a_full_refresh_whose_first_batch_failed_replaced_nothing(shop, refresh):
    assert remarks(take(shop, results(1, ALL), refresh)) == ["failed_refresh"]
    shop.assert_gaps([("failed", 1, 2)])


@pytest.mark.parametrize(
    "rebuild",
    [
        results(2, ALL),
        log(2, dict.fromkeys(ALL, "SELECT 1")),
        log(2, dict.fromkeys(ALL, "OK"), sql="create or replace table analytics.marts.orders as"),
    ],
    ids=["range", "status", "sql"],
)
def test_recreated_until_dealt_with_or_old(shop, rebuild):
    for _ in in_every_order(shop, results(1, [3, 4]), rebuild):
        shop.assert_gaps([], [("recreated", 1, 6)])
    assert take(shop, rebuild)["notices"] == []
    assert shop.json("gaps", now=march(20), code=1)["notices"] == []
    take(shop, results(3, ALL, full_refresh=True), rebuild)
    shop.assert_gaps([])


def test_import_tells_of_a_recreation_and_not_of_a_first_build(shop):
    assert take(shop, results(1, ALL))["notices"] == []
    shop.write("again", results(2, ALL))
    assert "orders was recreated" in shop.mbplan("import again").stdout


def test_a_killed_run_keeps_its_finished_batches_until_more_is_known(shop):
    whole = log(1, {1: "SELECT 1", 2: "MERGE 1", 3: "MERGE 1"})
    assert remarks(take(shop, "".join(whole[:8])[:-40])) == ["interrupted", "broken_line"]
    shop.assert_gaps([("failed", 2, 3), ("missing", 3, 5)])
    take(shop, whole, whole[:7])
    shop.assert_gaps([("missing", 4, 5)])


def test_with_no_path_it_reads_the_projects_results_and_rotated_logs(shop):
    shop.refuses("import", "run_results.json", "run dbt")
    lines = log(2, {2: "MERGE 0", 3: "MERGE 0"}, "run --empty")
    text = "00:00:08.487178 [info ] [Thread-1 (]: Batch 1 of 2 START\n"
    shop.write("logs/dbt.log.1", text + "".join(lines[:3]))
    shop.write("logs/dbt.log", "".join(lines[3:]))
    shop.write("target/run_results.json", results(1, ALL))
    assert remarks(shop.json("import")) == ["trial", "text_log"]
    shop.assert_gaps([("failed", 2, 4)])


def test_a_line_of_spaces_is_no_text_log(shop):
    shop.write("logs/dbt.log", " \t \r\n".join(log(2, {2: "MERGE 1", 3: "MERGE 1"})))
    assert remarks(shop.json("import")) == []


def test_results_of_a_model_that_is_left_out_are_not_of_another_project(shop):
    for node in shop.manifest.nodes.values():
        node["config"]["begin"] = "01.03.2025"
    shop.parse()
    shop.write("target/run_results.json", results(1, ALL))
    shop.mbplan("import").complains("orders is left out")


def test_folders_are_searched_at_any_depth(shop):
    shop.write("jobs/1/deep/a.json", b"\xef\xbb\xbf" + results(1, [1, 2]).encode())
    shop.write("jobs/2/b.json", json.dumps(json.loads(results(2, [3, 4])), indent=2))
    shop.write("jobs/2/manifest.json", shop.manifest.text())
    shop.write("jobs/3/run_results.json", results(3, [1]).replace("model.shop", "model.bank"))
    assert remarks(shop.json("import jobs")) == ["other_project", "other_file"]
    shop.assert_gaps([])


def test_artifacts_may_come_through_a_pipe(shop):
    shop.mbplan("import -", stdin=results(1, ALL, vars={"padding": "x" * 100_000}))
    shop.assert_gaps([])


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (results(2, ALL)[:300], "cut off"),
        ("", "cut off"),
        (results(2, ALL).replace("2025-03-02T", "soon"), "batch_results"),
        (results(2, ALL).replace("model.shop", "model.bank"), "another dbt project"),
        (results(2, ALL).replace("run-results/v6", "manifest/v12"), "records no run"),
        ("\x1b[0m00:00:08.487178 [info ] [MainThread]: Done\n", "--log-format-file json"),
    ],
    ids=range(6),
)
def test_a_bad_artifact_changes_nothing(shop, content, words):
    shop.write("good.json", results(1, ALL))
    shop.write("run_results.json", content)
    shop.refuses("import good.json run_results.json", "run_results.json", words)


def test_a_build_from_scratch_is_told_by_dbts_own_begin_and_lookback(shop):
    shop.configure(models={"orders": {"begin": "2025-03-04", "lookback": 0}})
    assert pick(take(shop, results(1, [4, 5]))["credited"], "resets") == [0]
    assert pick(take(shop, results(2, ALL))["credited"], "resets") == [1]
