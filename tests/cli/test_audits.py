"""Audits, which judge a batch's rows before anyone else sees them."""

import pytest
from gate import Gate
from harness import ORDERS_SQL, between, days, march, order_ids, pick
from postgres_proxy import proxy_for

CHILD_SQL = "select * from {{ ref('orders') }}"
NOT_NULL = {"not_null": ["id", "total"]}
NEGATIVE = {"name": "negative", "sql": "select * from {{ this }} where total < 0"}
WARNS = {**NEGATIVE, "severity": "warn"}
MAKE_NEGATIVE = "update raw.orders set total = -1 where id = 31"
FOUR_DAYS = f"run {between(1, 5)}"

# An audit, a change to the source that spoils 3 March, and what the audit says of it.
KINDS = {
    "not_null": (
        NOT_NULL,
        "update raw.orders set total = null where id in (30, 31)",
        "audit not_null(id, total) found 2 rows with a NULL",
    ),
    "unique": (
        {"unique": "id"},
        "update raw.orders set id = 30 where id = 31",
        "audit unique(id) found 1 value that repeats",
    ),
    "min_rows": (
        {"min_rows": 2, "name": "enough"},
        "delete from raw.orders where id = 31",
        "audit enough found 1 row, and wants 2",
    ),
    "sql": (NEGATIVE, MAKE_NEGATIVE, "audit negative found 1 row"),
}
each_kind = pytest.mark.parametrize(("audit", "spoil", "finding"), KINDS.values(), ids=KINDS)


def contents(project, table="orders"):
    return project.warehouse.query(f"select id, total from {table} order by id")


def unbuilt(run):
    """The model, day and status of each batch that was not a success."""
    batches = pick(run["batches"], "model", "label", "status")
    return [(m, int(label[8:10]), status) for m, label, status in batches if status != "success"]


def build(project, *audits, **settings):
    project.load(1, 5)
    project.orders(audits=list(audits), **settings)
    project.mbplan("run")


@each_kind
def test_a_batch_that_fails_keeps_its_rows_and_holds_its_children(project, audit, spoil, finding):
    project.model("child", CHILD_SQL)
    build(project, audit)
    before = contents(project)
    project.warehouse.execute(spoil)
    run = project.json(f"{FOUR_DAYS} --allow-shrink", code=1)
    assert unbuilt(run) == [("orders", 3, "failed"), ("child", 3, "skipped")]
    assert f"{finding}; nothing was written" in pick(run["batches"], "error")
    assert contents(project) == contents(project, "child") == before
    assert project.warehouse.tables() == ["child", "orders"]
    assert finding in " ".join(project.mbplan("gaps", code=1).stdout.split())


@each_kind
def test_of_batches_built_together_only_the_guilty_one_fails(project, audit, spoil, finding):
    project.load(1, 4)
    project.orders(audits=[audit])
    project.warehouse.execute(spoil)
    run = project.json(f"{FOUR_DAYS} --coalesce 4", code=1)
    assert unbuilt(run) == [("orders", 3, "failed")]
    assert run["batches"][2]["error"].startswith(finding)
    assert project.warehouse.ids("orders") == order_ids(1, 2) + order_ids(4, 4)


def test_the_proposal_ends_the_gap_once_the_source_is_mended(project):
    project.load(1, 5)
    project.orders(audits=[NEGATIVE])
    project.warehouse.execute(MAKE_NEGATIVE)
    project.mbplan("run", code=1)
    (command,) = pick(project.assert_gaps([("failed", 3, 4)])["backfills"], "command")
    project.warehouse.execute("update raw.orders set total = 3 where id = 31")
    project.paste(command)
    project.assert_gaps([])
    assert project.warehouse.ids("orders") == order_ids(1, 5)


def test_an_error_names_every_audit_that_failed_and_none_that_warns(local):
    local.load(3, 3)
    local.orders(audits=[{"min_rows": 3}, WARNS, NOT_NULL, {"unique": "total"}])
    local.warehouse.execute("update raw.orders set total = -1")
    assert pick(local.json(f"run {between(3, 4)}", code=1)["batches"], "error") == [
        "audit min_rows found 2 rows, and wants 3; "
        "audit unique(total) found 1 value that repeats; nothing was written"
    ]


def test_a_list_of_columns_is_one_key_and_rows_without_any_are_skipped(project):
    keys = {1: [(1, 1), (1, 2), (2, 1)], 2: [(None, None)] * 2, 3: [(1, None)] * 2}
    rows = [(*key, f"2025-03-0{day} 12:00:00") for day in keys for key in keys[day]]
    project.warehouse.insert("raw.orders", rows)
    project.orders(audits=[{"unique": ["id", "total"]}])
    assert unbuilt(project.json(f"run {between(1, 4)}", code=1)) == [("orders", 3, "failed")]


def test_a_key_may_come_again_in_another_batch(project):
    project.load(1, 4)
    audits = [{"unique": "id"}, {"name": "two", "sql": "select 1 from {{ this }} limit 1 offset 2"}]
    project.orders(ORDERS_SQL.replace("id,", "id % 10 as id,"), audits=audits)
    assert unbuilt(project.json(f"{FOUR_DAYS} --coalesce 4")) == []


