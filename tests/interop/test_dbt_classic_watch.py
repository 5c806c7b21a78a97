"""How a classic incremental model comes to be watched, and what is said of one that cannot be.

The tests go on from one another, since they tell the first minutes with one project.
"""

import shutil

import pytest
from classic_shop import MERGE, REPLACE, ClassicShop, above, differing
from harness import march, pick

BY_CONFIG = ["appended", "merged", "replaced", "dated", "zoned", "hourly", "monthly", "latecomer"]
TIMED = sorted([*BY_CONFIG, "by_meta", "by_yaml", "by_partition"])
REFUSED = ["never_refreshed", "own_test", "timeless", "untimed"]
OWN_TEST = """select * from {{ source('raw', 'appended') }}
{% if adapter.get_relation(this.database, this.schema, this.name) %}
where created_at > (select max(created_at) from {{ this }})
{% endif %}"""


@pytest.fixture(scope="module")
def shop(root, postgres):
    shop = ClassicShop(root, postgres)
    shop.feed("dated", "date")
    shop.feed("zoned", "timestamptz")
    for name in "appended", "dated", "zoned", "latecomer":
        shop.classic(name)
    shop.classic("merged", **MERGE)
    shop.classic("replaced", **REPLACE)
    shop.classic("hourly", batch_size="hour")
    shop.classic("monthly", batch_size="month")
    shop.classic("by_meta", event_time=None, meta={"mbplan": {"event_time": "created_at"}})
    shop.classic("by_yaml", event_time=None)
    shop.classic("by_partition", event_time=None, partition_by={"field": "created_at"})
    shop.classic("untimed", event_time=None)
    shop.classic("timeless", "select id from {source}", above("id"), event_time=None)
    shop.classic("never_refreshed", full_refresh=False)
    shop.plain("own_test", "incremental", OWN_TEST, event_time="created_at")
    shop.plain("copied", "table", "select * from {{ ref('appended') }}")
    shop.declare(models={"by_yaml": {"event_time": "created_at"}})
    shop.sql("insert into raw.monthly values (1, 1, '2025-01-20', '2025-01-20')")
    shop.dbt("run")
    shop.sql("insert into raw.latecomer values (1, 1, '2025-02-26', '2025-02-26')")
    return shop


def reasons(report):
    return dict(pick(report["unwatched"], "model", "reason"))


def test_they_are_unwatched_and_no_gap_at_first(shop):
    report = shop.json("gaps")
    assert sorted(reasons(report)) == sorted(TIMED + REFUSED)
    assert "mbplan diff" in reasons(report)["appended"]
    assert report["gaps"] == []
    assert "15 incremental models are not watched" in shop.mbplan("gaps --verify").stdout


def test_check_lists_every_one_and_leaves_the_ledger_alone(shop):
    before = shop.mbplan("export").stdout
    listed = {each["model"]: each for each in shop.json("check")["incremental"]}
    text = shop.mbplan("check").stdout
    assert sorted(listed) == sorted(TIMED + REFUSED)
    assert sorted(name for name, each in listed.items() if each["comparable"]) == TIMED
    assert not any(each["watched"] for each in listed.values())
    assert listed["merged"]["strategy"] == "merge"
    assert [name for name in listed if name not in text] == []
    assert "created_at, loaded_at" in text
    assert "`untimed: {event_time: created_at}` under `models:` in mbplan.yml" in text
    assert shop.mbplan("export").stdout == before


def test_adopt_watches_only_those_that_it_names(shop):
    shop.mbplan("adopt")
    assert "merged" in reasons(shop.json("gaps"))
    shop.mbplan("adopt --select merged")
    report = shop.json("gaps")
    assert pick(report["checked"], "model") == ["merged"]
    assert "appended" in reasons(report)


def test_the_first_diff_needs_no_manifest_and_watches_the_rest(shop):
    shutil.rmtree(shop.root / "target")
    report = shop.json("diff", code=1)
    batches = dict(pick(report["compared"], "model", "batches"))
    assert batches == dict.fromkeys(TIMED, 8) | {"hourly": 197, "monthly": 2, "latecomer": 11}
    assert pick(report["differences"], "model", "start") == [("latecomer", "2025-02-26T00:00:00Z")]
    assert sorted(reasons(report)) == REFUSED
    assert not (shop.root / "target").exists()
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(*TIMED) == []
    assert shop.json("gaps")["gaps"] == []


def test_diff_says_what_keeps_the_others_unwatched(shop):
    lines = shop.mbplan("diff").output.splitlines()
    said = {name: next(line for line in lines if name in line) for name in REFUSED}
    assert "created_at, loaded_at" in said["untimed"]
    assert "untimed: {event_time: created_at}" in said["untimed"]
    assert "no column of times" in said["timeless"]
    assert "own table" in said["own_test"]
    assert "is_incremental() stays true" in said["never_refreshed"]


