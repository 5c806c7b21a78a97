"""What goes wrong. A mishap returns its line of the story, or None if it found nothing to hit."""

from contextlib import contextmanager

from .gates import BAD_AMOUNT
from .models import (
    DAY,
    FILTERS,
    GRAINS,
    HOUR,
    RATE_KEYS,
    RENUMBERING,
    SOURCES,
    Row,
    Window,
    stamp,
    weighted,
)


def some_source(world):
    read = [name for name in SOURCES if any(name in m.inputs for m in world.models.values())]
    return world.dice.choice(read)


def some_model(world):
    return world.dice.choice(list(world.models.values()))


def some_source_row(world):
    source = some_source(world)
    return source, world.dice.choice(world.rows[source] or [None])


def insert_late(world):
    source = some_source(world)
    number = world.dice.randint(1, 2)
    rows = [world.draw_row(world.kept_since[source], world.now) for _ in range(number)]
    world.insert(source, rows)
    return f"{source} gains {describe(rows)}"


def describe(rows):
    return ", ".join(f"#{row.id} ({row.amount}) of {stamp(row.sec)}" for row in rows)


def replace(world, source, old, amount, sec):
    new = Row.original(old.id, amount, sec)
    world.remove(source, [old])
    world.insert(source, [new])
    return f"in {source}, {describe([old])} becomes {describe([new])}"


def update(world):
    source, row = some_source_row(world)
    return row and replace(world, source, row, (row.amount + 40) % 99 + 1, row.sec)


def move(world):
    source, row = some_source_row(world)
    sec = world.draw_time(world.kept_since[source], world.now)
    return row and replace(world, source, row, row.amount, sec)


def delete(world):
    source, row = some_source_row(world)
    if not row:
        return None
    rows = Window(row.sec, row.sec + world.dice.choice([1, 1, DAY])).select(world.rows[source])
    world.remove(source, rows)
    return f"{source} loses {describe(rows)}"


def expire(world):
    source = some_source(world)
    start = world.kept_since[source]
    cut = world.draw_time(start, max(start + 1, min(start + 4 * DAY, world.now - DAY)))
    rows = Window(start, cut).select(world.rows[source])
    if not rows:
        return None
    world.kept_since[source] = cut
    world.expired[source] += rows
    world.remove(source, rows)
    return f"{source} expires before {stamp(cut)}: {describe(rows)}"


def damage(world, statement, hours):
    model = some_model(world)
    rows = world.tables()[model.name]
    if not rows:
        return None
    start = world.dice.choice(rows)[-1]
    where = f"where sec between {start} and {start + hours * HOUR}" if hours else ""
    world.warehouse.execute(statement.format(table=model.table, where=where))
    return f"{model.name}, {Window(start, start + hours * HOUR) if hours else 'all rows'}"


def delete_from_table(world):
    return damage(world, "delete from {table} {where}", world.dice.choice([1, 9, 30]))


def double_in_table(world):
    return damage(world, "insert into {table} select * from {table} {where}", 9)


def alter_in_table(world):
    return damage(world, "update {table} set amount = amount + 1000 {where}", 9)


def swap_in_table(world):
    """Two rows that follow each other exchange their amounts, so that even the sum stays."""
    model = some_model(world)
    rows = sorted(world.tables()[model.name], key=lambda row: row[-1])
    if len(rows) < 2:
        return None
    first = world.dice.randrange(len(rows) - 1)
    pair = rows[first : first + 2]
    for (id, _, sec), (_, amount, _) in zip(pair, reversed(pair), strict=True):
        where = f"id = {id} and sec = {sec}"
        world.warehouse.execute(f"update {model.table} set amount = {amount} where {where}")
    return f"{model.name}, {' and '.join(stamp(sec) for _, _, sec in pair)}"


def add_to_table(world):
    select = f"select id + {RENUMBERING}, amount, sec, seen_at from {{table}} {{where}}"
    return damage(world, f"insert into {{table}} {select}", 1)


def renumber_in_table(world):
    return damage(world, f"update {{table}} set id = id + {RENUMBERING} {{where}}", 1)


def change_rate(world):
    """A rate that was removed comes back this way."""
    key = world.dice.randrange(RATE_KEYS)
    world.rates[key] = world.rates.get(key, 0) + world.dice.randint(1, 60)
    world.store_rates()
    return f"the rates are now {world.rates}"


def remove_rate(world):
    if len(world.rates) == 1:
        return None
    del world.rates[world.dice.choice(list(world.rates))]
    world.store_rates()
    return f"the rates are now {world.rates}"


def empty_table(world):
    return damage(world, "delete from {table}", None)


def drop_table(world):
    model = some_model(world)
    # No command can create a table that reads itself.
    if model.reads_itself or model.table not in world.warehouse.tables():
        return None
    world.warehouse.execute(f"drop table {model.table}")
    world.dropped.add(model.name)
    world.made_anew.add(model.name)
    return model.name


def edit(world, model, **changes):
    for key, value in changes.items():
        setattr(model, key, value)
    model.edits += 1
    world.write(model)
    return f"{model.name} {changes}"


def edit_sql(world):
    model = some_model(world)
    if world.dice.random() < 0.5:
        return edit(world, model, bonus=model.bonus + 1)
    others = [condition for condition in (None, *FILTERS) if condition != model.filter]
    return edit(world, model, filter=world.dice.choice(others))


def edit_batch_size(world):
    model = some_model(world)
    others = [grain for grain in GRAINS if grain != model.grain and model.fits(grain, model.zone)]
    return edit(world, model, grain=weighted(world.dice, {g: GRAINS[g] for g in others}))


