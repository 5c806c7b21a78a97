"""The JSON Schema of mbplan.yml, held to the program with a real validator."""

import json
import re

import jsonschema
import pytest
import yaml
from harness import REPOSITORY, Project

SCHEMA = json.loads((REPOSITORY / "share/schema/mbplan.schema.json").read_text())
DEFINED = SCHEMA["definitions"]
SETTINGS = DEFINED["settings"]["properties"]
TARGET_TYPES = DEFINED["target"]["properties"]["type"]["anyOf"][0]["enum"]
CHANNEL = DEFINED["channel"]
GATES = {
    "audits": DEFINED["audit"],
    "wait_for": DEFINED["condition"]["then"],
    "calendar": DEFINED["calendar"],
}
UNKNOWN = "zzzzzzzzzzzz"  # Far from every name, so that the program lists those that it knows.


class Loader(yaml.SafeLoader):
    """Dates are text, as they are to mbplan and to editors."""


Loader.add_constructor("tag:yaml.org,2002:timestamp", Loader.construct_scalar)


def complaints(text):
    validator = jsonschema.Draft7Validator(SCHEMA)
    return [error.message for error in validator.iter_errors(yaml.load(text, Loader))]


def load(root, text, code):
    """Has the program read that configuration, with a command that needs no model."""
    project = Project(root)
    project.write("mbplan.yml", text)
    return project.mbplan("export", code)


def known_to_program(root, text):
    message = load(root, text.replace("?", UNKNOWN), 2).stderr
    return set(message.strip().partition("choose from ")[2].split(", "))


def test_the_schema_is_one_and_describes_every_key():
    jsonschema.Draft7Validator.check_schema(SCHEMA)
    for part in SCHEMA, DEFINED["settings"], DEFINED["target"], CHANNEL, *GATES.values():
        for name, key in part["properties"].items():
            assert key["description"].endswith("."), name


def test_it_accepts_the_demo_init_and_the_manual():
    texts = [path.read_text() for path in (REPOSITORY / "share").rglob("mbplan.yml")]
    assert len(texts) >= 2
    others = re.compile(r"^(# (?!mbplan\.yml)\S+\.yml$|(sources|jobs|packages):)", re.MULTILINE)
    for page in (REPOSITORY / "docs").rglob("*.md"):
        blocks = re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)
        texts += [block for block in blocks if not others.search(block)]
    assert len(texts) > 10
    for text in texts:
        assert complaints(text) == [], text


def test_it_has_the_programs_sections_and_settings(root):
    assert known_to_program(root, "?: 1") == set(SCHEMA["properties"])
    # The program's message cuts so long a list short, so the names come from its table.
    table = (REPOSITORY / "src/project/settings/table.c").read_text()
    names = set(re.findall(r'\{"(\w+)", mb_read_', table))
    other_names = {k for k, v in SETTINGS.items() if v["description"].startswith("Another name")}
    assert names == set(SETTINGS) - other_names
    load(root, json.dumps({"defaults": dict.fromkeys(SETTINGS)}), 0)


def test_it_has_the_programs_choices(root):
    for name in "event_time_type", "week_start", "on_schema_change", "on_shrink":
        choices = SETTINGS[name]["anyOf"][0]["enum"]
        assert known_to_program(root, f"defaults: {{{name}: ?}}") == set(choices)


def test_it_has_the_programs_audits_conditions_and_calendars(root):
    for name, part in GATES.items():
        assert known_to_program(root, f"defaults: {{{name}: {{?: 1}}}}") == set(part["properties"])
    severities = known_to_program(root, "defaults: {audits: {unique: id, severity: ?}}")
    assert severities == set(DEFINED["audit"]["properties"]["severity"]["anyOf"][0]["enum"])
    days = known_to_program(root, "defaults: {calendar: {days: ?}}")
    assert days == set(DEFINED["day"]["anyOf"][0]["enum"])


def test_it_allows_as_many_audits_as_the_program(root):
    most = SETTINGS["audits"]["then"]["maxItems"]
    for count, code in (most, 0), (most + 1, 2):
        text = json.dumps({"defaults": {"audits": [{"min_rows": 1}] * count}})
        load(root, text, code)
        assert bool(complaints(text)) == bool(code)


def test_it_has_the_programs_targets(root):
    assert known_to_program(root, "targets: {a: {type: ?}}") == set(TARGET_TYPES)
    for kind in TARGET_TYPES:
        text = f"targets: {{a: {{type: {kind}, ?: 1}}}}"
        keys = list(DEFINED[kind]["properties"])
        known = known_to_program(root, text)
        if "..." in known:  # The message cuts a long list short, so the rest are tried.
            rest = {key: None for key in keys if key not in known}
            load(root, json.dumps({"targets": {"a": {**rest, "type": kind}}}), 0)
            known = (known - {"..."}) | rest.keys()
        assert known == set(keys)
        assert complaints(text.replace("?", UNKNOWN)) != []


def test_it_has_the_programs_channels(root):
    keys = CHANNEL["properties"]
    assert known_to_program(root, "notify: {type: ?}") == set(keys["type"]["enum"])
    when = known_to_program(root, "notify: {type: slack, url: 'http://localhost', when: ?}")
    assert when == set(keys["when"]["anyOf"][0]["enum"])
    for case in CHANNEL["allOf"]:
        kind = case["if"]["properties"]["type"]["const"]
        known = known_to_program(root, f"notify: {{type: {kind}, ?: 1}}")
        assert known == set(case["then"]["propertyNames"]["enum"]) <= set(keys)