def test_hundreds_of_batches_built_together_are_each_judged(project):
    hours = [f"2025-03-{1 + hour // 24:02} {hour % 24:02}:30:00" for hour in range(240)]
    project.warehouse.insert("raw.orders", [(n, n, at) for n, at in enumerate(hours) if n != 100])
    project.warehouse.execute("update raw.orders set total = -1 where id in (0, 99, 239)")
    project.warehouse.insert("raw.orders", [(200, 0, hours[200])])
    warning = [{**audit, "severity": "warn"} for audit in ({"min_rows": 1}, {"unique": "id"})]
    many = [{**WARNS, "name": f"n{number}"} for number in range(4)]
    project.now = march(11, "00:30")
    command = f"run {between(1, 11)} --coalesce 240"
    project.orders(batch_size="hour", audits=warning + many)
    warnings = [batch.get("warning") for batch in project.json(command)["batches"]]
    negative = "; ".join(f"audit n{number} found 1 row" for number in range(4))
    assert {hour: text for hour, text in enumerate(warnings) if text} == {
        0: negative,
        99: negative,
        100: "audit min_rows found 0 rows, and wants 1",
        200: "audit unique(id) found 1 value that repeats",
        239: negative,
    }
    project.orders(batch_size="hour", audits=[{"unique": "id"}])
    statuses = pick(project.json(command, code=1)["batches"], "status")
    assert [hour for hour, status in enumerate(statuses) if status != "success"] == [200]


def test_min_rows_skips_the_open_batch_and_days_off(project):
    """1 and 2 March are a weekend."""
    project.load(3, 3)
    calendar = {"days": ["mon", "tue", "wed", "thu", "fri"]}
    project.orders(audits=[{"min_rows": 1}], calendar=calendar)
    run = project.json("run --coalesce 5", code=1)
    assert pick(run["batches"], "label") == days(1, 5)
    assert unbuilt(run) == [("orders", 4, "failed")]


def test_an_audit_sees_neither_stray_rows_nor_those_of_other_batches(project):
    build(project)
    project.warehouse.execute("update orders set total = -1")
    project.orders(f"{ORDERS_SQL} union all select 1, -1, '2025-03-20 12:00:00'", audits=[NEGATIVE])
    assert unbuilt(project.json(f"run {between(3, 4)}")) == []


@pytest.mark.parametrize(("render", "code"), [("", 0), (".render()", 1)])
def test_an_audit_reads_the_batch_of_a_source_unless_it_is_rendered(project, render, code):
    source = f"{{{{ source('raw', 'orders'){render} }}}}"
    lost = f"select id from {source} except select o.id from {{{{ this }}}} as o"
    project.load(1, 4)
    project.orders(audits=[{"name": "lost", "sql": lost}])
    run = project.json(f"{FOUR_DAYS} --coalesce 4", code=code)
    assert len(unbuilt(run)) == 4 * code


def test_a_model_that_an_audit_names_is_built_first(project):
    unknown = "select * from {{ this }} where id not in (select id from {{ ref('zones') }})"
    project.model("zones", ORDERS_SQL)
    project.orders(audits=[{"name": "unknown", "sql": unknown}])
    project.load(1, 5)
    assert pick(project.json("run")["batches"], "model") == ["zones"] * 5 + ["orders"] * 5


def test_no_reader_sees_the_rows_that_an_audit_is_judging(served):
    gate = Gate(served.warehouse)
    build(served, {"name": "slow", "sql": "select * from {{ this }} where total < 0 and gate(7)"})
    before = contents(served)
    served.warehouse.execute(MAKE_NEGATIVE)
    gate.shut(7)
    with served.background(f"run {between(3, 4)}") as run:
        gate.wait_for(7)
        assert contents(served) == before
        gate.open(7)
        assert "audit slow found 1 row" in run.finish(1).output
    assert contents(served) == before


def test_audits_cost_a_batch_one_query_and_a_model_without_them_none(served):
    def sent_for(**settings):
        served.orders(**settings)
        with proxy_for(served.warehouse) as proxy:
            served.config["targets"]["dev"]["port"] = proxy.port
            served.configure()
            served.mbplan(f"{FOUR_DAYS} --threads 1")
            served.mbplan("gaps --verify")
        return proxy.sent

    build(served)
    plain, audited = sent_for(), sent_for(audits=[NOT_NULL, NEGATIVE, {"min_rows": 1}])
    assert b"mbplan_faults" not in plain
    assert b"mbplan_batch" not in plain
    assert plain.count(b"COMMIT") == audited.count(b"COMMIT")
    # The fifth query is that of --verify, for the batch that was built before the audits came.
    assert audited.count(b"SELECT -400000000 - ") == 5


