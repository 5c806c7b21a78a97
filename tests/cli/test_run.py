"""What a run does to a table, and the guard that keeps it from being recreated."""

import pytest
from harness import BROKEN_SQL, ORDERS_SQL, between, days, march, order_ids, pick


def outcomes(project, command, **options):
    return pick(project.json(command, **options)["batches"], "label", "status")


def test_a_first_build_creates_the_table_and_nothing_else(project):
    project.load(1, 6)
    batches = project.json("run")["batches"]
    assert pick(batches, "label", "status", "rows") == [(d, "success", 2) for d in days(1, 5)]
    assert project.warehouse.tables() == ["orders"]
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_batch_replaces_exactly_its_window(project):
    project.load(1, 5)
    project.mbplan("run")
    project.warehouse.execute("update raw.orders set total = 0; delete from raw.orders where id=31")
    project.mbplan(f"run {between(3, 4)}")
    assert project.warehouse.query(
        "select id, total from orders where id between 21 and 40 order by id"
    ) == [(21, 2), (30, 0), (40, 4)]


def test_run_asks_the_warehouse_whether_this_is_a_first_build(project):
    project.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    project.warehouse.insert("orders", [(1, 1, "2025-03-01 12:00:00")])
    project.load(1, 5)
    assert project.labels("plan") == days(1, 5)
    assert project.labels("run") == days(4, 5)
    assert project.warehouse.ids("orders") == [1, *order_ids(4, 5)]


def test_columns_are_matched_by_name(project):
    project.warehouse.execute("create table orders (ordered_at timestamp, total int, id int)")
    project.load(5, 5)
    project.mbplan("run")
    assert project.warehouse.query("select id, total from orders order by id") == [(50, 5), (51, 5)]


def test_batches_are_cut_in_the_models_zone_and_zoneless_timestamps_are_utc(project):
    project.orders(timezone="America/New_York")
    times = ["03-09 04:59:59", "03-09 05:00:00", "03-10 03:59:59", "03-10 04:00:00"]
    project.warehouse.insert("raw.orders", [(n, 0, f"2025-{t}") for n, t in enumerate(times)])
    project.mbplan(f"run {between(9, 10)}", now=march(20))
    assert project.warehouse.ids("orders") == [1, 2]


def test_stray_rows_are_left_out_and_counted(project):
    project.orders(
        f"{ORDERS_SQL} union all select 1, 0, '2025-03-04 12:00:00' union all select 2, 0, null"
    )
    project.load(2, 2)
    for _ in range(2):
        project.mbplan(f"run {between(2, 3)}").complains("2 rows", "outside")
        assert project.warehouse.ids("orders") == order_ids(2, 2)


@pytest.fixture
def failing(project):
    """A built table that will not take the source's rows of 3 March again."""
    project.warehouse.execute(
        "create table orders (id integer, total integer check (total >= 0), ordered_at timestamp)"
    )
    project.load(1, 5)
    project.mbplan(f"run {between(1, 6)}")
    project.warehouse.execute("update raw.orders set total = case id when 31 then -1 else 99 end")
    return project


def test_a_failed_batch_changes_nothing_and_the_others_go_on(failing):
    batches = failing.json(f"run {between(2, 5)}", code=1)["batches"]
    assert pick(batches, "status") == ["success", "failed", "success"]
    assert "constraint" in batches[1]["error"]
    totals = failing.warehouse.column("select total from orders order by id")
    assert totals == [1, 1, 99, 99, 3, 3, 99, 99, 5, 5]
    assert failing.warehouse.tables() == ["orders"]
    report = failing.assert_gaps([("failed", 3, 4)])
    assert "constraint" in report["gaps"][0]["detail"]

    failing.warehouse.execute("update raw.orders set total = 1 where id = 31")
    assert outcomes(failing, "backfill --execute") == [("2025-03-03", "success")]
    failing.assert_gaps([])


def test_a_failure_holds_back_only_the_batches_that_read_it(failing):
    failing.model("child", "select * from {{ ref('orders') }}")
    batches = failing.json(f"run {between(1, 6)}", code=1)["batches"]
    child = [batch["status"] for batch in batches if batch["model"] == "child"]
    assert child == ["success", "success", "skipped", "success", "success"]
    assert failing.warehouse.ids("child") == order_ids(1, 2) + order_ids(4, 5)
    failing.assert_gaps([("missing", 3, 4)], flags="-s child")


