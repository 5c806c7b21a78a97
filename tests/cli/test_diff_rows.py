"""`diff --rows`: the only way in which rows leave the warehouse."""

import pytest
from diffs import correct, diff
from harness import ORDERS_SQL, march, pick
from stories import arrive, build, copy_of

PRIVATE = "987654321"


def shown(project, flags):
    """The lines of text that show rows."""
    lines = project.mbplan(f"diff {flags}", code=1).stdout.splitlines()
    return [line.strip() for line in lines if " = " in line]


def test_rows_are_paired_by_unique_key(project):
    project.orders(unique_key="id")
    build(project)
    correct(project, "total = 3")
    assert shown(project, "--rows 5") == [
        "id = 30: total is 3, expected 103",
        "id = 31: total is 3, expected 103",
    ]
    (row,) = project.json("diff --rows 1", code=1)["differing_rows"]
    assert pick([row], "model", "start", "end") == [("orders", march(3), march(4))]
    assert pick([row["in_table"], row["expected"]], "id", "total") == [("30", "3"), ("30", "103")]


def test_without_a_key_each_side_stands_alone(project):
    build(project)
    correct(project, "id = 31")
    assert sorted(shown(project, "--rows 5")) == [
        "only expected:     id = 31, total = 103, ordered_at = '2025-03-03 23:59:59'",
        "only in the table: id = 31, total = 3, ordered_at = '2025-03-03 23:59:59'",
    ]


def test_a_missing_row_and_a_copy_have_no_partner(project):
    project.orders(unique_key="id")
    build(project)
    arrive(project, 3)
    project.warehouse.execute("insert into orders select * from orders where id = 50")
    missing, copy = shown(project, "--rows 5")
    assert missing.startswith("only expected:     id = 35, ")
    assert copy.startswith("2 in the table, 1 expected: id = 50, ")


@pytest.mark.parametrize("key", [{}, {"unique_key": "id"}])
def test_the_limit_is_for_each_model(local, key):
    local.orders(**key)
    local.model("twin", ORDERS_SQL, **key)
    build(local)
    correct(local, "true")
    report = local.json("diff --rows 3", code=1)
    assert pick(report["differing_rows"], "model") == ["orders"] * 3 + ["twin"] * 3
    assert len(report["differences"]) == 18


def test_null_empty_and_odd_text_can_be_told_apart_and_cannot_drive_the_terminal(local):
    local.orders(ORDERS_SQL.replace("total", "'ok' as note"), unique_key="id")
    build(local)
    for number, note in {20: "null", 21: "''", 30: "'\x1b[2J\nx'", 31: f"'{'é' * 500}'"}.items():
        local.warehouse.execute(f"update orders set note = {note} where id = {number}")
    null, empty, odd, long = shown(local, "--rows 9")
    assert null == "id = 20: note is NULL, expected 'ok'"
    assert empty == "id = 21: note is '', expected 'ok'"
    assert "\x1b" not in odd
    assert odd.endswith("x', expected 'ok'")
    assert long == f"id = 31: note is '{'é' * 100}'..., expected 'ok'"


@pytest.mark.parametrize("flags", ["", "--rows 0"])
def test_no_row_is_shown_unasked(local, flags):
    build(local)
    local.warehouse.execute(f"update raw.orders set total = {PRIVATE} where id = 31")
    assert PRIVATE not in local.mbplan(f"diff --debug {flags}", code=1).output
    assert PRIVATE not in str(diff(local, ["orders differs 3-4"], flags=flags))


def test_rows_reach_no_ledger_report_or_log(project):
    project.model("child", copy_of("orders"))
    build(project)
    project.warehouse.execute(f"update raw.orders set total = {PRIVATE} where id = 31")
    result = project.mbplan("diff --rows 5 --debug", code=1)
    assert PRIVATE in result.stdout
    assert PRIVATE not in result.stderr
    for path in project.ledger.parent.rglob("*"):
        assert path.is_dir() or PRIVATE.encode() not in path.read_bytes()
    for form in "text", "markdown", "html", "json", "csv", "prometheus":
        assert PRIVATE not in project.mbplan(f"report --diff 1h --format {form}", code=1).output


def test_text_is_shown_as_a_literal_and_from_where_it_differs(local):
    local.warehouse.execute("create table orders (id int, total text, ordered_at timestamp)")
    long = "printf('%.150c', 'x') || total"
    local.orders(ORDERS_SQL.replace("total", f"{long} as total"), unique_key="id")
    build(local)
    local.warehouse.execute("update orders set total = '007' where id = 30")
    local.warehouse.execute("update orders set total = 'it''s' || char(10) where id = 31")
    correct(local, "id = 40")
    number, quoted, late = shown(local, "--rows 5")
    assert number.startswith("id = 30: total is '007', ")
    assert quoted.startswith("id = 31: total is 'it''s\\n', ")
    assert late == f"id = 40: total is ...'{'x' * 20}4', expected ...'{'x' * 20}104'"
