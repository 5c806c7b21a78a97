"""Rows that were deleted from an input, and the decisions that they call for."""

import csv
import html
import io

import pytest
from harness import ORDERS_SQL, between, days, march, order_ids, pick
from stories import (
    LOADER,
    SHAPES,
    Shaped,
    arrive,
    build,
    copy_in,
    copy_of,
    expect,
    obey,
    remove,
    rows,
    set_source,
    spans,
    total_of,
    without_sql,
)


@pytest.fixture(params=["model", "source"])
def on_shrink(request, local):
    """Sets it in each of the places that take it."""
    if request.param == "model":
        return lambda value: local.orders(on_shrink=value)
    return lambda value: set_source(local, on_shrink=value)


@pytest.fixture
def undecided(local):
    """The 3rd has lost a row, and the 6th has gained one."""
    build(local)
    remove(local, "id = 31")
    arrive(local, 6)
    expect(local, ["orders shrunk 3-4", "orders late 6-7"])
    return local


def test_ask_makes_a_deletion_a_gap_that_only_allow_shrink_repairs(local, on_shrink):
    on_shrink("ask")
    build(local)
    remove(local, "id = 31")
    assert expect(local, ["orders shrunk 3-4"])["backfills"] == []
    local.mbplan("backfill --execute --quiet").complains("--allow-shrink")
    assert local.warehouse.ids("orders") == order_ids(1, 10)
    assert local.labels("backfill --execute --allow-shrink") == days(3, 3)
    assert rows(local) == rows(local, "raw.orders")
    expect(local)


def test_follow_repairs_a_deletion_like_any_other_gap(local, on_shrink):
    on_shrink("follow")
    build(local)
    remove(local, "id = 31 or total = 6")
    report = expect(local, ["orders shrunk 3-4", "orders shrunk 6-7"])
    assert report["decisions"] == []
    assert "--allow-shrink" not in str(report["backfills"])
    obey(local, report)
    assert rows(local) == rows(local, "raw.orders")


def test_keep_makes_a_deletion_a_notice_that_a_range_with_allow_shrink_ends(local, on_shrink):
    on_shrink("keep")
    build(local)
    remove(local, "id = 31")
    report = expect(local, [], ["orders shrunk 3-4"])
    assert report["backfills"] + report["decisions"] == []
    local.mbplan("run --catchup --lookback 9 --quiet").complains("2025-03-03")
    assert local.warehouse.ids("orders") == order_ids(1, 10)
    local.mbplan(f"backfill {between(3, 4)} --execute --allow-shrink")
    assert rows(local) == rows(local, "raw.orders")
    expect(local)


@pytest.mark.parametrize(
    "command",
    [
        f"run {between(2, 5)}",
        f"backfill {between(2, 5)} --execute --coalesce 3",
        "run --full-refresh",
    ],
)
def test_keep_holds_against_what_is_given_with_no_verify_before(project, command):
    project.orders(on_shrink="keep")
    build(project)
    remove(project, "id = 31")
    with project.background(command) as process:
        process.finish(0, 1, 3).complains("orders")
    assert project.warehouse.ids("orders") == order_ids(1, 10)


def test_a_range_that_keep_holds_back_names_the_setting_and_the_way_out(local):
    local.orders(on_shrink="keep")
    build(local)
    remove(local, "id = 31")
    local.mbplan(f"run {between(2, 5)}").complains("on_shrink", "--allow-shrink")


def test_the_models_setting_outranks_its_sources(local):
    set_source(local, on_shrink="follow")
    local.model("archive", ORDERS_SQL, on_shrink="keep")
    build(local)
    remove(local, "id = 31")
    local.mbplan("backfill --verify --execute")
    assert local.warehouse.ids("archive") == order_ids(1, 10)
    assert rows(local) == rows(local, "raw.orders")


def test_an_unknown_on_shrink_is_refused_with_the_choices(local, on_shrink):
    on_shrink("drop")
    local.refuses("plan", "on_shrink", "ask", "follow", "keep")


@pytest.mark.parametrize("shape", SHAPES)
def test_a_deletion_is_found_in_every_grain_zone_and_type(root, warehouse, shape):
    project = Shaped(root, warehouse, shape)
    project.mbplan("run --coalesce 3 --threads 2")
    remove(project, "id in (31, 40)")
    obey(project, project.expect([("shrunk", 3, 5)]))
    assert rows(project) == rows(project, "raw.orders")


@pytest.mark.parametrize("target", [1, 7])
def test_a_row_that_moves_to_another_day_ends_up_there_once(project, target):
    build(project)
    moved = f"update raw.orders set created_at = '2025-03-0{target} 09:00:00' where id = 40"
    project.warehouse.execute(moved)
    project.mbplan("backfill --verify --execute")
    obey(project, expect(project, ["orders shrunk 4-5"]))
    assert rows(project) == rows(project, "raw.orders")


