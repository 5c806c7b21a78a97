"""Building one table on PostgreSQL: mbplan beside psql, dbt and SQLMesh.

Each tool has a database of its own, copied from one template, and finds its table there, empty and
with an index on its event time. Every run must leave exactly the rows of the model's query.
"""

import json
import os
import shutil
from datetime import date, timedelta
from pathlib import Path

from measure import MBPLAN, Timing, call, compare, expect_equal, goal, in_turns, peer, say, write

FIRST = date(2025, 1, 1)
DAYS = 365
ROWS_A_DAY = 1000
END = FIRST + timedelta(DAYS)
LAST = END - timedelta(1)
SELECT = "select id, created_at, customer_id, status, cents, cents * 20 / 100 as tax"
CONNECTION = {
    "type": "postgres",
    "host": "127.0.0.1",
    "port": int(os.environ.get("PGPORT", 0)),
    "user": "postgres",
    "password": "unused",
}
# Debian's /usr/bin/psql is a Perl script, which takes longer to start than psql itself.
PSQL = max(Path("/usr/lib/postgresql").glob("*/bin/psql"), default="psql")
SOURCES = (
    "version: 2\nsources: [{name: raw, tables: [{name: orders, config: {event_time: created_at}}]}]"
)
MODEL = f"""{{{{ config(materialized='incremental', incremental_strategy='microbatch',
    event_time='created_at', begin='{FIRST}', batch_size='day', %s) }}}}
{SELECT} from {{{{ source('raw', 'orders') }}}}
"""


def psql(database, *statements):
    argv = ["psql", "-XqAt", "-vON_ERROR_STOP=1", "-d", database]
    return call([*argv, *(f"--command={sql}" for sql in statements)]).strip()


def use_default_settings():
    """Undoes what the tests' cluster gives up for speed."""
    psql(
        "postgres",
        "alter system set fsync = on",
        "alter system set full_page_writes = on",
        "alter system set timezone = 'UTC'",
        "alter system set autovacuum = off",  # It would start in the middle of someone's run.
        "select pg_reload_conf()",
    )


def create_template(rows_a_day):
    psql("postgres", "drop database if exists shop", "create database shop")
    psql(
        "shop",
        "create schema raw",
        "create schema marts",
        f"""create table raw.orders as
            select n::bigint as id,
                   timestamptz '{END} 00:00+00' - interval '24 hours' * {DAYS}
                       + interval '1 second' * (n::float8 * 86400 / {rows_a_day}) as created_at,
                   n % 7919 as customer_id, (array['new', 'paid', 'sent'])[1 + n % 3] as status,
                   n % 9973 as cents
            from generate_series(0, {DAYS * rows_a_day - 1}) as n""",
        "create index on raw.orders (created_at)",
        f"create table marts.orders as {SELECT} from raw.orders with no data",
        "create index on marts.orders (created_at)",
        "vacuum analyze raw.orders",
    )
    Tool.wanted = fingerprint("shop", f"{SELECT} from raw.orders")


def fingerprint(database, rows):
    return psql(database, f"select count(*), sum(hashtext(r::text)) from ({rows}) as r")


class Tool:
    """A subclass gives the commands of a `backfill` and of a `regular` run of the last two days."""

    table = "marts.orders"

    def __init__(self, name, work):
        self.name = name
        self.database = "".join(filter(str.isalpha, name.lower()))
        self.root = work / self.database
        self.root.mkdir()
        self.reset()

    def reset(self):
        psql(
            "postgres",
            f"drop database if exists {self.database}",
            f"create database {self.database} template shop",
        )

    def time(self, timing, argv):
        psql(self.database, "checkpoint")
        timing.run(argv, self.root)
        built = fingerprint(self.database, "select * from marts.orders")
        expect_equal(f"the rows of {self.name} and of the query", built, Tool.wanted)

    def time_backfill(self, timing):
        self.reset()
        self.time(timing, self.backfill())

    def time_again(self, timing, argv):
        """Spoils the last two days first, so that a run which did nothing would show."""
        psql(
            self.database,
            f"update {self.table} set tax = -1 where created_at >= '{END - timedelta(2)}'",
            f"vacuum analyze {self.table}",
        )
        self.time(timing, argv)


class Psql(Tool):
    """The least that can be done: no lock, no counts and no record."""

    def script(self, first):
        lines = []
        for day in range((END - first).days):
            start, end = (first + timedelta(day + i) for i in (0, 1))
            window = f"created_at >= '{start} 00:00+00' and created_at < '{end} 00:00+00'"
            lines += [
                "begin;",
                f"delete from marts.orders where {window};",
                f"insert into marts.orders {SELECT} from raw.orders where {window};",
                "commit;",
            ]
        path = write(self.root / "batches.sql", "\n".join(lines))
        return [PSQL, "-Xq", "-vON_ERROR_STOP=1", "-d", self.database, "-f", path]

    def backfill(self):
        return self.script(FIRST)

    def regular(self):
        return self.script(END - timedelta(2))


