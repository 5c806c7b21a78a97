"""The ways in which a world can fail, and how to read mbplan's findings."""

from datetime import datetime

from .models import Window

WRONG_TABLE = "wrong table with a clean verdict"
HEALTHY_GAP = "gap in a healthy project"
FUTILE_PROPOSAL = "proposal that does not end its gap"
NO_PROPOSAL = "gap without a proposal"
LOST_HISTORY = "lost history"
FAILED_COMMAND = "command that failed for no reason"
BAD_ROWS = "rows that an audit should have kept out"
FALSE_AUDIT = "audit that failed good rows"
WRONG_WARNING = "warning that is absent or untrue"
BUILT_EARLY = "batch built before it was ready"
LEFT_WAITING = "ready batch left waiting"
SILENT_WAIT = "waiting batch that the verdict does not count"
NOT_DUE = "batch built though not due"
FAILURES = [
    WRONG_TABLE,
    HEALTHY_GAP,
    FUTILE_PROPOSAL,
    NO_PROPOSAL,
    LOST_HISTORY,
    FAILED_COMMAND,
    BAD_ROWS,
    FALSE_AUDIT,
    WRONG_WARNING,
    BUILT_EARLY,
    LEFT_WAITING,
    SILENT_WAIT,
    NOT_DUE,
]


class Failure(Exception):
    def __init__(self, kind, detail):
        super().__init__(f"{kind}: {detail}")
        self.kind = kind


def window_of(item):
    return Window(*(int(datetime.fromisoformat(item[key]).timestamp()) for key in ("start", "end")))


def overlapping(items, name, window):
    return [item for item in items if item["model"] == name and window_of(item).overlaps(window)]


def summary(item):
    return f"{item['model']} {item['kind']} {window_of(item)} ({item['detail']})"