def test_a_key_that_moves_into_the_lookback_repeats_until_its_old_day_is_rebuilt(local):
    local.orders(unique_key="id")
    build(local)
    local.warehouse.execute(
        "update raw.orders set created_at = '2025-03-09 09:00:00' where id = 40"
    )
    local.mbplan("run")
    repeats = ["orders duplicates 4-5", "orders duplicates 9-10"]
    obey(local, expect(local, ["orders shrunk 4-5"], repeats))
    expect(local)


def test_a_deletion_is_over_when_the_row_comes_back(undecided):
    undecided.warehouse.insert("raw.orders", [(31, 3, "2025-03-03 23:59:59")])
    assert expect(undecided, ["orders late 6-7"])["decisions"] == []


def test_a_regular_run_follows_deletions_within_its_lookback(project):
    project.orders(lookback=3)
    project.model("child", copy_of("orders"), lookback=3)
    build(project)
    remove(project, "id = 91 or total = 8")
    assert project.mbplan("run --quiet").stderr == ""
    assert rows(project, "child") == rows(project, "raw.orders")


def test_a_range_follows_a_deletion_without_a_word(undecided):
    assert undecided.mbplan(f"run {between(3, 7)} --quiet").stderr == ""
    assert rows(undecided) == rows(undecided, "raw.orders")


@pytest.mark.parametrize(
    "command",
    ["backfill --execute", "run --catchup", f"backfill {between(1, 9)} --only-gaps --execute"],
)
def test_a_repair_skips_what_is_only_shrunk_and_builds_the_rest(undecided, command):
    before = undecided.json("gaps", code=1)
    undecided.mbplan(f"{command} --quiet").complains("2025-03-03", "--allow-shrink")
    after = expect(undecided, ["orders shrunk 3-4"], flags="")
    assert after["decisions"] == before["decisions"]
    assert undecided.warehouse.ids("orders") == sorted([*order_ids(1, 10), 65])


@pytest.mark.parametrize("status", ["stale", "failed"])
def test_a_refused_batch_exits_1_and_keeps_its_state_and_its_proposal(project, status):
    build(project)
    project.record("orders", 3, 4, status)
    remove(project, "id = 31")
    before = expect(project, [f"orders {status} 3-4"], None)
    assert (before["backfills"], spans(before["decisions"])) == ([], ["orders 3-4"])
    project.mbplan("backfill --execute", code=1).complains("--allow-shrink")
    after = project.json("gaps", code=1)
    assert (after["gaps"], after["decisions"]) == (before["gaps"], before["decisions"])
    obey(project, after)
    assert rows(project) == rows(project, "raw.orders")


def test_a_refusal_that_no_verify_foresaw_turns_the_proposal_into_a_decision(local):
    build(local)
    local.record("orders", 3, 4, "stale")
    remove(local, "id = 31")
    local.mbplan("backfill --execute", code=1)
    report = expect(local, ["orders stale 3-4"], None, flags="")
    assert report["backfills"] == []
    obey(local, report)


def test_a_day_with_an_update_and_a_deletion_gets_a_command_that_works(project):
    project.orders(checksum=True)
    build(project)
    project.warehouse.execute("update raw.orders set total = 99 where id = 30")
    remove(project, "id = 31")
    report = project.json("gaps --verify", code=1)
    assert (report["backfills"], spans(report["decisions"])) == ([], ["orders 3-4"])
    obey(project, report)
    assert rows(project) == rows(project, "raw.orders")


@pytest.mark.parametrize("depth", ["direct", "below"])
def test_a_repair_may_empty_a_window_whose_sources_lost_nothing(project, depth):
    project.model("totals", total_of("orders"))
    project.model("small", f"{copy_of('totals')} where total < 11")
    if depth == "below":
        project.model("tiny", copy_of("small"))
    build(project)
    arrive(project, 4)
    project.mbplan("backfill --verify --execute")
    expect(project, notices=None)
    assert project.warehouse.ids("tiny" if depth == "below" else "small") == [10, 20, 30, 50]


def test_allow_shrink_lifts_the_refusal_to_leave_fewer_rows_in_a_window_never_seen_built(local):
    build(local)
    local.ledger.unlink()
    local.record("orders", 1, 3)
    local.record("orders", 4, 10)
    remove(local, "id = 31")
    local.mbplan("backfill --execute", code=1).complains("--allow-shrink")
    assert local.warehouse.ids("orders") == order_ids(1, 10)
    local.mbplan("backfill --execute --allow-shrink")
    assert rows(local) == rows(local, "raw.orders")


def test_a_decision_has_the_fields_of_a_backfill_and_a_why(undecided):
    report = undecided.json("gaps", code=1)
    (safe,), (decision,) = report["backfills"], report["decisions"]
    assert set(decision) == {*safe, "why"}
    assert spans([safe, decision]) == ["orders 6-7", "orders 3-4"]
    assert "--allow-shrink" in decision["command"]
    assert "--allow-shrink" not in safe["command"]
    assert "raw.orders" in decision["why"]


