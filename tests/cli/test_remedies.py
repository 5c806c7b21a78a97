"""Advice that must be safe to follow, and mistakes that must not pass in silence."""

import json
import re

import pytest
from harness import ORDERS_SQL, march, order_ids


def test_the_remedy_for_a_vanished_table_keeps_the_target_and_ledger(local):
    local.configure(
        targets={"dev": {"type": "sqlite", "path": "dev.db"}, "ci": local.warehouse.target()}
    )
    flags = "--target ci --ledger ci.db"
    local.mbplan(f"run {flags}")
    local.warehouse.execute("drop table orders")
    remedy = re.search(r"mbplan run .*", local.mbplan(f"run {flags}", code=3).stderr)[0]
    assert "--target ci" in remedy
    assert "--ledger ci.db" in remedy


def test_the_remedy_for_a_repair_that_would_wipe_rows_keeps_the_ledger(local):
    local.load(1, 5)
    local.mbplan("run --ledger other.db")
    local.warehouse.execute("delete from raw.orders")
    local.record("orders", 2, 3, "stale", "--ledger other.db")
    (batch,) = local.json("backfill --execute --ledger other.db", code=1)["batches"]
    assert "--ledger other.db" in batch["error"]


def test_one_regular_run_does_not_make_a_lost_ledger_trusted(local):
    local.load(1, 5)
    local.mbplan("run --ledger lost.db")
    local.warehouse.execute("delete from raw.orders where id in (11, 21, 31)")
    local.mbplan("run").complains("mbplan adopt")
    local.mbplan("run --catchup", code=1).complains("replace 2 rows with 1")
    assert local.warehouse.ids("orders") == order_ids(1, 5)


def test_a_child_is_a_gap_once_its_parent_has_been_repaired_under_it(local):
    local.model("child", "select * from {{ ref('orders') }}")
    local.load(1, 7)
    local.mbplan("run", now=march(2, "00:05"))
    local.now = march(7, "00:05")
    local.mbplan("run")
    local.mbplan("backfill -s child --execute")
    local.mbplan("backfill -s orders --execute")
    local.mbplan("gaps", code=1)


def test_a_model_file_that_was_emptied_does_not_pass_for_healthy(local):
    local.mbplan("run")
    local.write("models/orders.sql", "")
    local.refuses("gaps", "models/orders.sql", now=march(20))


def test_a_plan_past_the_limit_creates_no_ledger(local):
    local.orders(batch_size="1 minute", begin="1970-01-01")
    local.refuses("run", "1,000,000")


def test_an_imported_window_that_ends_inside_a_batch_is_explained(tracked):
    attempt = {"model": "clicks", "status": "success", "as_of": march(5)}
    line = json.dumps({**attempt, "start": march(1), "end": "2025-03-04T23:59:59Z"})
    tracked.mbplan("import -", stdin=line, code=2).complains("exclusive")


def test_an_error_names_its_model_once(local):
    local.orders(ORDERS_SQL, event_time="orderd_at")
    assert "orders: orders" not in local.mbplan("run", code=2).stderr


def test_a_project_with_no_batched_model_does_not_pass_for_healthy(local):
    local.write(
        "models/orders.sql",
        ORDERS_SQL.replace("select", "{{ config(materialized='view') }} select"),
    )
    local.refuses("gaps", "no microbatch model")


@pytest.mark.parametrize("adopts", [True, False])
def test_the_holes_of_an_empty_table_can_be_repaired(local, adopts):
    local.load(1, 5)
    local.warehouse.execute("create table orders (id integer, total integer, ordered_at timestamp)")
    if adopts:
        local.mbplan("adopt")
    local.mbplan("backfill --execute")
    assert local.warehouse.ids("orders") == order_ids(1, 4)
