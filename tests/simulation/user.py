"""The user runs the scheduled job, and beyond that does only what mbplan proposes."""

import json

from harness import PATIENCE

from .failures import (
    FAILED_COMMAND,
    FUTILE_PROPOSAL,
    HEALTHY_GAP,
    Failure,
    summary,
    window_of,
)
from .judge import Judge
from .models import stamp

ROUNDS = 3
IMPATIENCE = 0.3  # How often the user takes the decision to build what is not ready.


class User:
    def __init__(self, world):
        self.world = world
        self.judge = Judge(world)
        self.edits_rebuilt = 0
        self.batches = []  # Of the last command that may change tables.
        self.failed_rightly = False
        self.is_impatient = world.has_gates and world.dice.random() < IMPATIENCE
        self.job = "run --due" if world.by_due else "run"

    def mbplan(self, command, codes, failure=FAILED_COMMAND):
        """Returns the exit code, the JSON result and standard error."""
        world = self.world
        world.now += 1
        world.project.now = stamp(world.now)
        with world.project.background(f"{command} --format json --quiet") as process:
            stdout, stderr = process.communicate(timeout=PATIENCE)
        code = process.returncode
        world.count("played", "commands")
        world.tell(f"$ mbplan {command}" + (f"  (exit {code})" if code else ""))
        world.story += [f"{'':23}{line}" for line in stderr.splitlines()]
        if code not in codes:
            lines = (line for line in stderr.splitlines() if not line.startswith("warning"))
            said = next(lines, "")
            raise Failure(failure, f"mbplan {command} exited {code}: {said}")
        return code, json.loads(stdout or "{}"), stderr

    def build(self, command, codes=(0,), failure=FAILED_COMMAND):
        """Runs a command that may change tables. Returns the exit code and standard error."""
        before = self.judge.builds.tables()
        allowed = (*codes, 1) if self.world.has_gates else codes
        code, result, stderr = self.mbplan(command, allowed, failure)
        self.batches = result.get("batches", [])
        self.tell_batches(self.batches)
        self.judge.witness(command, self.batches, before)
        failed = [batch for batch in self.batches if batch.get("status") == "failed"]
        self.failed_rightly = (
            bool(failed) and all(map(self.judge.bears_out, failed)) and not result["errors"]
        )
        if code not in codes and not self.failed_rightly:
            raise Failure(failure, f"mbplan {command} exited {code}: {stderr.strip()}")
        if failed and not code:
            raise Failure(failure, f"mbplan {command} exited 0, though a batch failed")
        return code, stderr

    def tell_batches(self, batches):
        labels = {}
        for batch in batches:
            labels.setdefault((batch["model"], batch.get("status")), []).append(batch["label"])
        for (name, status), all_labels in labels.items():
            shown = all_labels if len(all_labels) < 9 else [*all_labels[:4], "...", all_labels[-1]]
            self.world.story.append(f"{'':23}{name} {status}: {' '.join(shown)}")

    def run(self, flags="", may_fail=False):
        """The scheduled job. Returns whether it went through."""
        codes = (0, 1, 3) if may_fail or self.world.dropped else (0,)
        code, _ = self.build(f"{self.job} {flags}".strip(), codes)
        if not flags and (code == 0 or self.failed_rightly):
            self.judge.gates.check_taken_up(self.batches)
            if self.world.by_due and self.world.dice.random() < 0.3:
                self.build(self.job, codes)
                self.judge.gates.check_idle(self.batches)
        return code == 0

    def gaps(self, flags="--verify"):
        # A model cannot be verified while a table that it reads is gone.
        command = "diff" if flags and self.world.uses_diff else f"gaps {flags}"
        _, report, _ = self.mbplan(command, (0, 1, 3) if self.world.dropped else (0, 1))
        self.world.count("compared", "differences found", len(report.get("differences", [])))
        for key in "gaps", "notices":
            found = [item for item in report[key] if (key, item["kind"]) != ("notices", "empty")]
            self.world.story += [f"{'':23}{key[:-1]} {summary(item)}" for item in found]
        return report

    def follow(self, proposal):
        """Returns whether it went through."""
        command = proposal["command"].removeprefix("mbplan ")
        code, stderr = self.build(command, (0, 1), FUTILE_PROPOSAL)
        if (
            code
            and not self.failed_rightly
            and not self.judge.is_overtaken(proposal["model"], window_of(proposal))
        ):
            raise Failure(FUTILE_PROPOSAL, f"mbplan {command} exited 1: {stderr.strip()}")
        if "--status accepted" in command:
            self.judge.witness_acceptance(proposal)
        return code == 0

    def would_follow(self, proposal):
        is_forcing = "once it is ready" in proposal.get("why", "")
        return self.is_impatient or not is_forcing or not self.judge.is_stuck(proposal)

    def open_proposals(self, report):
        return [proposal for proposal in proposals(report) if not self.judge.is_stuck(proposal)]

    def follow_all(self, report):
        """One round. Returns the next report."""
        self.judge.witness_report(report)
        followed = []
        for key in "backfills", "decisions":
            for proposal in filter(self.would_follow, report[key]):
                self.world.count("proposals followed", key)
                self.world.tell(f"for {proposal['model']} {window_of(proposal)}, from {key}:")
                followed += [proposal] if self.follow(proposal) else []
        after = self.gaps()
        for proposal in followed:
            self.judge.check_ended(proposal, report, after)
        return after

    def repair(self, report):
        followed = []
        for _ in range(ROUNDS):
            if self.open_proposals(report) or proposals(report) not in ([], followed):
                followed, report = proposals(report), self.follow_all(report)
        if left := self.open_proposals(report):
            command = left[0]["command"]
            raise Failure(FUTILE_PROPOSAL, f"after {ROUNDS} rounds there is still {command}")
        return report

    def rebuild_outdated(self, report):
        """Once for each edit, since the notice stays on windows that may not be rebuilt."""
        edits = sum(model.edits for model in self.world.models.values())
        outdated = any(notice["kind"] == "outdated" for notice in report["notices"])
        if not outdated or report["gaps"] or edits == self.edits_rebuilt:
            return report
        self.edits_rebuilt = edits
        self.world.count("proposals followed", "backfill --outdated")
        # It exits 1 if it refuses a batch, and the notice then stays.
        code, _ = self.build("backfill --outdated --execute", codes=(0, 1))
        if code:
            self.world.count("excuses", "backfill --outdated refused a batch")
        return self.repair(self.gaps())

    def check_up(self, after_full_run):
        first = self.gaps()
        if self.world.by_due and after_full_run:
            # What the look has found within the lookback is left to the next tick.
            after_full_run, first = self.run(), self.gaps()
        report = self.rebuild_outdated(self.repair(first))
        if report["gaps"]:
            self.judge.check_waiting_for_rows(report["gaps"])
        if not self.world.reloading and (self.world.has_gates or not report["gaps"]):
            self.judge.check_tables(report, after_full_run, repaired=report is not first)

    def run_healthy(self, looks=("", "--verify")):
        _, stderr = self.build(self.job)
        self.judge.gates.check_taken_up(self.batches)
        if "warning" in stderr:
            raise Failure(HEALTHY_GAP, stderr.strip())
        for flags in looks:
            report = self.gaps(flags)
            self.judge.check_quiet(report)
            self.judge.check_tables(report, after_full_run=True)


def proposals(report):
    return report["backfills"] + report["decisions"]
