"""A test of dbt's that fails makes a gap of what was just built, and holds the children."""

import json

import pytest
from dbt_shop import V2, value_of
from harness import between, march, pick
from stories import expect, spans, states

BUILD = "dbt build --event-time-start 2025-03-03 --event-time-end 2025-03-05"
FAILED = ["orders test_failed 3-5", "totals missing 3-5"]


@pytest.fixture
def tested(shop):
    """`orders` has the test `positive` and the child `totals`. Both are built up to the 3rd."""
    shop.set_dbt(connect="driver")
    shop.add_test("positive", shop.orders_id)
    shop.totals_id = shop.add("totals", [shop.orders_id])
    for model in "orders", "totals":
        shop.record(model, 1, 3)
    return shop


def fail(shop, command=BUILD, status="fail", name="positive"):
    shop.script(nodes={name: status})
    shop.mbplan(command, code=1)
    shop.script()
    shop.handed_over()
    return shop


@pytest.fixture
def failed(tested):
    return fail(tested)


def test_an_incident_tests_all_of_its_models_again(tested):
    tested.add_test("also_positive", tested.add("refunds"))
    tested.add_test("positive_too", tested.add("returns"))
    tested.add_test("positive_again", tested.add("rebates"))
    for model in "refunds", "returns", "rebates":
        tested.record(model, 1, 3)
    names = ["positive", "also_positive", "positive_too", "positive_again"]
    tested.script(nodes=dict.fromkeys(names, "fail"))
    tested.mbplan(BUILD, code=1)
    (incident,) = tested.json("gaps", code=1)["incidents"]
    expected = "mbplan dbt test --select orders rebates refunds returns --target dev"
    assert (incident["command"], incident["repairs_all"]) == (expected, False)


def gaps(shop, expected=(), flags=""):
    return expect(shop, expected, flags=flags)


@pytest.mark.parametrize("version", ["1.11.7", V2])
@pytest.mark.parametrize("status", ["fail", "error"])
def test_the_proposal_is_to_test_again_and_a_pass_ends_the_gap(tested, version, status):
    tested.use_version(version)
    report = gaps(fail(tested, status=status), FAILED)
    assert "positive" in report["gaps"][0]["detail"]
    (command,) = pick(report["backfills"], "command")
    assert command == "mbplan dbt test --select orders --target dev"
    tested.paste(command)
    assert spans(gaps(tested, FAILED[1:])["backfills"]) == ["totals 3-5"]


def test_every_view_of_the_ledger_shows_it(failed):
    assert states(failed)[:2] == ["done 1-3", "test_failed 3-5"]
    assert "test_failed" in failed.mbplan("history orders").stdout
    assert "TT" in failed.mbplan("status").stdout.replace(" ", "")
    text = failed.mbplan("gaps", code=1).stdout
    assert "mbplan dbt test --select orders" in text
    assert "mbplan backfill" not in text
    for form in "text", "markdown", "html", "json":
        report = failed.mbplan(f"report --format {form}", code=1).stdout
        assert "the test positive failed" in report
        assert "mbplan dbt test --select orders" in report
    metrics = failed.mbplan("report --format prometheus", code=1).stdout.splitlines()
    counts = [line for line in metrics if 'kind="test_failed"' in line]
    assert [(("orders" in line), line.split()[-1]) for line in counts] == [
        (True, "2"),
        (False, "0"),
    ]


@pytest.mark.parametrize("version", ["1.11.7", V2])
def test_a_warning_is_no_gap(tested, version):
    tested.use_version(version)
    tested.script(nodes={"positive": "warn"})
    tested.mbplan(BUILD)
    gaps(tested)


@pytest.mark.parametrize("change", ["removed", "disabled", "warn"])
def test_it_ends_with_the_test(failed, change):
    test = failed.manifest.nodes["test.shop.positive"]
    if change == "removed":
        del failed.manifest.nodes[test["unique_id"]]
    test["config"].update({"enabled": False} if change == "disabled" else {"severity": "warn"})
    failed.parse()
    assert spans(gaps(failed, FAILED[1:])["backfills"]) == ["totals 3-5"]


def test_it_outlasts_a_rebuild_a_skip_and_the_pass_of_another_test(failed):
    failed.add_test("unique", failed.orders_id)
    failed.mbplan(BUILD.replace("build", "run --select orders"))
    failed.mbplan("dbt test --select unique")
    failed.script(nodes={"positive": "skipped"})
    failed.mbplan("dbt test", code=1)
    gaps(failed, FAILED)


def test_a_later_failure_adds_its_batches(failed):
    failed.now = march(5, "13:00")
    fail(failed, "dbt build --event-time-start 2025-03-01 --event-time-end 2025-03-02")
    gaps(failed, ["orders test_failed 1-2", FAILED[0], "totals stale 1-2", FAILED[1]])


