"""The nightly report: what is news, and its formats."""

import csv
import io
import json
import shlex

import pytest
from harness import march, pick


@pytest.fixture
def gappy(tracked):
    """`clicks` lacks 3 and 4 March."""
    tracked.record("clicks", 1, 3)
    return tracked


def news(project, flags="", code=1, now=None):
    """The gaps as (first day, end day, new), and the repairs as (first day, end day)."""
    report = project.json(f"report {flags}", code=code, now=now)
    return (
        [(int(g["start"][8:10]), int(g["end"][8:10]), g["new"]) for g in report["gaps"]],
        [(int(r["start"][8:10]), int(r["end"][8:10])) for r in report["repaired"]],
    )


def import_lines(project, *lines):
    project.mbplan("import", stdin="".join(f"{json.dumps(line)}\n" for line in lines))


def test_a_gap_is_new_then_open_then_grown_then_repaired(gappy):
    assert "missing (new)" in gappy.mbplan("report", 1).stdout
    assert news(gappy) == ([(3, 5, False)], [])
    assert "(open for 3 h" in gappy.mbplan("report", 1, march(5, "15:00")).stdout
    gappy.now = march(7, "11:58")
    assert "missing (grew, open for 2 days)" in gappy.mbplan("report --peek", 1).stdout
    report = gappy.json("report", code=1)
    assert pick(report["gaps"], "new", "first_reported") == [(True, march(5, "12:00"))]
    assert report["previous"] == march(5, "15:00")

    gappy.record("clicks", 4, 5)
    assert news(gappy) == ([(3, 4, False), (5, 7, False)], [(4, 5)])
    gappy.record("clicks", 1, 7)
    assert gappy.mbplan("report").stdout.startswith("No gaps in 1 model on default; 2 repaired\n")
    assert news(gappy, code=0) == ([], [])


def test_a_gap_that_changes_its_kind_is_still_open(gappy):
    news(gappy)
    gappy.record("clicks", 3, 5, "failed")
    assert news(gappy) == ([(3, 5, False)], [])


def test_accepted_is_not_repaired(gappy):
    news(gappy)
    gappy.record("clicks", 3, 5, "accepted", "--reason closed")
    assert news(gappy, code=0) == ([], [])


@pytest.mark.parametrize(
    "setting",
    [
        {"begin": "2025-03-05"},
        {"frozen_before": "2025-03-05"},
        {"end": "2025-03-03"},
        {"grace": "9 days"},
    ],
)
def test_aged_out_is_not_repaired(gappy, setting):
    news(gappy)
    gappy.track("clicks", **setting)
    assert news(gappy, code=0) == ([], [])


def test_a_longer_lookback_repairs_nothing(tracked):
    tracked.record("clicks", 1, 2, flags="--as-of 2025-03-01T06")
    tracked.record("clicks", 2, 5)
    assert news(tracked) == ([(1, 2, True)], [])
    tracked.track("clicks", lookback=9)
    assert news(tracked, code=0) == ([], [])


def test_a_selection_leaves_the_news_of_other_models(gappy):
    gappy.track("views")
    assert news(gappy, "--select views") == ([(1, 5, True)], [])
    assert news(gappy) == ([(3, 5, True), (1, 5, False)], [])
    gappy.record("clicks", 3, 5)
    assert news(gappy, "--select views") == ([(1, 5, False)], [])
    assert news(gappy) == ([(1, 5, False)], [(3, 5)])


def test_targets_are_apart(tracked):
    tracked.configure(targets={name: {"type": "sqlite", "path": "w.db"} for name in "ab"})
    assert news(tracked, "--target a") == news(tracked, "--target b") == ([(1, 5, True)], [])


def test_peek_writes_nothing(tracked):
    before = tracked.snapshot()
    assert news(tracked, "--peek") == ([(1, 5, True)], [])
    assert tracked.snapshot() == before


@pytest.mark.parametrize("order", [1, -1])
def test_the_last_report_survives_an_export(gappy, order):
    exports = []
    for day in 5, 6:
        gappy.now = march(day, "12:00")
        news(gappy)
        exports.append(gappy.mbplan("export").stdout)
    for export in exports[::order]:
        gappy.mbplan("import --ledger other.db", stdin=export)
    assert news(gappy, "--ledger other.db") == ([(3, 6, False)], [])


def test_the_command_repairs_what_verify_found(local):
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.execute("delete from orders where total = 2")
    assert "Not verified" in local.mbplan("report").stdout
    text = local.mbplan("report --verify", 1).stdout
    assert "drifted (new)  2025-03-02, 1 batch" in text
    assert "Verified 1 of 1 model against the warehouse." in text
    local.paste(next(line for line in text.splitlines() if "mbplan backfill" in line))
    assert news(local, "--verify", code=0) == ([], [(2, 3)])


def test_the_report_goes_out_when_verify_fails(local):
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.execute("drop table raw.orders")
    text = local.mbplan("report --verify", 3).stdout
    assert text.startswith("No gaps in 1 model on dev; verification failed\n")
    assert "orders was not verified: " in text
    metrics = local.mbplan("report --verify --format prometheus", 3).stdout
    assert 'mbplan_verify_success{target="dev"} 0\n' in metrics


