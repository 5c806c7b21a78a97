"""What a batch remembers: what it read, with its margins, and how it ended."""

import pytest
from gate import GATED_SQL, Gate
from harness import ORDERS_SQL, between, days, march, order_ids, pick
from stories import (
    LOADER,
    SOURCE,
    arrive,
    build,
    copy_of,
    expect,
    obey,
    remove,
    rows,
    set_source,
    states,
    without_sql,
)

NEXT_ID = f"select id, lead(id) over (order by id) as total, created_at as ordered_at from {SOURCE}"
PUBLISH = "insert into published select count(*) from {{ this }}"


def settle(project):
    """Repairs whatever is found, so a batch that is wrongly `done` stays wrong."""
    project.mbplan("backfill --verify --execute")
    expect(project)


def shifted(project, hours):
    """The model's SQL, with each row dated that much later."""
    is_sqlite = project.warehouse.target()["type"] == "sqlite"
    later = (
        f"datetime(created_at, '{hours} hours')"
        if is_sqlite
        else f"created_at + interval '{hours} hours'"
    )
    return ORDERS_SQL.replace("created_at", later)


@pytest.mark.parametrize("flags", ["", "--coalesce 2", "--threads 2"])
@pytest.mark.parametrize("lost", ["true", "id % 10 = 1"])
def test_a_source_that_is_reloaded_in_mid_run_leaves_no_wrong_batch_done(served, flags, lost):
    gate = Gate(served.warehouse)
    served.orders(GATED_SQL)
    served.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    served.now = march(10, "12:00")
    served.load(1, 10)
    served.warehouse.execute("create table raw.spare as table raw.orders")
    first, second = ((1, 2), (7, 8)) if "threads" in flags else ((1,), (7,))
    gate.shut(*first, *second)
    with served.background(f"run {between(1, 11)} {flags}") as process:
        gate.wait_for(*first)
        remove(served, f"total < 7 and {lost}")
        gate.open(*first)
        gate.wait_for(*second)
        served.warehouse.execute("insert into raw.orders table raw.spare except table raw.orders")
        gate.open(*second)
        process.finish(0, 1)
    settle(served)
    assert served.warehouse.ids("orders") == order_ids(1, 10)


def test_a_source_that_one_model_finds_whole_and_the_next_empty_leaves_no_wrong_batch(project):
    project.model("early", ORDERS_SQL, post_hook="delete from raw.orders")
    project.orders(ORDERS_SQL + " where exists (select 1 from {{ ref('early').render() }})")
    build(project)
    project.model("early", ORDERS_SQL)
    project.load(1, 10)
    project.mbplan("run")
    settle(project)
    assert project.warehouse.ids("orders") == order_ids(1, 10)


def test_a_source_that_is_short_while_a_command_reads_it_leaves_no_wrong_batch(local):
    hide = "create table spare as select * from orders; delete from orders where id % 10 = 1"
    back = "insert into orders select * from spare where id % 10 = 1"
    reload = (
        f'case $MBPLAN_BATCH_LABEL in *-02) sqlite3 raw.db "{hide}";; '
        f'*-04) sqlite3 raw.db "{back}";; esac'
    )
    without_sql(local, command=f"{LOADER}; {reload}")
    local.load(1, 6)
    local.now = march(6, "12:00")
    assert "was losing rows" in local.mbplan("run --start 2025-03-01", code=1).stdout
    local.track("orders", event_time="ordered_at", depends_on=["raw.orders"], command=LOADER)
    settle(local)
    assert local.warehouse.ids("orders") == order_ids(1, 6)


@pytest.mark.parametrize(("after", "first"), [("12 hours", 5), ("13 hours", 4), ("2 days", 3)])
def test_a_batch_is_partial_until_its_margin_has_ended(local, after, first):
    local.orders(NEXT_ID, reads={"raw.orders": {"after": after}})
    local.load(1, 5)
    local.mbplan("run")
    assert states(local) == [f"done 1-{first}", f"partial {first}-6"]
    expect(local, flags="")


