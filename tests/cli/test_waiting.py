"""The state `waiting`: who shares it, when it is a gap, what ends it, and where it shows."""

import csv
import json
import sqlite3
from contextlib import closing

import pytest
from dbt_shop import RANGE
from harness import BROKEN_SQL, ORDERS_SQL, between, days, march, order_ids, pick
from stories import copy_of, expect, obey, states
from waits import FILE, asked, land, metric, outcome

READS_THIS = f"{ORDERS_SQL} where id not in (select id from {{{{ this }}}} where id < 0)"


def hold_up(project, **settings):
    """The file of the 3rd does not come, so `orders` and its child wait for it."""
    project.orders(wait_for=FILE, **settings)
    project.model("child", copy_of("orders"))
    project.load(1, 5)
    land(project, 1, 2, 4, 5)
    project.mbplan("run")
    asked(project)


@pytest.fixture
def held(local):
    hold_up(local)
    return local


def records(project):
    with closing(sqlite3.connect(project.ledger)) as ledger:
        return ledger.execute("select count(*) from records").fetchone()[0]


def test_children_wait_and_a_later_run_takes_all_up_however_far_back(project):
    hold_up(project)
    project.model("grandchild", copy_of("child"))
    assert "grandchild waiting 3" in outcome(project, "run --threads 4")
    land(project, 3)
    built = outcome(project, "run --threads 4", now=march(25))
    assert built[::2] == [f"{name} success 3" for name in ("orders", "child", "grandchild")]
    assert project.warehouse.ids("grandchild") == order_ids(1, 5)


@pytest.mark.parametrize("command", ["run", "run --due"])
def test_the_inputs_of_a_model_that_may_wait_are_counted(project, command):
    project.orders(wait_for="inputs", checksum=True)
    project.load(1, 5)
    project.mbplan(command)
    counts = [json.loads(entry["inputs"]) for entry in project.attempts() if "inputs" in entry]
    assert [count["raw.orders"]["rows"] for count in counts] == [2] * 4
    project.record("orders", 2, 3, "stale")
    obey(project, expect(project, ["orders stale 2-3"]))


def test_a_child_waits_for_a_parent_that_is_not_selected(held):
    held.model("other", copy_of("orders"))
    assert "other waiting 3" in outcome(held, "run -s other")
    assert asked(held) == []
    land(held, 3)
    held.mbplan("run -s orders")
    assert outcome(held, "run -s child") == ["child success 3 4 5"]


def test_a_child_waits_for_what_its_margin_reads(held):
    held.model("other", copy_of("orders"), reads={"orders": {"before": "1 day"}})
    assert outcome(held, "run -s other")[1] == "other waiting 3 4"


def test_a_parent_that_is_read_whole_holds_only_the_same_time_once_ended(held):
    (held.root / "landed/2025-03-05").unlink()
    held.mbplan("run")
    held.model("other", "select * from {{ ref('orders').render() }}")
    assert outcome(held, "run -s other") == [
        "other success 1 2",
        "other waiting 3",
        "other success 4 5",
    ]


def test_a_waiting_child_goes_on_waiting_when_its_parent_then_fails(held):
    held.orders(BROKEN_SQL, wait_for=FILE)
    land(held, 3)
    held.mbplan("run", code=1)
    held.mbplan("run")
    assert "waiting 3-4" in states(held, "child")


def test_later_batches_of_a_model_that_reads_itself_wait_too(local):
    local.warehouse.execute("create table orders (id integer, total integer, ordered_at timestamp)")
    local.orders(READS_THIS, wait_for=FILE)
    local.load(1, 5)
    land(local, 1, 2, 4, 5)
    assert outcome(local) == ["orders success 1 2", "orders waiting 3 4 5"]
    land(local, 3)
    assert outcome(local) == ["orders success 3 4 5"]
    expect(local)


def test_a_built_batch_whose_file_is_gone_stays_done_and_holds_no_child(held):
    (held.root / "landed/2025-03-04").unlink()
    assert outcome(held) == [
        "orders waiting 3 4",
        "orders success 5",
        "child waiting 3",
        "child success 4 5",
    ]
    assert "done 4-5" in states(held)


@pytest.mark.parametrize("command", ["run", "run --due", "backfill --execute"])
def test_the_ledger_does_not_grow_while_a_batch_waits(local, command):
    local.orders(wait_for={"command": "echo process $$ found nothing; exit 1"})
    local.model("child", copy_of("orders"))
    local.mbplan("run")
    local.mbplan(command)
    before = records(local)
    for time in "12:05", "12:10", "23:55":
        local.mbplan(command, now=march(5, time))
    assert records(local) == before


