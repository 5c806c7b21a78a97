"""A fixed sample of the worlds of tests/simulation, and two healthy projects that live longer.

A test's id has what `tests/simulation/run --engine E --settings S --first SEED` needs to tell its
story.
"""

import pytest
from harness import STRIDE, Project
from simulation import failures, gates
from simulation.models import DAY, HOUR, SOURCES, Model, Row
from simulation.play import play
from simulation.user import User
from simulation.world import World

SAMPLE = {
    ("sqlite", "strict"): range(0, 16),
    ("sqlite", "default"): range(16, 28),
    ("postgres", "strict"): range(28, 30),
    ("postgres", "default"): range(30, 31),
    ("sqlite", "diff"): range(40, 50),
    ("postgres", "diff"): range(50, 52),
    ("sqlite", "gates"): [*range(0, 8), 18, 45],
    ("sqlite", "gates-default"): [12, 13, 319],
    ("sqlite", "due"): [*range(0, 5), 15, 33, 57, 62],
    ("sqlite", "due-default"): [7, 10],
    ("postgres", "gates"): [3],
}
# Rare meetings of mishaps: parents that are damaged or made anew, `keep`, and new batch sizes.
RARE = {
    "strict": [
        143,
        145,
        224,
        436,
        535,
        705,
        755,
        766,
        857,
        1232,
        1448,
        1763,
        1933,
        2378,
        3478,
        4841,
        5323,
    ],
    "default": [410, 565],
    "diff": [33, 138, 168, 277, 387, 398, 423, 483, 518, 619, 713, 717, 839],
}
WORLDS = [(*kind, seed) for kind, seeds in SAMPLE.items() for seed in seeds[::STRIDE]]
WORLDS += [("sqlite", kind, seed) for kind, seeds in RARE.items() for seed in seeds[::STRIDE]]


@pytest.mark.parametrize(("kind", "settings", "seed"), WORLDS)
def test_the_judge_finds_no_fault(request, root, kind, settings, seed):
    outcome = play(Project(root, request.getfixturevalue(kind)), seed, settings)
    print(*outcome.story, sep="\n")
    assert outcome.failure is None


NEVER = {"sql": "select 1 where 1 = 0"}
ALWAYS = {"name": "always", "sql": "select 1"}
POSITIVE = {"name": "positive", "sql": gates.NEGATIVE}


@pytest.mark.parametrize(
    ("changes", "failure"),
    [
        ({"wait_for": []}, failures.BUILT_EARLY),
        ({"wait_for": [NEVER]}, failures.LEFT_WAITING),
        ({"audits": []}, failures.BAD_ROWS),
        ({"audits": [ALWAYS]}, failures.FALSE_AUDIT),
        ({"audits": [POSITIVE, ALWAYS | {"severity": "warn"}]}, failures.WRONG_WARNING),
    ],
)
def test_the_judge_notices_when_mbplan_has_other_gates(root, sqlite, monkeypatch, changes, failure):
    true_settings = gates.settings
    monkeypatch.setattr(gates, "settings", lambda model: true_settings(model) | changes)
    world = world_with_sources(root, sqlite, "gates")
    world.add_loader()
    world.add_model(
        Model("daily", "copy", ["taps"], wait_for=[("sql", "taps")], audits=["positive"])
    )
    world.advance(world.sunday + 4 * DAY + HOUR)
    world.insert("taps", [Row.original(0, gates.BAD_AMOUNT, world.sunday + 3 * DAY)])
    with pytest.raises(failures.Failure, match=failure):
        User(world).run()


def test_the_judge_notices_a_ready_batch_that_a_run_passes_over(root, sqlite):
    world = world_with_sources(root, sqlite, "gates")
    world.add_model(Model("daily", "copy", ["taps"], wait_for=[("inputs", "taps")]))
    world.add_model(Model("other", "copy", ["swipes"]))
    world.add_loader()
    user = User(world)
    world.advance(world.sunday + 4 * DAY + HOUR)
    user.run()
    world.advance(world.now + 3 * DAY)
    user.job = "run --select other"
    with pytest.raises(failures.Failure, match=failures.LEFT_WAITING):
        user.run()


def world_with_sources(root, warehouse, settings="default"):
    world = World(Project(root, warehouse), seed=1, settings=settings)
    world.add_source("taps")
    world.add_source("swipes", loaded_at_field="loaded_at")
    return world


def test_a_healthy_month_raises_no_gap_on_any_night(root, warehouse, engine):
    world = world_with_sources(root, warehouse)
    world.add_model(Model("daily", "union", SOURCES))
    world.add_model(Model("zoned", "copy", ["daily"], zone=world.zone, filter="id % 3 <> 0"))
    world.add_model(Model("monthly", "copy", ["zoned"], "month", world.zone))
    world.add_model(Model("summary", "hourly_total", ["monthly"]))
    user = User(world)
    for night in range(4, 37 if engine == "sqlite" else 11):
        world.advance(world.sunday + night * DAY + 5 * HOUR + 300)
        user.run_healthy()


def test_a_healthy_hourly_job_raises_no_gap_under_a_coarser_parent(root, sqlite):
    world = world_with_sources(root, sqlite)
    world.add_model(Model("daily", "union", SOURCES, zone=world.zone))
    world.add_model(Model("hourly", "copy", ["daily"], "hour", world.zone, filter="id % 3 <> 0"))
    user = User(world)
    for hour in range(-18, 12):  # The clocks change on the way.
        world.advance(world.sunday + 7 * DAY + hour * HOUR + 300)
        user.run_healthy()
