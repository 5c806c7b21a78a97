"""What the verdict rests on, and the smaller rules that keep it true."""

import html

import pytest
from harness import ORDERS_SQL, between, days, march, order_ids, pick
from stories import COLUMNS, SHAPES, Shaped, build, copy_in, copy_of, expect, expire

MERGED = "{{ config(materialized='incremental', incremental_strategy='merge') }} select 1"


def verdict(project, flags="", code=0):
    return project.mbplan(f"gaps {flags}", code).stdout.splitlines()[-1]


def checked(project, command="gaps"):
    return pick(project.json(command)["checked"], "model", "by", "at")


def test_the_last_line_says_whether_and_when_rows_were_counted(local):
    build(local)
    assert verdict(local).startswith("No gaps in 1 model on target dev. Row counts never checked")
    local.mbplan("gaps --verify")
    local.now = march(10, "15:00")
    assert "Row counts checked 2 hours ago; values never compared" in verdict(local)


def test_the_last_line_has_its_basis_when_there_are_gaps_too(tracked):
    assert "Row counts never checked" in verdict(tracked, code=1)


def test_the_last_line_goes_by_the_model_that_was_counted_longest_ago(local):
    local.model("child", copy_of("orders"))
    build(local)
    local.mbplan("gaps --verify -s orders")
    assert "never for 1 model" in verdict(local)
    local.now = march(10, "16:00")
    local.mbplan("gaps --verify -s child")
    assert "3 hours ago" in verdict(local)
    assert "3 hours ago" not in verdict(local, "-s child")


@pytest.mark.parametrize(
    ("settings", "flags"), [({"verify_window": "3 days"}, ""), ({}, between(2, 4))]
)
def test_a_look_at_part_of_the_history_is_not_passed_off_as_whole(local, settings, flags):
    local.orders(**settings)
    build(local)
    local.mbplan(f"gaps --verify {flags}")
    assert "in part" in verdict(local)


def test_checked_says_how_and_when_for_each_model(project):
    project.model("plain", ORDERS_SQL)
    project.model("summed", ORDERS_SQL, checksum=True)
    build(project)
    project.mbplan("gaps --verify --exclude orders")
    at, project.now = project.now, march(10, "15:00")
    assert checked(project)[0][:2] == ("orders", "ledger")
    assert checked(project)[1:] == [("plain", "counts", at), ("summed", "checksums", at)]
    assert checked(project, "report") == checked(project)


def test_a_verify_that_failed_does_not_count_as_a_check(local):
    build(local)
    local.warehouse.execute("drop table raw.orders")
    local.mbplan("gaps --verify", code=3)
    assert checked(local)[0][1] == "ledger"


def test_an_export_keeps_when_the_tables_were_checked(local):
    build(local)
    before, exported = checked(local, "gaps --verify"), local.mbplan("export").stdout
    local.ledger.unlink()
    local.mbplan("import", stdin=exported)
    assert checked(local) == before


def test_incremental_models_that_are_not_batched_are_unwatched(local):
    local.write("models/visits.sql", MERGED)
    local.write("models/names.sql", "{{ config(materialized='table') }} select 1")
    build(local)
    assert verdict(local).endswith("1 incremental model is not watched.")
    for command in "gaps", "report":
        ((model, reason),) = pick(local.json(command)["unwatched"], "model", "reason")
        assert (model, "merge" in reason) == ("visits", True)


@pytest.mark.parametrize("cause", ["outdated", "duplicates", "shrunk"])
def test_the_last_line_counts_the_models_in_doubt(local, cause):
    local.orders(unique_key="total" if cause == "duplicates" else "id")
    build(local)
    if cause == "outdated":
        local.orders(f"{ORDERS_SQL} where id > 0")
    elif cause == "shrunk":
        expire(local, 3)
    assert "1 model is in doubt" in verdict(local, "--verify")


def test_a_healthy_project_is_quiet_and_in_no_doubt(project):
    project.model("child", copy_of("orders"), unique_key="id", checksum=True, reconcile="rows")
    build(project)
    for command in "run", "backfill --verify --execute", "gaps --verify", "check":
        assert project.mbplan(f"{command} --quiet").stderr == ""
    assert "doubt" not in verdict(project)


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_the_head_of_a_report_says_how_far_mbplan_looked(local, form):
    local.write("models/visits.sql", MERGED)
    build(local)
    local.mbplan("gaps --verify")
    text = html.unescape(local.mbplan(f"report --format {form}", now=march(10, "15:00")).stdout)
    head = text.split("What was checked")[0]
    assert "Row counts checked 2 hours ago; values never compared" in head
    assert "1 incremental model is not watched" in head