def test_a_model_that_reads_itself_stops_at_its_first_failure(failing):
    failing.orders(ORDERS_SQL + " where exists (select 1 from {{ this }})")
    statuses = pick(failing.json(f"run {between(2, 6)}", code=1)["batches"], "status")
    assert statuses == ["success", "failed", "skipped", "skipped"]


@pytest.mark.parametrize("flag", ["--catchup", ""], ids=["flag", "setting"])
def test_catchup_repairs_gaps_on_the_way(project, flag):
    project.orders(catchup=not flag)
    project.load(1, 9)
    project.mbplan("run", now=march(3, "00:05"))
    project.now = march(9, "00:05")
    assert project.labels(f"run {flag}") == days(3, 9)
    assert project.warehouse.ids("orders") == order_ids(1, 9)
    project.assert_gaps([])
    assert project.labels(f"run {flag}") == days(8, 9)


def test_a_coalesced_group_that_fails_is_split_to_find_the_batch_at_fault(project):
    project.load(1, 5)
    project.orders(BROKEN_SQL)
    batches = project.json("run --coalesce 5", code=1)["batches"]
    assert [b["label"] for b in batches if b["status"] != "success"] == ["2025-03-03"]
    assert pick(batches, "rows") == [2, 2, None, 2, 2]
    assert project.warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 5)
    project.assert_gaps([("failed", 3, 4)])


def test_coalesced_batches_give_the_same_table(project):
    project.load(1, 5)
    batches = project.json("run --coalesce 3")["batches"]
    assert pick(batches, "label", "status", "rows") == [(d, "success", 2) for d in days(1, 5)]
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_vanished_table_is_refused_until_a_full_refresh(project):
    project.load(1, 5)
    project.mbplan("run")
    project.warehouse.execute("drop table orders")
    history = project.attempts()
    for command in "run", f"backfill {between(1, 3)} --execute":
        project.mbplan(command, code=3).complains("orders", "--full-refresh")
    assert project.warehouse.tables() == []
    assert project.attempts() == history

    assert project.labels("run --full-refresh") == days(1, 5)
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_block_creation_holds_even_against_a_full_refresh(project):
    project.orders(block_creation=True)
    for command in "run", "run --full-refresh":
        project.mbplan(command, code=3).complains("block_creation", "--allow-create")
    assert project.warehouse.tables() == []
    project.mbplan("run --allow-create")
    assert project.warehouse.tables() == ["orders"]
    project.mbplan("run")


def test_a_view_in_the_tables_place_is_refused(project):
    project.warehouse.execute("create view orders as select 7 as id")
    for command in "run", "run --full-refresh":
        project.mbplan(command, code=3).complains("orders", "view")
    assert project.warehouse.ids("orders") == [7]


def test_a_lost_ledger_never_rebuilds_an_existing_table(project):
    project.load(1, 5)
    project.mbplan("run --ledger lost.db")
    project.warehouse.execute("delete from raw.orders")
    for command in "backfill --execute", "run --catchup":
        project.mbplan(command, code=3).complains("adopt")
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_debug_logs_each_lookup_and_its_answer(project):
    project.mbplan("run --debug").complains("absent")
    project.mbplan("run --debug").complains("present")


def test_in_a_coalesced_repair_new_rows_do_not_make_up_for_lost_ones(project):
    project.load(1, 4)
    project.mbplan(f"run {between(1, 2)}")
    project.warehouse.insert("orders", [(n, 0, "2025-03-02 12:00:00") for n in (1, 2, 3)])
    batches = project.json(f"backfill {between(2, 5)} --only-gaps --execute --coalesce 3", code=1)
    assert pick(batches["batches"], "status") == ["failed", "success", "success"]
    assert project.warehouse.ids("orders") == [1, 2, 3, *order_ids(1, 1), *order_ids(3, 4)]


@pytest.mark.parametrize(("settings", "totals"), [({}, [2, 2, 2]), ({"coalesce": 2}, [6])])
def test_only_its_own_setting_coalesces_a_model_that_names_its_batch(local, settings, totals):
    local.orders(
        "select 1 as id, count(*) as total, '{{ model.batch.event_time_start }}' as ordered_at"
        " from {{ source('raw', 'orders') }}",
        **settings,
    )
    local.load(1, 3)
    local.mbplan(f"run {between(1, 4)} --coalesce 3")
    assert local.warehouse.column("select total from orders") == totals
