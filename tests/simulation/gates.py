"""Conditions and audits: their settings, and the same in Python."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

BAD_AMOUNT = -1_000_000  # Enough to make any total negative.
WAIT_SHARE = 0.5
AUDIT_SHARE = 0.55


class Audit(NamedTuple):
    setting: dict
    fails: Callable  # Of a batch's rows.

    @property
    def warns(self):
        return self.setting.get("severity") == "warn"


def has_negative(rows):
    return any(row.amount < 0 for row in rows)


def has_twins(rows):
    return any(number > 1 for number in Counter(row.id for row in rows).values())


NEGATIVE = "select * from {{ this }} where amount < 0"
AUDITS = {
    "positive": Audit({"sql": NEGATIVE}, has_negative),
    "single": Audit({"unique": ["id"]}, has_twins),
    "rather_positive": Audit({"sql": NEGATIVE, "severity": "warn"}, has_negative),
    "rather_single": Audit({"unique": ["id"], "severity": "warn"}, has_twins),
}


def failing(model, rows, warns=False):
    """The names of the model's audits of that severity that a batch of those rows fails."""
    return [n for n in model.audits if AUDITS[n].warns == warns and AUDITS[n].fails(rows)]


def condition(kind, source):
    """The loader notes how far it has delivered each source, in a table and in a file."""
    if kind == "sql":
        reached = "substr('{{ model.batch.event_time_end }}', 1, 19) <= reached"
        return {"sql": f"select 1 from raw.delivered where name = '{source}' and {reached}"}
    if kind == "command":
        return {"command": f'read -r t < {source}.delivered; test ! "$MBPLAN_END" ">" "$t"'}
    return kind


def settings(model):
    gates = {
        "wait_for": [condition(*pair) for pair in model.wait_for],
        "audits": [{"name": name, **AUDITS[name].setting} for name in model.audits],
        "coalesce": model.coalesce,
    }
    return {key: value for key, value in gates.items() if value}


def is_ready(world, model, window):
    """By the model's own conditions."""
    end, sources = model.with_margins(window).end, world.sources()
    has_later_rows = all(
        any(row.sec >= end for row in sources[name]) for name in model.inputs if name in sources
    )
    return all(
        has_later_rows if kind == "inputs" else window.end <= world.delivered[source]
        for kind, source in model.wait_for
    )


def draw(dice, models):
    origins, doubled = {}, set()  # A union of one source's rows with themselves repeats ids.
    for model in models:
        behind = [source for name in model.inputs for source in origins.get(name, [name])]
        origins[model.name] = behind
        if len(set(behind)) < len(behind):
            doubled.add(model.name)
        if dice.random() < WAIT_SHARE:
            kinds = ["sql", "command"] + 2 * ["inputs"] * (model.parents != model.inputs)
            drawn = dict.fromkeys(dice.choices(kinds, k=dice.choice([1, 1, 2])))
            model.wait_for = [(kind, dice.choice(behind)) for kind in drawn]
        if dice.random() < AUDIT_SHARE:
            names = [n for n in AUDITS if model.name not in doubled or "single" not in n]
            model.audits = dice.sample(names, dice.randint(1, 2))
        if model.shape in ("copy", "union") and dice.random() < 0.3:
            model.coalesce = 3