def edit_timezone(world):
    model = some_model(world)
    zone = world.zone if model.zone == "UTC" else "UTC"
    return edit(world, model, zone=zone) if model.fits(model.grain, zone) else None


def edit_alias(world, rename):
    model = some_model(world)
    old = model.table
    if old not in world.warehouse.tables():
        return None
    line = edit(world, model, alias=f"{model.name}_{model.edits + 1}")
    if rename:
        world.warehouse.execute(f"alter table {old} rename to {model.table}")
    else:
        world.prepare_table(model)
        world.dropped.add(model.name)
        world.made_anew.add(model.name)
    return line


def edit_alias_and_rename(world):
    return edit_alias(world, rename=True)


def edit_alias_for_new_table(world):
    return edit_alias(world, rename=False)


def stall(world):
    source = some_source(world)
    if source in world.stalled:
        return None
    world.stalled[source] = []
    return source


def catch_up(world, wholly=False):
    if not world.stalled:
        return None
    source = world.dice.choice(list(world.stalled))
    owed, until = world.stalled.pop(source), world.now
    if not wholly and world.dice.random() < 0.3:
        until = world.draw_time(world.delivered[source], world.now + 1)
        world.stalled[source] = [row for row in owed if row.sec > until]
    rows = [row for row in owed if world.kept_since[source] <= row.sec <= until]
    world.deliver(source, rows, until)
    return f"{source} up to {stamp(until)}, with {describe(rows)}"


def deliver_bad_row(world):
    """A negative amount, or an id for the second time. Mostly it is recent."""
    source = some_source(world)
    rows = sorted(world.rows[source], key=lambda row: row.sec)[-world.dice.choice([4, 8, 99]) :]
    if not rows:
        return None
    like = world.dice.choice(rows)
    if world.dice.random() < 0.6:
        row = Row.original(world.draw_row(0, 1).id, BAD_AMOUNT, like.sec)
        right = world.dice.choice([like.amount, like.amount, None])
    else:
        row, right = Row.original(like.id, like.amount, like.sec + 1), None
    if any(other.event == row.event for other in world.rows[source]):
        return None
    world.insert(source, [row])
    world.bad.append((source, row, right))
    return f"{source} gains {describe([row])}"


def correct_bad_rows(world):
    lines = []
    for source, row, right in world.bad:
        if row in world.rows[source] and right:
            lines.append(replace(world, source, row, right, row.sec))
        elif row in world.rows[source]:
            world.remove(source, [row])
            lines.append(f"{source} loses {describe([row])}")
    world.bad = []
    return "; ".join(lines)


MISHAPS = {
    insert_late: 10,
    update: 6,
    delete: 6,
    move: 5,
    expire: 6,
    delete_from_table: 3,
    double_in_table: 2,
    alter_in_table: 2,
    empty_table: 0.5,
    drop_table: 1,
    edit_sql: 3,
    edit_batch_size: 2,
    edit_timezone: 2,
    edit_alias_and_rename: 1,
    edit_alias_for_new_table: 1,
}


# The worlds without a diff lack these, since they would mostly go unseen there.
MISHAPS_FOR_DIFF = MISHAPS | {
    change_rate: 8,
    remove_rate: 3,
    alter_in_table: 4,
    swap_in_table: 3,
    add_to_table: 2,
    renumber_in_table: 1,
}

# The share of days on which each happens, besides the others.
GATE_MISHAPS = {catch_up: 0.3, stall: 0.35, correct_bad_rows: 0.35, deliver_bad_row: 0.45}


def note(world, kind, line):
    world.count("mishaps", kind)
    world.tell(f"{kind}: {line}")


def strike(world):
    """Draws a mishap, and returns it if it hit."""
    return inflict(world, weighted(world.dice, MISHAPS_FOR_DIFF if world.uses_diff else MISHAPS))


def strike_at_gates(world):
    for mishap, share in GATE_MISHAPS.items():
        if world.dice.random() < share:
            inflict(world, mishap)


def recover(world):
    while world.stalled:
        inflict(world, catch_up, wholly=True)
    inflict(world, correct_bad_rows)


def inflict(world, mishap, **options):
    if line := mishap(world, **options):
        note(world, mishap.__name__.replace("_", " "), line)
        return mishap
    return None


REFUSALS = {
    "sqlite": (
        "create trigger refusal before insert on {table} when new.sec >= {since} "
        "begin select raise(abort, 'refused'); end",
        "drop trigger if exists refusal",
    ),
    "postgres": (
        "alter table {table} add constraint refusal check (sec < {since}) not valid",
        "alter table {table} drop constraint refusal",
    ),
}


@contextmanager
def refusing_table(world):
    """A table refuses recent rows. The fault is not in the SQL, which would make it an edit."""
    model, since = some_model(world), world.now - world.dice.randint(1, 3) * DAY
    if model.table not in world.warehouse.tables():
        yield
        return
    begin, end = (sql.format(table=model.table, since=since) for sql in REFUSALS[world.engine])
    note(world, "failed run", f"{model.name} refuses rows from {stamp(since)} on")
    world.warehouse.execute(begin)
    yield
    world.warehouse.execute(end)


@contextmanager
def absent_source(world):
    source = some_source(world)
    note(world, "failed run", f"{source} is absent")
    world.warehouse.execute(f"alter table raw.{source} rename to absent")
    yield
    world.warehouse.execute(f"alter table raw.absent rename to {source}")


@contextmanager
def reloading_source(world):
    source = world.reloading = some_source(world)
    note(world, "source reloaded", f"{source} is empty")
    world.warehouse.execute(f"delete from raw.{source}")
    yield
    world.load(source, world.rows[source])
    world.reloading = None
    world.tell(f"{source} has its rows back")
