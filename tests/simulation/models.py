"""The models: how they cut time, their SQL, and the same query in Python."""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cache
from typing import NamedTuple
from zoneinfo import ZoneInfo

from . import gates

HOUR = 3600
DAY = 24 * HOUR
SOURCES = ["taps", "swipes"]
RENUMBERING = 9000  # An edit by hand adds that to an id.
THIS = "this"
RATE_KEYS = 3  # Of the dimension table, which a row joins by its id.

# From the start of a batch, this far on lies within the next, even if the clocks change.
STEPS = {"hour": HOUR, "6 hours": 7 * HOUR, "day": 25 * HOUR, "week": 8 * DAY, "month": 32 * DAY}

FILTERS = {
    "id % 3 <> 0": lambda row: row.id % 3 != 0,
    "amount < 50": lambda row: row.amount < 50,
    "amount < 200": lambda row: row.amount < 200,
    "amount > 70": lambda row: row.amount > 70,
}

BATCH_START = "'{{ model.batch.event_time_start }}'"
START_IN_SECONDS = {
    "sqlite": f"cast(strftime('%s', {BATCH_START}) as bigint)",
    "postgres": f"cast(extract(epoch from timestamptz {BATCH_START}) as bigint)",
}
SEC_AS_TIMESTAMP = {
    "sqlite": "datetime(sec, 'unixepoch')",
    "postgres": "to_timestamp(sec) at time zone 'UTC'",
}
PERIODS = {"hourly_total": HOUR, "daily_total": DAY}


@dataclass(frozen=True, order=True, slots=True)
class Row:
    """`sec` is the event time in seconds, so that the same SQL does sums on it on every engine.
    `origins` are the source rows that went into it, each as (id, amount, sec)."""

    id: int
    amount: int
    sec: int
    origins: frozenset = field(compare=False, repr=False)

    @classmethod
    def original(cls, *values):
        return cls(*values, frozenset([values]))

    @property
    def event(self):
        """What an update leaves alone."""
        return self.id, self.sec


class Window(NamedTuple):
    start: int
    end: int

    def overlaps(self, other):
        return self.start < other.end and other.start < self.end

    def select(self, rows):
        start, end = self
        return [row for row in rows if start <= row.sec < end]

    def __str__(self):
        return f"{stamp(self.start)} to {stamp(self.end)}"


def stamp(sec):
    return f"{datetime.fromtimestamp(sec, UTC):%Y-%m-%d %H:%M:%S}"


def origins(rows):
    return frozenset().union(*(row.origins for row in rows))


@cache
def floor(sec, grain, zone):
    if grain == "hour":
        return sec - sec % HOUR
    local = datetime.fromtimestamp(sec, ZoneInfo(zone))
    hour = local.hour - local.hour % 6 if grain == "6 hours" else 0
    days_back = {"week": local.weekday(), "month": local.day - 1}.get(grain, 0)
    start = local.replace(hour=hour, minute=0, second=0) - timedelta(days=days_back)
    return int(start.timestamp())


def reference(name):
    return f"{{{{ source('raw', '{name}') }}}}" if name in SOURCES else f"{{{{ ref('{name}') }}}}"


def total(rows, sec):
    return Row(min(row.id for row in rows), sum(row.amount for row in rows), sec, origins(rows))


def summed_onto(row, rows):
    return Row(row.id, sum(other.amount for other in rows), row.sec, origins(rows))


