"""Staleness: through aggregates, to any depth, and within one run."""

import pytest
from harness import between, march, pick
from stories import arrive, build, copy_of, expect, obey, rows, spans, total_of

WEEKLY = {"batch_size": "week", "begin": "2025-03-03"}


def chain(project, *names, **settings):
    for parent, name in zip(names, names[1:], strict=False):
        project.model(name, copy_of(parent), **settings)


@pytest.fixture
def layered(project):
    """orders and totals look back a week, and their descendants a day. The 5th has a late row."""
    project.orders(lookback=7)
    project.model("totals", total_of("orders"), lookback=7)
    chain(project, "totals", "child", "grandchild")
    build(project)
    arrive(project, 5)
    return project


@pytest.mark.parametrize("flags", ["", "--threads 3"])
def test_a_regular_run_builds_what_it_makes_stale_below_an_aggregate(layered, flags):
    batches = layered.json(f"run {flags}")["batches"]
    assert sorted(b["label"][-2:] for b in batches if b["model"] == "grandchild") == [
        "05",
        "09",
        "10",
    ]
    assert (50, 15) in rows(layered, "grandchild")
    expect(layered)


@pytest.mark.parametrize("settings", [{}, {"full_refresh": True}], ids=["new", "refreshed"])
def test_a_child_built_from_begin_follows_what_the_run_makes_stale_above_it(layered, settings):
    chain(layered, "grandchild", "newcomer", **settings)
    chain(layered, "newcomer", "last", **settings)
    layered.mbplan("run")
    assert (50, 15) in rows(layered, "last")
    expect(layered)


def test_what_the_run_did_not_select_is_stale_to_its_full_depth(layered):
    layered.mbplan("run -s orders totals")
    obey(layered, expect(layered, ["child stale 5-6", "grandchild stale 5-6"], flags=""))
    assert (50, 15) in rows(layered, "grandchild")


def test_a_regular_run_leaves_what_was_stale_before_it(layered):
    layered.mbplan("run -s orders totals")
    layered.now = march(10, "14:00")
    layered.mbplan("run")
    expect(layered, ["child stale 5-6", "grandchild stale 5-6"])


def test_a_regular_run_over_unchanged_inputs_builds_just_what_was_planned(local):
    local.orders(lookback=7)
    local.model("totals", total_of("orders"), lookback=7)
    chain(local, "totals", "child")
    build(local)
    assert local.labels("plan") == local.labels("run")
    expect(local)


def test_plan_says_that_a_run_may_build_more_if_it_has_children_to_make_stale(local):
    local.orders(lookback=7)
    chain(local, "orders", "child")
    build(local)
    assert "stale" in local.mbplan("plan").output
    assert "stale" not in local.mbplan("plan -s orders").output


def test_a_changed_value_that_a_load_time_shows_reaches_the_children(local):
    columns = "id integer, total integer, ordered_at timestamp, loaded timestamp"
    local.source("events", columns, "ordered_at", loaded_at_field="loaded")
    local.warehouse.insert("raw.events", [(1, 1, "2025-03-05 08:00:00", "2025-03-05 09:00:00")])
    local.orders("select id, total, ordered_at from {{ source('raw', 'events') }}", lookback=7)
    chain(local, "orders", "child", "grandchild")
    build(local)
    local.warehouse.execute("update raw.events set total = 9, loaded = '2025-03-10 12:30:00'")
    local.mbplan("run")
    assert rows(local, "grandchild") == [(1, 9)]


def test_a_run_widens_what_it_made_stale_to_a_childs_zone_and_margin(local):
    local.orders(lookback=7)
    local.model("eastern", copy_of("orders"), timezone="Asia/Tokyo")
    local.model(
        "running",
        "select min(id) as id, sum(total) as total, max(ordered_at) as ordered_at "
        "from {{ ref('orders') }}",
        reads={"orders": {"before": "2 days"}},
    )
    build(local)
    arrive(local, 4)
    local.mbplan("run")
    assert 45 in local.warehouse.ids("eastern")
    totals = local.warehouse.column("select total from running order by ordered_at")
    assert totals[2:7] == [12, 18 + 4, 24 + 4, 30 + 4, 36]
    expect(local)


def test_a_coarser_child_of_an_aggregate_is_stale_for_its_whole_batch(local):
    local.orders(lookback=20)
    local.model("totals", total_of("orders"), lookback=20)
    local.model("weekly", total_of("totals"), **WEEKLY)
    build(local)
    local.mbplan("run", now=march(17, "01:00"))
    arrive(local, 4)
    local.now = march(17, "02:00")
    local.mbplan("run --exclude weekly")
    obey(local, expect(local, ["weekly stale 3-10"], None))
    assert rows(local, "weekly") == [(30, 88), (100, 20)]


