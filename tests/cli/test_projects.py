"""Finding a project, its settings and templates, and choosing and ordering its models."""

import pytest
from harness import ORDERS_SQL, Project, days, march, order_ids, pick


@pytest.fixture
def graph(local):
    """orders -> enriched -> by_day and audit, whose names sort against that order; and clicks."""
    local.model("enriched", "select * from {{ ref('orders') }}", tags=["finance"])
    local.model("by_day", "select * from {{ ref('enriched') }}", tags=["finance", "mart"])
    local.track("audit", depends_on=["enriched"])
    local.track("clicks")
    return local


def planned(project, flags=""):
    return pick(project.json(f"plan {flags}")["runs"], "model")


def test_parents_come_first(graph):
    order = planned(graph)
    assert sorted(order) == ["audit", "by_day", "clicks", "enriched", "orders"]
    assert [name for name in order if name != "clicks"] == ["orders", "enriched", "audit", "by_day"]
    assert order.index("clicks") < order.index("orders")


@pytest.mark.parametrize(
    ("flags", "models"),
    [
        ("--select orders", ["orders"]),
        ("-s by_day -s orders", ["orders", "by_day"]),
        ("-s by_day orders", ["orders", "by_day"]),
        ("-s 'by_day orders'", ["orders", "by_day"]),
        ("-s '*d*'", ["orders", "enriched", "audit", "by_day"]),
        ("-s tag:finance", ["enriched", "by_day"]),
        ("-s +by_day", ["orders", "enriched", "by_day"]),
        ("-s enriched+", ["enriched", "audit", "by_day"]),
        ("-s orders+ --exclude tag:mart", ["orders", "enriched", "audit"]),
        ("--exclude orders+", ["clicks"]),
    ],
)
def test_selection(graph, flags, models):
    assert planned(graph, flags) == models


def test_a_run_builds_down_the_graph_and_leaves_models_without_sql(graph):
    graph.load(1, 5)
    graph.mbplan("run")
    assert graph.warehouse.tables() == ["by_day", "enriched", "orders"]
    assert graph.warehouse.ids("by_day") == order_ids(1, 5)
    gaps = graph.json("gaps", code=1)["gaps"]
    assert sorted(pick(gaps, "model", "kind")) == [("audit", "missing"), ("clicks", "missing")]


def test_a_run_builds_only_what_is_selected(graph):
    graph.mbplan("run -s +enriched")
    assert graph.warehouse.tables() == ["enriched", "orders"]


def test_a_disabled_model_is_left_out(tracked):
    tracked.track("old", enabled=False)
    assert planned(tracked) == ["clicks"]


def test_each_layer_of_settings_overrides_the_one_before(local):
    def first():
        return local.labels("plan", now=march(20))[0]

    local.write("models/orders.sql", "{{ config(event_time='ordered_at') }}" + ORDERS_SQL)
    local.configure(defaults={"begin": "2025-03-01", "batch_size": "day"})
    assert first() == "2025-03-01"
    local.orders(begin="2025-03-02")
    assert first() == "2025-03-02"
    local.configure(models={"orders": {"begin": "2025-03-03"}})
    assert first() == "2025-03-03"
    dev = {**local.warehouse.target(), "config": {"begin": "2025-03-04"}}
    local.configure(targets={"dev": dev})
    assert first() == "2025-03-04"
    local.configure(targets={"dev": {**dev, "models": {"orders": {"begin": "2025-03-05"}}}})
    assert first() == "2025-03-05"


def test_the_project_is_found_from_a_subfolder_or_by_flag(local):
    local.load(1, 5)
    local.mbplan("run", cwd=local.root / "models")
    assert local.warehouse.ids("orders") == order_ids(1, 5)
    assert local.labels("plan --project-dir project", cwd=local.root.parent) == days(4, 5)


def test_flags_go_before_or_after_the_command(tracked):
    assert tracked.mbplan("--format json -s clicks plan") == tracked.mbplan(
        "plan -s clicks --format json"
    )


def test_template_values(project):
    project.configure(vars={"region": "eu"})
    project.orders(
        "{# Not SQL: {{ nothing() }} #}\n"
        "select id, created_at as ordered_at, '{{ var('region') }}' as region,\n"
        "  {{ var('rate', 3) }} as rate, '{{ env_var('SHOP') }}' as shop,\n"
        "  '{{ target.name }}' as target, '  {{- model.batch.id -}}  ' as batch\n"
        "from {{ source('raw', 'orders') }}"
    )
    project.load(2, 2)
    project.mbplan("run", env={"SHOP": "north"})
    assert project.warehouse.query(
        "select distinct region, rate, shop, target, batch from orders"
    ) == [("eu", 3, "north", "dev", "20250302")]


@pytest.mark.parametrize("alias", ["", "o", "as o"])
def test_inputs_are_filtered_to_the_batch_unless_rendered_or_timeless(project, alias):
    project.source("shops", "id integer")
    project.warehouse.insert("raw.shops", [(1,), (2,), (3,)])
    project.orders(
        "select min(created_at) as ordered_at, count(*) as in_batch,\n"
        "  (select count(*) from {{ source('raw', 'orders').render() }}) as in_all,\n"
        "  (select count(*) from {{ source('raw', 'shops') }}) as shops\n"
        "from {{ source('raw', 'orders') }} " + alias
    )
    project.load(1, 5)
    project.mbplan("run")
    assert project.warehouse.query("select in_batch, in_all, shops from orders") == [(2, 10, 3)] * 5


def test_alias_names_the_table(project):
    project.orders(alias="fact_orders")
    project.model("child", "select * from {{ ref('orders') }}")
    project.load(1, 5)
    project.mbplan("run")
    assert project.warehouse.tables() == ["child", "fact_orders"]
    assert project.warehouse.ids("child") == order_ids(1, 5)


def test_init_writes_a_project_that_works(root):
    project = Project(root)
    (root / "mbplan.yml").unlink()
    project.mbplan("init 'new shop'")
    shop = root / "new shop"
    project.mbplan("check", cwd=shop)
    batches = project.json("run", cwd=shop)["batches"]
    assert set(pick(batches, "status")) == {"success"}
    assert sum(pick(batches, "rows")) > 0
    project.mbplan("gaps", cwd=shop)


def test_init_overwrites_nothing(local):
    local.refuses("init", "mbplan.yml")


def test_check_looks_up_every_table(project):
    assert "orders" in project.mbplan("check").stdout
    assert project.warehouse.tables() == []
    project.warehouse.execute("drop table raw.orders")
    assert "raw.orders" in project.mbplan("check", code=3).output


def test_check_warns_of_a_dbt_setting_that_has_no_effect(local):
    local.orders(incremental_predicates=["id > 0"])
    local.mbplan("check").complains("incremental_predicates")
    assert local.mbplan("plan").stderr == ""


def test_a_run_names_a_var_without_a_value_and_goes_on(root):
    project = Project(root)
    project.write(
        "mbplan.yml",
        "targets: {dev: {type: sqlite, path: warehouse.db}}\n"
        "defaults: {begin: 1 day ago, batch_size: day, event_time: at}\n"
        "vars:\n  region:\n",
    )
    project.write(
        "models/trips.sql",
        "select '{{ model.batch.event_time_start }}' as at, '{{ var('region') }}' as region",
    )
    assert "None for var 'region'" in project.mbplan("run --quiet", 0).stderr
    assert project.json("check")["warnings"] == ["mbplan.yml:4: var 'region' has no value"]
