"""Which gaps make one incident, and that its command does what it says."""

import csv
import io
import random
from datetime import timedelta

import outage
import pytest
from harness import Project, march, pick

END = march(29, "12:00")


def incidents(project, flags=""):
    found = project.json(f"gaps {flags}", code=1)
    assert sum(pick(found["incidents"], "batches")) == sum(pick(found["gaps"], "batches"))
    return found["incidents"]


def titles(project):
    return pick(incidents(project), "title")


def built(root, **models):
    """A project in which all is built up to 29 March, but for each model's `holes` of days."""
    project = Project(root)
    project.now = END
    lines = []
    for name, settings in models.items():
        edges = [1, *(day for hole in settings.pop("holes", []) for day in hole), 30]
        project.track(name, **{"command": "true", **settings})
        lines += [
            {"model": name, "start": march(start), "end": march(end), "status": "success"}
            for start, end in zip(edges[::2], edges[1::2], strict=True)
            if start < end
        ]
    outage.load(project, ({**line, "as_of": march(29, "06:00")} for line in lines))
    return project


def fail(project, name, start, end, error):
    project.record(name, start, end, "failed", f"--error '{error}'")


@pytest.fixture
def big(root):
    return outage.make(root)


def test_one_outage_and_two_faults_are_three_incidents(big):
    first, late, failed = incidents(big)
    assert first["title"] == "Outage, 2026-03-02T13 through 2026-03-07T07"
    assert (len(first["models"]), first["kinds"]) == (outage.MODELS, ["missing", "partial"])
    assert late["models"] == [outage.name(number) for number in range(40, 44)]
    assert late["cause"].endswith(outage.LATE)
    assert failed == {
        "title": f"{outage.FAILING} failed, 2026-02-17 through 2026-02-18",
        "kinds": ["failed"],
        "start": "2026-02-17T00:00:00Z",
        "end": "2026-02-19T00:00:00Z",
        "models": [outage.FAILING],
        "batches": 2,
        "new": None,
        "command": f"mbplan backfill --select {outage.FAILING} --start 2026-02-17 --end 2026-02-19 "
        "--only-gaps --children --execute --target default",
        "cause": f"{outage.FAILING} 2026-02-17 (failed): {outage.ERROR}",
        "repairs_all": True,
    }


@pytest.mark.parametrize("command", ["gaps", "report", "report --format markdown"])
def test_they_open_the_text_and_the_picture_follows(big, command):
    expected = incidents(big)
    text = big.mbplan(command, 1).stdout
    first_screen = [line for line in text.splitlines() if line and "```" not in line][:16]
    for incident in expected:
        for key in "title", "command":
            assert any(incident[key] in line for line in first_screen)
    picture = text[text.index("Models by day, worst first") :]
    assert picture.index(f"......FF...........PM.......  {outage.FAILING}\n") < 100


def test_csv_and_metrics_have_them(big):
    rows = csv.DictReader(io.StringIO(big.mbplan("report --peek --format csv", 1).stdout))
    commands = [row["command"] for row in rows if row["status"] == "incident"]
    assert commands == pick(incidents(big), "command")
    metrics = big.mbplan("report --format prometheus", 1).stdout
    assert 'mbplan_incidents{target="default"} 3\n' in metrics
    assert 'mbplan_new_incidents{target="default"} 3\n' in metrics


def test_the_command_of_an_outage_plans_its_gaps_and_no_others(big):
    first = incidents(big)[0]
    command = first["command"].removeprefix("mbplan ").replace(" --execute", "")
    assert len(command) < 150
    assert len(big.json(command)["batches"]) == first["batches"]


def test_a_new_incident_comes_before_a_larger_old_one(big):
    big.mbplan("report", 1)
    big.mbplan(f"record {outage.name(3)} --start 2026-01-05 --end 2026-01-06 --status failed")
    found = big.json("report", code=1)["incidents"]
    assert pick(found, "new") == [True, False, False, False]
    assert found[0]["models"] == [outage.name(3)]


