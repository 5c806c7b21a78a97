"""What counts as a failure of mbplan, and the few things that excuse a wrong window."""

from collections import Counter

from .builds import Builds, changed_origins, difference
from .failures import (
    FUTILE_PROPOSAL,
    HEALTHY_GAP,
    LOST_HISTORY,
    NO_PROPOSAL,
    WRONG_TABLE,
    Failure,
    overlapping,
    summary,
    window_of,
)
from .gatekeeper import Gatekeeper, is_audit_failure, touches
from .models import HOUR, SOURCES, THIS, Window, origins, stamp

MISS = "the change kept every count"
INHERITED = "true to a parent's window that is excused or missed"
WAITING = "waiting, and counted as such"
NEXT_RUN = "within reach, and made stale by a repair since the last run"


def listed(rows):
    return ", ".join(f"#{row.id} ({row.amount}) of {stamp(row.sec)}" for row in rows[:4]) or "none"


def first(reasons):
    return next(filter(None, reasons), None)


def events_behind(rows):
    return {(id, sec) for id, _, sec in origins(rows)}


def lost_from(build, name, rows):
    """The rows that the build read from an input, and that have left its window."""
    left = Counter(row.event for row in build.margins.select(rows))
    left.subtract(row.event for row in build.read[name])
    return [row for row in build.read[name] if left[row.event] < 0]


