"""What `diff` finds, how it says so, and the flags that choose the batches."""

import pytest
from diffs import assert_all_equal, correct, diff, differing, last_compared, repair, tally
from harness import between, days, march, pick
from stories import SHAPES, SOURCE, Shaped, arrive, build, copy_of, expect, rows, states

REPAIR = f"backfill --select orders {between(4, 7)} --only-gaps --execute --target dev"


def test_a_healthy_table_equals_a_rebuild_in_each_batch_that_has_ended(project):
    build(project)
    correct(project, "total = 10")
    result = project.mbplan("diff")
    assert result.stdout.startswith("orders: 9 batches equal a rebuild\n")
    assert assert_all_equal(project)["differences"] == []


def test_it_names_the_batches_and_columns_and_one_command_repairs_only_those(project):
    build(project)
    arrive(project, 4)
    correct(project, "total = 6")
    lines = project.mbplan("diff --select orders", code=1).stdout.splitlines()
    assert lines[:5] == [
        "orders: 2 of 9 batches differ from a rebuild",
        "  2025-03-04  2 rows, 3 expected: 1 is missing",
        "  2025-03-06  2 rows differ in total",
        "  To repair these 2 batches:",
        f"    mbplan {REPAIR}",
    ]
    assert project.labels(REPAIR) == ["2025-03-04", "2025-03-06"]
    assert rows(project) == rows(project, "raw.orders")
    assert_all_equal(project)


def test_one_repair_is_one_command(local):
    build(local)
    correct(local, "total in (4, 6)")
    assert local.mbplan("diff", code=1).stdout.count("mbplan backfill") == 1


def test_json_has_the_fields_of_gaps_and_two_more(project):
    build(project)
    arrive(project, 4)
    correct(project, "id = 60")
    report = diff(project, ["orders differs 4-5", "orders differs 6-7"])
    gaps = project.json("gaps", code=1)
    assert set(report) == {*gaps, "compared", "differences"}
    assert {key: report[key] for key in gaps} == gaps
    assert pick(report["compared"], "model", "batches", "equal", "left_out", "error") == [
        ("orders", 9, 7, 0, None)
    ]
    keys = "start", "end", "rows", "expected_rows", "only_in_table", "only_expected", "columns"
    assert pick(report["differences"], "model", *keys) == [
        ("orders", march(4), march(5), 2, 3, 0, 1, []),
        ("orders", march(6), march(7), 2, 2, 1, 1, ["total"]),
    ]
    assert pick(report["checked"], "by", "at") == [("diff", project.now)]


@pytest.mark.parametrize("table", ["raw.orders", "orders"])
def test_a_changed_value_that_counts_cannot_see_is_a_gap_until_it_is_repaired(project, table):
    build(project)
    correct(project, "id = 31", table)
    expect(project)
    diff(project, ["orders differs 3-4"])
    project.mbplan("run")
    report = expect(project, ["orders differs 3-4"])
    assert pick(report["gaps"], "detail") == ["1 row differs in total"]
    repair(project, report)
    assert rows(project) == rows(project, "raw.orders")
    expect(project)


def test_a_changed_dimension_shows_in_the_batches_that_use_it(project):
    project.source("names", "id integer, name text")
    project.warehouse.insert("raw.names", [(20, "a"), (51, "b"), (70, "c")])
    project.orders(
        f"select o.id, name, created_at as ordered_at from {SOURCE} o "
        "left join {{ source('raw', 'names') }} n on n.id = o.id"
    )
    build(project)
    project.warehouse.execute("update raw.names set name = '' where id > 20")
    report = diff(project, ["orders differs 5-6", "orders differs 7-8"])
    assert pick(report["differences"], "columns") == [["name"], ["name"]]
    repair(project, report)
    assert_all_equal(project)


def test_a_difference_within_reach_is_no_gap_and_the_next_run_ends_it(project):
    build(project)
    correct(project, "id = 90")
    assert "(within reach of a regular run)" in project.mbplan("diff", code=1).stdout
    assert "differs 9-10" in states(project)
    expect(project)
    project.mbplan("run")
    assert "done 1-10" in states(project)
    assert_all_equal(project)


def test_a_difference_becomes_a_gap_when_it_falls_out_of_reach(local):
    build(local)
    correct(local, "id = 90")
    assert differing(diff(local, code=1)) == ["orders 9-10"]
    local.now = march(11, "12:00")
    local.mbplan("run")
    expect(local, ["orders differs 9-10"])


def test_a_difference_that_was_undone_ends_without_a_rebuild(local):
    build(local)
    correct(local, "id = 31")
    diff(local, ["orders differs 3-4"])
    local.warehouse.execute("update raw.orders set total = 3 where id = 31")
    assert_all_equal(local)
    expect(local)


def test_a_child_is_compared_with_its_parents_table_and_follows_its_repair(project):
    project.model("child", copy_of("orders"))
    build(project)
    correct(project, "id = 31")
    repair(project, diff(project, ["orders differs 3-4"]))
    assert rows(project, "child") == rows(project, "raw.orders")
    assert_all_equal(project)