def test_the_page_stays_under_a_megabyte_however_flaky_the_models(big):
    chance = random.Random(1)
    lines = []
    for number in range(outage.MODELS):
        step = outage.STEPS[outage.settings_of(number)["batch_size"]]
        for ago in range(3, 360):
            start = outage.NOW.replace(hour=0, minute=0) - ago * step
            window = {"start": start.isoformat(), "end": (start + step).isoformat()}
            line = {"model": outage.name(number), "as_of": outage.NOW.isoformat(), **window}
            if chance.random() < 0.15:
                error = chance.randbytes(300).hex("<")
                lines.append({**line, "status": "failed", "error": error})
            elif ago < 170:
                as_of = (outage.NOW - timedelta(seconds=9 - number % 4)).isoformat()
                rows = chance.randrange(10**8)
                lines.append({**line, "status": "success", "rows": rows, "as_of": as_of})
    outage.load(big, lines)
    big.mbplan("report --output report.html", 1)
    assert (big.root / "report.html").stat().st_size < 1_000_000


def test_faults_at_the_time_of_an_outage_stay_apart(root):
    project = built(root, **{name: {"holes": [(10, 14)]} for name in "abcde"})
    fail(project, "a", 11, 12, "division by zero")
    fail(project, "b", 11, 12, "no such column: total")
    assert titles(project) == [
        "Outage, 2025-03-10 through 2025-03-13",
        "a failed, 2025-03-11",
        "b failed, 2025-03-11",
    ]


def test_a_model_that_is_off_for_weeks_does_not_tie_two_outages_together(root):
    both = {name: {"holes": [(8, 10), (20, 22)]} for name in "abc"}
    assert titles(built(root, off={"holes": [(3, 27)]}, **both)) == [
        "Outage, 2025-03-20 through 2025-03-21",
        "Outage, 2025-03-08 through 2025-03-09",
        "off was not built, 2025-03-03 through 2025-03-26",
    ]


def test_a_weekly_model_joins_the_outage_in_which_it_fell_due(root):
    daily = {name: {"holes": [(5, 6), (16, 19)]} for name in "abc"}
    week = {"batch_size": "week", "begin": "2025-03-03", "holes": [(10, 17)]}
    first, _ = incidents(built(root, week=week, **daily))
    assert first["title"] == "Outage, 2025-03-16 through 2025-03-18"
    assert (first["start"], sorted(first["models"])) == (march(10), ["a", "b", "c", "week"])


def test_a_failure_takes_in_what_it_held_back(root):
    project = built(
        root,
        a={},
        b={"depends_on": ["a"], "holes": [(10, 12)]},
        c={"depends_on": ["b"], "holes": [(10, 12)]},
    )
    fail(project, "a", 10, 12, "division by zero")
    (incident,) = incidents(project)
    assert (incident["models"], incident["kinds"]) == (["a", "b", "c"], ["failed", "missing"])
    assert "6 batches in 3 models, 2 of them downstream" in project.mbplan("gaps", 1).stdout
    project.paste(incident["command"])
    project.assert_gaps([])


def test_one_error_in_several_models_is_one_incident_and_may_begin_an_outage(root):
    project = built(root, **{name: {"holes": [(11, 14)]} for name in ("m_a", "m_b", "m_c", "m_d")})
    for seconds, name in enumerate(("m_a", "m_b", "m_c")):
        fail(project, name, 10, 11, f"{name}: no answer in {seconds} s")
        fail(project, name, 20, 21, f"{name}: no room for {seconds} GB")
    first, second = incidents(project)
    assert first["title"] == "Outage, 2025-03-10 through 2025-03-13"
    assert first["cause"] == "m_a 2025-03-10 (failed): m_a: no answer in 0 s"
    assert second["title"] == "3 models failed, 2025-03-20"


def test_many_failures_at_once_are_one_incident_whatever_they_say(root):
    project = built(root, **{name: {} for name in ("m1", "m2", "m3", "m4")})
    for name, error in ("m1", "reset"), ("m2", "refused"), ("m3", "closed"), ("m4", "timeout"):
        fail(project, name, 10, 11, error)
    assert titles(project) == ["4 models failed, 2025-03-10"]


def test_a_late_source_is_one_incident_with_all_that_reads_it(local):
    for name in "refunds", "totals":
        local.model(name, "select id, created_at as ordered_at from {{ source('raw', 'orders') }}")
    local.model("below", "select id, ordered_at from {{ ref('totals') }}")
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.insert("raw.orders", [(98, 1, "2025-03-01 10:00"), (99, 1, "2025-03-03 10:00")])
    (incident,) = incidents(local, "--verify")
    assert incident["title"] == "raw.orders had late rows, 2025-03-01 through 2025-03-03"
    assert "6 batches in 3 models, read by 1 more" in local.mbplan("gaps", 1).stdout
    local.paste(incident["command"])
    local.mbplan("diff")


