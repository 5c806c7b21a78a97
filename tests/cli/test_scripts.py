"""What mbplan prints for other programs to run: SQL scripts, shell scripts and proposals."""

import pytest
from harness import ORDERS_SQL, between, march, order_ids, pick


def play(project, command):
    client = project.warehouse.run_script(project.mbplan(f"{command} --format sql").stdout)
    assert client.returncode == 0, client.stderr


def test_a_script_makes_a_first_build_and_may_be_run_twice(project):
    project.model("child", "select * from {{ ref('orders') }}")
    project.load(1, 6)
    for _ in range(2):
        play(project, "plan")
        assert project.warehouse.tables() == ["child", "orders"]
        assert project.warehouse.ids("child") == order_ids(1, 5)


def test_a_script_replaces_its_windows_by_the_columns_that_the_ledger_remembers(project):
    project.load(1, 5)
    project.mbplan("run")
    project.orders(
        "select created_at as ordered_at, 0 as total, id from {{ source('raw', 'orders') }}"
    )
    play(project, f"backfill {between(2, 4)}")
    assert project.warehouse.ids("orders") == order_ids(1, 5)
    assert project.warehouse.ids("orders where total = 0") == order_ids(2, 3)


def test_a_script_says_when_it_inserts_by_position(local):
    local.record("orders", 1, 2)
    assert "position" in local.mbplan("plan --format sql").stdout


def test_a_script_leaves_out_stray_rows(project):
    project.orders(f"{ORDERS_SQL} union all select 1, 0, '2025-03-20 12:00:00'")
    project.load(1, 5)
    play(project, "plan")
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_a_batch_that_fails_in_a_script_keeps_its_rows(project):
    project.warehouse.execute(
        "create table orders (id integer, total integer check (total >= 0), ordered_at timestamp)"
    )
    project.load(1, 5)
    project.mbplan(f"run {between(1, 6)}")
    project.warehouse.execute("update raw.orders set total = -1 where id = 31")
    script = project.mbplan(f"backfill {between(3, 4)} --format sql").stdout
    assert project.warehouse.run_script(script).returncode != 0
    assert project.warehouse.ids("orders where total = 3") == order_ids(3, 3)


def test_a_full_refresh_script_drops_what_the_source_no_longer_has(project):
    project.load(1, 5)
    project.mbplan("run")
    project.orders(begin="2025-03-03")
    play(project, "plan --full-refresh")
    assert project.warehouse.tables() == ["orders"]
    assert project.warehouse.ids("orders") == order_ids(3, 5)


def test_a_script_survives_a_model_that_ends_in_a_semicolon_and_a_comment(project):
    project.orders(f"{ORDERS_SQL}; -- that's all;")
    project.load(1, 5)
    play(project, "plan")
    assert project.warehouse.ids("orders") == order_ids(1, 5)


@pytest.mark.parametrize(
    ("dialect", "quoted", "replaces"),
    [
        ("sqlite", "`ordered at`", "delete from"),
        ("postgres", '"ordered at"', "delete from"),
        ("duckdb", '"ordered at"', "delete from"),
        ("redshift", '"ordered at"', "delete from"),
        ("snowflake", '"ordered at"', "delete from"),
        ("trino", '"ordered at"', "delete from"),
        ("bigquery", "`ordered at`", "merge"),
        ("databricks", "`ordered at`", "replace where"),
    ],
)
def test_each_dialect_has_its_own_quoting_and_atomic_form(local, dialect, quoted, replaces):
    local.orders("select * from {{ source('raw', 'orders') }}", event_time="ordered at")
    script = local.mbplan(f"backfill {between(2, 3)} --format sql --dialect {dialect}").stdout
    for text in quoted, replaces:
        assert text in script.lower()
    assert "{{" not in script


@pytest.fixture
def behind(local):
    """Built up to 2 March, and again on the 5th and the 9th."""
    local.load(1, 9)
    for day in 2, 5, 9:
        local.now = march(day, "00:05")
        local.mbplan("run")
    return local


def test_a_shell_script_repairs_every_gap(behind):
    behind.paste(behind.mbplan("backfill --format shell").stdout)
    assert behind.warehouse.ids("orders") == order_ids(1, 9)
    behind.assert_gaps([])


def test_a_shell_script_makes_a_first_build_in_dependency_order(local):
    local.model("child", "select * from {{ ref('orders') }}")
    local.load(1, 5)
    local.paste(local.mbplan("plan --format shell").stdout)
    assert local.warehouse.ids("child") == order_ids(1, 5)


def test_a_proposal_repairs_its_own_range_only(behind):
    behind.paste(behind.json("gaps", code=1)["backfills"][1]["command"])
    behind.assert_gaps([("partial", 2, 3), ("missing", 3, 4)])


def test_many_holes_get_one_command_that_builds_nothing_between_them(local):
    local.now = march(12, "12:00")
    local.load(1, 12)
    for day in 1, 3, 5, 7, 10, 11:
        local.mbplan(f"backfill {between(day, day + 1)} --execute")
    assert len(local.json("gaps", code=1)["backfills"]) == 4
    heading, command = local.mbplan("gaps", code=1).stdout.split("\n\n")[0].splitlines()[-2:]
    assert heading == "  To repair these 5 batches:"
    local.paste(command)
    assert pick(local.attempts()[6:], "start") == [march(day) for day in (2, 4, 6, 8, 9)]
    local.assert_gaps([])


def test_a_proposal_carries_the_target_and_ledger_and_quotes_them(local):
    (local.root / "models/orders.sql").unlink()
    local.model("l'été $HOME", ORDERS_SQL, timezone="Asia/Kolkata", batch_size="6 hours")
    local.configure(
        targets={"dev": {"type": "sqlite", "path": "dev.db"}, "my prod": local.warehouse.target()}
    )
    flags = "--target 'my prod' --ledger \"it's; here.db\""
    local.load(1, 4)
    local.mbplan(f"run {flags}", now=march(2))
    for proposal in local.json(f"gaps {flags}", code=1)["backfills"]:
        local.paste(proposal["command"])
    assert local.json(f"gaps {flags}")["gaps"] == []
    assert local.warehouse.ids('"l\'été $HOME"') == order_ids(1, 4)
    assert not local.ledger.exists()