@pytest.mark.parametrize("settings", [{}, {"complete_only": True}, {"coalesce": 3}], ids=str)
def test_nightly_runs_reach_back_to_finish_a_margin(project, settings):
    project.orders(NEXT_ID, reads={"raw.orders": {"after": "2 days"}}, **settings)
    project.model("child", copy_of("orders"))
    for day in range(2, 7):
        project.load(day - 1, day - 1)
        project.now = march(day, "00:05")
        project.mbplan("run")
    assert rows(project, "child where id in (11, 21, 31)") == [(11, 20), (21, 30), (31, 40)]
    assert states(project)[0] == "done 1-4"
    expect(project, notices=None)


def test_a_margin_that_no_run_finished_is_a_gap(local):
    local.orders(NEXT_ID, reads={"raw.orders": {"after": "1 day"}})
    local.load(1, 4)
    local.mbplan("run")
    local.load(5, 10)
    local.now = march(10, "12:00")
    local.mbplan("run --start 2025-03-05")
    obey(local, expect(local, ["orders partial 4-5"], flags=""))
    assert (41, 50) in rows(local)


def test_a_recorded_batch_is_partial_until_its_margin_has_ended(tracked):
    tracked.track("visits", depends_on=["clicks"], reads={"clicks": {"after": "1 day"}})
    tracked.record("visits", 1, 5)
    assert states(tracked, "visits")[:2] == ["done 1-4", "partial 4-5"]


def test_a_late_row_in_a_margin_makes_each_batch_that_read_it_late(project):
    project.orders(NEXT_ID, reads={"raw.orders": {"before": "1 day", "after": "9 hours"}})
    build(project)
    arrive(project, 4)
    obey(project, expect(project, ["orders late 3-6"]))


@pytest.mark.parametrize("change", ["checksum", "source column", "table column"])
def test_a_fresh_baseline_is_announced_once_and_then_compared_with(project, change):
    project.orders(checksum=change != "checksum")
    build(project)
    project.orders(checksum=True)
    if change != "checksum":
        table = "raw.orders" if change == "source column" else "orders"
        project.warehouse.execute(f"alter table {table} add column tip integer")
    assert "baseline" in project.mbplan("gaps --verify").output
    assert "baseline" not in project.mbplan("gaps --verify").output
    project.warehouse.execute("update raw.orders set total = 0 where id = 31")
    project.warehouse.execute("update orders set total = 0 where id = 61")
    expect(project, ["orders late 3-4", "orders drifted 6-7"])


def test_a_new_loaded_at_field_gets_a_baseline(project):
    build(project)
    project.warehouse.execute("alter table raw.orders add column loaded timestamp")
    project.warehouse.execute("update raw.orders set loaded = '2025-03-10 11:00:00'")
    set_source(project, loaded_at_field="loaded")
    assert "baseline" in project.mbplan("gaps --verify").output
    project.warehouse.execute("update raw.orders set loaded = '2025-03-10 12:30:00' where id = 31")
    expect(project, ["orders late 3-4"])


def test_a_fresh_baseline_hides_no_change_of_count(local):
    build(local)
    local.orders(checksum=True)
    arrive(local, 3)
    local.warehouse.execute("delete from orders where id = 61")
    for _ in range(2):
        expect(local, ["orders late 3-4", "orders drifted 6-7"])


def test_a_full_refresh_keeps_the_checksum_of_a_table_made_by_hand(project):
    project.warehouse.execute("create table orders (ordered_at timestamp, total bigint, id int)")
    project.orders(checksum=True)
    build(project, "--full-refresh")
    project.warehouse.execute("update orders set total = 0 where id = 61")
    expect(project, ["orders drifted 6-7"])


@pytest.mark.parametrize("flags", ["", "--coalesce 4"])
@pytest.mark.parametrize(
    ("sql", "settings"),
    [
        (NEXT_ID, {"reads": {"raw.orders": {"before": "1 day"}}}),
        (NEXT_ID, {"reads": {"raw.orders": {"after": "1 hour"}}}),
        (ORDERS_SQL.replace(") }}", ").render() }}"), {}),
    ],
    ids=["before", "after", "unfiltered"],
)
def test_rows_outside_the_window_that_are_explained_draw_no_warning(local, sql, settings, flags):
    local.orders(sql, **settings)
    local.load(1, 5)
    assert local.mbplan(f"run --quiet {flags}").stderr == ""
    assert local.warehouse.ids("orders") == order_ids(1, 5)
    expect(local)


