"""The setting `ledger_store`, what `check` says of it, and its URL as a secret."""

import json
from urllib.parse import quote

import jsonschema
import pytest
from harness import REPOSITORY, Project, between, order_ids
from machines import VARIABLE, Store, built, machine, share

PASSWORD = "tr0ub4dor@/%3"
ENCODED = quote(PASSWORD, safe="")


@pytest.mark.parametrize("setting", [None, "none"])
def test_without_a_store_nothing_is_shared(served, setting):
    share(served, setting).load(1, 5)
    served.mbplan("run")
    assert not Store(served.warehouse).exists()
    assert served.json("check").get("ledger_store") is None
    other = machine(served)
    other.assert_gaps([("missing", 1, 5)])
    assert not other.ledger.exists()


def test_the_variable_overrides_the_setting(shared, store):
    shared.mbplan(f"run {between(1, 2)}", env={VARIABLE: "none"})
    assert not store.exists()
    shared.mbplan("status", env={VARIABLE: "warehouse"})
    assert (Store(shared.warehouse).exists(), store.exists()) == (True, False)
    machine(shared).mbplan(f"run {between(2, 3)}", env={VARIABLE: ""})
    assert built(machine(shared)) == [2]


@pytest.mark.parametrize(
    "value", ["Warehouse", "", True, 5, ["warehouse"], "mysql://u:hunter2@h/d"]
)
def test_a_bad_setting_is_refused(local, value):
    share(local, value)
    result = local.refuses("gaps", "mbplan.yml:", "ledger_store must be")
    assert "hunter2" not in result.stderr


def test_a_bad_variable_is_named(tracked, store):
    tracked.refuses("gaps", VARIABLE, "must be", env={VARIABLE: "yes"})
    for seconds in "1", "121", "soon":
        env = {VARIABLE: store.url(), "MBPLAN_LEASE_SECONDS": seconds}
        tracked.refuses("gaps", "MBPLAN_LEASE_SECONDS", "2 to 120", env=env)


def test_warehouse_takes_a_warehouse(tracked):
    tracked.refuses("gaps", "URL of a PostgreSQL", env={VARIABLE: "warehouse"})


def test_a_url_is_no_ledger_file(tracked, store):
    result = tracked.refuses(f"gaps --ledger {store.url('me:hunter2')}", "ledger_store")
    assert "hunter2" not in result.stderr


@pytest.mark.parametrize("target", [{}, {"type": "sqlite", "path": "x.db"}, {"type": "postgres"}])
def test_the_json_schema_knows_the_setting(target):
    schema = json.loads((REPOSITORY / "share/schema/mbplan.schema.json").read_text())
    validator = jsonschema.Draft7Validator(schema)

    def accepts(value):
        return validator.is_valid({"targets": {"prod": {**target, "ledger_store": value}}})

    good = "warehouse", "none", "postgres://h/d", "postgresql://h/d", "{{ env_var('STORE') }}"
    assert all(map(accepts, good))
    assert not any(map(accepts, ["mysql://h/d", "yes", True]))


@pytest.mark.parametrize("kind", ["warehouse", "url"])
def test_check_says_which_kind_it_is_and_only_fetches(served, store, kind):
    served.load(1, 5)
    served.mbplan(f"run {between(1, 2)}")
    if kind == "warehouse":
        store = Store(served.warehouse)
    share(served, store.url() if kind == "url" else kind)
    assert "leases keep one builder per model" in served.mbplan("check").stdout
    said = served.json("check")["ledger_store"]
    assert said == {"kind": kind, "engine": "postgres", "leases": True, "usable": True}
    assert not store.exists()
    machine(served).record("orders", 2, 3)
    before = store.contents()
    served.mbplan("check")
    assert store.contents() == before
    served.assert_gaps([("missing", 3, 5)])


def assert_hidden(text, *more):
    for secret in PASSWORD, ENCODED, "tr0ub4dor", *more:
        assert secret not in text


@pytest.mark.parametrize("given", ["variable", "env_var", "setting", "parameter"])
def test_the_url_and_its_password_are_neither_shown_nor_stored(shared, store, given):
    url = store.url(f"postgres:{ENCODED}")
    if given == "parameter":
        url = f"{store.url()}?password={ENCODED}"
    env = {"LEAK": f"{url} and {PASSWORD} and {ENCODED}"}
    env |= {"variable": {VARIABLE: url}, "env_var": {"STORE": url}}.get(given, {})
    share(shared, {"variable": "none", "env_var": "{{ env_var('STORE') }}"}.get(given, url))
    shared.track("clicks", command='echo "cannot use $LEAK"; exit 1')
    said = shared.mbplan("run --debug", code=1, env=env).output
    assert "cannot use ***** and ***** and *****" in said
    for command, code in ("check --debug", 0), ("report --format html", 1), ("export", 0):
        said += shared.mbplan(command, code, env=env).output
    with store.closed():
        for command in "check --format json", "report --debug --format json", "run":
            said += shared.mbplan(command, code=3, env=env).output
    stored = b"".join(path.read_bytes() for path in shared.ledger.parent.glob("ledger.db*"))
    for text in said, stored.decode("latin-1"), str(store.contents()):
        assert "cannot use" in text
        assert_hidden(text, url)
    assert shared.warehouse.ids("orders") == order_ids(1, 5)


@pytest.mark.parametrize(
    ("login", "rest", "code"),
    [
        (f"with_password:{ENCODED}", "", 3),
        (f"postgres:{PASSWORD}", "", 2),
        ("postgres:tr0ub4dor%zz", "", 2),
        ("postgres:tr0ub4dor%00", "", 2),
        ("postgres:x@tr0ub4dor", "", 2),
        ("postgres:x/tr0ub4dor", "", 2),
        ("postgres:x/tr0ub4dor=", "", 2),
        ("postgres:x@tr0ub4dor?y", "", 2),
        ("postgres:tr0ub4dor/x==", "", 2),
        ("postgres:tr0ub4dor", "?colour=blue", 2),
        ("postgres:tr0ub4dor", "?sslmode=perhaps", 2),
        ("postgres", "?password=x&tr0ub4dor", 2),
    ],
)
def test_a_url_that_does_not_work_is_not_quoted(tracked, store, login, rest, code):
    # Whatever libpq takes for the host, it goes nowhere but to the test server.
    env = {VARIABLE: store.url(login) + rest, "PGHOSTADDR": store.database.host}
    env["PGPORT"] = str(store.database.port)
    assert_hidden(tracked.mbplan("gaps --debug", code, env=env).output)


@pytest.mark.parametrize("form", ["parameter", "line break"])
def test_a_password_is_masked_however_libpq_lets_it_be_written(shared, store, form):
    password = "hunter2" if form == "parameter" else "hunter2\nhunter3"
    url = store.url(f"postgres:{password}")
    if form == "parameter":
        url = f"{store.url()}?%70assword={password}"
    shared.track("clicks", command='echo "cannot use $LEAK"; exit 1')
    said = shared.mbplan("run --debug", code=1, env={VARIABLE: url, "LEAK": password}).output
    assert "cannot use *****" in said
    assert "hunter" not in said


def test_a_project_without_a_warehouse_can_name_a_store(root, store):
    only_store = {"ledger_store": store.url()}
    tracked = Project(root, None)
    tracked.configure(target="prod", targets={"dev": only_store, "prod": only_store})
    tracked.track("clicks")
    machine(tracked).record("clicks", 1, 3, "success")
    machine(tracked).assert_gaps([("missing", 3, 5)])
