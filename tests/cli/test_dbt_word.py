"""What dbt calls a success is counted. The stand-in writes no rows, as a merge removes none."""

import pytest
from dbt_shop import RANGE, V2
from harness import ORDERS_SQL, between, march, pick
from stories import arrive, copy_in, expect, spans, states


@pytest.fixture
def built(connected):
    connected.create_orders()
    return connected


@pytest.fixture
def doubled(built):
    """The job has left the rows of the 2nd twice."""
    built.leave_orders_to_dbt()
    copy_in(built, "total = 2")
    built.mbplan(f"dbt run {RANGE}")
    built.handed_over()
    built.now = march(5, "13:00")
    return built


def test_a_true_word_is_the_baseline(built):
    assert built.mbplan(f"dbt run {RANGE}").stderr == ""
    expect(built, flags="")
    built.warehouse.execute("delete from orders where id = 30")
    expect(built, ["orders drifted 3-4"])


def test_more_rows_than_dbt_wrote_are_drift_and_never_the_baseline(doubled):
    report = expect(doubled, ["orders drifted 2-3"], flags="")
    assert "4 rows, but dbt wrote 2" in report["gaps"][0]["detail"]
    expect(doubled, ["orders drifted 2-3"])
    expect(doubled, ["orders drifted 2-3"])


def test_a_repair_that_ends_the_drift_ends_the_gap(doubled):
    (command,) = pick(doubled.json("gaps", code=1)["backfills"], "command")
    doubled.warehouse.execute("delete from orders where total = 2")
    copy_in(doubled, "total = 2")
    doubled.paste(command)
    expect(doubled)


def test_a_repair_that_does_not_is_not_proposed_again(doubled):
    doubled.mbplan("backfill --execute").complains("2025-03-02", "stays a gap", "dbt wrote 2")
    for _ in range(2):
        report = expect(doubled, ["orders drifted 2-3"])
        assert report["backfills"] == []
        (decision,) = report["decisions"]
        assert "run --full-refresh --select orders" in decision["command"]
        assert "merge" in decision["why"]


def test_a_repair_that_leaves_drift_holds_the_childs_batch(built):
    built.leave_orders_to_dbt()
    built.add("totals", [built.orders_id])
    built.warehouse.execute("create table totals as select * from orders")
    copy_in(built, "total = 2")
    batches = built.json(f"backfill {between(1, 4)} --execute", code=1)["batches"]
    assert pick(batches[3:], "status") == ["success", "skipped", "success"]
    assert states(built)[:3] == ["done 1-2", "drifted 2-3", "done 3-4"]
    built.handed_over()
    for flags in "", "--select totals":
        built.mbplan(f"backfill {between(2, 3)} --only-gaps --execute {flags}", 1).complains(
            "wrong"
        )
    assert not [call for call in built.handed_over() if "totals" in call]
    report = built.json(f"gaps {between(2, 3)}", code=1)
    assert (report["backfills"], pick(report["decisions"], "model")) == ([], ["orders"])


def test_without_a_count_from_dbt_a_one_to_one_model_goes_by_its_input(built):
    built.use_version(V2)
    built.manifest.orders(meta={"mbplan": {"reconcile": "rows"}})
    built.parse()
    copy_in(built, "id = 20")
    built.mbplan(f"dbt run {RANGE}")
    report = expect(built, ["orders drifted 2-3"], flags="")
    assert spans(report["backfills"]) == ["orders 2-3"]


def test_a_model_learns_that_it_is_one_to_one(built):
    built.use_version(V2)
    built.load(6, 8)
    copy_in(built, "total > 5")
    built.now = march(9, "12:00")
    built.mbplan("dbt run --event-time-start 2025-03-01 --event-time-end 2025-03-08")
    copy_in(built, "id = 80")
    built.mbplan("dbt run --event-time-start 2025-03-08 --event-time-end 2025-03-09")
    report = expect(built, ["orders drifted 8-9"], flags="")
    assert "3 rows, but its inputs have 2" in report["gaps"][0]["detail"]


def test_a_model_that_multiplies_rows_is_healthy(built):
    copy_in(built)
    built.script(rows=4)
    built.mbplan(f"dbt run {RANGE}")
    expect(built)


def test_a_model_that_reads_itself_may_write_only_what_is_new(built):
    built.manifest.orders(f"{ORDERS_SQL} where id not in (select id from {{{{ this }}}})")
    built.parse()
    built.script(rows=1)
    built.mbplan(f"dbt run {RANGE}")
    expect(built)


def test_a_late_row_is_late_and_no_drift(built):
    built.mbplan(f"dbt run {RANGE}")
    arrive(built, 2)
    expect(built, ["orders late 2-3"])


def test_a_count_that_fails_warns_and_leaves_dbts_status(connected):
    connected.warehouse.execute("create table orders (id int)")
    connected.mbplan(f"dbt run {RANGE}").complains("not counted", "ordered_at")
    assert connected.outcomes() == [(day, "success") for day in range(1, 5)]
