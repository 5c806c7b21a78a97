"""A dbt project of classic incremental models. Each has a source of its own name, so that one
start of dbt builds the tables of many tests."""

import json
from collections import Counter
from datetime import datetime, timedelta

from dbt_project import DbtProject
from harness import march, pick

TODAY = 9
EVERYTHING = "select * from {source}"
MERGE = {"incremental_strategy": "merge", "unique_key": "id"}
REPLACE = {"incremental_strategy": "delete+insert", "unique_key": "id"}


def at(day, time):
    return f"2025-03-{day:02} {time}:00"


def above(column):
    """The usual filter: only the rows above the table's watermark."""
    return f"where {column} > (select max({column}) from {{{{ this }}}})"


def day_of(time):
    return int(time[8:10])


class ClassicShop(DbtProject):
    """Its clock moves on by a minute with each command."""

    def __init__(self, root, warehouse, dbt=None):
        super().__init__(root, warehouse, dbt)
        self.now = march(TODAY, "06:00")
        self.full_refreshes = {}

    def feed(self, name, time_type="timestamp", **settings):
        """A source with two rows for each day that has ended, and one for today."""
        columns = f"id integer, total integer, created_at {time_type}, loaded_at timestamp"
        self.source(name, columns, **{"event_time": "created_at", **settings})
        times = [(day, time) for day in range(1, TODAY) for time in ("01:00", "23:00")]
        rows = [
            (day * 10 + number % 2, day, at(day, time), at(day, time))
            for number, (day, time) in enumerate([*times, (TODAY, "01:00")])
        ]
        self.warehouse.insert(f"raw.{name}", rows)

    def classic(self, name, sql=EVERYTHING, newer=None, parent=None, **settings):
        """`newer` is its is_incremental() filter. A setting of None is left out."""
        if parent is None and name not in self.sources:
            self.feed(name)
        settings = {"incremental_strategy": "append", "event_time": "created_at", **settings}
        settings = {key: value for key, value in settings.items() if value is not None}
        read = f"{{{{ ref('{parent}') }}}}" if parent else f"{{{{ source('raw', '{name}') }}}}"
        guard = f"{{% if is_incremental() %}} {newer or above('created_at')} {{% endif %}}"
        self.plain(name, "incremental", f"{sql.format(source=read)}\n{guard}", **settings)
        self.full_refreshes[name] = sql.format(source=parent or f"raw.{name}")

    def microbatch(self, name, parent=None, **settings):
        if parent is None:
            self.feed(name)
        read = f"{{{{ ref('{parent}') }}}}" if parent else f"{{{{ source('raw', '{name}') }}}}"
        self.model(name, f"select * from {read}", event_time="created_at", **settings)
        self.full_refreshes[name] = f"select * from {parent or f'raw.{name}'}"

    def add(self, source, key, day, time="12:00", loaded=None):
        self.warehouse.insert(f"raw.{source}", [(key, 0, at(day, time), loaded or at(day, time))])

    def sql(self, *statements):
        self.warehouse.execute(";".join(statements))

    def rows(self, name):
        return Counter(self.warehouse.query(f"select * from {name}"))

    def full_refresh(self, name):
        return Counter(self.warehouse.query(self.full_refreshes[name]))

    def unlike_full_refresh(self, *names):
        return [name for name in names if self.rows(name) != self.full_refresh(name)]

    def tick(self):
        later = datetime.fromisoformat(self.now) + timedelta(minutes=1)
        self.now = later.strftime("%Y-%m-%dT%H:%M:%SZ")

    def spawn(self, argv, code=0, **options):
        try:
            return super().spawn(argv, code, **options)
        finally:
            self.tick()

    def diff(self, name, code=0, flags=""):
        return self.json(f"diff --select {name} {flags}", code=code)

    def repair(self, name, flags="", code=0):
        return self.mbplan(f"backfill --select {name} --direct --execute {flags}", code)

    def follow(self, proposals):
        """Runs the command of each, as a script would."""
        for command in pick(proposals, "command"):
            self.shell(command)

    def gap_days(self, flags=""):
        """Each day that is a gap, as (model, kind, day)."""
        return [
            (m, kind, d) for m, kind, start, end in self.found(flags) for d in range(start, end)
        ]

    def declare(self, **settings):
        self.write("mbplan.yml", json.dumps(settings))


def differing(report):
    """The days of March on which a diff found a difference."""
    return [day_of(start) for start in pick(report["differences"], "start")]
