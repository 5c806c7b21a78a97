"""What each batch read and wrote. mbplan says only which batches it built; the rest is observed."""

from collections import Counter
from dataclasses import dataclass

from .models import RENUMBERING, SOURCES, THIS, Row, Window, origins


@dataclass
class Build:
    window: Window
    margins: Window
    at: int
    edits: int
    read: dict
    wrote: list
    events: set  # Of the source rows that the window stands for, whether read now or expired.
    past_reason: str | None = None  # Why it could be kept, when that was reported or accepted.

    def events_read(self):
        return {row.event for name in SOURCES for row in self.read.get(name, [])}


def difference(these, those):
    """The rows that are only among the first, and those that are only among the second."""
    these, those = Counter(these), Counter(those)
    return list(these - those), list(those - these)


def changed_origins(then, now):
    gone, come = difference(then, now)
    return origins(gone) ^ origins(come)


def without(window, hole):
    pieces = Window(window.start, hole.start), Window(hole.end, window.end)
    return [p for p in pieces if p.start < p.end] if window.overlaps(hole) else [window]


class Builds:
    def __init__(self, world):
        self.world = world
        # After a change of batch size, a build may be the latest for only part of its window.
        self.latest = {name: [] for name in world.models}  # (part, build)
        self.accepted = {name: [] for name in world.models}
        self.written = {name: {} for name in world.models}  # By event.
        self.uncounted = set()  # Origins that came or went while every count stayed.
        self.altered = set()  # Of those, the ones that were written into a table by hand.

    def of(self, model, window):
        return [build for part, build in self.latest[model.name] if part.overlaps(window)]

    def tables(self):
        """The sources and the tables as they are, each row with its origins."""
        held = self.world.tables()
        return self.world.sources() | {name: self.traced(name, held[name]) for name in held}

    def traced(self, name, held):
        return [self.trace(name, values) for values in held]

    def trace(self, name, values):
        id, amount, sec = values
        by_amount = self.written[name].get((id, sec), {})
        if row := by_amount.get(amount):
            return row
        # No batch wrote it, so it was altered in the table. Its id is a value like any other.
        by_amount = by_amount or self.written[name].get((id % RENUMBERING, sec), {})
        self.uncounted.add(values)
        self.altered.add(values)
        return Row(*values, origins(by_amount.values()) | {values})

    def record(self, built, before):
        """Takes the windows that a command built, by model, and returns the tables after it."""
        held, after = self.world.tables(), self.world.sources()
        for name, model in self.world.models.items():
            after[name] = self.traced(name, held[name]) if name not in built else []
            for window in sorted(built.get(name, [])):
                self.record_batch(model, window, before, after, held[name])
            if name in built:
                after[name] = self.traced(name, held[name])
        return after

    def record_batch(self, model, window, before, after, held):
        if model.reads_itself:
            after[model.name] = self.traced(model.name, [v for v in held if v[2] < window.start])
        read = model.read(window, after)
        wrote = model.compute(window, read)
        margins = model.with_margins(window)
        build = Build(window, margins, self.world.now, model.edits, read, wrote, set())
        build.events = build.events_read()
        for previous in self.of(model, window):
            self.note_uncounted(model, previous, before)
            if model.reads_itself:
                self.note_displaced(previous.read[THIS], read[THIS])
            # A window without rows has no history left to keep.
            if window.select(before[model.name]):
                build.events |= previous.events & self.expired_events()
        self.supersede(model.name, build)

    def supersede(self, name, build):
        window = build.window
        kept = [(rest, old) for part, old in self.latest[name] for rest in without(part, window)]
        self.latest[name] = [*kept, (window, build)]
        self.accepted[name] = [rest for a in self.accepted[name] for rest in without(a, window)]
        for row in build.wrote:
            self.written[name].setdefault(row.event, {})[row.amount] = row

    def note_uncounted(self, model, build, tables):
        pairs = [(build.wrote, build.window.select(tables[model.name]))]
        for name in set(model.inputs).intersection(SOURCES):
            rows = build.margins.select(tables[name])
            # In a batch that was open, the rows that came since hide nothing about the others.
            earlier = [row for row in rows if row.sec < build.at]
            pairs += [(build.read[name], rows), (build.read[name], earlier)]
        for then, now in pairs:
            if len(then) == len(now) and then != now:
                self.uncounted |= changed_origins(then, now)

    def note_displaced(self, then, now):
        """A running total reads its largest row, and an altered one can take that place."""
        changed = changed_origins(then, now)
        if changed & self.altered:
            self.uncounted |= changed

    def expired_events(self):
        return {row.event for rows in self.world.expired.values() for row in rows}
