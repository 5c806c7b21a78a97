"""A DELETE that leaves rows behind fails its batch, its full refresh or its script.

Nor does a DELETE last if the rows that were to follow it all stray.
"""

import uuid

import pytest
from harness import ORDERS_SQL, Project, between, order_ids, pick

COLUMNS = "id integer, total integer, ordered_at timestamp"
TABLE = f"create table orders ({COLUMNS})"
PARTITIONED = f"""{TABLE} partition by range (ordered_at);
    create table rest partition of orders default partition by range (ordered_at);
    create table leaf partition of rest default"""


def trigger(when, body, table="orders"):
    name = f"t{uuid.uuid4().hex}"
    return f"""create function {name}() returns trigger language plpgsql as $$ begin {body}; end $$;
        create trigger {name} {when} on {table} for each row execute function {name}()"""


SPARE = "if old.id % 2 = 0 then return old; end if; return null"
SOFT = "update orders set total = -1 where id = old.id; return null"
NO_REPEATS = "if exists (select from orders where id = new.id) then return null; end if; return new"
# The engine, the table, and what is done to it once it has rows.
MISHAPS = {
    "raise ignore": (
        "sqlite",
        TABLE,
        "create trigger t before delete on orders when old.id % 2 begin select raise(ignore); end",
    ),
    "put back in sqlite": (
        "sqlite",
        TABLE,
        """create trigger t after delete on orders
        begin insert into orders values (old.id, -1, old.ordered_at); end""",
    ),
    "spared": ("postgres", TABLE, trigger("before delete", SPARE)),
    "soft delete": ("postgres", TABLE, trigger("before delete", SOFT)),
    "put back": (
        "postgres",
        TABLE,
        trigger("after delete", "insert into orders values (old.*); return null"),
    ),
    "spared and not inserted again": (
        "postgres",
        TABLE,
        f"{trigger('before delete', SPARE)}; {trigger('before insert', NO_REPEATS)}",
    ),
    "spared by a partition": ("postgres", PARTITIONED, trigger("before delete", SPARE, "leaf")),
    "spared by a child table": (
        "postgres",
        TABLE,
        f"""create table child () inherits (orders);
        with moved as (delete from orders returning *) insert into child select * from moved;
        {trigger("before delete", SPARE, "child")}""",
    ),
}


def rows(project):
    return project.warehouse.query("select id, total from orders order by id, total")


def built_and_changed(project, table, change):
    """The source then differs from the table, so that any write would show."""
    project.warehouse.execute(table)
    project.load(1, 5)
    project.mbplan(f"run {between(1, 6)}")
    project.warehouse.execute(f"{change}; update raw.orders set total = 99")
    return project


@pytest.fixture(params=MISHAPS)
def stubborn(request, root):
    engine, table, mishap = MISHAPS[request.param]
    project = Project.with_orders(root, request.getfixturevalue(engine))
    built_and_changed(project, table, mishap)
    before = rows(project)
    yield project
    assert rows(project) == before


def test_a_batch_fails_and_changes_nothing(stubborn):
    for coalesce in 1, 2:
        batches = stubborn.json(f"run {between(2, 4)} --coalesce {coalesce}", code=1)["batches"]
        assert pick(batches, "status") == ["failed"] * 2
        assert "DELETE" in batches[0]["error"]


def test_a_full_refresh_does_not_switch(stubborn):
    stubborn.mbplan("run --full-refresh", code=3).complains("the DELETE left rows behind")


def test_a_script_stops(stubborn):
    for flags in between(2, 4), "--full-refresh":
        ended = stubborn.warehouse.run_script(stubborn.mbplan(f"plan --format sql {flags}").stdout)
        assert ended.returncode != 0
        assert "the DELETE left rows behind" in ended.stderr


def test_row_security_without_a_policy_to_delete(served):
    role = f"loader_{uuid.uuid4().hex}"
    policies = f"""create role {role}; grant usage on schema public, raw to {role};
        grant all on orders, raw.orders to {role}; alter table orders enable row level security;
        create policy reading on orders for select using (true);
        create policy adding on orders for insert with check (true)"""
    before = rows(built_and_changed(served, TABLE, policies))
    served.configure(targets={"dev": {**served.warehouse.target(), "role": role}})
    assert "DELETE" in served.mbplan(f"run {between(2, 3)}", code=1).output
    assert rows(served) == before

    served.warehouse.execute("create policy deleting on orders for delete using (true)")
    served.mbplan(f"run {between(2, 3)}")
    assert served.warehouse.column("select id from orders where total = 99 order by id") == [20, 21]


def test_triggers_and_keys_that_let_the_delete_through_do_no_harm(served):
    setup = f"""create table audit (id integer); create table lines (id integer references orders);
        insert into lines values (20);
        {trigger("after delete", "insert into audit values (old.id); return null")};
        {trigger("before insert", "if new.id = 31 then return null; end if; return new")}"""
    built_and_changed(served, TABLE.replace("id integer", "id integer primary key"), setup)
    assert pick(served.json(f"run {between(2, 4)}")["batches"], "rows") == [2, 1]
    assert served.warehouse.ids("audit") == order_ids(2, 3)

    script = served.mbplan(f"plan --format sql {between(2, 4)}").stdout
    assert served.warehouse.run_script(script).returncode == 0
    assert served.warehouse.ids("orders") == [n for n in order_ids(1, 5) if n != 31]


def test_any_other_error_in_a_trigger_still_ends_a_script(served):
    built_and_changed(served, TABLE, trigger("before delete", "perform 1 / 0; return old"))
    ended = served.warehouse.run_script(served.mbplan("plan --format sql").stdout)
    assert ended.returncode != 0
    assert "FATAL:  division by zero" in ended.stderr


def test_a_trigger_that_drops_new_rows_is_no_failure_in_sqlite(local):
    dropping = """create trigger t before insert on orders when new.id = 21
        begin select raise(ignore); end"""
    built_and_changed(local, TABLE, dropping).mbplan(f"run {between(2, 3)}")
    assert local.warehouse.column("select id from orders where total = 99") == [20]


def test_a_window_keeps_its_rows_if_all_new_ones_stray(project):
    project.load(1, 5)
    project.mbplan("run")
    project.orders(
        "select id + 100 as id, total, nullif(ordered_at, ordered_at) as ordered_at "
        f"from ({ORDERS_SQL}) as undated"
    )
    [batch] = project.json(f"run {between(2, 3)}", code=1)["batches"]
    assert "nothing was written" in batch["error"]
    assert project.warehouse.ids("orders") == order_ids(1, 5)

    project.orders(ORDERS_SQL.replace("id,", "id + 100 as id,"))
    project.mbplan("backfill --execute")
    assert project.warehouse.ids("orders") == [10, 11, *order_ids(3, 5), 120, 121]