@pytest.mark.parametrize(
    "command",
    ["gaps", *(f"report --format {form}" for form in ("text", "markdown", "html", "json"))],
)
def test_a_decision_and_its_why_are_in_every_format(undecided, command):
    (decision,) = undecided.json("gaps", code=1)["decisions"]
    text = " ".join(html.unescape(undecided.mbplan(command, code=1).stdout).split())
    assert decision["command"] in text
    assert decision["why"] in text.replace("\\", "")


def test_csv_keeps_a_decision_apart_from_the_safe_commands(undecided):
    (decision,) = undecided.json("gaps", code=1)["decisions"]
    table = csv.DictReader(io.StringIO(undecided.mbplan("report --format csv", code=1).stdout))
    risky = [row for row in table if "--allow-shrink" in row["command"]]
    assert pick(risky, "status", "detail", "command") == [
        ("decision", decision["why"], decision["command"])
    ]


def test_prometheus_counts_shrunk_batches(undecided):
    lines = undecided.mbplan("report --format prometheus", code=1).stdout.splitlines()
    assert [line.split()[-1] for line in lines if 'kind="shrunk"' in line] == ["1"]


def test_a_shell_script_leaves_out_what_awaits_a_decision(undecided):
    script = undecided.mbplan("backfill --format shell").stdout
    undecided.paste(script)
    assert undecided.warehouse.ids("orders") == sorted([*order_ids(1, 10), 65])


@pytest.mark.parametrize(("flag", "kept"), [("", [30, 31]), ("--allow-shrink", [30])])
def test_a_sql_script_removes_rows_only_with_allow_shrink(undecided, flag, kept):
    script = undecided.mbplan(f"backfill {flag} --format sql").stdout
    assert undecided.warehouse.run_script(script).returncode == 0
    assert undecided.warehouse.ids("orders where total in (3, 6)") == [*kept, 60, 61, 65]


def test_a_shell_script_carries_allow_shrink(undecided):
    undecided.paste(undecided.mbplan("backfill --allow-shrink --format shell").stdout)
    assert rows(undecided) == rows(undecided, "raw.orders")


def test_a_sql_script_for_a_range_leaves_out_what_is_kept(local):
    local.orders(on_shrink="keep")
    build(local)
    remove(local, "id = 31")
    expect(local, [], ["orders shrunk 3-4"])
    arrive(local, 4)
    local.warehouse.run_script(local.mbplan(f"backfill {between(2, 5)} --format sql").stdout)
    assert local.warehouse.ids("orders") == sorted([*order_ids(1, 10), 45])


def test_a_decision_also_rebuilds_the_children_that_it_feeds(project):
    project.model("child", copy_of("orders"))
    project.model("weekly", total_of("child"), batch_size="week", begin="2025-02-24")
    build(project)
    remove(project, "total = 2")
    report = project.json("gaps --verify", code=1)
    assert (report["backfills"], spans(report["decisions"])) == ([], ["orders 2-3"])
    obey(project, report)
    assert rows(project, "child") == rows(project, "raw.orders")
    assert rows(project, "weekly")[0] == (10, 2)


def test_a_child_that_keeps_its_rows_does_not_follow_its_parent(local):
    local.model("archive", copy_of("orders"), on_shrink="keep")
    build(local)
    remove(local, "id = 31")
    local.mbplan(f"run -s orders {between(3, 4)}")
    local.mbplan("run --lookback 9")
    assert local.warehouse.ids("archive") == order_ids(1, 10)


def test_a_command_is_not_started_on_a_deletion_without_allow_shrink(local):
    without_sql(local, command=LOADER)
    build(local, "--start 2025-03-01")
    remove(local, "id = 31")
    report = expect(local, ["orders shrunk 3-4"])
    local.mbplan("backfill --execute")
    assert local.warehouse.ids("orders") == order_ids(1, 10)
    obey(local, report)
    assert rows(local) == rows(local, "raw.orders")


def test_a_deletion_under_a_tracked_model_ends_with_its_next_record(local):
    without_sql(local)
    local.load(1, 5)
    copy_in(local)
    local.record("orders", 1, 5)
    expect(local)
    remove(local, "id = 21")
    report = expect(local, ["orders shrunk 2-3"])
    local.warehouse.execute("delete from orders where id = 21")
    local.now = march(5, "13:00")
    obey(local, report)


def test_an_export_keeps_a_deletion_and_its_decision(undecided):
    before, exported = undecided.json("gaps", code=1), undecided.mbplan("export").stdout
    undecided.ledger.unlink()
    undecided.mbplan("import", stdin=exported)
    after = undecided.json("gaps", code=1)
    assert (after["gaps"], after["decisions"]) == (before["gaps"], before["decisions"])