def test_a_command_is_never_a_decision(local):
    local.model("refunds", "select id, created_at as ordered_at from {{ source('raw', 'orders') }}")
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.execute("delete from raw.orders where id = 20")
    (incident,) = incidents(local, "--verify")
    assert incident["title"] == "raw.orders lost rows, 2025-03-02"
    assert pick([incident], "command", "repairs_all") == [
        ("mbplan gaps --details --target dev", False)
    ]


def test_a_command_leaves_out_what_is_built_elsewhere_and_keeps_the_selection(root):
    names = [f"m{number}" for number in range(12)]
    models = {name: {"holes": [(10, 12)], "tags": ["ours"]} for name in names}
    project = built(root, theirs={"holes": [(10, 12)]}, **models)
    del project.config["models"]["m0"]["command"]
    project.configure()
    (incident,) = incidents(project, "--select tag:ours")
    assert "--select tag:ours --exclude m0 --start" in incident["command"]
    assert not incident["repairs_all"]
    project.paste(incident["command"])
    assert sorted(pick(project.json("gaps", code=1)["gaps"], "model")) == ["m0", "theirs"]


def test_models_without_history_are_one_incident(local):
    local.model("refunds", "select 1 as ordered_at", begin="2024-01-01")
    (incident,) = incidents(local)
    assert incident["title"] == "2 models have no history, 2024-01-01 through 2025-03-04"
    assert incident["command"] == "mbplan adopt --target dev"


def test_the_holes_of_one_flaky_model_are_one_incident(root):
    project = built(root, a={"holes": [(3, 4), (9, 10), (20, 21)]})
    assert titles(project) == ["a was not built, 2025-03-03 through 2025-03-20"]
    assert "incident" not in project.mbplan("gaps", 1).stdout


def test_a_child_is_not_built_from_a_hole_that_the_command_leaves(root):
    hole = {"holes": [(10, 12)]}
    project = built(root, a={**hole}, outside={**hole}, child={**hole, "depends_on": ["outside"]})
    del project.config["models"]["outside"]["command"]
    project.configure()
    (incident,) = incidents(project)
    assert incident["command"].startswith("mbplan backfill --select a --start")
    assert not incident["repairs_all"]


def test_a_command_takes_in_a_parent_whose_hole_it_would_read(root):
    project = built(root, a={"holes": [(10, 11)]}, b={"depends_on": ["a"]})
    fail(project, "b", 10, 11, "no rows")
    (of_child,) = (each for each in incidents(project) if each["models"] == ["b"])
    project.paste(of_child["command"])
    project.assert_gaps([])


def test_a_child_that_was_emptied_with_its_parent_is_in_the_parents_incident(local):
    local.model("below", "select id, ordered_at from {{ ref('orders') }}")
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.execute("delete from orders where id in (20, 21)")
    local.warehouse.execute("delete from below where id in (20, 21)")
    (incident,) = incidents(local, "--verify")
    local.paste(incident["command"])
    local.mbplan("diff")


def test_a_few_failures_just_before_an_outage_are_not_its_cause(root):
    project = built(root, **{f"m{number}": {"holes": [(11, 14)]} for number in range(8)})
    for name in "m0", "m1", "m2":
        fail(project, name, 10, 11, "no such column")
    assert titles(project) == [
        "Outage, 2025-03-11 through 2025-03-13",
        "3 models failed, 2025-03-10",
    ]


def test_a_title_has_one_zone(root):
    hourly = {"batch_size": "hour"}
    project = built(root, a={**hourly, "timezone": "Asia/Kolkata"}, b=hourly)
    project.mbplan("record a --start 2025-03-10T08 --end 2025-03-10T10 --status failed")
    assert "a failed, 2025-03-10T08 through 2025-03-10T09 (Asia/Kolkata)" in titles(project)
    project.mbplan("record b --start 2025-03-10T03 --end 2025-03-10T06 --status failed")
    assert "2 models failed, 2025-03-10T02 through 2025-03-10T05" in titles(project)


def test_details_lists_every_incident(root):
    project = built(root, **{f"m{day}": {"holes": [(day, day + 1)]} for day in range(2, 26, 3)})
    assert "And 3 more, of 3 batches; --details lists them." in project.mbplan("gaps", 1).stdout
    assert project.mbplan("gaps --details", 1).stdout.count("First cause") == 8
