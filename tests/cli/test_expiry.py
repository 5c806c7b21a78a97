"""History that the source has let expire, of which the table holds the only copy."""

import contextlib
import os
import pty
import re
import subprocess

import pytest
from harness import ORDERS_SQL, PATIENCE, between, days, environment, march, order_ids, pick
from stories import (
    COLUMNS,
    LOADER,
    SHAPES,
    Shaped,
    arrive,
    build,
    copy_in,
    copy_of,
    expect,
    expire,
    obey,
    remove,
    rows,
    set_source,
    spans,
    total_of,
    without_sql,
)

ALL = order_ids(1, 10)
GIVEN = [f"run {between(1, 9)}", f"backfill {between(1, 9)} --execute", "run --full-refresh"]
HALF_EXPIRED = ["orders empty 1-4", "orders shrunk 3-4"]


@pytest.fixture
def trimmed(local):
    """The source has lost the 1st to the 7th, which are 14 rows."""
    build(local)
    expire(local, 8)
    return local


def warns_of(result, count, *words):
    assert re.search(rf"\b{count} rows\b", result.stderr), result.stderr
    result.complains(*words)


def answer(project, command, typed, code):
    """Runs a command in the foreground of a terminal, types that, and returns the screen."""
    screen, tty = pty.openpty()
    os.write(screen, typed)
    written = b""
    with subprocess.Popen(
        ["setsid", "--ctty", "--wait", *project.argv(command)],
        cwd=project.root,
        env=environment(),
        stdin=tty,
        stdout=tty,
        stderr=tty,
    ) as process:
        os.close(tty)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(screen, 65536):
                written += chunk
        os.close(screen)
        assert process.wait(PATIENCE) == code, written
    return written.decode()


@pytest.mark.parametrize("place", ["model", "source"])
@pytest.mark.parametrize("on_shrink", ["ask", "follow", "keep"])
def test_an_expired_window_is_a_notice_that_no_repair_rebuilds(local, on_shrink, place):
    if place == "model":
        local.orders(on_shrink=on_shrink)
    else:
        set_source(local, on_shrink=on_shrink)
    build(local)
    expire(local, 4)
    report = expect(local, [], ["orders shrunk 1-4"])
    assert report["backfills"] + report["decisions"] == []
    local.mbplan("backfill --execute --allow-shrink")
    assert local.warehouse.ids("orders") == ALL


@pytest.mark.parametrize("shape", SHAPES)
def test_a_cut_in_mid_batch_is_kept_in_every_grain_zone_and_type(root, warehouse, shape):
    project = Shaped(root, warehouse, shape, lookback=7, coalesce=4)
    project.mbplan("run")
    before = project.warehouse.ids("orders")
    remove(project, "id <= 20 or id = 51")
    project.mbplan("run --quiet --threads 2").complains("orders")
    assert project.warehouse.ids("orders") == [n for n in before if n != 51]
    project.expect([], [("shrunk", 0, 3)])


def test_expiry_and_a_deletion_are_told_apart_in_one_model(project):
    build(project)
    remove(project, "id <= 30 or id = 61")
    obey(project, expect(project, ["orders shrunk 6-7"], ["orders shrunk 1-4"]))
    assert project.warehouse.ids("orders") == [n for n in ALL if n != 61]


@pytest.mark.parametrize("stray", ["1970-01-01 00:00:00", "2025-03-01 00:00:00"])
def test_one_stray_old_row_does_not_hide_retention(project, stray):
    project.orders(on_shrink="follow")
    project.warehouse.insert("raw.orders", [(1, 0, stray)])
    build(project)
    before = rows(project)
    remove(project, "total between 1 and 4")
    project.mbplan("run --lookback 9 --quiet").complains("orders")
    expect(project, [], ["orders shrunk 1-5"])
    project.mbplan("backfill --execute --allow-shrink")
    assert rows(project) == before


def test_a_parent_that_was_rebuilt_without_its_oldest_rows_has_not_expired(project):
    project.model("child", copy_of("orders"))
    project.model("grandchild", copy_of("child"))
    build(project)
    expire(project, 3)
    project.mbplan(f"backfill -s orders {between(1, 3)} --execute --allow-shrink")
    obey(project, project.json("gaps --verify", code=1))
    assert project.warehouse.ids("grandchild") == order_ids(3, 10)


def test_a_parent_that_was_trimmed_by_hand_does_not_take_its_childs_history(local):
    local.model("totals", total_of("orders"), lookback=9)
    build(local)
    before = rows(local, "totals")
    local.warehouse.execute("delete from orders where id <= 30")
    local.mbplan("run --quiet").complains("totals")
    assert rows(local, "totals") == before