class Judge:
    def __init__(self, world):
        self.world = world
        self.builds = Builds(world)
        self.gates = Gatekeeper(world, self.builds)
        self.last_seen = {}  # The tables after the last command.
        self.tables_at_report, self.reported_at = {}, 0  # When the proposals were made.
        self.destroyed = set()  # Source events that a mishap took out of some table.

    def check_quiet(self, report):
        notices = [notice for notice in report["notices"] if notice["kind"] != "empty"]
        if findings := report["gaps"] + notices:
            raise Failure(HEALTHY_GAP, summary(findings[0]))
        if differences := report.get("differences"):
            raise Failure(HEALTHY_GAP, f"a difference: {differences[0]}")

    def check_ended(self, proposal, before, after):
        """A proposal's gap may give way to one of another kind, but not to a failure."""
        name, window = proposal["model"], window_of(proposal)
        for old in overlapping(before["gaps"], name, window):
            for new in overlapping(overlapping(after["gaps"], name, window), name, window_of(old)):
                is_left = new["kind"] in (old["kind"], "failed")
                if (
                    is_left
                    and not self.is_stuck(new)
                    and not self.has_new_cause(new, before, after)
                ):
                    raise Failure(FUTILE_PROPOSAL, f"{proposal['command']} left {summary(new)}")

    def is_stuck(self, item):
        """Whether a gap must stay until a source catches up or is corrected."""
        if not self.world.has_gates:
            return False
        model, window = self.world.models[item["model"]], window_of(item)
        stuck = self.gates.stuck(self.builds.tables())[model.name]
        return all(batch in stuck for batch in model.batches(window.start, window.end - 1))

    def bears_out(self, batch):
        """Whether a batch may fail. An audit's word has been checked by now. `run --due` retries as
        a repair does, and so stops at rows that are gone from an input."""
        if is_audit_failure(batch):
            return True
        if not self.world.by_due or "the old rows were kept" not in batch["error"]:
            return False
        model, tables = self.world.models[batch["model"]], self.builds.tables()
        return touches(window_of(batch), self.gates.retried[model.name]) and any(
            lost_from(build, name, tables[name])
            for build in self.builds.of(model, window_of(batch))
            for name in model.inputs
        )

    def has_new_cause(self, gap, before, after):
        """What reads a stale batch is stale, and a repair can leave one that needs a decision."""
        if not gap["detail"].startswith("it reads"):
            return self.is_overtaken(gap["model"], window_of(gap))
        above = self.lineage(self.world.models[gap["model"]]) - {gap["model"]}
        new = [
            d for d in after["decisions"] if d["model"] in above and d not in before["decisions"]
        ]
        if new:
            self.world.count("excuses", "stale again, until a decision that a repair has raised")
        return bool(new)

    def is_overtaken(self, model_name, window):
        """The one reason to refuse a proposal: another of the same list has since taken rows from
        a parent, and the model is to keep them. The next report must settle it."""
        model, tables = self.world.models[model_name], self.builds.tables()
        lost = [
            row
            for build in self.builds.of(model, window)
            for name in model.parents
            for row in lost_from(build, name, tables[name])
            if row in self.tables_at_report[name] or build.at >= self.reported_at
        ]
        if overtaken := model.on_shrink == "keep" and bool(lost):
            self.world.count("excuses", "proposals overtaken by a parent's repair, under keep")
        return overtaken

    def witness_report(self, report):
        """A window may cease to look expired once its neighbours are rebuilt. It stays kept."""
        self.tables_at_report, self.reported_at = self.builds.tables(), self.world.now
        for notice in report["notices"]:
            if notice["kind"] == "shrunk":
                self.note_reasons(notice, self.tables_at_report)

    def note_reasons(self, item, tables):
        model = self.world.models[item["model"]]
        comparison = Comparison(self, [], repaired=False)
        for build in self.builds.of(model, window_of(item)):
            build.past_reason = (
                self.reason_to_keep(model, build, tables)
                or comparison.would_lose_kept_rows(model, build.window)
                or build.past_reason
            )

    def check_waiting_for_rows(self, gaps):
        """Only an input that is wholly empty, late or bad explains gaps that stay."""
        waiting = {name for name, rows in self.builds.tables().items() if not rows}
        explained = set()
        for name, model in self.world.models.items():
            if (waiting | explained).intersection(model.inputs):
                explained.add(name)
        unexplained = [gap for gap in gaps if gap["model"] not in explained]
        for gap in unexplained:
            # A reader's wait has no command. The next run is judged on taking it up.
            is_reader = gap["kind"] == "waiting" and gap["detail"].startswith("it reads")
            is_queued = is_reader and touches(window_of(gap), self.gates.waiting[gap["model"]])
            if not is_queued and not self.is_stuck(gap):
                raise Failure(NO_PROPOSAL, summary(gap))
        if unexplained:
            self.world.count("excuses", "gaps that stay, under a late source or bad rows")
        else:
            self.world.count("excuses", "gaps without a proposal, under an empty input")

    def witness(self, command, batches, before):
        """Takes note of a command's batches. It must have kept the rows of expired history."""
        built = {}
        for batch in batches:
            if batch.get("status") == "success":
                built.setdefault(batch["model"], []).append(window_of(batch))
        self.note_damage(before)
        writers = {name: list(parts) for name, parts in self.builds.latest.items()}
        after = self.last_seen = self.builds.record(built, before)
        if self.world.has_gates:
            self.gates.witness(command, batches, before, after)
        gone = self.builds.expired_events()
        gone |= {row.event for row in self.world.rows.get(self.world.reloading, [])}
        for model in self.world.models.values() if gone else []:
            left, _ = difference(before[model.name], after[model.name])
            for row in left:
                self.check_loss(model, row, events_behind([row]) & gone, writers[model.name], after)

    def note_damage(self, tables):
        for name in self.world.models:
            then = self.last_seen.get(name, [])
            if then != tables[name]:
                self.destroyed |= events_behind(then) - events_behind(tables[name])

    def check_loss(self, model, row, history, writers, after):
        for part, build in writers:
            if part.select([row]) and history & build.events_read():
                raise Failure(LOST_HISTORY, f"{model.name} lost {listed([row])}")
        # What came through a parent may give way to a new total, or to a filter. But where the
        # parent was damaged, the child can hold all that is left of it.
        if last_copy := history & self.destroyed:
            lineage = [kept for name in self.lineage(model) for kept in after[name]]
            lost = last_copy - events_behind(lineage)
            if lost:
                detail = f"{model.name} lost {listed([row])}, which its damaged parent lacks too"
                raise Failure(LOST_HISTORY, detail)

    def lineage(self, model):
        parents = (self.world.models[name] for name in model.parents)
        return {model.name}.union(*map(self.lineage, parents))

    def witness_acceptance(self, proposal):
        self.builds.accepted[proposal["model"]].append(window_of(proposal))
        self.note_reasons(proposal, self.builds.tables())

    def reason_to_keep(self, model, build, tables):
        """Why the world gives mbplan the right to leave a build's rows as they are, if it does."""
        for name in model.inputs:
            rows = self.world.rows[name] if name in SOURCES else tables[name]
            if name in self.world.made_anew and self.lacks_origins(build, name, rows):
                return "a parent made anew lacks rows"
            lost = lost_from(build, name, rows)
            if reason := lost and self.reason_for_loss(model, build, name, lost, tables):
                return reason
        return None

    def lacks_origins(self, build, name, rows):
        """Whether the parent's batches that the build read have lost source rows with its table."""
        parent = self.world.models[name]
        start = parent.batch(build.margins.start).start
        end = parent.batch(build.margins.end - 1).end
        gone = self.destroyed - events_behind(rows)
        return any(start <= sec < end for _, sec in gone) or gone & events_behind(build.read[name])

    def reason_for_loss(self, model, build, name, lost, tables):
        if events_behind(lost) & self.builds.expired_events():
            return "rows expired"
        if self.world.keeps(model, name):
            return "rows deleted under keep"
        if name in SOURCES:
            return "the oldest rows deleted" if self.looks_expired(model, build, name) else None
        # A parent that was damaged cannot get back what looks expired in its own input.
        parent = self.world.models[name]
        above = [b for b in self.builds.of(parent, build.margins) if set(lost) & set(b.wrote)]
        return first(self.reason_to_keep(parent, b, tables) for b in above)

    def looks_expired(self, model, build, source):
        rows = self.world.rows[source]
        oldest_read = min(row.sec for row in build.read[source])
        if all(row.sec > oldest_read for row in rows):
            return True

        def lost_most(builds):
            lost = sum(len(lost_from(b, source, rows)) for b in builds)
            return 2 * lost > sum(len(b.read[source]) for b in builds)

        lost_oldest = all(row.sec > oldest_read for row in build.margins.select(rows))
        if lost_oldest and lost_most(self.builds.of(model, Window(0, build.window.start))):
            return True
        ends = {part.end for part, _ in self.builds.latest[model.name]}
        return lost_most([build]) and any(
            lost_most(self.builds.of(model, Window(0, end)))
            for end in ends
            if end > build.window.start
        )

    def check_tables(self, report, after_full_run, repaired=False):
        """With no gap in or above its model, each window is right, excused or an allowed miss."""
        horizons = self.horizons(after_full_run)
        for gap in report["gaps"]:
            for name, model in self.world.models.items():
                if gap["model"] in self.lineage(model):
                    horizons[name] = 0
        comparison = Comparison(self, report["notices"], repaired)
        comparison.said_to_wait = {
            item["model"] for item in report["checked"] if item.get("waiting")
        }
        comparison.check(horizons)
        if self.world.has_gates and not report["gaps"]:
            self.gates.check_report(report, comparison.held)

    def horizons(self, after_full_run):
        """For each model, the end of the batches that owe nothing to the next regular run."""
        now = self.world.now
        if after_full_run and not self.world.by_due:
            return dict.fromkeys(self.world.models, now)
        ends = dict.fromkeys(SOURCES, now)
        for name, model in self.world.models.items():
            fed = min(ends[input] for input in model.inputs) - model.after * HOUR
            ends[name] = min(now if after_full_run else model.reach(now), model.batch(fed).start)
        return ends


