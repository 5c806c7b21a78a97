"""The three kinds of wait_for: when each says ready, not yet, or fails."""

import pytest
from harness import ORDERS_SQL, march, order_ids, pick
from stories import SOURCE, arrive, copy_of, expect, obey, states, without_sql
from waits import FILE, asked, land, outcome


def test_inputs_are_ready_with_a_row_at_the_very_end_of_the_batch(project):
    project.orders(wait_for="inputs")
    project.load(1, 3)
    assert outcome(project) == ["orders success 1 2", "orders waiting 3 4 5"]
    project.warehouse.insert("raw.orders", [(40, 4, "2025-03-04 00:00:00")])
    assert outcome(project) == ["orders success 3", "orders waiting 4 5"]
    assert project.warehouse.ids("orders") == order_ids(1, 3)


@pytest.mark.parametrize("last", [1, 2, 7, 18, 19, 20])
def test_the_first_unready_batch_is_found_wherever_it_lies(local, last):
    local.orders(wait_for="inputs", coalesce=31)
    arrive(local, last)
    statuses = pick(local.json("run", now=march(20, "12:00"))["batches"], "status")
    assert statuses == ["success"] * (last - 1) + ["waiting"] * (21 - last)


def test_every_filtered_source_must_be_past_the_batch(local):
    local.source("refunds", "at timestamp", "at")
    local.source("rates", "rate integer")
    others = "(select count(*) from {{ source('raw', 'refunds') }}), {{ source('raw', 'rates') }}"
    local.orders(f"{ORDERS_SQL}, {others}", wait_for="inputs")
    local.load(1, 4)
    local.warehouse.insert("raw.refunds", [("2025-03-02 01:00:00",)])
    errors = pick(local.json("run")["batches"], "error")
    assert errors[0] is None
    assert "raw.refunds has no row yet" in errors[1]


def test_inputs_must_be_past_the_margin_that_is_read(local):
    local.orders(wait_for="inputs", reads={"raw.orders": {"after": "1 day"}})
    local.load(1, 4)
    assert outcome(local) == ["orders success 1 2", "orders waiting 3 4 5"]


def test_a_row_dated_far_ahead_makes_nothing_ready(local):
    local.orders(wait_for="inputs")
    local.warehouse.insert("raw.orders", [(1, 1, "2999-01-01 00:00:00")])
    assert outcome(local) == ["orders waiting 1 2 3 4 5"]


def test_a_query_reads_its_tables_filtered_to_the_batch(project):
    project.orders(wait_for={"sql": f"select 1 from {SOURCE} where id % 10 = 5"})
    project.load(1, 5)
    arrive(project, 2, 4)
    expected = ["waiting 1", "success 2", "waiting 3", "success 4", "waiting 5"]
    assert outcome(project) == [f"orders {part}" for part in expected]


def test_a_query_that_names_its_batch_reads_whole_tables(local):
    sql = f"select 1 from {SOURCE} where created_at >= '{{{{ model.batch.event_time_end }}}}'"
    local.orders(wait_for={"sql": sql})
    arrive(local, 4)
    assert outcome(local) == ["orders success 1 2 3", "orders waiting 4 5"]


def test_this_in_a_query_is_the_whole_table(local):
    local.load(1, 5)
    local.mbplan("run")
    local.orders(wait_for={"sql": "select 1 from {{ this }} where id = 10"})
    assert outcome(local) == ["orders success 4 5"]


def test_a_command_gets_the_variables_of_its_batch_and_runs_in_the_project(local):
    names = "$MBPLAN_MODEL $MBPLAN_TARGET $MBPLAN_START $MBPLAN_END $MBPLAN_BATCH_ID"
    local.orders(wait_for={"command": f"echo {names} > seen"}, begin="2025-03-05")
    local.mbplan("run", cwd=local.root / "models")
    seen = (local.root / "seen").read_text().split()
    assert seen == ["orders", "dev", march(5), march(6), "20250305"]


@pytest.mark.parametrize("command", ["exit 1", "test -f absent", ["false"]])
def test_a_command_says_not_yet_with_status_1(local, command):
    local.orders(wait_for={"command": command}, begin="2025-03-05")
    assert outcome(local) == ["orders waiting 5"]


def test_conditions_are_asked_in_order_and_all_must_hold(local):
    local.orders(wait_for=["inputs", FILE])
    local.load(1, 3)
    land(local, 1, 3, 4)
    assert outcome(local) == ["orders success 1", "orders waiting 2 3 4 5"]
    assert asked(local) == [1, 2]


def test_nothing_is_hooked_or_created_while_no_batch_is_ready(local):
    local.orders(wait_for=FILE, pre_hook="create table hooked (n integer)")
    local.mbplan("run")
    assert local.warehouse.tables() == []
    land(local, 2)
    local.mbplan("run")
    assert local.warehouse.tables() == ["hooked", "orders"]


