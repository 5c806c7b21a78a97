"""Steps that the tests of wait_for, --due and calendars share."""

from itertools import groupby

from harness import pick

# A batch is ready once there is a file named after it. `asked` gets a line for each question.
FILE = {"command": "echo $MBPLAN_BATCH_LABEL >> asked; test -e landed/$MBPLAN_BATCH_LABEL"}
WEEKDAYS = {"days": ["mon", "tue", "wed", "thu", "fri"]}


def land(project, *days):
    for day in days:
        project.write(f"landed/2025-03-{day:02}", "")


def asked(project):
    """The days of the month that FILE was asked about since this was last called."""
    path = project.root / "asked"
    labels = path.read_text().split() if path.exists() else []
    path.unlink(missing_ok=True)
    return [int(label[8:10]) for label in labels]


def outcome(project, command="run", **options):
    """The daily batches of a run, as in ["orders success 1 2", "orders waiting 3"]."""
    batches = pick(project.json(command, **options)["batches"], "model", "status", "label")
    return [
        " ".join([*key, *(str(int(label[8:10])) for *_, label in group)])
        for key, group in groupby(batches, lambda batch: batch[:2])
    ]


def metric(project, name, model="orders", code=0, kind=None):
    labels = f'target="dev",model="{model}"' + (f',kind="{kind}"' if kind else "")
    text = project.mbplan("report --peek --format prometheus", code).stdout
    lines = dict(line.rsplit(" ", 1) for line in text.splitlines())
    return int(lines[f"mbplan_{name}{{{labels}}}"])