@pytest.mark.parametrize("status", [None, "failed"])
def test_a_hole_that_a_rolling_begin_slides_past_has_aged_out(tracked, status):
    tracked.track("clicks", begin="4 days ago")
    tracked.record("clicks", 1, 2)
    tracked.record("clicks", 4, 5)
    if status:
        tracked.record("clicks", 2, 4, status)
    tracked.now = march(7, "12:00")
    tracked.record("clicks", 5, 7)
    expect(tracked, [f"clicks {status or 'missing'} 3-4"], ["clicks aged_out 2-3"], flags="")
    tracked.now = march(9, "12:00")
    tracked.record("clicks", 7, 9)
    expect(tracked, [], ["clicks aged_out 2-4"], flags="")
    assert tracked.labels("backfill") == []


def test_neither_an_accepted_hole_nor_the_time_before_the_first_batch_ages_out(tracked):
    tracked.record("clicks", 2, 3)
    tracked.record("clicks", 3, 4, "accepted", "--reason closed")
    tracked.now = march(9, "12:00")
    tracked.record("clicks", 4, 9)
    tracked.track("clicks", begin="2 days ago")
    expect(tracked, flags="")


@pytest.mark.parametrize(
    ("key", "change"),
    [
        ("id", "id = 0"),
        ("id", "id = null"),
        (["id", "total"], "id = 0, total = null"),
    ],
)
def test_duplicates_name_the_batches_that_hold_them_and_null_is_a_value(project, key, change):
    project.orders(unique_key=key)
    project.load(1, 5)
    project.warehouse.execute(f"update raw.orders set {change} where id in (10, 31)")
    project.mbplan("run")
    expect(project, [], ["orders duplicates 1-2", "orders duplicates 3-4"])


def test_one_null_in_a_key_is_no_duplicate(project):
    project.orders(unique_key=["id", "total"])
    project.load(1, 5)
    project.warehouse.execute("update raw.orders set total = null")
    project.warehouse.execute("update raw.orders set id = null where id = 10")
    project.mbplan("run")
    expect(project)


@pytest.mark.parametrize("shape", SHAPES)
def test_duplicates_are_located_in_every_grain_zone_and_type(root, sqlite, shape):
    project = Shaped(root, sqlite, shape, unique_key="id")
    sqlite.execute("update raw.orders set id = 11 where id = 40")
    project.mbplan("run")
    project.expect([], [("duplicates", 1, 2), ("duplicates", 4, 5)])


def test_an_empty_table_with_no_history_gets_the_first_build_that_was_planned(project):
    project.warehouse.execute(f"create table orders ({COLUMNS})")
    project.orders(block_creation=True)
    project.load(1, 5)
    assert project.labels("plan") == project.labels("run") == days(1, 5)
    assert project.warehouse.ids("orders") == order_ids(1, 5)
    expect(project)


def test_a_table_with_one_row_and_no_history_gets_no_first_build(project):
    project.warehouse.execute(f"create table orders ({COLUMNS})")
    project.load(1, 5)
    copy_in(project, "id = 10")
    assert project.labels("run") == days(4, 5)


def test_an_empty_table_with_a_history_gets_no_first_build(local):
    local.mbplan("run")
    assert local.labels("plan") == local.labels("run") == days(4, 5)


@pytest.mark.parametrize(
    "setting", [{"partition_by": "ordered_at"}, {"cluster_by": ["id"]}], ids=str
)
def test_check_warns_of_a_setting_that_the_engine_ignores(project, setting):
    project.orders(**setting)
    (warning,) = project.json("check")["warnings"]
    assert f"{next(iter(setting))} has no effect" in warning


def test_check_warns_of_a_var_that_has_no_value_even_if_unused(local):
    local.configure(vars={"region": None})
    local.mbplan("check").complains("region", "no value")


@pytest.mark.parametrize("command", ["gaps --verify", "backfill --verify"])
def test_verify_refuses_more_than_a_million_batches_but_takes_a_range_of_them(local, command):
    local.orders(batch_size="1 minute", begin="2020-01-01")
    local.warehouse.execute(f"create table orders ({COLUMNS})")
    local.mbplan("record orders --start 2020-01-01 --end 2025-03-05T12 --status success")
    local.mbplan(command, code=2).complains("orders", "1,000,000")
    local.mbplan(f"{command} --start 2025-03-05T11")
