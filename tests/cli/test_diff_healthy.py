"""What must raise no alarm, and that each allowance hides no real difference."""

import pytest
from diffs import assert_all_equal, correct, diff, differing, on_engine, repair, tally
from harness import ORDERS_SQL, march, pick
from stories import SOURCE, build, expect, states

STAMP = ["orders load_stamp 1-10"]


def with_column(expression, name="extra"):
    return f"select id, total, created_at as ordered_at, {expression} as {name} from {SOURCE}"


def assert_finds(project, columns, notices=()):
    """Corrects a value of the 3rd, and asserts that the diff names that and nothing else."""
    correct(project, "id = 31")
    report = diff(project, ["orders differs 3-4"], notices)
    assert pick(report["differences"], "columns") == [columns]


def test_diff_ignore_leaves_its_columns_out(project):
    project.orders(with_column("random()"), diff_ignore=["extra"])
    build(project)
    assert "diff_ignore" in project.mbplan("diff").stdout
    assert_all_equal(project)
    assert_finds(project, ["total"])


def test_setting_diff_ignore_outdates_nothing_and_ends_the_gap(local):
    local.orders(with_column("random()"), rebuild_on_change=True)
    build(local)
    diff(local, ["orders differs 1-9"])
    local.orders(with_column("random()"), rebuild_on_change=True, diff_ignore="EXTRA")
    assert_all_equal(local)


def test_ignoring_every_column_is_an_error_and_no_proof(local):
    local.orders(diff_ignore=["id", "total", "ordered_at"])
    build(local)
    report = diff(local, code=2)
    assert "diff_ignore leaves no column" in report["compared"][0]["error"]
    assert "equal" not in tally(report)


@pytest.mark.parametrize(
    ("on_sqlite", "on_postgres"),
    [
        ("current_timestamp", "current_timestamp"),
        ("current_date", "current_date"),
        ("datetime('now', 'localtime')", "now() at time zone 'Asia/Kathmandu'"),
        ("strftime('%Y-%m-%dT%H:%M:%fZ', 'now')", "clock_timestamp()"),
    ],
)
def test_a_load_stamp_is_left_out_with_a_notice(project, on_sqlite, on_postgres):
    project.orders(with_column(on_engine(project, on_sqlite, on_postgres), "loaded_at"))
    build(project)
    project.warehouse.execute("update orders set loaded_at = '2025-03-10 12:00:00'")
    (notice,) = assert_all_equal(project, notices=STAMP)["notices"]
    assert "loaded_at" in notice["detail"]
    assert_finds(project, ["total"], STAMP)


def test_diff_ignore_ends_the_notice_of_a_load_stamp(local):
    local.orders(with_column("current_timestamp"))
    build(local)
    local.warehouse.execute("update orders set extra = '2025-03-10 12:00:00'")
    assert_all_equal(local, notices=STAMP)
    expect(local, [], STAMP)
    local.orders(with_column("current_timestamp"), diff_ignore="extra")
    assert_all_equal(local)


def test_a_time_that_is_only_in_part_the_present_is_compared(project):
    project.orders(with_column("case when id % 10 = 0 then current_timestamp else created_at end"))
    build(project)
    project.warehouse.execute("update orders set extra = '2025-03-10 12:00:00'")
    report = diff(project, ["orders differs 1-9"])
    assert pick(report["differences"], "columns") == [["extra"]] * 9


@pytest.mark.parametrize(
    ("others", "shipped_today"),
    [("null", "id = 11"), ("null", "total = 1"), ("'2025-03-10'", "total = 1")],
)
def test_a_date_that_is_set_to_today_is_no_load_stamp(project, others, shipped_today):
    project.warehouse.execute("alter table raw.orders add column shipped date")
    project.orders(with_column("shipped, current_timestamp", "loaded_at"))
    project.warehouse.insert(
        "raw.orders", [(day * 10 + n, day, march(day)[:10], None) for day in (1, 2) for n in (0, 1)]
    )
    project.warehouse.execute(f"update raw.orders set shipped = {others}")
    project.now = march(10, "12:00")
    project.mbplan("run")
    project.warehouse.execute("update orders set loaded_at = '2025-03-10 12:00:00'")
    project.warehouse.execute(f"update raw.orders set shipped = current_date where {shipped_today}")
    report = diff(project, ["orders differs 1-2"], notices=None)
    assert pick(report["differences"], "columns") == [["shipped"]]
    assert "shipped" not in str(report["notices"])


def test_two_integers_on_sqlite_have_no_tolerance(local):
    local.warehouse.execute("create table orders (id int, total int, ordered_at, extra numeric)")
    local.orders(with_column("sum(4000000000000000 + id) over (partition by id)"))
    build(local)
    local.warehouse.execute("update orders set extra = extra + 1 where id = 31")
    assert pick(diff(local, ["orders differs 3-4"])["differences"], "columns") == [["extra"]]