def test_rows_that_a_damaged_parent_gains_do_not_hide_what_only_its_child_has(local):
    local.model("child", copy_of("orders"), batch_size="week", timezone="Europe/Berlin")
    build(local)
    local.warehouse.execute("delete from orders where id between 30 and 39")
    expire(local, 4)
    arrive(local, 5)
    for command in pick(local.json("gaps --verify", code=1)["backfills"], "command"):
        local.paste(command)
    assert set(order_ids(3, 3)) <= set(local.warehouse.ids("child"))


@pytest.mark.parametrize("zone", ["UTC", "Europe/Berlin", "America/New_York"])
def test_one_rebuilt_batch_of_a_parent_does_not_explain_what_another_has_lost(local, zone):
    """The child's batch holds the end of February, and the start of March."""
    local.orders(batch_size="month", begin="2025-02-01", lookback=0, timezone=zone)
    local.model("child", copy_of("orders"), batch_size="week", begin="2025-02-24", lookback=2)
    local.warehouse.insert("raw.orders", [(1, 1, "2025-02-27 08:00:00")])
    build(local)
    expire(local, 1)
    local.warehouse.execute("delete from orders where id = 1")
    local.mbplan("run --quiet").complains("child", "2025-02-24", "expired")
    assert local.warehouse.ids("child") == [1, *ALL]


def test_a_lost_date_points_to_the_parent_s_batch_of_that_date(local):
    """The child's 1 March starts while it is still February in New York."""
    dated = {"event_time_type": "date"}
    local.source("daily", "id integer, total integer, created_at date", "created_at", **dated)
    local.warehouse.insert(
        "raw.daily", [(1, 1, "2025-02-27"), (2, 1, "2025-03-01"), (3, 1, "2025-03-02")]
    )
    monthly = {"batch_size": "month", "begin": "2025-02-01", "timezone": "America/New_York"}
    local.orders(ORDERS_SQL.replace("'orders'", "'daily'"), lookback=0, **monthly, **dated)
    local.model("child", copy_of("orders"), **dated)
    build(local)
    local.warehouse.execute("delete from raw.daily where id = 2")
    local.mbplan("run --select orders")
    report = local.json("gaps --verify", code=1)
    assert report["decisions"] == report["notices"] == []
    obey(local, report)
    assert local.warehouse.ids("child") == [3]


def test_a_regular_run_skips_expired_windows_and_builds_the_rest_and_the_children(project):
    project.orders(lookback=6)
    project.model("totals", total_of("orders"), lookback=6)
    build(project)
    remove(project, "id <= 60")
    arrive(project, 8)
    project.mbplan("run --quiet --threads 3").complains("orders", "2025-03-04")
    assert project.warehouse.ids("orders") == sorted([*ALL, 85])
    assert rows(project, "totals") == [(d * 10, d * (3 if d == 8 else 2)) for d in range(1, 11)]
    expect(project, [], ["orders shrunk 1-7"])


def test_a_window_whose_margin_has_expired_is_kept(local):
    sql = ORDERS_SQL.replace("total", "sum(total) over (order by id) as total")
    local.orders(sql, reads={"raw.orders": {"before": "2 days"}}, lookback=9)
    build(local)
    before = rows(local)
    expire(local, 4)
    local.mbplan("run")
    assert rows(local) == before
    expect(local, [], ["orders shrunk 1-6"])


def test_one_expired_input_of_two_protects_a_window_that_the_other_makes_late(project):
    project.source("refunds", COLUMNS, "ordered_at")
    project.orders(ORDERS_SQL + " union all select * from {{ source('raw', 'refunds') }}")
    build(project)
    expire(project, 4)
    project.warehouse.insert("raw.refunds", [(n, 0, "2025-03-02 08:00:00") for n in (1, 2, 3)])
    report = project.json("gaps --verify", code=1)
    assert (report["backfills"], spans(report["decisions"])) == ([], ["orders 2-3"])
    obey(project, report)
    assert project.warehouse.ids("orders") == ALL


def test_retention_that_moves_on_every_night_never_makes_a_gap(local):
    local.orders(lookback=3)
    local.model("totals", total_of("orders"))
    local.load(1, 3)
    for day in range(4, 9):
        local.load(day, day)
        local.now = march(day, "23:59")
        local.mbplan("run")
        remove(local, f"id <= {(day - 2) * 10}")
        expect(local, notices=None)
    assert rows(local, "totals") == [(day * 10, day * 2) for day in range(1, 9)]


def test_an_expired_window_that_holds_no_rows_is_built(local):
    local.orders(f"{ORDERS_SQL} where total > 7")
    build(local)
    expire(local, 8)
    assert local.mbplan("run --lookback 9 --quiet").stderr == ""