@pytest.mark.parametrize(
    ("settings", "last_calm", "first_gap"),
    [
        ({}, march(4, "23:59"), march(5)),
        ({"wait_timeout": "6 hours"}, march(4, "05:59"), march(4, "06:00")),
        ({"reads": {"raw.orders": {"after": "2 hours"}}}, march(5, "01:59"), march(5, "02:00")),
    ],
)
def test_a_wait_is_a_gap_once_its_timeout_has_passed(local, settings, last_calm, first_gap):
    local.orders(wait_for=FILE, begin="2025-03-03", end="2025-03-04", **settings)
    local.mbplan("run", now=march(4, "03:00"))
    local.now = last_calm
    assert expect(local, flags="")["checked"][0]["waiting"] == 1
    local.now = first_gap
    expect(local, ["orders waiting 3-4"], flags="")


def test_the_proposal_is_a_decision_that_ends_the_wait_of_the_children_too(held):
    report = expect(held, ["orders waiting 3-4", "child waiting 3-4"])
    assert (report["backfills"], pick(report["decisions"], "model")) == ([], ["orders"])
    obey(held, report)
    assert held.warehouse.ids("child") == order_ids(1, 5)


def test_accepting_the_hole_ends_the_wait_and_frees_the_child(held):
    held.record("orders", 3, 4, "accepted", "--reason 'no file that day'")
    obey(held, expect(held, ["child waiting 3-4"]))
    held.mbplan("run")
    assert asked(held) == [4, 5]


def test_the_proposal_for_a_model_that_reads_itself_ends_its_gaps(local):
    local.warehouse.execute("create table orders (id integer, total integer, ordered_at timestamp)")
    local.orders(READS_THIS, wait_for=FILE)
    local.load(1, 5)
    land(local, 1, 3, 4, 5)
    local.mbplan("run")
    obey(local, local.json("gaps", code=1))


def test_once_wait_for_is_taken_out_a_plain_repair_ends_the_wait(held):
    held.orders()
    report = expect(held, ["orders waiting 3-4", "child waiting 3-4"])
    assert report["decisions"] == []
    obey(held, report)


def test_the_proposals_for_a_hole_that_turns_out_unready_end_it_in_two_steps(local):
    local.load(1, 5)
    local.mbplan("run")
    local.orders(wait_for=FILE)
    local.record("orders", 2, 3, "stale")
    (repair,) = expect(local, ["orders stale 2-3"])["backfills"]
    local.paste(repair["command"])
    obey(local, local.json("gaps", code=1))


def test_a_range_ignores_wait_for_unless_it_is_of_gaps_only(held):
    backfill = f"backfill -s orders {between(3, 4)} --execute"
    assert outcome(held, f"{backfill} --only-gaps") == ["orders waiting 3"]
    assert outcome(held, "backfill -s orders --execute") == ["orders waiting 3"]
    assert asked(held) == [3, 3]
    assert outcome(held, backfill) == ["orders success 3"]
    assert asked(held) == []


def test_the_children_of_a_range_honour_their_own_wait_for(held):
    held.model("child", copy_of("orders"), wait_for={"command": "false"})
    command = f"backfill -s orders {between(3, 4)} --children --execute"
    assert outcome(held, command) == ["orders success 3", "child waiting 3"]


def test_a_full_refresh_leaves_out_an_unready_batch_that_has_no_rows(project):
    hold_up(project)
    assert "orders waiting 3" in outcome(project, "run --full-refresh --threads 4")
    assert project.warehouse.ids("child") == order_ids(1, 2) + order_ids(4, 5)
    expect(project, ["orders waiting 3-4", "child waiting 3-4"])


def test_a_full_refresh_is_refused_if_an_unready_batch_would_lose_its_rows(held):
    (held.root / "landed/2025-03-02").unlink()
    before = held.attempts()
    held.mbplan("run --full-refresh", code=3).complains("cannot leave out 2025-03-02")
    assert held.warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 5)
    assert held.attempts() == before


def test_a_full_refresh_leaves_out_the_open_batch(held):
    (held.root / "landed/2025-03-05").unlink()
    held.mbplan("run --full-refresh -s orders")
    assert held.warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 4)
    assert states(held)[-1] == "waiting 5-6"


@pytest.mark.parametrize("form", ["sql", "shell"])
def test_a_script_leaves_out_what_is_known_to_wait(held, form):
    result = held.mbplan(f"plan --format {form}")
    result.complains("found not ready", "does not look at its wait_for")
    held.warehouse.execute("delete from orders")
    if form == "sql":
        assert held.warehouse.run_script(result.stdout).returncode == 0
    else:
        held.paste(result.stdout)
    assert held.warehouse.ids("orders") == order_ids(4, 5)


def test_a_diff_leaves_out_a_waiting_batch(held):
    assert "not known to be ready" in held.mbplan("diff -s orders", code=1).output
    assert "waiting 3-4" in states(held)