def test_a_finer_child_follows_a_weekly_total_that_is_dated_monday(project):
    project.model("weekly", total_of("orders"), **WEEKLY)
    chain(project, "weekly", "daily", "last", begin="2025-03-03")
    for day in 3, 4, 5, 6, 7:
        project.load(day, day)
        project.now = march(day, "23:59")
        project.mbplan("run")
    assert rows(project, "last") == [(30, 50)]
    expect(project, notices=None)


def test_rows_that_are_only_added_to_an_open_batch_leave_a_finer_childs_hours_good(local):
    local.model("hourly", copy_of("orders"), batch_size="hour", begin="2025-03-05")
    for hour in range(1, 7):
        local.warehouse.insert("raw.orders", [(hour, 1, f"2025-03-05 {hour:02}:10:00")])
        local.now = march(5, f"{hour:02}:30")
        batches = local.json("run")["batches"]
    assert pick(batches, "model").count("hourly") == 2
    assert local.warehouse.ids("hourly") == [1, 2, 3, 4, 5, 6]
    expect(local, notices=None)


def test_a_late_row_in_an_open_batch_reaches_a_finer_childs_earlier_hour(local):
    local.model("hourly", copy_of("orders"), batch_size="hour", begin="2025-03-05")
    local.warehouse.insert("raw.orders", [(1, 1, "2025-03-05 01:10:00")])
    local.mbplan("run", now=march(5, "11:30"))
    local.warehouse.insert(
        "raw.orders", [(2, 1, "2025-03-05 02:10:00"), (3, 1, "2025-03-05 11:45:00")]
    )
    local.mbplan("run")
    assert local.warehouse.ids("hourly") == [1, 2, 3]


def test_gaps_lists_every_depth_at_once_each_in_its_own_grain(local):
    chain(local, "orders", "left", "joined")
    local.model("wide", copy_of("joined"), reads={"joined": {"before": "1 day"}})
    local.model("zweekly", total_of("wide"), **WEEKLY)
    build(local)
    local.now = march(17, "01:00")
    local.mbplan("run --catchup")
    arrive(local, 4)
    local.now = march(17, "02:00")
    local.mbplan(f"run -s orders {between(4, 5)}")
    stale = ["left stale 4-5", "joined stale 4-5", "wide stale 4-6", "zweekly stale 3-10"]
    report = expect(local, stale, None, flags="")
    expect(local, stale[-1:], None, flags="-s zweekly")
    obey(local, report)
    assert rows(local, "zweekly")[0] == (30, 88)


def test_the_proposal_for_a_deep_model_alone_ends_its_gap(local):
    chain(local, "orders", "child", "grandchild")
    build(local)
    arrive(local, 4)
    local.mbplan(f"run -s orders {between(4, 5)}")
    report = expect(local, ["grandchild stale 4-5"], flags="-s grandchild")
    obey(local, report)
    assert 45 in local.warehouse.ids("grandchild")


def test_a_stale_mark_on_a_tracked_model_goes_down_every_depth(tracked):
    tracked.track("visits", depends_on=["clicks"])
    tracked.track("funnels", depends_on=["visits"])
    for minute, model in enumerate(["clicks", "visits", "funnels"]):
        tracked.record(model, 1, 5, flags=f"--as-of 2025-03-05T11:0{minute}")
    tracked.record("clicks", 2, 3, "stale")
    expect(tracked, ["clicks stale 2-3", "visits stale 2-3", "funnels stale 2-3"], flags="")


@pytest.mark.parametrize("only_gaps", ["", "--only-gaps"])
def test_children_adds_the_batches_that_a_backfill_feeds_at_any_depth(local, only_gaps):
    chain(local, "orders", "child")
    local.model("wide", copy_of("child"), reads={"child": {"before": "1 day"}})
    build(local)
    arrive(local, 4)
    local.mbplan("gaps --verify", code=1)
    command = f"backfill -s orders {between(4, 5)} {only_gaps}"
    assert spans(local.json(command)["runs"]) == ["orders 4-5"]
    runs = local.json(f"{command} --children --execute")["runs"]
    assert spans(runs) == ["orders 4-5", "child 4-5", "wide 4-6"]
    expect(local)


def test_children_leaves_out_a_childs_other_gaps_and_what_is_excluded(local):
    chain(local, "orders", "child")
    chain(local, "orders", "sibling")
    build(local)
    local.record("child", 2, 3, "failed")
    local.record("orders", 4, 5, "stale")
    runs = local.json("backfill -s orders --exclude sibling --children")["runs"]
    assert spans(runs) == ["orders 4-5", "child 4-5"]


def test_a_shell_script_with_children_builds_them_too(local):
    chain(local, "orders", "child")
    build(local)
    arrive(local, 4)
    local.paste(
        local.mbplan(f"backfill -s orders {between(4, 5)} --children --format shell").stdout
    )
    assert 45 in local.warehouse.ids("child")
    expect(local)