def test_the_null_row_of_an_aggregate_over_an_empty_input_draws_no_warning(project):
    project.orders(f"select count(*) as id, min(created_at) as ordered_at from {SOURCE}")
    project.load(1, 2)
    project.load(4, 5)
    assert project.mbplan("run --quiet").stderr == ""
    expect(project, [], ["orders empty 3-4"])


@pytest.mark.parametrize("hours", [-5, 5])
def test_unexplained_strays_are_a_notice_until_a_rebuild_has_none(project, hours):
    project.orders(shifted(project, hours))
    project.load(1, 5)
    project.mbplan("run --quiet").complains("outside")
    (notice,) = project.json("gaps --verify")["notices"]
    assert (notice["kind"], notice["start"]) == ("stray_rows", march(1))
    assert "zone" in notice["detail"]
    project.orders()
    project.now = march(5, "13:00")
    project.mbplan("run --start 2025-03-03")
    notices = project.json("gaps")["notices"]
    assert ("stray_rows", march(1), march(3)) in pick(notices, "kind", "start", "end")
    project.mbplan(f"run {between(1, 3)}")
    expect(project)


def test_totals_by_local_date_in_utc_batches_are_strays(local):
    local.orders(
        "select count(*) as id, datetime(date(created_at, '-5 hours')) as ordered_at "
        f"from {SOURCE} group by 2"
    )
    build(local)
    (notice,) = expect(local, notices=None)["notices"]
    assert (notice["kind"], "timezone" in notice["detail"]) == ("stray_rows", True)


@pytest.mark.parametrize(("margin", "notices"), [("1 hour", ["stray_rows"]), ("6 hours", [])])
def test_a_margin_explains_only_rows_that_lie_in_it(project, margin, notices):
    project.orders(shifted(project, 5), reads={"raw.orders": {"after": margin}})
    project.warehouse.execute("delete from raw.orders")
    project.warehouse.insert("raw.orders", [(1, 1, "2025-03-01 23:00:00")])
    project.mbplan("run", now=march(2, "12:00"))
    found = project.json("gaps", now=march(2, "13:00"))["notices"]
    assert [kind for kind in pick(found, "kind") if kind != "empty"] == notices


@pytest.mark.parametrize("flags", ["", "--coalesce 2"])
def test_a_batch_whose_rows_all_stray_fails_and_changes_nothing(project, flags):
    build(project)
    project.orders(shifted(project, 72))
    batches = project.json(f"run {between(3, 5)} {flags}", code=1)["batches"]
    assert pick(batches, "status") == ["failed", "failed"]
    assert "outside" in batches[0]["error"]
    assert project.warehouse.ids("orders") == order_ids(1, 10)


@pytest.mark.parametrize("flags", ["", "--full-refresh", "--coalesce 5 --threads 2"])
def test_a_failed_post_hook_is_a_gap_that_its_proposal_ends(project, flags):
    project.orders(post_hook=PUBLISH)
    project.load(1, 5)
    project.mbplan(f"run {flags}", code=3)
    report = project.json("gaps --verify", code=1)
    assert set(pick(report["gaps"], "kind")) == {"failed"}
    assert "post_hook" in report["gaps"][0]["detail"]
    project.warehouse.execute("create table published (n integer)")
    project.now = march(5, "13:00")
    obey(project, report)
    assert set(project.warehouse.column("select n from published")) == {10}


def test_a_failed_post_hook_stays_a_gap_until_any_run_gets_it_through(local):
    local.orders(post_hook=PUBLISH)
    local.load(1, 5)
    local.mbplan("run", code=3)
    local.mbplan("backfill --execute", code=3, now=march(5, "13:00"))
    local.now = march(5, "14:00")
    assert "failed" in pick(local.json("gaps", code=1)["gaps"], "kind")
    local.warehouse.execute("create table published (n integer)")
    local.mbplan("run")
    expect(local)


@pytest.mark.parametrize("flags", ["", "--coalesce 5"])
def test_expect_rows_finds_a_command_that_loaded_nothing(local, flags):
    without_sql(local, command=LOADER, expect_rows=True)
    local.load(1, 1)
    local.load(3, 5)
    assert local.labels(f"run --start 2025-03-01 {flags}") == days(1, 5)
    expect(local, ["orders empty 2-3"], flags="")
    local.load(2, 2)
    obey(local, local.json("gaps", code=1))
