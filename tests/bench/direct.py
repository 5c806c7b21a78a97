"""A year's backfill of a dbt model with macros: through dbt, and with --direct.

The data and the tables are those of builds.py, and every run must leave the same rows.
"""

import os
import shutil

import builds
from builds import END, FIRST, Dbt, Tool
from measure import MBPLAN, call, compare, goal, peer, say, write

MACROS = """
{% macro share(column, percent) %}{{ column }} * {{ percent }} / 100{% endmacro %}
{% macro listed(columns) %}{% for column in columns %}{{ column }}, {% endfor %}{% endmacro %}
"""
QUERY = """select {{ listed(['id', 'created_at', 'customer_id', 'status', 'cents']) }}
    {{ share('cents', var('tax_percent', 20)) }} as tax"""


class WithMacros(Dbt):
    def write_models(self):
        super().write_models()
        write(self.root / "macros" / "shop.sql", MACROS)
        model = self.root / "models" / "orders.sql"
        write(model, model.read_text().replace(builds.SELECT, QUERY))


class Direct(WithMacros):
    """Each run starts with no ledger and, unless `keeps_sql`, with nothing compiled or parsed."""

    def __init__(self, name, work, keeps_sql):
        self.keeps_sql = keeps_sql
        super().__init__(name, work)

    def reset(self):
        super().reset()
        for file in self.root.glob(".mbplan/ledger.db*"):
            file.unlink()
        if not self.keeps_sql:
            shutil.rmtree(self.root / ".mbplan", ignore_errors=True)

    def backfill(self):
        return [MBPLAN, "backfill", "--start", FIRST, "--end", END, "--execute", "--direct"]


def measure(options):
    builds.use_default_settings()
    builds.create_template(builds.ROWS_A_DAY)
    os.environ["MBPLAN_DBT"] = str(peer("dbt", "dbt"))
    work, runs = options.work, min(options.runs, 7)
    cached = Direct("--direct, cached", work, keeps_sql=True)
    tools = {cached: runs, Direct("--direct, compiling", work, keeps_sql=False): runs}
    if options.peer_runs:
        tools[WithMacros("dbt with macros", work)] = options.peer_runs
    call(cached.backfill(), cached.root)
    say("backfills of a model with macros")
    timings = list(builds.time_all(tools, Tool.time_backfill).values())
    compare(f"A backfill of {builds.DAYS} daily batches of a model with macros", timings)
    if options.peer_runs:
        print()
        warm, cold, dbt = (timing.seconds for timing in timings)
        goal("dbt's time over that of --direct, cached", dbt / warm, least=15)
        goal("and with compiling", dbt / cold, least=6)