def test_the_estimate_comes_from_history(local):
    line = {"model": "orders", "status": "success", "as_of": march(3)}
    import_lines(local, {**line, "start": march(1), "end": march(2)})
    assert pick(local.json("report", code=1)["backfills"], "estimated_seconds") == [None]
    import_lines(local, {**line, "start": march(2), "end": march(3), "duration": 156})
    assert pick(local.json("report", code=1)["backfills"], "estimated_seconds") == [312]
    assert "2 batches (about 5 min 12 s):" in local.mbplan("report", 1).stdout


def test_advice(local):
    local.load(1, 20)
    local.now = march(20, "12:00")
    local.mbplan("run")
    local.load(16, 18)
    advice = (
        "rows arrived up to 4 days late in 3 of the last 19 batches; "
        "lookback 4 would have caught them"
    )
    assert local.json("report --verify", code=1)["advice"] == [
        {"model": "orders", "detail": advice}
    ]
    assert f"Advice\n  orders  {advice}\n" in local.mbplan("report", 1).stdout


def test_output_replaces_the_file_whole(gappy):
    path = gappy.write("out/gaps.prom", "old")
    with path.open() as reader:
        assert gappy.mbplan("report --output out/gaps.prom", 1).stdout == ""
        assert reader.read() == "old"
    assert list(path.parent.iterdir()) == [path]
    labels = 'target="default",model="clicks"'
    assert [line for line in path.read_text().splitlines() if line[0] != "#"][:14] == [
        'mbplan_report_timestamp_seconds{target="default"} 1741176000',
        f"mbplan_gaps{{{labels}}} 1",
        f"mbplan_new_gaps{{{labels}}} 1",
        f"mbplan_oldest_gap_age_seconds{{{labels}}} 216000",
        f"mbplan_notices{{{labels}}} 0",
        f"mbplan_ended_batches{{{labels}}} 4",
        f"mbplan_compared_batches{{{labels}}} 0",
        f"mbplan_oldest_comparison_timestamp_seconds{{{labels}}} 0",
        f"mbplan_latest_comparison_timestamp_seconds{{{labels}}} 0",
        f"mbplan_waiting_batches{{{labels}}} 0",
        f"mbplan_audit_warning_batches{{{labels}}} 0",
        f"mbplan_low_volume_batches{{{labels}}} 0",
        f'mbplan_gap_batches{{{labels},kind="missing"}} 2',
        f'mbplan_gap_batches{{{labels},kind="failed"}} 0',
    ]


@pytest.mark.parametrize("name", ["nowhere/report.md", ".mbplan", ".mbplan/ledger.db"])
def test_a_report_that_was_not_written_is_not_remembered(gappy, name):
    gappy.mbplan(f"report --output {name}", 3).complains(name)
    assert news(gappy) == ([(3, 5, True)], [])


def test_csv_has_the_remedy_that_works(gappy):
    news(gappy)
    gappy.record("clicks", 4, 5)
    assert gappy.mbplan("report --format csv", 1).stdout.splitlines() == [
        "model,kind,status,start,end,last_batch,batches,first_reported,detail,command",
        f"clicks,missing,open,{march(3)},{march(4)},2025-03-03,1,{march(5, '12:00')},never built,"
        "mbplan record clicks --start 2025-03-03 --end 2025-03-04 --status success "
        "--target default",
        f"clicks,,repaired,{march(4)},{march(5)},2025-03-04,1,,,",
    ]


NAME = "=<b>\"x\" & 'y' \\[z]$(id)"
ERROR = "@all <script>\x1b[2J\n# [a](http://b) `c`"


@pytest.fixture
def hostile(tracked):
    tracked.config["models"].clear()
    tracked.track(NAME)
    line = {"model": NAME, "start": march(1), "end": march(5), "as_of": march(5)}
    import_lines(tracked, {**line, "status": "failed", "error": ERROR})
    return tracked


def printed(project, form):
    text = project.mbplan(f"report --peek --format {form}", 1).stdout
    assert "\x1b" not in text
    return text


def test_users_text_stays_text(hostile):
    (gap,) = json.loads(printed(hostile, "json"))["gaps"]
    assert gap["model"] == NAME
    assert "@all <script>" in gap["detail"]

    (row,) = csv.DictReader(io.StringIO(printed(hostile, "csv")))
    assert row["model"] == f"'{NAME}"
    assert not any(cell.startswith(tuple("=+-@")) for cell in row.values())

    assert r"""model="=<b>\"x\" & 'y' \\[z]$(id)"} 1""" in printed(hostile, "prometheus")

    markdown = printed(hostile, "markdown")
    assert r"""## \=&lt;b&gt;"x" &amp; 'y' \\\[z\]\$(id)""" in markdown
    assert "@&#8203;all &lt;script&gt;\ufffd\\[2J \\# \\[a\\](http\\://b) \\`c\\`" in markdown

    (command,) = (line for line in printed(hostile, "text").splitlines() if "mbplan record" in line)
    assert shlex.split(command)[2] == NAME
    hostile.paste(command)
    assert news(hostile, code=0) == ([], [])


def test_a_target_sends_no_escape_code_to_a_terminal(tracked):
    tracked.configure(targets={"a\x1b[2Jb": {"type": "sqlite", "path": "w.db"}})
    for form in "text", "json", "markdown", "csv", "prometheus":
        assert "[2Jb" in printed(tracked, form)
