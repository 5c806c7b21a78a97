"""On PostgreSQL rows go straight into the table, and are counted on the way."""

import re

import pytest
from harness import ORDERS_SQL, between, order_ids, pick
from postgres_proxy import proxy_for

TABLE = "create table orders (id integer primary key, total integer, ordered_at timestamp)"
alone_and_together = pytest.mark.parametrize("coalesce", [1, 3])


def counts(project, coalesce, *fields):
    batches = project.json(f"run {between(1, 4)} --coalesce {coalesce}")["batches"]
    return pick(batches, *fields)


@alone_and_together
def test_each_batch_gets_its_own_count_under_a_unique_key(served, coalesce):
    served.warehouse.execute(TABLE)
    served.load(1, 3)
    served.warehouse.execute("delete from raw.orders where id in (20, 21, 30)")
    for _ in range(2):
        assert counts(served, coalesce, "rows", "stray_rows") == [(2, 0), (0, 0), (1, 0)]
        assert served.warehouse.ids("orders") == [10, 11, 31]


@alone_and_together
def test_rows_that_a_trigger_sends_to_a_child_table_count(served, coalesce):
    served.warehouse.execute(
        f"""{TABLE}; create table odd_orders () inherits (orders);
        create function route() returns trigger language plpgsql as $$ begin
            if new.id % 2 = 0 then return new; end if;
            insert into odd_orders values (new.*);
            return null;
        end $$;
        create trigger route before insert on orders for each row execute function route()"""
    )
    served.load(1, 3)
    for _ in range(2):
        assert counts(served, coalesce, "status", "rows") == [("success", 2)] * 3
        assert served.warehouse.ids("orders") == order_ids(1, 3)


def test_stray_rows_are_counted_after_the_joins_and_anew_for_each_batch(served):
    served.warehouse.execute(
        "create table raw.extras as select n, timestamp '2020-01-01' as at from"
        " generate_series(1, 50) as n"
    )
    served.orders(
        f"{ORDERS_SQL} union all select n, 0, at from raw.extras"
        " join {{ source('raw', 'orders') }} on n = id"
    )
    served.load(1, 2)
    assert counts(served, 1, "rows", "stray_rows") == [(2, 2), (2, 2), (0, 0)]


def test_a_model_that_names_its_own_table_sees_the_window_as_it_was(served):
    served.warehouse.execute(f"{TABLE}; insert into orders values (1, 1, '2025-03-02 12:00')")
    served.orders("select id, total + 1 as total, ordered_at from orders")
    served.mbplan(f"run {between(2, 3)}")
    assert served.warehouse.query("select id, total from orders") == [(1, 2)]


def test_a_query_that_the_planner_knows_to_be_empty_still_cannot_wipe_a_window(served):
    served.load(1, 5)
    served.mbplan("run")
    served.record("orders", 2, 3)  # Nothing then says what its rows were built from.
    served.record("orders", 2, 3, "stale")
    served.orders(f"{ORDERS_SQL} where false")
    result = served.mbplan("backfill --execute", code=1)
    assert "would replace 2 rows with none" in result.output
    assert served.warehouse.ids("orders") == order_ids(1, 5)
    served.mbplan(f"run {between(2, 3)}")
    assert served.warehouse.ids("orders") == order_ids(1, 1) + order_ids(3, 5)


EPOCH = "extract(epoch from created_at)"


@pytest.mark.parametrize(
    ("column", "rounded", "cut"),
    [
        ("timestamp(0)", "created_at", "date_trunc('second', created_at)::timestamp(0)"),
        ("timestamp(1)", "created_at::timestamp(3)", "created_at::date"),
        ("bigint", EPOCH, f"floor({EPOCH})::bigint"),
        ("numeric(12)", f"{EPOCH}::float8", f"floor({EPOCH})::int"),
        ("numeric(12, 1)", f"{EPOCH}::numeric(14, 3)", f"floor({EPOCH})::numeric(12, 1)"),
    ],
)
def test_a_table_that_would_round_a_row_into_the_next_batch_is_refused(
    served, column, rounded, cut
):
    served.warehouse.execute(f"create table orders (id int, ordered_at {column})")
    served.warehouse.insert("raw.orders", [(1, 0, "2025-03-01 23:59:59.97")])
    settings = {} if "timestamp" in column else {"event_time_type": "epoch_seconds"}
    select = "select id, %s as ordered_at from {{ source('raw', 'orders') }}"
    served.orders(select % rounded, **settings)
    served.mbplan(f"run {between(1, 2)}", code=2).complains("round it down")
    assert served.warehouse.ids("orders") == []
    served.orders(select % cut, **settings)
    for days in (1, 2), (1, 2), (2, 3):
        served.mbplan(f"run {between(*days)}")
        assert served.warehouse.ids("orders") == [1]


def test_a_server_that_is_too_old_to_count_is_refused(served):
    with proxy_for(served.warehouse) as proxy:
        proxy.alter_reply = lambda data: re.sub(rb"(?<=server_version\0)\d\d", b"13", data)
        served.configure(targets={"dev": {**served.warehouse.target(), "port": proxy.port}})
        served.mbplan("run", code=3).complains("PostgreSQL 13", "14 or later")
    assert served.warehouse.tables() == []
