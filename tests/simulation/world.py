"""A project with its clock, its sources and its tables, and the story of what happened to them."""

import random
from collections import Counter
from datetime import UTC, datetime

from .models import DAY, HOUR, RATE_KEYS, SOURCES, Row, floor, stamp

# A zone, and a Sunday. Its clocks change a week later, and within days of that a month ends.
SEASONS = [("Europe/Berlin", "2025-03-23"), ("America/New_York", "2025-10-26")]
# With "diff" the user looks by `mbplan diff`, and more can go wrong.
SETTINGS = {"strict": {"checksum": True, "rebuild_on_change": True}, "default": {}, "diff": {}}
# With these, models have conditions and audits. With "due" the job is `run --due`.
SETTINGS |= {"gates": SETTINGS["strict"], "due": SETTINGS["strict"]}
SETTINGS |= {"gates-default": {}, "due-default": {}}
COLUMNS = "id bigint, amount bigint, sec bigint, seen_at timestamp"
ROWS_A_DAY = 3


class World:
    def __init__(self, project, seed, settings):
        self.project = project
        self.warehouse = project.warehouse
        self.engine = self.warehouse.target()["type"]
        self.uses_diff = settings == "diff"
        self.may_miss = settings.endswith("default")
        self.by_due = settings.startswith("due")
        self.has_gates = self.by_due or settings.startswith("gates")
        self.dice = random.Random(seed)
        self.zone, self.begin = self.dice.choice(SEASONS)
        self.sunday = int(datetime.fromisoformat(self.begin).replace(tzinfo=UTC).timestamp())
        self.now = self.sunday + 2 * DAY
        self.models = {}
        self.rates = dict.fromkeys(range(RATE_KEYS), 0)
        self.rows = {name: [] for name in SOURCES}
        self.expired = {name: [] for name in SOURCES}
        self.kept_since = dict.fromkeys(SOURCES, self.now)
        self.on_shrink = {}  # Of the sources.
        self.reloading = None  # A source that is empty for now, and will have its rows back.
        self.dropped = set()  # The models that have no table just now.
        self.made_anew = set()  # Those that have had none at some time.
        self.stalled = {}  # The rows that each stalled source owes.
        self.delivered = dict.fromkeys(SOURCES, self.now)  # As far as their loader has come.
        self.bad = []  # (source, row, the amount that is right or None if there is no such row)
        self.last_id = 0
        self.story = []
        self.tally = Counter()
        project.configure(defaults=SETTINGS[settings])

    def tell(self, line):
        self.story.append(f"{stamp(self.now)}  {line}")

    def count(self, heading, what, number=1):
        self.tally[heading, what] += number

    def add_source(self, name, **settings):
        self.project.source(name, f"{COLUMNS}, loaded_at timestamp", "seen_at", **settings)
        self.on_shrink[name] = settings.get("on_shrink")
        self.tell(f"source {name} {settings}")

    def add_rates(self):
        self.project.source("rates", "k bigint, rate bigint", None)
        self.store_rates()

    def store_rates(self):
        self.warehouse.execute("delete from raw.rates")
        self.warehouse.insert("raw.rates", list(self.rates.items()))

    def add_loader(self):
        self.warehouse.execute("create table raw.delivered (name text, reached text)")

    def deliver(self, source, rows, until):
        self.insert(source, rows)
        if not self.has_gates:
            return
        self.delivered[source] = until
        self.project.write(f"{source}.delivered", f"{stamp(until).replace(' ', 'T')}Z\n")
        self.warehouse.execute(
            f"delete from raw.delivered where name = '{source}'; "
            f"insert into raw.delivered values ('{source}', '{stamp(until)}')"
        )

    def add_model(self, model):
        self.models[model.name] = model
        self.write(model)
        self.prepare_table(model)
        self.tell(model)

    def write(self, model):
        sql, settings = model.sql(self.engine), model.settings()
        self.project.model(model.name, sql, event_time="seen_at", begin=self.begin, **settings)

    def prepare_table(self, model):
        if model.reads_itself:
            self.warehouse.execute(f"create table {model.table} ({COLUMNS})")

    def begin_of(self, model):
        return floor(self.sunday + 12 * HOUR, "day", model.zone)

    def batches(self, model):
        """All of them, the open one included."""
        return model.batches(self.begin_of(model), self.now)

    def keeps(self, model, name):
        """Whether the model is to keep rows that leave that input."""
        return (model.on_shrink or self.on_shrink.get(name)) == "keep"

    def sources(self):
        """As a query would find them now."""
        return {name: [] if name == self.reloading else rows for name, rows in self.rows.items()}

    def tables(self):
        """Each model's sorted rows, as (id, amount, sec). An absent table has none."""
        present = self.warehouse.tables()
        tables = {name: [] for name in self.models}
        selects = [
            f"select '{model.name}', id, amount, sec from {model.table}"
            for model in self.models.values()
            if model.table in present
        ]
        for name, *values in self.warehouse.query(" union all ".join(selects)) if selects else []:
            tables[name].append(tuple(values))
        self.dropped = {name for name in self.dropped if self.models[name].table not in present}
        return {name: sorted(rows) for name, rows in tables.items()}

    def draw_time(self, start, end):
        sec = self.dice.randrange(start, end)
        # Boundaries are where mistakes show.
        return max(start, sec - sec % HOUR) if self.dice.random() < 0.3 else sec

    def draw_row(self, start, end):
        self.last_id += 1
        return Row.original(self.last_id, self.dice.randint(1, 99), self.draw_time(start, end))

    def insert(self, source, rows):
        self.rows[source] = self.rows[source] + rows
        self.load(source, rows)

    def load(self, source, rows):
        values = [(row.id, row.amount, row.sec, stamp(row.sec), stamp(self.now)) for row in rows]
        if values:
            self.warehouse.insert(f"raw.{source}", values)

    def remove(self, source, rows):
        self.rows[source] = [row for row in self.rows[source] if row not in rows]
        events = " or ".join(f"(id = {row.id} and sec = {row.sec})" for row in rows)
        self.warehouse.execute(f"delete from raw.{source} where {events}")

    def advance(self, now):
        """Moves the clock. Events happen meanwhile, and reach their sources unless stalled."""
        start, self.now = self.now, now
        usual = max(1, ROWS_A_DAY * (now - start) // DAY)
        for source in SOURCES:
            number = self.dice.randint(usual // 4, 2 * usual)
            rows = [self.draw_row(start, now) for _ in range(number)]
            if self.has_gates:  # Or `wait_for: inputs` would often wait for a quiet source.
                rows.append(self.draw_row(now, now + 1))
            if source in self.stalled:
                self.stalled[source] += rows
            else:
                self.deliver(source, rows, now)
