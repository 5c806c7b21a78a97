"""One world from start to end. Its seed decides all of it."""

from dataclasses import dataclass

from . import gates, mishaps
from .failures import Failure
from .models import DAY, GRAINS, HOUR, SOURCES, draw_graph, weighted
from .user import User
from .world import World

HEALTHY_SHARE = 0.15
JOIN_SHARE = 0.4
NIGHTS = 5
FIRST_NIGHT = 5  # Counted from `begin`, so that the first build has some history.
MISHAPS_A_DAY = {0: 4, 1: 5, 2: 2, 3: 0.5}
CHECK_UP_SHARE = 0.18
# Each job's grains, and its start in hours from `begin`: shortly before the clocks change.
HEALTHY_JOBS = [
    ({"day": 5, "week": 2, "month": 1}, None),
    ({"day": 5, "week": 2, "month": 1}, None),
    ({"6 hours": 4, "day": 3, "week": 2, "month": 1}, 7 * 24 - 8),
    ({"hour": 2, "6 hours": 1, "day": 3, "week": 2}, 7 * 24 - 1),
]


@dataclass
class Outcome:
    seed: int
    failure: str | None
    story: list
    tally: dict


def furnish(world, models):
    """Where a source has `on_shrink`, its readers have none, so that the source's counts."""
    for source in SOURCES:
        settings = {"loaded_at_field": "loaded_at"} if world.dice.random() < 0.2 else {}
        if world.dice.random() < 0.15:
            settings["on_shrink"] = world.dice.choice(["follow", "keep"])
        world.add_source(source, **settings)
    if world.uses_diff:
        world.add_rates()
    if world.has_gates:
        world.add_loader()
        gates.draw(world.dice, models)
        for source in SOURCES:
            world.deliver(source, [], world.now)
    for model in models:
        if world.uses_diff and world.dice.random() < JOIN_SHARE:
            model.rates = world.rates
            world.tell(f"{model.name} joins rates")
        if any(world.on_shrink.get(name) for name in model.inputs):
            model.on_shrink = None
        world.add_model(model)


def next_healthy_run(world, nightly):
    if nightly:
        return world.now - world.now % DAY + DAY + 7 * HOUR  # Every zone's day has turned by then.
    return min(model.batch(world.now).end for model in world.models.values()) + 300


def live_healthy(world):
    grains, hours = world.dice.choice(HEALTHY_JOBS)
    models = draw_graph(world.dice, world.zone, grains)
    for model in models:
        model.lookback = max(model.lookback, 1)
    furnish(world, models)
    user = User(world)
    world.advance(world.sunday + (hours * HOUR if hours else (FIRST_NIGHT - 1) * DAY))
    for _ in range(NIGHTS):
        world.advance(next_healthy_run(world, nightly=not hours))
        user.run_healthy([world.dice.choice(["", "--verify"])])
    world.advance(next_healthy_run(world, nightly=not hours))
    user.run_healthy()


def good_night(world, user):
    return user.run()


def skipped_night(world, user):
    mishaps.note(world, "skipped run", "no job tonight")


def selective_night(world, user):
    names = world.dice.sample(list(world.models), world.dice.randint(1, 2))
    mishaps.note(world, "run of some models", " ".join(names))
    user.run(f"--select {' '.join(names)}")


def failed_night(world, user):
    fault = weighted(world.dice, {mishaps.refusing_table: 3, mishaps.absent_source: 1})
    with fault(world):
        user.run(may_fail=True)


def reloading_night(world, user):
    with mishaps.reloading_source(world):
        user.run()
        if world.dice.random() < 0.3:
            user.check_up(after_full_run=False)


# Each returns whether every model had a run that went through.
KINDS_OF_NIGHT = {
    good_night: 11,
    skipped_night: 4,
    selective_night: 2,
    failed_night: 2,
    reloading_night: 0.6,
}


def advance_to_night(world, night):
    time = world.dice.choice([0, 300, 7 * HOUR + 60])
    world.advance(world.sunday + (FIRST_NIGHT + night) * DAY + time)


def strike_some(world):
    if world.has_gates:
        mishaps.strike_at_gates(world)
    return [mishaps.strike(world) for _ in range(weighted(world.dice, MISHAPS_A_DAY))]


def live_a_day(world, user):
    struck = strike_some(world)
    night = weighted(world.dice, KINDS_OF_NIGHT)
    if mishaps.edit_alias_for_new_table in struck:
        night = good_night  # It creates the table.
    after_full_run = night(world, user)
    if world.dice.random() < CHECK_UP_SHARE:
        user.check_up(after_full_run)


def live_with_mishaps(world):
    furnish(world, draw_graph(world.dice, world.zone, GRAINS))
    user = User(world)
    advance_to_night(world, 0)
    if world.has_gates and world.dice.random() < 0.3:
        mishaps.strike_at_gates(world)
    user.run()
    for night in range(1, NIGHTS):
        advance_to_night(world, night)
        live_a_day(world, user)
    advance_to_night(world, NIGHTS)
    strike_some(world)
    if world.stalled or world.bad:
        if world.dice.random() < 0.5:
            user.check_up(user.run())
        advance_to_night(world, NIGHTS + 1)
        mishaps.recover(world)
    user.check_up(user.run())


def play(project, seed, settings):
    world = World(project, seed, settings)
    healthy = world.dice.random() < HEALTHY_SHARE
    world.count("played", "healthy worlds" if healthy else "worlds with mishaps")
    try:
        (live_healthy if healthy else live_with_mishaps)(world)
    except Failure as failure:
        world.count("failures", failure.kind)
        return Outcome(seed, str(failure), world.story, world.tally)
    return Outcome(seed, None, world.story, world.tally)
