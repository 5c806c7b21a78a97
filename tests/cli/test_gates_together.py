"""Where waiting and audits meet each other, a limit, or a look at the tables."""

from harness import between, march, pick
from stories import copy_of, states
from waits import FILE, land, outcome

WINDOW = "date(created_at) = '$MBPLAN_BATCH_LABEL'"
LOAD = f"""sqlite3 warehouse.db "attach 'raw.db' as raw;
    create table if not exists loaded (id integer, created_at timestamp);
    delete from loaded where {WINDOW};
    insert into loaded select nullif(id, 999), created_at from raw.orders where {WINDOW}"
"""


def loader_with_a_bad_second_day(project, **settings):
    audits = [{"not_null": "id"}]
    project.track("loaded", command=LOAD, event_time="created_at", audits=audits, **settings)
    project.load(1, 5)
    project.warehouse.execute("insert into raw.orders (id, created_at) values (999, '2025-03-02')")


def test_no_later_run_builds_a_child_from_rows_that_failed_an_audit(local):
    loader_with_a_bad_second_day(local)
    copy = "select id, created_at as ordered_at from {{ ref('loaded') }}"
    local.model("child", copy, batch_size="month")
    local.mbplan("run --select loaded child", 1)
    batches = local.json("run --select loaded child")["batches"]
    assert pick(batches, "status") == ["success", "success", "waiting"]
    assert batches[-1]["error"] == "it reads loaded, which has failed"
    assert None not in local.warehouse.ids("child")


def test_a_wait_does_not_hide_bad_rows_that_are_in_the_table(local):
    loader_with_a_bad_second_day(local, wait_for=FILE, wait_timeout="1 year")
    land(local, 1, 2, 3, 4)
    local.mbplan("run --due --select loaded", 1)
    (local.root / "landed/2025-03-02").unlink()
    local.now = march(5, "13:00")
    assert outcome(local, "run --due --select loaded") == ["loaded waiting 2"]
    assert "failed 2-3" in states(local, "loaded")


def test_a_condition_that_breaks_undoes_no_batch_that_is_done(local):
    local.orders(wait_for={"command": "test ! -e broken || exit 255"})
    local.load(1, 5)
    local.mbplan("run")
    local.write("broken", "")
    assert outcome(local, code=1) == ["orders failed 4 5"]
    assert states(local) == ["done 1-5", "failed 5-6"]


def test_counts_do_not_finish_a_batch_that_min_rows_has_yet_to_see(local):
    local.orders(audits=[{"min_rows": 3}], begin="2025-03-05")
    local.load(5, 5)
    local.mbplan("run")
    local.now = march(6, "01:00")
    local.mbplan("gaps --verify")
    assert outcome(local, "run --due", code=1) == ["orders failed 5"]


def test_counts_do_not_finish_a_batch_that_may_not_be_ready(local):
    local.orders(wait_for=FILE, begin="2025-03-05")
    local.load(5, 5)
    local.mbplan(f"run {between(5, 6)}")
    local.now = march(6, "01:00")
    local.mbplan("gaps --verify")
    local.mbplan("diff")
    assert outcome(local, "run --due") == ["orders waiting 5"]


def test_adopt_takes_no_batch_for_empty_that_may_not_be_ready(local):
    local.orders(wait_for="inputs")
    local.load(1, 1)
    local.load(3, 3)
    local.warehouse.execute(
        "create table orders as select id, created_at as ordered_at from raw.orders"
    )
    local.mbplan("adopt")
    assert states(local)[:2] == ["done 1-2", "empty 2-3"]
    assert states(local)[-2:] == ["missing 4-5", "missing 5-6"]


def test_batches_that_wait_take_up_none_of_max_batches(local):
    local.orders(wait_for=FILE)
    local.mbplan("run --due")
    land(local, 3, 4)
    command = "run --due --max-batches 1"
    assert outcome(local, command) == ["orders waiting 1 2", "orders success 3"]
    assert outcome(local, command)[-1] == "orders success 4"


def test_nothing_is_proposed_for_a_batch_that_waits_for_an_earlier_one(local):
    local.orders(wait_for=FILE)
    local.warehouse.execute("create table child (id integer, ordered_at timestamp)")
    query = (
        "select id, ordered_at from {{ ref('orders') }} where id > 0 * (select 1 from {{ this }})"
    )
    local.model("child", query)
    land(local, 1, 3, 4)
    local.mbplan("run")
    verdict = local.json("gaps", code=1)
    assert ("child", "waiting") in [(gap["model"], gap["kind"]) for gap in verdict["gaps"]]
    assert verdict["backfills"] == []


def test_a_child_waits_for_a_parent_that_has_no_table_yet(local):
    local.orders(wait_for=FILE)
    local.model("child", copy_of("orders"))
    local.mbplan("run --select orders", now=march(2))
    assert outcome(local, "run --select child", now=march(4)) == ["child waiting 1 2 3 4"]


def test_a_repair_leaves_a_child_waiting_for_a_month_that_due_has_yet_to_build(local):
    local.orders(batch_size="month")
    local.model("child", copy_of("orders"))
    local.mbplan("run --due", now=march(3))
    assert outcome(local, "backfill --select child --execute") == ["child waiting 3 4"]