@pytest.mark.parametrize(
    ("name", "reason"), [("own_test", "own table"), ("never_refreshed", "is_incremental()")]
)
def test_a_full_refresh_that_reads_its_own_table_is_no_truth(shop, name, reason):
    before = shop.rows(name)
    shop.mbplan(f"diff --select {name}", 3).complains(name, reason)
    shop.mbplan(f"adopt --select {name}")
    shop.sql(f"delete from {name} where id = 30")
    command = f"backfill --select {name} --start 2025-03-01 --end 2025-03-09 --direct --execute"
    shop.mbplan(f"{command} --allow-shrink", 3).complains(name, reason)
    assert len(before - shop.rows(name)) == 1
    shop.sql(f"insert into {name} select * from raw.appended where id = 30")


@pytest.mark.parametrize("name", ["dated", "zoned", "by_meta", "by_yaml", "by_partition"])
def test_a_late_row_is_found_on_its_own_day_in_any_zone_of_the_server(shop, name):
    shop.sql(f"alter database {shop.warehouse.dbname} set timezone = 'Asia/Kathmandu'")
    shop.add(name, 32, 3, "23:59")
    shop.add(name, 52, 5, "00:00")
    report = shop.diff(name, 1)
    assert differing(report) == [3, 5]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []
    shop.diff(name)


@pytest.mark.parametrize(
    ("name", "time", "start", "end"),
    [
        ("hourly", "2025-03-03 14:30", march(3, "14:00"), march(3, "15:00")),
        ("monthly", "2025-01-31 23:59", "2025-01-01T00:00:00Z", "2025-02-01T00:00:00Z"),
    ],
)
def test_batch_size_sets_the_window(shop, name, time, start, end):
    shop.sql(f"insert into raw.{name} values (2, 0, '{time}', '{time}')")
    report = shop.diff(name, 1)
    assert pick(report["differences"], "start", "end") == [(start, end)]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh(name) == []


def test_begin_moves_back_to_a_row_that_is_older_than_all_others(shop):
    shop.sql("insert into raw.replaced values (1, 1, '2025-02-20', '2025-02-20')")
    report = shop.diff("replaced", 1)
    assert pick(report["differences"], "start") == ["2025-02-20T00:00:00Z"]
    shop.follow(report["backfills"])
    assert shop.unlike_full_refresh("replaced") == []
    shop.mbplan("gaps --select replaced")


def test_the_watch_goes_with_an_export(shop):
    shop.add("appended", 42, 4)
    shop.diff("appended", 1)
    before = shop.json("gaps", code=1)
    shop.write("../history.jsonl", shop.mbplan("export").stdout)
    shop.mbplan("import ../history.jsonl --ledger ../other.db")
    after = shop.json("gaps --ledger ../other.db", code=1)
    assert pick(after["gaps"], "model", "kind", "start") == [("appended", "differs", march(4))]
    assert pick(after["checked"], "model", "by") == pick(before["checked"], "model", "by")


@pytest.mark.parametrize("flags", ["", "--verify", "--format markdown", "--format html"])
def test_a_report_with_a_diff_starts_to_watch(shop, flags, tmp_path):
    shop.sql("delete from appended where id = 42")
    report = shop.mbplan(f"report --diff 10m --ledger {tmp_path}/new.db {flags}", 1).stdout
    assert "appended" in report
    assert "--direct" in report
    gaps = shop.json(f"gaps --ledger {tmp_path}/new.db", code=1)["gaps"]
    assert pick(gaps, "model", "kind", "start") == [("appended", "differs", march(4))]


def test_a_report_in_json_has_the_diffs_gap_and_the_unwatched(shop, tmp_path):
    report = shop.json(f"report --diff 10m --verify --ledger {tmp_path}/new.db", code=1)
    assert pick(report["gaps"], "model", "start") == [("appended", march(4))]
    assert sorted(reasons(report)) == REFUSED


def test_one_command_repairs_all_that_need_no_decision(shop):
    selected = "appended merged dated"
    shop.add("merged", 22, 2)
    shop.add("merged", 62, 6)
    shop.sql("delete from raw.dated where id = 30")
    history = shop.rows("dated")
    report = shop.diff(selected, 1)
    assert pick(report["backfills"], "model", "batches") == [("appended", 1), ("merged", 2)]
    assert "add --direct and --execute" in shop.mbplan("backfill --select merged").stdout
    lines = shop.mbplan(f"diff --select {selected}", 1).stdout.splitlines()
    shop.shell(lines[lines.index("To repair all that need no decision, parents first:") + 1])
    assert shop.unlike_full_refresh(*selected.split()) == ["dated"]
    assert shop.rows("dated") == history


@pytest.mark.parametrize(("name", "has_manifest"), [("zoned", False), ("hourly", True)])
def test_a_model_whose_file_is_gone_is_watched_no_longer(shop, name, has_manifest):
    if has_manifest:
        shop.dbt("parse")
    (shop.root / "models" / f"{name}.sql").unlink()
    report = shop.json("diff" if has_manifest else "gaps", code=1)
    assert "merged" in pick(report["checked"], "model")
    assert name not in pick(report["checked"] + report["unwatched"], "model")