@pytest.fixture
def half_expired(project):
    """The 3rd was built empty. It has lost one input row since, and the other now passes."""
    project.orders(f"{ORDERS_SQL} where total > 3")
    build(project)
    remove(project, "id < 31")
    project.warehouse.execute("update raw.orders set total = 8 where id = 31")
    return project


def test_an_empty_window_gets_the_notice_while_part_of_its_input_is_left(half_expired):
    for _ in range(2):
        expect(half_expired, notices=HALF_EXPIRED)
    remove(half_expired, "id = 31")
    expect(half_expired, notices=["orders empty 1-4"])


def test_that_notice_keeps_no_run_from_building_the_empty_window(half_expired):
    expect(half_expired, notices=HALF_EXPIRED)
    assert half_expired.mbplan("run --lookback 9 --quiet").stderr == ""
    assert half_expired.warehouse.ids("orders") == [31, *order_ids(4, 10)]
    expect(half_expired, notices=["orders empty 1-3"])


def test_that_notice_gives_way_to_the_repair_of_late_rows(half_expired):
    expect(half_expired, notices=HALF_EXPIRED)
    arrive(half_expired, 3)
    report = expect(half_expired, ["orders late 3-4"], ["orders empty 1-3"])
    assert report["decisions"] == []
    obey(half_expired, report)
    assert 31 in half_expired.warehouse.ids("orders")


def test_an_empty_input_erases_nothing_and_gets_no_proposal(project):
    project.model("child", copy_of("orders"))
    build(project)
    project.record("orders", 3, 4, "stale")
    remove(project)
    project.mbplan("run --quiet").complains("raw.orders")
    report = project.json("gaps --verify", code=1)
    assert report["backfills"] + report["decisions"] == []
    project.mbplan("backfill --execute --allow-shrink", code=1)
    assert project.warehouse.ids("orders") == project.warehouse.ids("child") == ALL
    project.load(1, 10)
    report = project.json("gaps --verify", code=1)
    assert (report["notices"], report["decisions"]) == ([], [])
    obey(project, report)


def test_gaps_says_why_nothing_is_proposed_for_an_empty_input(local):
    build(local)
    local.record("orders", 3, 4, "stale")
    remove(local)
    assert "raw.orders is empty" in local.mbplan("gaps --verify", code=1).stdout


@pytest.mark.parametrize("status", ["stale", "failed"])
def test_a_gap_in_expired_history_is_closed_by_accepting_it(trimmed, status):
    trimmed.record("orders", 3, 4, status)
    report = expect(trimmed, [f"orders {status} 3-4"], None)
    assert (report["backfills"], spans(report["decisions"])) == ([], ["orders 3-4"])
    assert "--status accepted" in report["decisions"][0]["command"]
    trimmed.mbplan("backfill --execute --allow-shrink", code=1)
    assert expect(trimmed, [f"orders {status} 3-4"], None)["decisions"] == report["decisions"]
    obey(trimmed, report)
    assert trimmed.warehouse.ids("orders") == ALL


def test_a_gap_across_the_edge_of_retention_is_part_repair_and_part_decision(trimmed):
    trimmed.record("orders", 6, 9, "stale")
    report = trimmed.json("gaps --verify", code=1)
    assert spans(report["backfills"]) == ["orders 8-9"]
    assert spans(report["decisions"]) == ["orders 6-8"]
    obey(trimmed, report)
    assert trimmed.warehouse.ids("orders") == ALL


@pytest.mark.parametrize("history", ["adopt", f"record orders {between(1, 10)} --status success"])
def test_history_that_expired_before_mbplan_saw_it_is_kept(project, history):
    project.now = march(10, "12:00")
    project.load(1, 10)
    project.warehouse.execute(f"create table orders ({COLUMNS})")
    copy_in(project)
    remove(project, "id <= 40")
    project.mbplan(history)
    project.mbplan("run --lookback 9 --quiet").complains("orders")
    assert project.warehouse.ids("orders") == ALL
    warns_of(project.mbplan(f"run {between(1, 4)} --quiet"), 6, "on_shrink")


def test_the_backfill_for_a_hole_beside_expired_history_fills_only_the_hole(local):
    local.now = march(10, "12:00")
    local.load(1, 10)
    local.warehouse.execute(f"create table orders ({COLUMNS})")
    copy_in(local, "total <> 5")
    expire(local, 5)
    local.mbplan("adopt")
    report = local.json("gaps", code=1)
    assert spans(report["backfills"]) == ["orders 5-6"]
    obey(local, report)
    assert local.warehouse.ids("orders") == ALL


@pytest.mark.parametrize("command", GIVEN)
def test_what_is_given_erases_expired_rows_after_a_warning(project, command):
    build(project)
    expire(project, 8)
    warns_of(project.mbplan(f"{command} --quiet"), 14, "on_shrink", "frozen_before")
    assert project.warehouse.ids("orders") == order_ids(8, 10)
    expect(project, notices=None)