class Mbplan(Tool):
    def __init__(self, name, work, *flags):
        super().__init__(name, work)
        self.flags = flags
        target = {**CONNECTION, "dbname": self.database, "schema": "marts", "threads": 1}
        write(self.root / "mbplan.yml", json.dumps({"target": "dev", "targets": {"dev": target}}))
        write(self.root / "models" / "sources.yml", SOURCES)
        write(self.root / "models" / "orders.sql", MODEL % "lookback=1")

    def reset(self):
        super().reset()
        shutil.rmtree(self.root / ".mbplan", ignore_errors=True)

    def backfill(self):
        return [MBPLAN, "backfill", "--start", FIRST, "--end", END, "--execute", *self.flags]

    def regular(self):
        return [MBPLAN, "run", "--now", f"{LAST}T23:59:59"]


class Dbt(Tool):
    """On PostgreSQL dbt merges each batch by a key. Its project is parsed beforehand."""

    def __init__(self, name, work):
        super().__init__(name, work)
        target = {**CONNECTION, "dbname": self.database, "schema": "marts", "threads": 1}
        profiles = {"shop": {"target": "dev", "outputs": {"dev": target}}}
        write(self.root / "dbt_project.yml", "name: shop\nprofile: shop\n")
        write(self.root / "profiles.yml", json.dumps(profiles))
        self.write_models()
        call([peer("dbt", "dbt"), "parse"], self.root)

    def write_models(self):
        write(self.root / "models" / "sources.yml", SOURCES)
        write(self.root / "models" / "orders.sql", MODEL % "unique_key='id'")

    def run(self, first):
        return [peer("dbt", "dbt"), "run", "--event-time-start", first, "--event-time-end", END]

    def backfill(self):
        return self.run(FIRST)

    def regular(self):
        return self.run(END - timedelta(2))


class Sqlmesh(Tool):
    """Its plan is applied beforehand, so that only `run` is timed."""

    def __init__(self, name, work, kind=""):
        self.kind = kind
        super().__init__(name, work)

    def reset(self):
        super().reset()
        connection = {**CONNECTION, "database": self.database, "concurrent_tasks": 1}
        config = {
            "gateways": {"dev": {"connection": connection}},
            "model_defaults": {"dialect": "postgres"},
            "disable_anonymized_analytics": True,
        }
        write(self.root / "config.yaml", json.dumps(config))
        write(
            self.root / "models" / "orders.sql",
            f"""MODEL (name marts.orders, start '{FIRST}', end '{LAST}', cron '@daily',
                       kind INCREMENTAL_BY_TIME_RANGE (time_column created_at{self.kind}),
                       columns (id bigint, created_at timestamptz, customer_id int, status text,
                                cents int, tax int));
            {SELECT} from raw.orders where created_at between @start_dt and @end_dt""",
        )
        psql(self.database, "drop table marts.orders")  # SQLMesh puts a view there.
        call([peer("sqlmesh", "sqlmesh"), "plan", "--auto-apply", "--skip-backfill"], self.root)
        self.table = psql(
            self.database,
            "select format('%I.%I', schemaname, tablename) from pg_tables"
            " where schemaname = 'sqlmesh__marts' and tablename not like '%dev'",
        )
        psql(self.database, f"create index on {self.table} (created_at)")

    def backfill(self):
        return [peer("sqlmesh", "sqlmesh"), "run"]


def time_all(tools, step):
    timings = {tool: Timing(tool.name) for tool in tools}
    for tool in in_turns(tools):
        step(tool, timings[tool])
    return {tool.name: timing for tool, timing in timings.items()}


def backfills(tools):
    say("backfills")
    found = time_all(tools, Tool.time_backfill)
    compare(f"A backfill of {DAYS} daily batches of {ROWS_A_DAY:,} rows", list(found.values()))
    print()
    bare = found["psql"].seconds
    goal("mbplan's time over psql's", found["mbplan"].seconds / bare, most=1.15)
    goal("its MiB", found["mbplan"].peak_mib, most=30)
    goal("with --coalesce, over psql's", found["mbplan --coalesce"].seconds / bare, most=1)


def reruns(tools):
    say("reruns")
    found = time_all(tools, lambda tool, timing: tool.time_again(timing, tool.backfill()))
    compare("The same again, over the rows that are there", list(found.values()))


def regular_runs(tools):
    say("regular runs")
    found = time_all(tools, lambda tool, timing: tool.time_again(timing, tool.regular()))
    compare("A regular run of two batches", list(found.values()))
    if "dbt" in found:
        print()
        goal("dbt's time over mbplan's", found["dbt"].seconds / found["mbplan"].seconds, least=100)


def measure(options):
    use_default_settings()
    create_template(ROWS_A_DAY)
    work, runs = options.work, options.runs
    bare, mbplan = Psql("psql", work), Mbplan("mbplan", work)
    quick = {bare: runs, mbplan: runs, Mbplan("mbplan --coalesce", work, "--coalesce", 31): runs}
    dbt, sqlmesh = {}, {}
    if options.peer_runs:
        dbt = {Dbt("dbt", work): options.peer_runs}
        sqlmesh = {
            Sqlmesh("SQLMesh", work, ", batch_size 1"): options.peer_runs,
            Sqlmesh("SQLMesh, in one batch", work): options.peer_runs,
        }
    backfills(quick | sqlmesh | dbt)
    reruns(quick)
    regular_runs({mbplan: runs, bare: runs} | dbt)
