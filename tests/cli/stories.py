"""Steps that the tests of the verdict share: build, damage, look, and do what is proposed."""

from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from harness import Project, march, pick

SOURCE = "{{ source('raw', 'orders') }}"
COLUMNS = "id integer, total integer, ordered_at timestamp"
# Builds `orders` on SQLite, as a program of the user's would.
LOADER = """sqlite3 -cmd '.timeout 60000' warehouse.db "attach 'raw.db' as raw;
delete from main.orders
where ordered_at >= datetime('$MBPLAN_START') and ordered_at < datetime('$MBPLAN_END');
insert into main.orders select * from raw.orders
where created_at >= datetime('$MBPLAN_START') and created_at < datetime('$MBPLAN_END')" """


def copy_of(parent):
    return f"select * from {{{{ ref('{parent}') }}}}"


def total_of(parent):
    """One row for each batch that has any, dated as its first."""
    return (
        "select min(id) as id, sum(total) as total, min(ordered_at) as ordered_at "
        f"from {{{{ ref('{parent}') }}}} having count(*) > 0"
    )


def build(project, flags=""):
    """Loads and builds the 1st to the 10th at noon on the 10th, then lets an hour pass."""
    project.load(1, 10)
    project.mbplan(f"run {flags}", now=march(10, "12:00"))
    project.now = march(10, "13:00")


def set_source(project, **settings):
    """Gives raw.orders more settings."""
    project.sources["orders"]["config"].update(settings)
    tables = str(list(project.sources.values()))
    project.write("models/sources.yml", f"sources: [{{name: raw, tables: {tables}}}]")


def without_sql(project, **settings):
    """Makes `orders` a model that something else builds, and gives it an empty table."""
    (project.root / "models/orders.sql").unlink()
    project.track("orders", event_time="ordered_at", depends_on=["raw.orders"], **settings)
    project.warehouse.execute(f"create table orders ({COLUMNS})")


def copy_in(project, where="true"):
    """Writes rows to `orders` behind mbplan's back."""
    project.warehouse.execute(f"insert into orders select * from raw.orders where {where}")


def arrive(project, *days, number=5):
    rows = [(day * 10 + number, day, f"2025-03-{day:02} 08:00:00") for day in days]
    project.warehouse.insert("raw.orders", rows)


def remove(project, where="true"):
    project.warehouse.execute(f"delete from raw.orders where {where}")


def expire(project, day):
    """The source loses all that is before that day."""
    remove(project, f"created_at < '2025-03-{day:02}'")


def rows(project, table="orders"):
    return project.warehouse.query(f"select id, total from {table} order by 1, 2")


def spans(items):
    """Each as "model kind first-end" in days of March; a proposal has no kind."""
    return [
        " ".join(filter(None, [item["model"], item.get("kind"), days_of(item)])) for item in items
    ]


def days_of(item):
    return "-".join(
        str(int(time[8:10])) if time == march(int(time[8:10])) else time
        for time in (item["start"], item["end"])
    )


def expect(project, gaps=(), notices=(), flags="--verify"):
    """Asserts every gap and, unless `notices` is None, every notice, as spans() spells them."""
    report = project.json(f"gaps {flags}", code=1 if gaps else 0)
    assert spans(report["gaps"]) == list(gaps), report["gaps"]
    assert notices is None or spans(report["notices"]) == list(notices), report["notices"]
    return report


def obey(project, report):
    """Pastes each proposal once, and asserts that no gap is left."""
    for command in pick(report["backfills"] + report["decisions"], "command"):
        project.paste(command)
    expect(project, notices=None)


def states(project, model="orders"):
    found = project.json(f"history {model}")["states"]
    return [f"{state['state']} {days_of(state)}" for state in found]


def every(step, start):
    return [datetime.fromisoformat(start) + step * n for n in range(9)]


# The batch size, the zone, the type of the event time, and the edges of eight batches.
SHAPES = {
    "hours": ("hour", "UTC", "timestamp", every(timedelta(hours=1), "2025-03-01 20:00")),
    "minutes": (
        "15 minutes",
        "Asia/Kathmandu",
        "epoch_millis",
        every(timedelta(minutes=15), "2025-03-01 23:00"),
    ),
    "short day": ("day", "America/New_York", "timestamptz", every(timedelta(1), "2025-03-06")),
    "epoch days": ("day", "Australia/Adelaide", "epoch_seconds", every(timedelta(1), "2025-03-01")),
    "weeks": ("week", "America/Lima", "date", every(timedelta(7), "2025-01-06")),
    "months": ("month", "Asia/Tokyo", "yyyymmdd", [datetime(2024, n, 1) for n in range(1, 10)]),
}
SPELLINGS = {
    "timestamp": ("timestamp", lambda t: f"{t.astimezone(UTC):%Y-%m-%d %H:%M:%S}"),
    "timestamptz": ("timestamptz", lambda t: t.isoformat(" ")),
    "epoch_seconds": ("bigint", lambda t: int(t.timestamp())),
    "epoch_millis": ("bigint", lambda t: int(t.timestamp()) * 1000),
    "date": ("date", lambda t: f"{t:%Y-%m-%d}"),
    "yyyymmdd": ("integer", lambda t: int(f"{t:%Y%m%d}")),
}


class Shaped(Project):
    """`orders` in one of SHAPES. Batch n has the ids 10n and 10n + 1; batch 7 is open."""

    def __init__(self, root, warehouse, shape, **settings):
        super().__init__(root, warehouse)
        size, zone, kind, edges = SHAPES[shape]
        column, spell = SPELLINGS[kind]
        self.edges = [edge.replace(tzinfo=ZoneInfo(zone)) for edge in edges]
        self.settings = {"batch_size": size, "timezone": zone, "event_time_type": kind}
        self.settings["begin"] = f"{edges[0]:%Y-%m-%d %H:%M}"
        columns = f"id integer, total integer, created_at {column}"
        self.source("orders", columns, "created_at", event_time_type=kind)
        self.orders(**self.settings, **settings)
        second = timedelta(seconds=1)
        times = [t for n in range(8) for t in (self.edges[n], self.edges[n + 1] - second)]
        values = [(n // 2 * 10 + n % 2, n // 2, spell(time)) for n, time in enumerate(times)]
        warehouse.insert("raw.orders", values)
        self.now = iso(self.edges[7] + 60 * second)

    def expect(self, gaps=(), notices=(), flags="--verify"):
        """Asserts every gap and notice of `orders`, each as (kind, first batch, end batch)."""
        gaps, notices = ([self.span(*item) for item in items] for items in (gaps, notices))
        return expect(self, gaps, notices, flags)

    def span(self, kind, first, end):
        window = {"start": iso(self.edges[first]), "end": iso(self.edges[end])}
        return f"orders {kind} {days_of(window)}"


def iso(time):
    return f"{time.astimezone(UTC):%Y-%m-%dT%H:%M:%SZ}"