def test_a_failure_stops_the_switch_of_a_full_refresh(project):
    project.model("child", CHILD_SQL)
    build(project, NEGATIVE)
    before, history = contents(project), project.attempts()
    project.warehouse.execute(MAKE_NEGATIVE)
    run = project.json("run --full-refresh --coalesce 5", code=1)
    assert [batch for batch in unbuilt(run) if batch[2] != "skipped"] == [("orders", 3, "failed")]
    assert contents(project) == contents(project, "child") == before
    assert project.warehouse.tables() == ["child", "orders"]
    assert project.attempts() == history


def test_a_full_refresh_is_judged_by_its_new_rows_and_columns(project):
    build(project)
    project.warehouse.execute("update orders set total = -1")
    project.orders(
        ORDERS_SQL.replace("id,", "id, 1 as tax,"), audits=[NEGATIVE, {"not_null": "tax"}]
    )
    assert unbuilt(project.json("run --full-refresh")) == []


def test_a_post_hook_comes_after_the_audits(project):
    build(project, NEGATIVE, post_hook="update {{ this }} set total = -1")
    assert project.warehouse.column("select distinct total from orders") == [-1]
    project.assert_gaps([], flags="--verify")


@pytest.fixture
def warned(project):
    project.load(1, 5)
    project.warehouse.execute(MAKE_NEGATIVE)
    project.orders(audits=[WARNS])
    project.model("child", CHILD_SQL)
    project.mbplan("run --coalesce 5").complains("2025-03-03", "audit negative found 1 row")
    return project


def test_a_warning_is_a_notice_until_a_rebuild_passes(warned):
    assert warned.warehouse.ids("child where total < 0") == [31]
    warned.assert_gaps([], [("audit", 3, 4)])
    assert "audit negative found 1 row" in warned.mbplan("history orders").stdout
    warned.mbplan(FOUR_DAYS)
    warned.assert_gaps([], [("audit", 3, 4)], flags="--verify")
    warned.warehouse.execute("update raw.orders set total = 3 where id = 31")
    warned.mbplan(FOUR_DAYS)
    warned.assert_gaps([])


def test_a_full_refresh_moves_the_warning_to_where_it_finds_fault(warned):
    warned.warehouse.execute("update raw.orders set total = -total where id in (20, 31)")
    warned.mbplan("run --full-refresh --coalesce 5")
    warned.assert_gaps([], [("audit", 2, 3)])


def test_a_warning_outlasts_a_diff_and_a_move_to_another_ledger(warned):
    assert pick(warned.json("diff")["gaps"], "kind") == []
    warned.assert_gaps([], [("audit", 3, 4)])
    warned.write("dump.jsonl", warned.mbplan("export").stdout)
    warned.mbplan("import dump.jsonl --ledger other.db")
    # The batches are still known to have passed, so this is not looked for.
    warned.warehouse.execute("update orders set total = -1")
    warned.assert_gaps([], [("audit", 3, 4)], flags="--ledger other.db --verify")


def test_a_warning_goes_with_its_audit(warned):
    warned.orders()
    warned.assert_gaps([], flags="--verify")
    warned.assert_gaps([])


def run_script(project, flags):
    return project.warehouse.run_script(project.mbplan(f"plan {flags} --format sql").stdout)


@each_kind
@pytest.mark.parametrize("flags", [between(3, 4), "--full-refresh"])
def test_a_script_fails_before_it_commits(project, flags, audit, spoil, finding):
    build(project, audit)
    before = contents(project)
    passed = run_script(project, flags)
    assert passed.returncode == 0, passed.stderr
    project.warehouse.execute(spoil)
    failed = run_script(project, flags)
    assert failed.returncode != 0
    assert f"orders 2025-03-03: {finding.partition(' found')[0]} finds" in failed.stderr
    assert (contents(project), project.warehouse.tables()) == (before, ["orders"])


def test_a_script_shows_a_warning_and_asks_no_rows_of_the_open_batch(project):
    project.load(1, 4)
    project.orders(audits=[{**WARNS, "name": "it's {message}; --"}, {"min_rows": 2}])
    project.warehouse.execute(MAKE_NEGATIVE)
    client = run_script(project, "")
    assert client.returncode == 0, client.stderr
    assert "2025-03-03: audit it's {message}; -- finds this many faults: 1" in client.stdout
    assert project.warehouse.ids("orders") == order_ids(1, 4)


def test_a_script_audits_a_model_that_reads_its_own_table(project):
    build(project)
    before = contents(project)
    project.orders(f"{ORDERS_SQL} where exists (select 1 from {{{{ this }}}})", audits=[NEGATIVE])
    project.warehouse.execute(MAKE_NEGATIVE)
    assert "audit negative" in run_script(project, between(3, 4)).stderr
    assert contents(project) == before


def test_a_script_that_fails_builds_no_child_from_the_rows_that_were_kept_out(project):
    project.model("child", CHILD_SQL)
    build(project, NEGATIVE)
    project.warehouse.execute(MAKE_NEGATIVE)
    assert run_script(project, between(1, 5)).returncode != 0
    assert project.warehouse.ids("child where total >= 0") == order_ids(1, 5)