def test_a_condition_is_asked_once_the_parents_are_built(project):
    project.model("child", copy_of("orders"), wait_for={"sql": copy_of("orders")})
    project.load(1, 4)
    assert outcome(project, "run --threads 4")[1:] == ["child success 1 2 3 4", "child waiting 5"]


ERRORS = {
    "query": ({"sql": "select 1 from nowhere"}, "nowhere"),
    "status": ({"command": "echo no licence; exit 2"}, "no licence"),
    "signal": ({"command": "kill -TERM $$"}, "signal"),
    "syntax": ({"command": "if true; then"}, "the shell cannot read it"),
    "program": ({"command": "./absent.sh now"}, "absent.sh"),
    "later program": ({"command": "true && ./absent.sh"}, "absent.sh"),
    "list": ({"command": ["./absent.sh"]}, "absent.sh"),
}


@pytest.mark.parametrize(("condition", "words"), ERRORS.values(), ids=ERRORS)
def test_a_condition_that_errors_fails_the_batch_and_holds_the_children(local, condition, words):
    local.orders(wait_for=condition, begin="2025-03-05")
    local.model("child", copy_of("orders"), begin="2025-03-05")
    assert outcome(local, code=1) == ["orders failed 5", "child skipped 5"]
    (gap,) = expect(local, ["orders failed 5-6"], flags="")["gaps"]
    assert "wait_for at models/orders.sql:1" in gap["detail"]
    assert words in gap["detail"]


def test_a_command_that_outlasts_batch_timeout_fails_the_batch(local):
    local.orders(wait_for={"command": "sleep 600"}, begin="2025-03-05", batch_timeout="1 second")
    assert outcome(local, code=1) == ["orders failed 5"]


def test_a_source_that_is_gone_is_a_failure_of_inputs(project):
    project.orders(wait_for="inputs", begin="2025-03-05")
    project.warehouse.execute("drop table raw.orders")
    assert outcome(project, code=1) == ["orders failed 5"]


def test_a_query_that_errors_for_one_batch_fails_only_that(project):
    overflow = "abs(-9223372036854775807 - cast(total = 3 as integer)) > 0"
    project.orders(wait_for={"sql": f"select 1 from {SOURCE} where {overflow}"})
    project.load(1, 5)
    assert outcome(project, code=1) == [
        "orders success 1 2",
        "orders failed 3",
        "orders success 4 5",
    ]
    project.orders(wait_for={"sql": "select 1"})
    obey(project, expect(project, ["orders failed 3-4"]))


MISTAKES = [
    ("wait_for: input", "`inputs`"),
    ("wait_for: {sql: 'select 1', command: 'true'}", "a condition"),
    ("wait_for: {query: 'select 1'}", "query"),
    ("wait_for: {command: []}", "a program to run"),
    ("wait_for: {command: './absent.sh'}", "absent.sh"),
    ("wait_for: {command: 'if true; then'}", "the shell cannot read it"),
    ("wait_for: {sql: \"select 1 from {{ ref('nowhere') }}\"}", "nowhere"),
    ("wait_for: {sql: 'select {{ 1 +'}", "error"),
    ("wait_timeout: soon", "soon"),
]


@pytest.mark.parametrize(("setting", "words"), MISTAKES)
def test_check_names_the_file_and_line_of_a_mistake(local, setting, words):
    target = f"target: dev\ntargets: {{dev: {local.warehouse.target()}}}\n"
    local.write("mbplan.yml", f"{target}models:\n  orders:\n    {setting}\n")
    local.mbplan("check", code=2).complains("mbplan.yml:5:", words)


def test_check_has_the_warehouse_compile_a_query(project):
    project.orders(wait_for={"sql": f"select absent from {SOURCE}"})
    project.mbplan("check", code=3).complains("models/orders.sql:1", "wait_for", "absent")


def test_check_runs_no_command(local):
    local.orders(wait_for=FILE)
    local.mbplan("check")
    assert asked(local) == []


def test_check_warns_of_a_wait_that_has_no_effect(local):
    local.model("child", copy_of("orders"), wait_for="inputs")
    local.track("clicks", wait_for=FILE)
    local.mbplan("check").complains("reads no source", "does not decide when it is built")


def test_a_model_that_is_a_command_waits_for_its_inputs(local):
    without_sql(local, command="echo $MBPLAN_BATCH_LABEL >> asked", wait_for="inputs")
    local.load(1, 3)
    local.mbplan("run")
    assert sorted(asked(local)) == [1, 2]
    assert states(local)[-1] == "waiting 4-6"
