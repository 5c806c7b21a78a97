"""A project of 200 models with a year of history, one outage and two unrelated faults."""

import json
from datetime import UTC, datetime, timedelta
from zoneinfo import ZoneInfo

from harness import Project

MODELS = 200
NOW = datetime(2026, 3, 10, 6, 30, tzinfo=UTC)
STOPPED = datetime(2026, 3, 2, 13, 5, tzinfo=UTC)  # The last run before the outage.
RESUMED = datetime(2026, 3, 7, 9, 5, tzinfo=UTC)
BEGIN = "2025-03-10"
ERROR = 'invalid input syntax for type numeric: "n/a"'
LATE = "raw.payments has 1,312 rows, 1,000 when built"
STEPS = {"day": timedelta(days=1), "hour": timedelta(hours=1)}
AREAS = ["orders", "sessions", "invoices", "shipments", "tickets"]
LAYERS = ["stg", "int", "fct", "agg"]


def name(number):
    """Every four models are a chain."""
    return f"{LAYERS[number % 4]}_{AREAS[number // 4 % 5]}_{number // 20}"


FAILING, LACKING = name(21), name(40)


def settings_of(number):
    """The chains differ in batch size, zone and lookback, so the outage leaves unequal holes."""
    chain = number // 4
    return {
        "begin": BEGIN,
        "batch_size": "hour" if chain % 7 == 6 else "day",
        "timezone": "Asia/Tokyo" if chain % 9 == 8 else "UTC",
        "lookback": 1 + chain % 3,
        "command": "true",
        "depends_on": [name(number - 1)] if number % 4 else [],
    }


def history(number):
    settings = settings_of(number)
    zone, step = ZoneInfo(settings["timezone"]), STEPS[settings["batch_size"]]

    def floor(time):
        time = time.astimezone(zone).replace(minute=0)
        return time.replace(hour=0) if settings["batch_size"] == "day" else time

    def built(start, end, as_of):
        times = {"start": start, "end": end, "as_of": as_of + timedelta(seconds=number % 4)}
        texts = {key: time.isoformat() for key, time in times.items()}
        return {"model": name(number), "status": "success", **texts}

    begin = datetime.fromisoformat(BEGIN).replace(tzinfo=zone)
    yield built(begin, floor(STOPPED) + step, STOPPED)
    yield built(floor(RESUMED) - settings["lookback"] * step, floor(NOW) + step, NOW - step / 240)


def faults():
    """One model fails on two days. Late rows reach a second, and one of its children is stale."""
    failure = {"status": "failed", "error": ERROR, "as_of": "2026-03-09T06:00Z"}
    yield {"model": FAILING, "start": "2026-02-17", "end": "2026-02-19", **failure}
    late = {"mbplan": "entry", "origin": "verify", "status": "late", "detail": LATE}
    day = {"start": "2026-02-24T00:00Z", "end": "2026-02-25T00:00Z", "as_of": "2026-03-09T06:00Z"}
    yield {"model": LACKING, **late, **day, "rank": STOPPED.isoformat()}
    yield {"model": name(41), "status": "stale", **day}


def load(project, lines):
    project.mbplan("import", stdin="".join(json.dumps(line) + "\n" for line in lines))


def make(root):
    project = Project(root)
    project.now = f"{NOW:%Y-%m-%dT%H:%M:%SZ}"
    project.configure(models={name(number): settings_of(number) for number in range(MODELS)})
    load(project, (line for number in range(MODELS) for line in history(number)))
    load(project, faults())
    return project
