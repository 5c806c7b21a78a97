"""What a diff found, as the other commands show it and as the ledger carries it."""

import csv
import io

import pytest
from diffs import correct, diff, last_compared, repair, tally
from harness import ORDERS_SQL, between, march, pick
from stories import build, copy_in, expect, spans, states
from test_old_ledgers import query, restore

DETAIL = "1 row differs in total"
EXTENT = "4 of 9 batches, between 5 hours ago and 2 hours ago"
COMPARED = {"batches": 4, "of": 9, "oldest": march(10, "13:00"), "latest": march(10, "16:00")}


@pytest.fixture
def found(local):
    """Two diffs have compared the 1st to the 4th, and the 3rd differs. None has seen `twin`."""
    local.model("twin", ORDERS_SQL)
    build(local)
    correct(local, "id = 31")
    local.mbplan(f"diff --select orders {between(1, 3)}")
    local.mbplan(f"diff --select orders {between(3, 5)}", code=1, now=march(10, "16:00"))
    local.now = march(10, "18:00")
    return local


def report(project, form):
    return project.mbplan(f"report --peek --format {form}", code=1).stdout


def test_before_any_diff_nothing_claims_a_comparison(local):
    build(local)
    never = {"batches": 0, "of": 9, "oldest": None, "latest": None}
    assert local.json("history orders")["compared"] == never
    assert pick(local.json("status")["models"], "compared") == [never]
    assert "values never compared (mbplan diff)" in local.mbplan("gaps --verify").stdout


def test_status(found):
    text = found.mbplan("status").stdout
    assert "orders  ==X======~  1 gap" in text
    assert "X differs" in text
    assert f"orders: {EXTENT}." in text
    assert "twin: never." in text
    orders, twin = found.json("status")["models"]
    assert (orders["counts"]["differs"], orders["compared"]) == (1, COMPARED)
    assert twin["compared"]["batches"] == 0


def test_history(found):
    text = found.mbplan("history orders").stdout
    assert DETAIL in text
    assert f"Compared with a rebuild: {EXTENT}." in text
    assert found.json("history orders")["compared"] == COMPARED
    assert states(found)[:3] == ["done 1-3", "differs 3-4", "done 4-10"]


def test_gaps_says_how_far_its_verdict_rests_on_values(found):
    checked = found.json("gaps", code=1)["checked"]
    assert pick(checked, "model", "by") == [("orders", "diff"), ("twin", "ledger")]
    assert pick(checked[:1], "partial", "compared") == [(True, COMPARED)]
    repair(found, expect(found, ["orders differs 3-4"]))
    assert "values compared with a rebuild in 4 of 18 batches" in found.mbplan("gaps").stdout


@pytest.mark.parametrize("form", ["text", "markdown", "html"])
def test_a_report_for_people(found, form):
    text = report(found, form)
    for words in "differs", DETAIL, "Compared with a rebuild", EXTENT, "never":
        assert words in text


def test_the_report_as_json(found):
    document = found.json("report", code=1)
    assert pick(document["gaps"], "kind", "detail") == [("differs", DETAIL)]
    assert document["checked"][0]["compared"] == COMPARED
    document = found.json("report --diff 1h --select orders", code=1)
    assert tally(document) == {"batches": 9, "equal": 8}
    assert spans(document["differences"]) == ["orders 3-4"]


def test_the_report_as_csv(found):
    lines = list(csv.DictReader(io.StringIO(report(found, "csv"))))
    assert pick(lines, "model", "kind", "status", "start", "end", "batches", "detail") == [
        ("orders", "differs", "new", march(3), march(4), "1", DETAIL),
        ("orders", "", "compared", march(1), march(5), "4", EXTENT),
    ]


def test_the_metrics(found):
    lines = report(found, "prometheus").splitlines()
    orders, twin = (f'target="dev",model="{name}"' for name in ("orders", "twin"))
    for sample in [
        f'gap_batches{{{orders},kind="differs"}} 1',
        f'gap_batches{{{twin},kind="differs"}} 0',
        f"ended_batches{{{orders}}} 9",
        f"compared_batches{{{orders}}} 4",
        f"compared_batches{{{twin}}} 0",
        f"oldest_comparison_timestamp_seconds{{{orders}}} 1741611600",
        f"latest_comparison_timestamp_seconds{{{orders}}} 1741622400",
        f"latest_comparison_timestamp_seconds{{{twin}}} 0",
    ]:
        assert f"mbplan_{sample}" in lines


def test_a_repaired_difference_is_news(found):
    repair(found, found.json("report", code=1))
    assert spans(found.json("report")["repaired"]) == ["orders 3-4"]


def test_the_views_of_the_ledger(found):
    found.record("orders", 5, 6, "stale")
    found.mbplan("diff --select orders", code=1)
    differs = "select model from coverage where state = 'differs'"
    assert query(found.ledger, differs) == [{"model": "orders"}]
    proofs = "select status, rows from attempts where origin = 'diff'"
    assert query(found.ledger, proofs) == [{"status": "success", "rows": 2}]


def test_an_export_restores_all_that_diffs_found(local):
    luck = "case when total = 5 then random() end"
    known = "{{ source('raw', 'gone') }}"
    local.source("gone", "id integer", on_shrink="keep")
    local.orders(
        f"select *, {luck} as luck from ({ORDERS_SQL}) where id not in (select id from {known})"
    )
    build(local)
    local.warehouse.insert("raw.gone", [(71,)])
    repair(local, diff(local, ["orders differs 5-6"], ["orders shrunk 7-8"]))
    correct(local, "id = 31")
    local.record("orders", 2, 3, "stale")
    verdict = ["orders differs 3-4"], ["orders unstable 5-6", "orders shrunk 7-8"]
    diff(local, *verdict)
    statuses = {entry["status"] for entry in local.attempts() if entry["origin"] == "diff"}
    assert statuses == {"success", "differs", "kept", "checksums", "unstable"}

    exported, gaps = local.mbplan("export").stdout, local.json("gaps", code=1)
    local.ledger.unlink()
    local.mbplan("import", stdin=exported)
    assert local.mbplan("export").stdout == exported
    assert local.json("gaps", code=1) == gaps
    assert local.json("import", stdin=exported)["added"] == 0
    diff(local, *verdict)


def test_the_turns_go_on_in_a_ledger_that_was_imported(found):
    exported = found.mbplan("export").stdout
    found.ledger.unlink()
    found.mbplan("import", stdin=exported)
    found.mbplan("diff --select orders --max-batches 2", code=1)
    assert last_compared(found) == [5, 6]


def test_a_ledger_of_format_1_takes_a_diff(root, sqlite):
    project, _ = restore(root, "format_1")
    project.warehouse = sqlite
    assert project.json("history orders")["compared"]["batches"] == 0
    sqlite.execute(
        "create table raw.orders (id integer, total integer, created_at timestamp);"
        "create table orders (id integer, total integer, ordered_at timestamp)"
    )
    project.load(1, 9)
    copy_in(project)
    correct(project, "id = 21")
    before = project.attempts()
    result = project.json(f"diff --select orders {between(1, 5)}", code=1)
    assert spans(result["differences"]) == ["orders 2-3"]
    assert states(project)[:2] == ["done 1-2", "differs 2-3"]
    after = project.attempts()
    assert all(entry in after for entry in before)
