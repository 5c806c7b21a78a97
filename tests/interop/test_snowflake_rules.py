"""Snowflake's rules for signing in, for the lengths of text and for temporary tables."""

import subprocess

import pytest
import test_snowflake
from harness import ORDERS_SQL, between, order_ids
from test_snowflake import ACCESS_TOKEN, BATCH, REDO, sign_in

for name in "account", "engine", "warehouse", "proxy", "root", "project", "stocked":
    globals()[name] = getattr(test_snowflake, name)

OLD_CIPHERS = ["PBE-MD5-DES", "PBE-SHA1-RC4-128", "PBE-SHA1-RC2-40"]
WIDENING = "SET DATA TYPE"


@pytest.mark.parametrize("keys", [{}, {"authenticator": "snowflake"}])
def test_a_password_may_be_an_access_token(project, keys):
    sign_in(project, password=f"{ACCESS_TOKEN}\n", **keys)
    output = project.mbplan("check --debug").output
    assert "raw.orders: present" in output
    assert ACCESS_TOKEN not in output


@pytest.mark.parametrize(
    "keys",
    [
        {"password": "my.dotted.password"},
        {"password": "eyJust.a-password"},
        {"password": "eyJust.a.pass word"},
        {"password": ACCESS_TOKEN, "authenticator": "username_password_mfa"},
    ],
)
def test_no_other_password_is_sent(project, proxy, keys):
    sign_in(project, **keys)
    project.mbplan("run", code=2).complains("cannot sign in with")
    assert proxy.seen() == []


def lock_key(project, cipher, passphrase="open sesame"):
    argv = f"openssl pkcs8 -topk8 -provider default -provider legacy -v1 {cipher}".split()
    argv += ["-in", project.warehouse.keys / "plain.p8", "-passout", "pass:open sesame"]
    key = project.write("old.p8", subprocess.run(argv, check=True, capture_output=True).stdout)
    sign_in(project, private_key_path=str(key), private_key_passphrase=passphrase)


@pytest.mark.parametrize("cipher", OLD_CIPHERS)
def test_a_key_under_an_old_cipher_is_read_or_else_the_cipher_is_named(project, tmp_path, cipher):
    lock_key(project, cipher)
    assert "raw.orders: present" in project.mbplan("check --debug").output
    without_legacy = {"OPENSSL_MODULES": str(tmp_path)}
    project.mbplan("run", code=2, env=without_legacy).complains(cipher, "-v2 aes-256-cbc")


def test_a_wrong_passphrase_is_not_blamed_on_the_cipher(project, tmp_path):
    lock_key(project, OLD_CIPHERS[0], "open barley")
    project.mbplan("run", code=2).complains("with its passphrase")
    lock_key(project, "PBE-SHA1-3DES", "open barley")
    project.mbplan("run", code=2, env={"OPENSSL_MODULES": str(tmp_path)}).complains("passphrase")


def label(project, text, sql=ORDERS_SQL, **settings):
    labelled = f"id, case when id % 2 = 0 then '{text}' else 'odd' end as label,"
    project.orders(sql.replace("id,", labelled, 1), **settings)


def type_of_label(warehouse):
    return next(row[1] for row in warehouse.query("describe table orders") if row[0] == "LABEL")


def labels(warehouse):
    return warehouse.column("select label from orders where id % 2 = 0 order by id")


@pytest.mark.parametrize("on_schema_change", ["ignore", "fail", "sync_all_columns"])
def test_a_text_column_is_widened_and_never_narrowed(project, warehouse, proxy, on_schema_change):
    project.load(2, 3)
    label(project, "even")
    project.mbplan(REDO)
    assert type_of_label(warehouse) == "VARCHAR(4)"
    label(project, "divisible", on_schema_change=on_schema_change)
    project.mbplan(f"run {between(3, 4)}").complains("widened")
    assert labels(warehouse) == ["even", "divisible"]
    label(project, "2n", on_schema_change=on_schema_change)
    project.mbplan(REDO)
    assert type_of_label(warehouse) == "VARCHAR(9)"
    assert len(proxy.seen(body=WIDENING)) == 1


@pytest.fixture
def narrow(project, warehouse):
    project.load(2, 2)
    columns = "id integer, label varchar(4) collate 'en-ci', total integer, ordered_at timestamp"
    warehouse.execute(f"create table orders ({columns})")
    return project


def test_a_widened_column_keeps_its_collation(narrow, warehouse):
    label(narrow, "divisible")
    narrow.mbplan(REDO)
    assert type_of_label(warehouse) == "VARCHAR(9) COLLATE 'en-ci'"


def test_a_role_that_may_not_alter_still_writes_what_fits(narrow, warehouse, proxy):
    refusal = {"code": "003001", "message": "Insufficient privileges to operate on table 'ORDERS'"}
    proxy.when("POST", body=WIDENING).reply(422, refusal)
    narrow.orders(ORDERS_SQL.replace("id,", "id, lower('EVEN') as label,"))
    narrow.mbplan(REDO).complains("cannot widen", "Insufficient privileges")
    assert labels(warehouse) == ["even"]
    label(narrow, "divisible")
    assert "too long" in narrow.json(REDO, code=1)["batches"][0]["error"]
    assert labels(warehouse) == ["even"]


def test_text_of_unknown_length_alters_no_plain_varchar(project, warehouse, proxy):
    project.load(2, 2)
    warehouse.execute("create table orders (id integer, label varchar, ordered_at timestamp)")
    project.orders(ORDERS_SQL.replace("total,", "lower('EVEN') as label,"))
    project.mbplan(REDO)
    assert (labels(warehouse), proxy.seen(body=WIDENING)) == (["even"], [])


@pytest.mark.parametrize(("old", "new"), [("even", "divisible"), ("divisible", "even")])
def test_a_full_refresh_has_room_for_frozen_rows_and_new_ones(project, warehouse, old, new):
    project.load(1, 2)
    project.now = "2025-03-02T23:59:59Z"
    label(project, old)
    project.mbplan("run")
    reads_this = f"{ORDERS_SQL} where (select count(*) from {{{{ this }}}}) > 0"
    label(project, new, reads_this, frozen_before="2025-03-02")
    project.mbplan("run --full-refresh")
    assert labels(warehouse) == [old, new]


def test_a_batch_drops_its_temporary_tables(stocked, warehouse):
    before = warehouse.call("/test/left-behind")
    assert stocked.json(REDO)["batches"][0]["rows"] == 2
    assert warehouse.call("/test/left-behind") == before


def test_a_batch_rides_out_a_minute_of_5xx_and_runs_once(stocked, warehouse, proxy):
    def begin_outage(reply):
        proxy.when("GET").outage(6.3)
        return reply

    before = len(warehouse.requests(BATCH))
    proxy.when("POST", body=BATCH, times=1).edit_reply(begin_outage)
    # The fast clock starts behind, since the server refuses a token that is dated in the future.
    stocked.spawn(["faketime", "-f", "-30m x10", *stocked.argv(REDO)]).complains("no news")
    assert warehouse.ids("orders") == order_ids(2, 2)
    assert len(warehouse.requests(BATCH)) == before + 1