def test_a_full_refresh_warns_of_the_rows_before_begin(project):
    build(project)
    project.orders(begin="2025-03-04")
    warns_of(project.mbplan("run --full-refresh --quiet"), 6, "begin", "frozen_before")
    assert project.warehouse.ids("orders") == order_ids(4, 10)


def test_frozen_before_protects_them_as_the_warning_says(trimmed):
    trimmed.orders(frozen_before="2025-03-08")
    assert trimmed.mbplan("run --full-refresh --quiet").stderr == ""
    assert trimmed.warehouse.ids("orders") == ALL


@pytest.mark.parametrize("command", GIVEN)
def test_keep_protects_them_until_allow_shrink(trimmed, command):
    set_source(trimmed, on_shrink="keep")
    with trimmed.background(command) as process:
        process.finish(0, 1, 3).complains("orders")
    assert trimmed.warehouse.ids("orders") == ALL
    trimmed.mbplan(f"{command} --allow-shrink")
    assert trimmed.warehouse.ids("orders") == order_ids(8, 10)


@pytest.mark.parametrize("command", GIVEN)
def test_a_terminal_is_asked_and_only_yes_erases(trimmed, command):
    before = trimmed.attempts()
    for typed in b"n\n", b"\n", b"\x04":
        assert re.search(r"14 rows.*\[y/N\]", answer(trimmed, command, typed, 3), re.DOTALL)
        assert trimmed.warehouse.ids("orders") == ALL
    assert trimmed.attempts() == before
    answer(trimmed, command, b"y\n", 0)
    assert trimmed.warehouse.ids("orders") == order_ids(8, 10)


def test_allow_shrink_answers_the_question(trimmed):
    assert "[y/N]" not in answer(trimmed, f"{GIVEN[0]} --allow-shrink", b"n\n", 0)
    assert trimmed.warehouse.ids("orders") == order_ids(8, 10)


@pytest.mark.parametrize("command", [f"run {between(8, 10)}", "run --lookback 9"])
def test_a_terminal_is_not_asked_when_nothing_would_be_erased(trimmed, command):
    assert "[y/N]" not in answer(trimmed, command, b"n\n", 0)
    assert trimmed.warehouse.ids("orders") == ALL


@pytest.mark.parametrize("cause", ["source", "begin", "filter"])
def test_a_full_refresh_that_would_empty_the_table_needs_allow_shrink(project, cause):
    build(project)
    if cause == "source":
        remove(project)
    elif cause == "begin":
        project.orders(begin="2 days ago")
        project.now = march(20)
    else:
        project.orders(f"{ORDERS_SQL} where id < 0")
    project.mbplan("run --full-refresh", code=3).complains("--allow-shrink")
    assert (project.warehouse.tables(), project.warehouse.ids("orders")) == (["orders"], ALL)
    project.mbplan("run --full-refresh --allow-shrink")
    assert project.warehouse.ids("orders") == []


@pytest.mark.parametrize("form", ["sql", "shell"])
@pytest.mark.parametrize("command", ["plan --lookback 9", "backfill --allow-shrink"])
def test_a_script_leaves_out_windows_that_are_known_to_have_expired(trimmed, command, form):
    trimmed.record("orders", 6, 9, "stale")
    arrive(trimmed, 8)
    trimmed.mbplan("gaps --verify", code=1)
    script = trimmed.mbplan(f"{command} --format {form}").stdout
    (trimmed.paste if form == "shell" else trimmed.warehouse.run_script)(script)
    assert trimmed.warehouse.ids("orders") == sorted([*ALL, 85])


def test_a_sql_script_for_a_full_refresh_does_not_erase_what_is_kept(trimmed):
    trimmed.orders(on_shrink="keep")
    expect(trimmed, [], ["orders shrunk 1-8"])
    with trimmed.background("plan --full-refresh --format sql") as process:
        trimmed.warehouse.run_script(process.finish(0, 3).stdout)
    assert trimmed.warehouse.ids("orders") == ALL


def test_a_sql_script_for_a_range_warns_of_history_that_is_known_to_have_expired(trimmed):
    expect(trimmed, [], ["orders shrunk 1-8"])
    result = trimmed.mbplan(f"backfill {between(1, 9)} --format sql")
    result.complains("erases 7 batches", "on_shrink")


def test_a_command_is_not_started_on_expired_windows(local):
    without_sql(local, command=LOADER, lookback=4)
    build(local, "--start 2025-03-01 --coalesce 10")
    remove(local, "id <= 70")
    batches = local.json("run")["batches"]
    assert [b["label"] for b in batches if b["status"] == "success"] == days(8, 10)
    assert "failed" not in pick(batches, "status")
    assert local.warehouse.ids("orders") == ALL