@pytest.mark.parametrize(
    "text",
    [
        "",
        "x-base: &base {lookback: 3}\ndefaults: {<<: *base, +tags: [a, 1], catchup: 'yes'}",
        "defaults: {lookback: \"{{ env_var('BACK', '2') }}\", week_start: \"{{ 'sunday' }}\"}",
        "defaults: {lookback: null, grace: 0, batch_size: 15 minutes, batch_timeout: 1.5h}",
        "defaults: {verify_window: everything, reconcile: false, retries: '4', grace: 2d}",
        "defaults: {on_shrink: keep, rebuild_on_change: true, observe: true, event_time_zone: UTC}",
        "defaults: {pre-hook: [select 1, {sql: select 2}], partition_by: {field: day}}",
        "defaults: {reads: {orders: {before: 2 days, after: 1 hour}}, command: [ls, 1]}",
        "defaults: {audits: [{not_null: [a, b]}, {unique: a, name: key}, {min_rows: '5'}]}",
        "defaults: {audits: {name: a, sql: 'select 1 from {{ this }}', severity: warn}}",
        "defaults: {audits: [{min_rows: \"{{ var('n', 1) }}\", severity: \"{{ 'warn' }}\"}]}",
        "defaults: {audits: [{unique: a, name: null, severity: null}], wait_for: inputs}",
        "defaults: {audits: [], wait_for: [], calendar: {}, low_volume: 0, wait_timeout: 0}",
        "defaults: {wait_for: [inputs, {sql: select 1}, {command: ls}, {command: [ls, 1]}]}",
        "defaults: {wait_for: {command: ls}, wait_timeout: 6 hours, low_volume: '0.5'}",
        "defaults: {calendar: {days: [mon, tuesday], holidays: [2025-12-25]}, low_volume: 1}",
        "defaults: {calendar: {days: sun, holidays: 2025-12-25}}",
        "defaults: {calendar: {days: null, holidays: []}}",
        "defaults: {calendar: {days: [\"{{ 'mon' }}\"], holidays: [\"{{ '2025-12-25' }}\"]}}",
        "defaults: {calendar: \"{{ var('days', {'days': ['mon']}) }}\"}",
        "targets: {a: {type: \"{{ env_var('KIND', 'sqlite') }}\", path: a.db}}",
        "notify: {type: email, url: 'smtp://localhost', from: a@example.com, to: b@example.com}",
    ],
)
def test_both_accept(root, text):
    load(root, text, 0)
    assert complaints(text) == []


@pytest.mark.parametrize(
    "text",
    [
        "lookback: 2",
        "models: [orders]",
        "defaults: {lookbak: 2}",
        "defaults: {lookback: -1}",
        "defaults: {lookback: two}",
        "defaults: {coalesce: 0}",
        "defaults: {catchup: sometimes}",
        "defaults: {batch_size: daily}",
        "defaults: {grace: 2}",
        "defaults: {on_shrink: drop}",
        "defaults: {batch_timeout: 90}",
        "defaults: {event_time: [a, b]}",
        "defaults: {reads: {orders: 2 days}}",
        "defaults: {pre_hook: {query: select 1}}",
        "defaults: {partition_by: {data_type: date}}",
        "defaults: {audits: [not_null]}",
        "defaults: {audits: [null]}",
        "defaults: {audits: \"{{ var('audits', []) }}\"}",
        "defaults: {audits: [{name: a}]}",
        "defaults: {audits: [{not_null: a, unique: a}]}",
        "defaults: {audits: [{not_null: []}]}",
        "defaults: {audits: [{not_null: ['']}]}",
        "defaults: {audits: [{unique: null}]}",
        "defaults: {audits: [{unique: a, where: b}]}",
        "defaults: {audits: [{unique: a, severity: fatal}]}",
        "defaults: {audits: [{min_rows: 0}]}",
        "defaults: {audits: [{min_rows: '0'}]}",
        "defaults: {audits: [{min_rows: null}]}",
        "defaults: {audits: [{sql: select 1}]}",
        "defaults: {audits: [{sql: select 1, name: null}]}",
        "defaults: {audits: [{sql: ' ', name: a}]}",
        "defaults: {audits: [{sql: 1, name: a}]}",
        "defaults: {wait_for: input}",
        "defaults: {wait_for: \"{{ 'inputs' }}\"}",
        "defaults: {wait_for: {}}",
        "defaults: {wait_for: [[inputs]]}",
        "defaults: {wait_for: {sql: select 1, command: ls}}",
        "defaults: {wait_for: {sql: null}}",
        "defaults: {wait_for: {command: []}}",
        "defaults: {wait_for: {command: null}}",
        "defaults: {wait_timeout: 6}",
        "defaults: {calendar: [mon]}",
        "defaults: {calendar: {days: []}}",
        "defaults: {calendar: {days: [weekdays]}}",
        "defaults: {calendar: {holidays: [2025-12]}}",
        "defaults: {calendar: {holiday: 2025-12-25}}",
        "defaults: {low_volume: 50}",
        "defaults: {low_volume: '1.5'}",
        "defaults: {low_volume: true}",
        "models: {orders: {on_schema_change: append}}",
        "targets: {a: {type: postgresql}}",
        "targets: {a: {path: a.db}}",
        "targets: {a: {type: sqlite, host: localhost}}",
        "targets: {a: {type: sqlite, threads: 0}}",
        "targets: {a: {type: sqlite, models: {orders: {lookbak: 1}}}}",
        "notify: [slack]",
        "notify: [{type: slack}]",
        "notify: [{type: slack, url: localhost}]",
        "notify: [{type: slack, url: 'http://localhost', to: a@example.com}]",
        "notify: [{type: email, url: 'smtp://localhost', from: a@example.com}]",
    ],
)
def test_both_refuse(root, text):
    load(root, text, 2).complains("mbplan.yml:1")
    assert complaints(text) != []