def test_a_float_sum_is_equal_in_any_order(project):
    project.source("terms", "n integer, x double precision")
    project.warehouse.insert("raw.terms", [(1, 0.1), (2, 0.2), (3, 0.3)])
    terms = "select x from {{ source('raw', 'terms') }} order by n limit 9"
    project.orders(with_column(f"(select sum(x) from ({terms}) t)"))
    build(project)
    # As the other order of summing gives it. Newer versions of SQLite compensate for the order.
    project.warehouse.execute("update orders set extra = extra * (1 + 4e-16)")
    project.warehouse.execute("update raw.terms set n = -n")
    assert_all_equal(project)
    project.warehouse.execute("update orders set extra = 0.6001 where id = 31")
    report = diff(project, ["orders differs 3-4"])
    assert pick(report["differences"], "changed", "columns") == [(1, ["extra"])]


def test_values_are_compared_as_the_table_stores_them(project):
    kind = on_engine(project, "text", "numeric(8, 2)")
    project.warehouse.execute(
        f"create table orders (id bigint, total real, ordered_at timestamp, extra {kind})"
    )
    project.orders(with_column("total / 7.0"))
    build(project)
    assert_all_equal(project)
    assert_finds(project, ["total", "extra"])


def test_margins_are_read_as_a_build_reads_them(project):
    margins = {"raw.orders": {"before": "1 day", "after": "1 hour"}}
    around = "lag(id) over (order by id) + lead(id) over (order by id)"
    project.orders(with_column(around), reads=margins)
    build(project)
    assert_all_equal(project)
    project.warehouse.execute("update orders set extra = null where id = 30")
    assert pick(diff(project, ["orders differs 3-4"])["differences"], "columns") == [["extra"]]


def test_a_batch_whose_margin_is_still_open_is_no_gap_and_is_not_proved(local):
    local.orders(reads={"raw.orders": {"after": "18 hours"}})
    build(local)
    assert differing(diff(local)) == []
    assert "done 1-10" not in states(local)


def test_rows_that_a_query_dates_outside_its_batch_are_not_expected(local):
    local.orders(f"{ORDERS_SQL} union all select 0, 0, '2025-03-02 12:00:00'")
    build(local)
    assert tally(diff(local, notices=None)) == {"batches": 9, "equal": 9}


def test_a_model_that_reads_its_earlier_batches_is_equal(project):
    earlier = "select count(*) from {{ this }} t where t.id < o.id - 5"
    project.warehouse.execute(
        "create table orders (id integer, total integer, ordered_at timestamp, extra bigint)"
    )
    project.orders(with_column(f"({earlier})") + " o")
    build(project)
    assert_all_equal(project)
    assert_finds(project, ["total"])


def test_a_model_that_skips_the_rows_it_already_has_is_equal(project):
    project.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    project.orders(f"{ORDERS_SQL} where id not in (select id from {{{{ this }}}})")
    build(project)
    assert_all_equal(project)
    correct(project, "id = 31")
    assert diff(project, ["orders differs 3-4"])["backfills"] == []


def test_a_model_that_keeps_the_values_it_first_wrote_is_equal(local):
    local.warehouse.execute("create table orders (id int, total int, ordered_at timestamp)")
    kept = "coalesce((select total from {{ this }} t where t.id = o.id), total) as total"
    local.orders(ORDERS_SQL.replace("total", kept) + " o")
    build(local)
    correct(local, "id = 31")
    assert_all_equal(local)


def test_columns_that_a_rebuild_would_not_write_are_not_compared(project):
    build(project)
    project.warehouse.execute("alter table orders add column remark text")
    project.warehouse.execute("update orders set remark = 'checked'")
    project.orders(with_column("7"))
    assert_all_equal(project)
    assert_finds(project, ["total"])


@pytest.mark.parametrize("policy", ["append_new_columns", "sync_all_columns"])
def test_a_column_that_a_rebuild_would_add_differs_where_it_has_values(project, policy):
    build(project)
    project.orders(with_column("case when id = 31 then 7 end"), on_schema_change=policy)
    report = diff(project, ["orders differs 3-4"])
    assert pick(report["differences"], "columns") == [["extra"]]
    repair(project, report)
    assert project.warehouse.ids("orders where extra = 7") == [31]
    assert_all_equal(project)


def test_a_schema_change_that_would_fail_a_rebuild_proves_nothing(local):
    build(local)
    local.orders(with_column("7"), on_schema_change="fail")
    report = diff(local, notices=["orders outdated 1-10"], code=3)
    assert "on_schema_change" in report["compared"][0]["error"]
    assert "equal" not in tally(report)