def test_select_leaves_other_models_alone(local):
    local.model("child", copy_of("orders"))
    build(local)
    correct(local, "id = 31")
    assert pick(assert_all_equal(local, flags="--select child")["compared"], "model") == ["child"]
    assert local.json("history orders")["compared"]["batches"] == 0


@pytest.mark.parametrize(
    ("flags", "compared"),
    [
        (between(4, 6), [4, 5]),
        ("--start 2025-03-04T10:00 --end 2025-03-05T10:00", [4, 5]),
        ("--start 2025-03-08", [8, 9]),
        (between(8, 20), [8, 9]),
        ("--start 2024-01-01 --end 2025-03-03", [1, 2]),
    ],
)
def test_a_range_is_widened_to_whole_batches_that_have_ended(local, flags, compared):
    build(local)
    correct(local, "id = 31")
    assert_all_equal(local, 2, flags=flags)
    assert last_compared(local) == compared


def test_verify_window_applies_without_a_range_or_a_budget(local):
    local.orders(verify_window="3 days")
    build(local)
    correct(local, "id = 31")
    assert "only from 2025-03-07 on, by verify_window" in local.mbplan("diff").stdout
    assert pick(assert_all_equal(local, 3)["compared"], "limited") == [True]
    for flags in "--start 2025-03-01", "--budget 1h", "--max-batches 99":
        assert tally(diff(local, ["orders differs 3-4"], flags=flags))["batches"] == 9


@pytest.mark.parametrize("threads", [1, 4])
def test_the_result_does_not_depend_on_threads(project, threads):
    build(project)
    correct(project, "total in (2, 5, 8)")
    report = project.json(f"diff --threads {threads}", code=1)
    assert differing(report) == ["orders 2-3", "orders 5-6", "orders 8-9"]
    assert tally(report) == {"batches": 9, "equal": 6}


@pytest.mark.parametrize("shape", SHAPES)
def test_a_difference_is_placed_in_every_grain_zone_and_type(root, warehouse, shape):
    project = Shaped(root, warehouse, shape)
    project.mbplan("run --coalesce 3")
    correct(project, "id in (31, 40)")
    report = diff(project, [project.span("differs", 3, 5)])
    assert tally(report) == {"batches": 7, "equal": 5}
    repair(project, report)
    assert_all_equal(project, 7)


def test_a_new_batch_size_is_compared_over_the_builds_of_the_old_one(local):
    local.now = march(18)
    local.orders(begin="2025-03-03")
    local.load(3, 17)
    local.mbplan("run")
    local.orders(begin="2025-03-03", batch_size="week", lookback=0)
    correct(local, "id = 50")
    report = diff(local, ["orders differs 3-10"], notices=None)
    assert tally(report) == {"batches": 2, "equal": 1}
    repair(local, report)
    assert_all_equal(local, 2, notices=None)


def test_text_lists_twenty_batches_and_json_all(local):
    local.now = march(28, "12:00")
    local.load(1, 25)
    local.mbplan("run --coalesce 30")
    correct(local, "true")
    text = local.mbplan("diff", code=1).stdout
    assert [line.split()[0] for line in text.splitlines()[1:21]] == days(1, 20)
    assert "and 5 more; --format json lists them all" in text
    assert len(local.json("diff", code=1)["differences"]) == 25


def test_the_command_for_all_repairs_takes_no_limit_of_the_diff(local):
    local.model("twin", f"select id, total, created_at as ordered_at from {SOURCE}")
    build(local)
    correct(local, "total < 5")
    local.mbplan("diff", code=1)
    text = local.mbplan("diff --max-batches 1 --rows 1 --budget 1h", code=1).stdout
    local.paste(text[text.rindex("mbplan backfill") :].splitlines()[0])
    assert rows(local) == rows(local, "twin") == rows(local, "raw.orders")


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("diff --budget soon", ["--budget", "'soon'", "10m"]),
        ("diff --budget 10", ["--budget", "'10'"]),
        ("diff --budget=-5m", ["--budget", "'-5m'"]),
        ("diff --budget nanm", ["--budget"]),
        ("diff --max-batches 0", ["--max-batches"]),
        ("diff --max-bytes lots", ["--max-bytes", "500GB"]),
        ("diff --max-bytes 0", ["--max-bytes"]),
        ("diff --max-bytes 5GB", ["--max-bytes", "BigQuery", "--budget"]),
        ("diff --rows=-1", ["--rows"]),
        ("diff --rows 99999999", ["--rows", "at most"]),
        ("diff --threads 0", ["--threads"]),
        ("diff --format csv", ["csv", "json"]),
        ("diff --select odrers", ["odrers"]),
        (f"diff {between(4, 2)}", ["--start"]),
        ("diff --execute", ["--execute"]),
        ("report --diff", ["--diff"]),
        ("report --diff soon", ["--diff", "'soon'"]),
        ("report --diff 1m --rows 3", ["--rows"]),
        ("gaps --budget 1m", ["--budget"]),
    ],
)
def test_a_bad_flag_is_refused_before_anything_is_written(local, command, words):
    local.refuses(command, *words)