def test_plan_asks_nothing_and_says_what_may_wait(held):
    assert "as far as ready; 1 was waiting" in held.mbplan("plan").stdout
    plan = held.json("plan -s orders")
    assert pick(plan["runs"], "may_wait") == [True]
    assert [batch["label"] for batch in plan["batches"] if "was_waiting" in batch] == days(3, 3)
    assert asked(held) == []


def test_run_status_and_history_show_a_wait_and_its_reason(held):
    assert "2 waiting" in held.mbplan("run").stdout
    assert "==W=" in held.mbplan("status").stdout
    assert pick(held.json("status")["models"], "counts")[0]["waiting"] == 1
    assert "its wait_for says not yet" in held.mbplan("history orders").stdout
    assert "it reads orders, which is waiting" in held.mbplan("history child").stdout


def test_a_wait_that_is_no_gap_yet_is_in_the_verdict_and_the_metrics(local):
    hold_up(local, wait_timeout="3 days")
    assert "==w=" in local.mbplan("status").stdout
    assert "still waiting" in local.mbplan("gaps -s orders").stdout
    assert metric(local, "waiting_batches", code=1) == 1
    assert metric(local, "gap_batches", code=1, kind="waiting") == 0
    assert metric(local, "gap_batches", "child", code=1, kind="waiting") == 1


@pytest.mark.parametrize("form", ["text", "json", "markdown", "html", "csv"])
def test_each_form_of_the_report_has_the_gap_and_the_decision(held, form):
    text = held.mbplan(f"report --format {form}", code=1).stdout
    assert "says not yet" in text
    assert f"--select orders {between(3, 4)}" in text
    if form == "csv":
        assert pick(csv.DictReader(text.splitlines()), "kind")[:2] == ["waiting"] * 2


def test_a_wait_survives_export_and_import(held):
    lines = held.mbplan("export").stdout
    before = held.json("gaps", code=1)
    held.ledger.unlink()
    held.mbplan("import -", stdin=lines)
    assert held.mbplan("export").stdout == lines
    assert held.json("gaps", code=1) == before
    land(held, 3)
    assert outcome(held, "run -s orders") == ["orders success 3 4 5"]


def test_the_views_of_the_ledger_name_a_wait(held):
    with closing(sqlite3.connect(held.ledger)) as ledger:
        for view in "attempts where status", "coverage where state":
            found = ledger.execute(f"select model, start from {view} = 'waiting' order by 1")
            assert found.fetchall() == [("child", march(3)), ("orders", march(3))]


def test_adopt_does_not_end_a_wait(held):
    held.mbplan("adopt")
    assert "waiting 3-4" in states(held)


@pytest.fixture
def waiting_shop(shop):
    shop.manifest.orders(meta={"mbplan": {"wait_for": FILE}})
    shop.add("child", [shop.orders_id])
    land(shop, 1, 2, 4, 5)
    return shop


def test_dbt_is_given_only_the_ready_ranges(waiting_shop):
    shop = waiting_shop
    shop.mbplan("backfill --execute")
    assert sorted(shop.handed_over()) == [
        f"{name} 2025-03-0{first} 2025-03-0{end}"
        for name in ("child", "orders")
        for first, end in ((1, 3), (4, 5))
    ]
    land(shop, 3)
    shop.mbplan("backfill --execute")
    assert shop.handed_over() == [f"{name} 2025-03-03 2025-03-04" for name in ("orders", "child")]


def test_a_first_run_of_a_dbt_model_does_not_build_what_is_unready(waiting_shop):
    assert "orders waiting 3" in outcome(waiting_shop, "run -s orders")
    assert (3, "success") not in waiting_shop.outcomes()
    assert "waiting 3-4" in states(waiting_shop)


def test_the_proposal_ends_the_wait_of_a_dbt_model(waiting_shop):
    waiting_shop.mbplan("backfill --execute")
    (decision,) = waiting_shop.json("gaps", code=1)["decisions"]
    waiting_shop.paste(decision["command"])
    waiting_shop.assert_gaps([])


def test_a_full_refresh_by_dbt_is_refused_while_an_ended_batch_is_unready(waiting_shop):
    waiting_shop.mbplan("run --full-refresh", code=3).complains("cannot leave out 2025-03-03")
    assert waiting_shop.handed_over() == []


def test_dbt_run_does_not_look_at_wait_for(waiting_shop):
    waiting_shop.mbplan(f"dbt run {RANGE}")
    assert asked(waiting_shop) == []
    waiting_shop.assert_gaps([])


def test_a_dbt_model_waits_for_its_inputs(connected):
    connected.manifest.orders(meta={"mbplan": {"wait_for": "inputs"}})
    connected.parse()
    connected.create_orders()
    connected.record("orders", 1, 4)
    assert outcome(connected) == ["orders success 4", "orders waiting 5"]
    assert connected.handed_over() == ["orders 2025-03-04 2025-03-05"]
