"""The judge of conditions and audits. It believes that a batch waits or fails only where the world
bears that out, and then keeps its own list of them."""

from . import gates
from .builds import without
from .failures import (
    BAD_ROWS,
    BUILT_EARLY,
    FALSE_AUDIT,
    LEFT_WAITING,
    NOT_DUE,
    SILENT_WAIT,
    WRONG_WARNING,
    Failure,
    overlapping,
    summary,
    window_of,
)
from .models import Window


def touches(window, others):
    return any(window.overlaps(other) for other in others)


def is_audit_failure(batch):
    return batch["status"] == "failed" and batch["error"].startswith("audit ")


def asked_by_range(command):
    """The model whose conditions the command is to ignore."""
    words = command.split()
    is_range = "--start" in words and "--only-gaps" not in words
    return words[words.index("--select") + 1] if is_range else None


class Gatekeeper:
    def __init__(self, world, builds):
        self.world = world
        self.builds = builds
        self.waiting = {name: [] for name in world.models}
        self.failed = {name: [] for name in world.models}
        self.retried = {}  # What had failed before the last command.

    def forget(self, name, window):
        for windows in self.waiting, self.failed:
            windows[name] = [rest for old in windows[name] for rest in without(old, window)]

    def unbuilt(self, model, window):
        """The parts that no batch has built after its end."""
        left = [window]
        for part, build in self.builds.latest[model.name]:
            if build.at >= build.margins.end:
                left = [rest for old in left for rest in without(old, part)]
        return left

    def unfinished(self, name):
        """The waiting batches that must hold their readers. One that was finished need not."""
        model, accepted = self.world.models[name], self.builds.accepted[name]
        # An edit can leave part of one before the first batch.
        begin = model.batch(self.world.begin_of(model)).start
        return [
            part
            for window in self.waiting[name]
            for part in self.unbuilt(model, window)
            if part.end > begin and not touches(part, accepted)
        ]

    def reads(self, model, window):
        read = dict.fromkeys(model.parents, model.with_margins(window))
        return read | ({model.name: Window(0, window.start)} if model.reads_itself else {})

    def may_wait(self, model, window, due):
        if not gates.is_ready(self.world, model, window):
            return True
        for name, read in self.reads(model, window).items():
            if touches(read, self.waiting[name] + self.failed[name]):
                return True
            parent = self.world.models[name]
            above = [w for w in self.world.batches(parent) if w.overlaps(read)]
            if due and name != model.name and any(self.unbuilt(parent, w) for w in above):
                return True
        return False

    def would_fail(self, model, window, tables):
        return gates.failing(model, model.compute(window, model.read(window, tables)))

    def witness(self, command, batches, before, after):
        """Judges a command, whose builds are on record by now."""
        self.retried = {name: list(windows) for name, windows in self.failed.items()}
        for batch in batches:
            name, window, status = batch["model"], window_of(batch), batch["status"]
            if status in ("success", "failed", "waiting"):
                self.forget(name, window)
            if status in ("failed", "waiting"):
                (self.failed if status == "failed" else self.waiting)[name].append(window)
        self.check_rows(batches, before, after)
        for batch in batches:
            model, window = self.world.models[batch["model"]], window_of(batch)
            if batch["status"] == "success":
                self.check_built(model, window, command)
                self.check_warning(model, window, batch, after)
            elif batch["status"] == "waiting":
                self.world.count("compared", "waiting batches")
                if not self.may_wait(model, window, self.world.by_due):
                    raise Failure(LEFT_WAITING, f"{model.name} {window}: {batch['error']}")
            elif is_audit_failure(batch):
                self.world.count("compared", "batches that an audit stopped")
                if not self.would_fail(model, window, after):
                    raise Failure(FALSE_AUDIT, f"{model.name} {window}: {batch['error']}")

    def check_rows(self, batches, before, after):
        """Rows that were doubled by hand may fail an audit, but no command may write such."""
        for name, model in self.world.models.items():
            built = [
                window_of(b) for b in batches if (b["model"], b["status"]) == (name, "success")
            ]
            for window in self.world.batches(model) if model.audits else []:
                rows = window.select(after[name])
                is_changed = rows != window.select(before[name])
                if (is_changed or window in built) and (names := gates.failing(model, rows)):
                    raise Failure(BAD_ROWS, f"{name} {window} fails {names[0]}")
                if is_changed and not touches(window, built):
                    raise Failure(BAD_ROWS, f"{name} {window} was not built, and has other rows")

    def check_built(self, model, window, command):
        if "--due" in command and window.end > self.world.now:
            raise Failure(NOT_DUE, f"{model.name} {window} is open")
        if asked_by_range(command) == model.name:
            return
        if not gates.is_ready(self.world, model, window):
            raise Failure(BUILT_EARLY, f"{model.name} {window}, by {command}")
        for name, read in self.reads(model, window).items():
            if touches(read, self.unfinished(name)):
                raise Failure(BUILT_EARLY, f"{model.name} {window} reads {name}, by {command}")

    def check_warning(self, model, window, batch, after):
        names = gates.failing(model, window.select(after[model.name]), warns=True)
        self.world.count("compared", "batches with a warning", bool(names))
        if bool(names) != bool(batch.get("warning")):
            raise Failure(WRONG_WARNING, f"{model.name} {window} fails {names}: {batch}")

    def check_taken_up(self, batches):
        """After a run of every model, nothing that is ready still waits."""
        for name, model in self.world.models.items():
            tried = [window_of(batch) for batch in batches if batch["model"] == name]
            waiting = self.unfinished(name)
            for window in self.world.batches(model) if waiting else []:
                is_open = self.world.by_due and model.with_margins(window).end > self.world.now
                if is_open or not touches(window, waiting) or touches(window, tried):
                    continue
                if not self.may_wait(model, window, self.world.by_due):
                    raise Failure(LEFT_WAITING, f"{name} {window} was not tried")

    def check_idle(self, batches):
        """A tick that follows another at once has nothing to build, and no failure to try again."""
        for batch in batches:
            if batch["status"] in ("success", "failed"):
                raise Failure(NOT_DUE, f"{batch['model']} {window_of(batch)}, by a second tick")

    def check_report(self, report, tables):
        """Under a clean verdict, what waits is counted and what warns is noticed."""
        counted = {item["model"]: item.get("waiting") for item in report["checked"]}
        notices = [notice for notice in report["notices"] if notice["kind"] == "audit"]
        for name, model in self.world.models.items():
            waiting = self.unfinished(name)
            batches = [window for window in self.world.batches(model) if touches(window, waiting)]
            ended = [w for w in batches if model.with_margins(w).end <= self.world.now]
            if ended and not counted.get(name):
                raise Failure(SILENT_WAIT, f"{name} {ended[0]}")
            for part, build in self.builds.latest[name]:
                is_intact = part == build.window and part.select(tables[name]) == build.wrote
                warns = is_intact and gates.failing(model, build.wrote, warns=True)
                if warns and not overlapping(notices, name, part):
                    raise Failure(WRONG_WARNING, f"{name} {part} has no notice of {warns[0]}")
        for notice in notices:
            model, window = self.world.models[notice["model"]], window_of(notice)
            written = [build.wrote for build in self.builds.of(model, window)]
            held = window.select(tables[model.name])
            if not any(gates.failing(model, rows, warns=True) for rows in [held, *written]):
                raise Failure(WRONG_WARNING, summary(notice))

    def stuck(self, tables):
        """For each model, the batches that no repair can build: they or what they read are not
        ready, fail an audit, or wait for the next run."""
        stuck = {name: [] for name in self.world.models}
        for name, model in self.world.models.items():
            windows = self.world.batches(model)
            bad = [w for w in windows if model.audits and self.would_fail(model, w, tables)]
            for window in windows:
                if (
                    not gates.is_ready(self.world, model, window)
                    or window in bad
                    or (bad and name in self.world.dropped)  # A full refresh is all or nothing.
                    or any(
                        touches(read, stuck[above] + self.unfinished(above))
                        for above, read in self.reads(model, window).items()
                    )
                ):
                    stuck[name].append(window)
        return stuck