class Comparison:
    """The tables at one moment against their truth, parents first."""

    def __init__(self, judge, notices, repaired):
        self.judge = judge
        self.world = judge.world
        self.builds = judge.builds
        self.notices = notices
        self.repaired = repaired
        self.said_to_wait = set()  # The models of which the verdict says so.
        self.held = self.builds.tables()
        self.truth = {}
        self.wrong = {name: {} for name in self.held}  # Each wrong window, with its excuse or None.

    def check(self, horizons):
        for name, model in self.world.models.items():
            windows = self.world.batches(model)
            # An edit can leave rows before the first batch, and those are no longer mbplan's.
            self.truth[name] = [row for row in self.held[name] if row.sec < windows[0].start]
            for window in windows:
                self.check_window(model, window, due=window.end <= horizons[name])

    def check_window(self, model, window, due):
        held = window.select(self.held[model.name])
        expected = self.rebuilt(model, window, self.truth)
        self.truth[model.name] += expected
        self.world.count("compared", "batches", due)
        self.world.count("compared", "rows", due * len(held))
        if held == expected:
            return
        excuse = self.wrong[model.name][window] = self.excuse(model, window, held)
        if due and excuse:
            self.world.count("allowed misses" if excuse == MISS else "excuses", excuse)
        elif due:
            extra, lacking = difference(held, expected)
            detail = f"{model.name} {window} lacks {listed(lacking)}; too many: {listed(extra)}"
            raise Failure(WRONG_TABLE, detail)

    def rebuilt(self, model, window, tables):
        """The window from those tables, had the sources let nothing expire that it stands for.
        A row or an update that expired before any batch read it is lost to everyone."""
        builds = self.builds.of(model, window)
        events = set().union(*(build.events for build in builds))
        as_read = {r.event: r for b in builds for name in SOURCES for r in b.read.get(name, [])}
        sources = {
            name: rows
            + [as_read.get(r.event, r) for r in self.world.expired[name] if r.event in events]
            for name, rows in self.world.rows.items()
        }
        return model.compute(window, model.read(window, tables | sources))

    def excuse(self, model, window, held):
        gates, name = self.judge.gates, model.name
        if touches(
            window, gates.waiting[name] if name in self.said_to_wait else gates.unfinished(name)
        ):
            return WAITING
        if held == self.rebuilt(model, window, self.held):
            return INHERITED if all(self.excuses_upstream(model, window)) else None
        if excuse := self.admitted(model, window):
            return excuse
        if self.left_to_next_run(model, window):
            return NEXT_RUN
        return MISS if self.world.may_miss and self.kept_every_count(model, window) else None

    def excuses_upstream(self, model, window):
        read = dict.fromkeys(model.parents, model.with_margins(window))
        if model.reads_itself:
            read[model.name] = Window(0, window.start)
        for name, margins in read.items():
            for wrong, excuse in self.wrong[name].items():
                part = Window(max(wrong.start, margins.start), min(wrong.end, margins.end))
                if part.select(self.held[name]) != part.select(self.truth[name]):
                    yield excuse

    def admitted(self, model, window):
        """mbplan must say that the window is in doubt, and the world must bear that out."""
        said = {notice["kind"] for notice in overlapping(self.notices, model.name, window)}
        accepted = any(window.overlaps(hole) for hole in self.builds.accepted[model.name])
        builds = self.builds.of(model, window)
        reason = first(self.judge.reason_to_keep(model, build, self.held) for build in builds)
        reason = reason or first(build.past_reason for build in builds)
        reason = reason or self.would_lose_kept_rows(model, window)
        if accepted and reason:
            return f"accepted, {reason}"
        if "shrunk" in said and reason:
            return f"notice shrunk, {reason}"
        if "outdated" in said and any(build.edits != model.edits for build in builds):
            return f"notice outdated, edited{f' and {reason}' if reason else ''}"
        return None

    def would_lose_kept_rows(self, model, window):
        """Only a diff sees the rows that a model has and its inputs do not yield."""
        if not self.world.uses_diff or not any(self.world.keeps(model, n) for n in model.inputs):
            return None
        held, rebuilt = window.select(self.held[model.name]), self.rebuilt(model, window, self.held)
        extra, lacking = difference(held, rebuilt)
        loses = len(extra) > len(lacking) or len(held) > len(rebuilt)
        return "rows that a rebuild lacks, under keep" if loses else None

    def left_to_next_run(self, model, window):
        if not self.repaired or window.start < model.reach(self.world.now):
            return False
        read = model.read(window, self.held)
        return any(
            sorted(build.read[name]) != sorted(read[name])
            for build in self.builds.of(model, window)
            for name in read.keys() - SOURCES
        )

    def kept_every_count(self, model, window):
        builds = self.builds.of(model, window)
        if [(build.window, build.edits) for build in builds] != [(window, model.edits)]:
            return False
        then = builds[0].read | {model.name: builds[0].wrote}
        now = model.read(window, self.held) | {model.name: window.select(self.held[model.name])}
        changed = [name for name in then if sorted(then[name]) != sorted(now[name])]
        return bool(changed) and all(self.hidden(model, n, then[n], now[n]) for n in changed)

    def hidden(self, model, name, then, now):
        """A parent's total keeps its count when a row comes late, but that change was counted
        further up. So a change in a parent must stem from one that no count showed."""
        if name != THIS and len(then) != len(now):
            return False
        if name in SOURCES or name == model.name:
            return True
        parent = model if name == THIS else self.world.models[name]
        for _, build in self.builds.latest[parent.name]:
            self.builds.note_uncounted(parent, build, self.held)
        changed = changed_origins(then, now)
        if name == THIS:
            self.builds.note_displaced(then, now)
        return bool(changed) and changed <= self.builds.uncounted
