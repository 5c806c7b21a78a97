"""A classic incremental table may hold rows that nothing can derive again."""

import pytest
from classic_shop import MERGE, ClassicShop, above, at, differing
from harness import between, pick

LOSSES = {
    "versions": f"update raw.{{}} set total = 99, loaded_at = '{at(9, '05:00')}' where id = 30",
    "expired": f"delete from raw.{{}} where created_at < '{at(4, '12:00')}'",
    "emptied": "truncate raw.{}",
}
POLICIES = "ask", "keep", "follow"
NAMES = [f"{loss}_{policy}" for loss in LOSSES for policy in POLICIES]
COMMANDS = [
    "backfill --execute",
    "backfill --execute --verify",
    "backfill --execute --outdated",
    f"backfill --execute {between(1, 10)}",
    f"backfill --execute {between(3, 4)}",
    f"backfill --execute {between(1, 10)} --only-gaps",
    f"run {between(1, 10)}",
    "run --catchup",
    "run",
]


@pytest.fixture(scope="module")
def shop(root, postgres):
    shop = ClassicShop(root, postgres)
    for name in NAMES:
        shop.classic(name, newer=above("loaded_at"), meta={"mbplan": {"on_shrink": policy(name)}})
    shop.classic("expired_before", **MERGE)
    shop.classic("kept_and_late", meta={"mbplan": {"on_shrink": "keep"}})
    shop.microbatch("parent")
    shop.classic("log", newer=above("loaded_at"), parent="parent")
    shop.shell("mbplan dbt run")
    shop.sql(LOSSES["expired"].format("expired_before"))
    shop.mbplan("diff")
    for name in NAMES:
        shop.sql(LOSSES[name.split("_")[0]].format(name))
    shop.shell("mbplan dbt run")
    shop.before = {name: shop.rows(name) for name in NAMES}
    return shop


def policy(name):
    return name.split("_")[1]


def run_all(shop, names):
    """Whatever each command makes of it: the rows are what matters."""
    for command in COMMANDS:
        call = f"mbplan --now {shop.now} {command} --direct --select {' '.join(names)}"
        shop.spawn(["sh", "-c", f"{call} || [ $? = 1 ] || [ $? = 3 ]"])


def test_the_proposal_says_that_it_may_be_history(shop):
    report = shop.diff("versions_ask", 1)
    assert (differing(report), report["backfills"]) == ([3], [])
    (decision,) = report["decisions"]
    assert "history" in decision["why"]
    assert "--allow-shrink" in decision["command"]
    text = shop.mbplan("gaps --select versions_ask", 1).stdout
    assert "history" in text
    assert "dbt run --full-refresh --select versions_ask" in text


def test_what_is_kept_is_no_gap(shop):
    report = shop.diff("versions_keep")
    assert (report["gaps"], report["compared"][0]["left_out"]) == ([], 1)
    shop.mbplan("gaps --verify --select versions_keep")


@pytest.mark.parametrize("name", [f"expired_{each}" for each in [*POLICIES, "before"]])
def test_days_that_the_source_has_expired_are_no_gap(shop, name):
    report = shop.diff(name)
    assert (report["gaps"], report["compared"][0]["left_out"]) == ([], 4)
    assert shop.json(f"gaps --verify --select {name}")["backfills"] == []


@pytest.mark.parametrize("name", [f"emptied_{each}" for each in POLICIES])
def test_nothing_is_proposed_while_the_source_is_empty(shop, name):
    for report in shop.diff(name), shop.json(f"gaps --verify --select {name}"):
        assert report["backfills"] + report["decisions"] == []
        assert pick(report["notices"], "kind") == ["shrunk"]


def test_no_command_loses_a_row_unless_it_may(shop):
    names = [name for name in NAMES if name != "versions_follow"]
    run_all(shop, names)
    assert [name for name in names if shop.rows(name) != shop.before[name]] == []


def test_a_repair_that_mbplan_chooses_keeps_what_has_expired_even_if_it_may_shrink(shop):
    names = [name for name in NAMES if name.startswith("expired")]
    for name in names:
        shop.add(name, 62, 6)
    shop.diff(" ".join(names), 1)
    shop.repair(" ".join(names), "--allow-shrink")
    for name in names:
        assert shop.warehouse.ids(name) == sorted([62, *(row[0] for row in shop.before[name])])


def test_a_range_that_may_shrink_gives_up_expired_days(shop):
    shop.repair("expired_ask", f"{between(1, 5)} --allow-shrink")
    assert shop.unlike_full_refresh("expired_ask") == []


def test_follow_repairs_it_like_any_other(shop):
    report = shop.diff("versions_follow", 1)
    assert report["decisions"] == []
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh("versions_follow") == []


def test_a_late_row_beside_kept_history_does_not_cost_it(shop):
    shop.sql("delete from raw.kept_and_late where id = 30")
    shop.add("kept_and_late", 32, 3)
    shop.add("kept_and_late", 52, 5)
    report = shop.diff("kept_and_late", 1)
    shop.follow(report["backfills"] + report["decisions"])
    assert {30, 52} <= set(shop.warehouse.ids("kept_and_late"))
    shop.mbplan("gaps --select kept_and_late")


def test_leave_to_shrink_a_parent_is_none_for_its_childs_history(shop):
    shop.sql(f"insert into log values (30, 0, '{at(3, '01:00')}', '{at(3, '00:30')}')")
    shop.sql("delete from raw.parent where id = 31")
    before = shop.rows("log")
    shop.mbplan("gaps --verify --select parent", 1)
    shop.repair("parent", "--children --allow-shrink").complains("log", "history")
    assert shop.unlike_full_refresh("parent") == []
    assert shop.rows("log") == before
    shop.follow(shop.json("gaps --select log", code=1)["decisions"])
    assert shop.unlike_full_refresh("log") == []
    assert pick(shop.json("gaps --select parent+")["gaps"], "model") == []