@dataclass
class Model:
    name: str
    shape: str  # copy, union, batch_total, hourly_total, daily_total, neighbours or running_total
    inputs: list
    grain: str = "day"
    zone: str = "UTC"
    lookback: int = 1
    before: int = 0  # The margins of `neighbours`, in hours.
    after: int = 0
    filter: str | None = None
    bonus: int = 0  # Added to every amount, so that an edit can change values and keep counts.
    on_shrink: str | None = None
    alias: str | None = None
    edits: int = 0
    rates: dict | None = field(default=None, repr=False)  # The world's, if it joins them.
    wait_for: list = field(default_factory=list)  # (kind, the source whose loader it asks)
    audits: list = field(default_factory=list)
    coalesce: int | None = None

    @property
    def table(self):
        return self.alias or self.name

    @property
    def reads_itself(self):
        return self.shape == "running_total"

    @property
    def parents(self):
        return [name for name in self.inputs if name not in SOURCES]

    def fits(self, grain, zone):
        """Whether no group of its query would span two such batches."""
        return self.shape != "daily_total" or (zone == "UTC" and STEPS[grain] > DAY)

    def batch(self, sec):
        start = floor(sec, self.grain, self.zone)
        return Window(start, floor(start + STEPS[self.grain], self.grain, self.zone))

    def batches(self, first, last):
        """From the batch that holds `first` through the one that holds `last`."""
        windows = [self.batch(first)]
        while windows[-1].end <= last:
            windows.append(self.batch(windows[-1].end))
        return windows

    def with_margins(self, window):
        return Window(window.start - self.before * HOUR, window.end + self.after * HOUR)

    def reach(self, now):
        """A regular run starts no earlier than this."""
        start = self.batch(now - self.after * HOUR).start
        for _ in range(self.lookback):
            start = self.batch(start - 1).start
        return start

    def settings(self):
        settings = {"batch_size": self.grain, "timezone": self.zone, "lookback": self.lookback}
        if self.shape == "neighbours":
            name = self.inputs[0] if self.parents else f"raw.{self.inputs[0]}"
            margins = {"before": f"{self.before} hours", "after": f"{self.after} hours"}
            settings["reads"] = {name: margins}
        optional = {"on_shrink": self.on_shrink, "alias": self.alias} | gates.settings(self)
        return settings | {key: value for key, value in optional.items() if value}

    def sql(self, engine):
        where = f" where {self.filter}" if self.filter else ""
        rate, join = "", ""
        if self.rates is not None:
            rate, join = (
                " + rate",
                f" join {{{{ source('raw', 'rates') }}}} on k = id % {RATE_KEYS}",
            )
        return (
            f"select id, cast(amount + {self.bonus}{rate} as bigint) as amount, sec, "
            f"{SEC_AS_TIMESTAMP[engine]} as seen_at from ({self.inner_sql(engine)}) q{join}{where}"
        )

    def inner_sql(self, engine):
        first, start = reference(self.inputs[0]), START_IN_SECONDS[engine]
        totals = "select min(id) as id, sum(amount) as amount"
        if self.shape == "batch_total":
            # Without a group, an empty batch would have a row too.
            return f"{totals}, {start} as sec from {first} a group by 0 * a.sec"
        if period := PERIODS.get(self.shape):
            group = f"a.sec / {period} * {period}"
            return f"{totals}, {group} as sec from {first} a group by {group}"
        if self.shape == "neighbours":
            near = f"b.sec between a.sec - {self.before * HOUR} and a.sec + {self.after * HOUR}"
            amount = f"(select sum(b.amount) from {first} b where {near})"
            return f"select id, {amount} as amount, sec from {first} a"
        if self.reads_itself:
            earlier = (
                f"select coalesce(max(t.amount), 0) from {{{{ this }}}} t where t.sec < {start}"
            )
            amount = f"({earlier}) + sum(a.amount) over (order by a.sec)"
            return f"select id, {amount} as amount, sec from {first} a"
        selects = (f"select id, amount, sec from {reference(name)} a" for name in self.inputs)
        return " union all ".join(selects)

    def read(self, window, tables):
        """The rows that a batch takes from each input, and from its own table."""
        margins = self.with_margins(window)
        read = {name: margins.select(tables[name]) for name in self.inputs}
        if self.reads_itself:
            earlier = [row for row in tables[self.name] if row.sec < window.start]
            read[THIS] = sorted(earlier, key=lambda row: (row.amount, row.sec))[-1:]
        return read

    def compute(self, window, read):
        """The sorted rows that a batch writes, having read those."""
        rows = window.select(self.inner_rows(window, read))
        if self.filter:
            rows = filter(FILTERS[self.filter], rows)
        rates = dict.fromkeys(range(RATE_KEYS), 0) if self.rates is None else self.rates
        return sorted(
            Row(row.id, row.amount + self.bonus + rates[row.id % RATE_KEYS], row.sec, row.origins)
            for row in rows
            if row.id % RATE_KEYS in rates
        )

    def inner_rows(self, window, read):
        rows = [row for name in self.inputs for row in read[name]]
        if self.shape == "batch_total":
            return [total(rows, window.start)] if rows else []
        if period := PERIODS.get(self.shape):
            groups = defaultdict(list)
            for row in rows:
                groups[row.sec // period * period].append(row)
            return [total(group, sec) for sec, group in groups.items()]
        if self.shape == "neighbours":
            near = range(-self.before * HOUR, self.after * HOUR + 1)
            return [summed_onto(a, [b for b in rows if b.sec - a.sec in near]) for a in rows]
        if self.reads_itself:
            return [summed_onto(a, read[THIS] + [b for b in rows if b.sec <= a.sec]) for a in rows]
        return rows


SHAPES = {
    "copy": 6,
    "union": 2,
    "batch_total": 4,
    "hourly_total": 1,
    "daily_total": 2,
    "neighbours": 3,
    "running_total": 2,
}
# An hourly model has hundreds of batches, and would take most of the time if it were common.
GRAINS = {"hour": 1, "6 hours": 6, "day": 28, "week": 9, "month": 5}
MARGINS = [(30, 0), (5, 0), (3, 4), (0, 24)]
ON_SHRINK = {None: 5, "ask": 1, "follow": 3, "keep": 2}


def weighted(dice, weights):
    return dice.choices(list(weights), list(weights.values()))[0]


def draw_inputs(dice, shape, earlier):
    names = SOURCES + [model.name for model in earlier]
    if shape == "union":
        return list(SOURCES) if dice.random() < 0.6 else dice.sample(names, 2)
    return [names[-1] if earlier and dice.random() < 0.65 else dice.choice(names)]


def draw_model(dice, earlier, zone, grains):
    shape = weighted(dice, SHAPES)
    model = Model(f"m{len(earlier)}", shape, draw_inputs(dice, shape, earlier))
    grain, zone = weighted(dice, grains), dice.choice([zone, zone, "UTC"])
    if model.fits(grain, zone):
        model.grain, model.zone = grain, zone
    model.lookback = dice.choice([0, 1, 1, 1, 2, 3])
    model.on_shrink = weighted(dice, ON_SHRINK)
    if shape == "neighbours":
        model.before, model.after = dice.choice(MARGINS)
    if dice.random() < (0.5 if shape == "copy" else 0.1):
        model.filter = dice.choice(list(FILTERS))
    return model


def draw_graph(dice, zone, grains):
    models = []
    for _ in range(dice.randint(3, 4)):
        models.append(draw_model(dice, models, zone, grains))
    return models