def test_a_test_by_itself_judges_the_run_before_it(tested):
    tested.mbplan("dbt run --event-time-start 2025-03-03 --event-time-end 2025-03-04")
    tested.now = march(5, "13:00")
    tested.mbplan("dbt run --event-time-start 2025-03-04 --event-time-end 2025-03-05")
    gaps(fail(tested, "dbt test"), ["orders test_failed 4-5"])


def test_a_failure_on_another_target_is_none_here(tested):
    tested.profile(ci=tested.outputs["dev"])
    tested.mbplan(BUILD)
    gaps(fail(tested, f"{BUILD} --target ci"))


def test_a_test_of_a_child_against_its_parent_blames_the_child(tested):
    tested.add_test("same_total", tested.orders_id, tested.totals_id)
    gaps(fail(tested, name="same_total"), ["totals test_failed 3-5"])


def test_a_batch_that_is_a_gap_anyway_is_still_repaired(failed):
    failed.now = march(5, "13:00")
    failed.record("orders", 3, 4, "failed")
    report = gaps(failed, ["orders failed 3-4", "orders test_failed 4-5", FAILED[1]])
    assert [command.split()[1] for command in pick(report["backfills"], "command")] == [
        "backfill",
        "dbt",
    ]


def test_a_copy_of_the_ledger_has_it_and_an_old_export_cannot_bring_it_back(failed):
    failed.write("all.jsonl", failed.mbplan("export").stdout)
    failed.mbplan("import all.jsonl --ledger copy.db")
    report = gaps(failed, FAILED, "--ledger copy.db")
    failed.paste(report["backfills"][0]["command"])
    gaps(failed, FAILED)
    failed.mbplan("import all.jsonl --ledger copy.db")
    gaps(failed, FAILED[1:], "--ledger copy.db")
    plan = failed.json(f"plan --select orders {between(1, 2)} --ledger copy.db")
    assert " build " in plan["dbt_commands"][0]


# ---- The children ----


@pytest.mark.parametrize("command", ["backfill --execute", f"run -s totals {between(3, 5)}"])
def test_no_repair_builds_a_child(failed, command):
    failed.mbplan(command, code=3).complains("totals", "positive", "mbplan dbt test")
    assert failed.handed_over() == []


def test_no_script_does(failed):
    result = failed.mbplan("backfill --format shell")
    result.complains("totals", "positive")
    failed.paste(result.stdout)
    assert failed.handed_over() == []


def test_a_grandchild_is_held_and_a_stranger_is_not(failed):
    failed.add("yearly", [failed.add_unbatched("recent", failed.totals_id, "view")])
    failed.add("clicks")
    failed.mbplan(f"backfill {between(3, 5)} --only-gaps --execute", code=3).complains("yearly")
    assert failed.handed_over() == ["clicks 2025-03-03 2025-03-05"]


# ---- Repairs ----


def verbs_of_repair(shop):
    return {words.split(" --")[0].split()[-1] for words in shop.json("backfill")["dbt_commands"]}


def test_repairs_run_tests_for_as_long_as_the_job_does(tested):
    assert verbs_of_repair(tested) == {"run"}
    tested.mbplan("dbt build")
    assert verbs_of_repair(tested) == {"build"}
    tested.mbplan("dbt run --event-time-start 2025-03-04 --event-time-end 2025-03-05")
    assert verbs_of_repair(tested) == {"build"}
    tested.mbplan("dbt run")
    assert verbs_of_repair(tested) == {"run"}


def test_a_test_that_fails_in_a_repair_stops_it_before_the_child(tested):
    tested.mbplan("dbt build")
    tested.handed_over()
    tested.now = march(5, "13:00")
    tested.script(nodes={"positive": "fail"})
    tested.mbplan("backfill --execute", code=3).complains("positive")
    assert value_of("--indirect-selection", tested.calls()[0]) == "buildable"
    assert tested.handed_over() == ["orders 2025-03-03 2025-03-04"]
    gaps(tested, ["orders test_failed 3-4", "totals missing 3-4"])


def test_a_test_that_fails_in_the_repair_of_a_leaf_needs_attention(tested):
    tested.mbplan("dbt build")
    tested.now = march(5, "13:00")
    tested.script(nodes={"positive": "fail"})
    batches = tested.json("backfill --select orders --execute", code=1)["batches"]
    assert pick(batches, "status") == ["success"]


def test_an_imported_log_tells_of_the_failure_too(tested):
    tested.script(nodes={"positive": "fail"})
    flags = "--log-path logs --log-format-file json"
    tested.mbplan(f"--ledger other.db {BUILD} {flags}", code=1)
    last = json.loads((tested.root / "logs/dbt.log").read_text().splitlines()[-1])
    tested.now = last["info"]["ts"]
    tested.mbplan("import logs/dbt.log")
    assert states(tested)[:2] == ["done 1-3", "test_failed 3-5"]
