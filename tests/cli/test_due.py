"""`run --due`: one cron line that builds what has ended or become ready, and nothing else."""

import socket
from datetime import datetime, timedelta

import pytest
from gate import GATED_SQL, Gate
from harness import BROKEN_SQL, ORDERS_SQL, between, days, march, order_ids, pick
from stories import arrive, copy_of, expect, iso, obey, states
from waits import FILE, asked, land, outcome


def tick(project, now, flags="", **options):
    project.now = now
    return outcome(project, f"run --due {flags}", **options)


def built(project, now):
    """Each batch that a tick builds, as "model label"."""
    project.now = now
    batches = pick(project.json("run --due")["batches"], "model", "label", "status")
    return [f"{model} {label}" for model, label, status in batches if status == "success"]


def test_the_first_tick_builds_all_that_has_ended_and_the_next_nothing(project):
    project.model("child", copy_of("orders"))
    project.load(1, 5)
    assert project.labels("plan --due -s orders") == days(1, 4)
    first = tick(project, march(5, "12:00"), "--threads 4")
    assert first == ["orders success 1 2 3 4", "child success 1 2 3 4"]
    before = project.mbplan("export").stdout
    assert tick(project, march(5, "23:59")) == []
    assert project.labels("plan --due") == []
    assert project.mbplan("export").stdout == before
    expect(project)


@pytest.mark.parametrize(("lookback", "batches"), [(0, "5"), (1, "5"), (3, "3 4 5")])
def test_a_batch_that_ends_is_built_with_the_lookback(local, lookback, batches):
    local.orders(lookback=lookback)
    tick(local, march(5))
    assert tick(local, march(6)) == [f"orders success {batches}"]


def test_it_catches_up_after_an_outage_but_older_holes_need_catchup(local):
    local.load(1, 12)
    local.mbplan("run", now=march(2, "12:00"))
    local.mbplan("run", now=march(6, "12:00"))
    local.mbplan("run --due", now=march(6, "12:05")).complains("gaps remain")
    assert tick(local, march(6, "12:05")) == []
    assert tick(local, march(10)) == ["orders success 6 7 8 9"]
    assert tick(local, march(10, "00:05"), "--catchup") == ["orders success 2 3 4"]
    assert tick(local, march(10, "00:10"), "--catchup") == []


def test_with_nothing_due_it_does_not_connect(served):
    audits = [{"not_null": ["id"]}]
    served.orders(wait_for=["inputs", FILE], audits=audits, low_volume=0.5)
    served.model("child", copy_of("orders"), batch_size="month")
    served.load(1, 6)
    land(served, 1, 2, 3, 4)
    tick(served, march(5))
    asked(served)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setblocking(False)
        address = {"host": "127.0.0.1", "port": listener.getsockname()[1]}
        served.configure(targets={"dev": {**served.warehouse.target(), **address}})
        assert tick(served, march(5, "23:59")) == []
        assert asked(served) == []
        with pytest.raises(BlockingIOError):
            listener.accept()

        served.now = march(6)
        listener.settimeout(60)
        with served.background("run --due"), listener.accept()[0] as connection:
            assert connection.recv(1)


def test_a_batch_that_becomes_ready_is_built_with_the_lookback_before_it(local):
    local.orders(wait_for=FILE, lookback=3)
    land(local, 1, 2, 4)
    tick(local, march(5))
    assert tick(local, march(5, "00:05")) == ["orders waiting 3"]
    land(local, 3)
    assert tick(local, march(5, "00:10")) == ["orders success 2 3"]
    assert tick(local, march(5, "00:15")) == []


def test_a_first_build_goes_on_as_its_batches_become_ready(local):
    local.orders(wait_for=FILE)
    local.model("child", copy_of("orders"))
    local.load(1, 4)
    assert tick(local, march(5)) == ["orders waiting 1 2 3 4", "child waiting 1 2 3 4"]
    for day in 2, 1, 4, 3:
        land(local, day)
        tick(local, local.now)
    assert local.warehouse.ids("child") == order_ids(1, 4)
    assert tick(local, local.now) == []
    expect(local)


def test_a_failed_batch_is_tried_at_doubling_intervals_up_to_a_day(local):
    local.orders(BROKEN_SQL, end="2025-03-05")
    local.load(1, 4)
    now = datetime.fromisoformat(march(5))
    tick(local, iso(now), code=1)
    for minutes in 5, 10, 20, 40, 80, 160, 320, 640, 1280, 1440, 1440:
        now += timedelta(minutes=minutes)
        assert tick(local, iso(now - timedelta(seconds=1))) == []
        assert tick(local, iso(now), code=1) == ["orders failed 3"]


def test_a_new_batch_does_not_bring_the_retry_of_its_lookback_forward(local):
    local.orders(BROKEN_SQL, lookback=3)
    local.load(1, 4)
    tick(local, march(4, "23:58"), code=1)
    assert tick(local, march(5)) == ["orders success 2 4"]


def test_a_condition_that_errors_is_tried_again_like_any_failure(local):
    local.orders(wait_for={"command": "exit 127"}, begin="2025-03-04")
    assert tick(local, march(5), code=1) == ["orders failed 4"]
    assert tick(local, march(5, "00:04")) == []
    assert tick(local, march(5, "00:05"), code=1) == ["orders failed 4"]
    assert tick(local, march(5, "00:14")) == []


def test_a_failed_post_hook_is_tried_again_at_intervals(local):
    local.orders(post_hook="delete from absent", begin="2025-03-04")
    local.mbplan("run --due", now=march(5), code=3)
    assert tick(local, march(5, "00:04")) == []
    local.warehouse.execute("create table absent (n integer)")
    assert tick(local, march(5, "00:05")) == ["orders success 4"]
    expect(local, notices=None)


def test_the_children_of_a_failed_batch_wait_and_follow_its_retry(project):
    project.orders(BROKEN_SQL)
    project.model("child", copy_of("orders"))
    project.model("grandchild", copy_of("child"))
    project.load(1, 4)
    assert "grandchild waiting 3" in tick(project, march(5), "--threads 4", code=1)
    assert tick(project, march(5, "00:01")) == ["child waiting 3", "grandchild waiting 3"]
    project.warehouse.execute("update raw.orders set total = 0")
    tick(project, march(5, "00:05"), "--threads 4")
    assert project.warehouse.ids("grandchild") == order_ids(1, 4)
    assert tick(project, march(5, "00:10")) == []


def test_the_proposal_for_a_failed_parent_ends_the_wait_of_its_child(local):
    local.orders(BROKEN_SQL)
    local.model("child", copy_of("orders"))
    local.load(1, 4)
    tick(local, march(5), code=1)
    local.warehouse.execute("update raw.orders set total = 0 where total = 3")
    obey(local, expect(local, ["orders failed 3-4", "child waiting 3-4"], flags=""))


def test_a_child_of_a_parent_that_is_not_built_yet_waits(local):
    local.model("child", copy_of("orders"))
    tick(local, march(5))
    assert tick(local, march(6), "-s child") == ["child waiting 5"]
    assert tick(local, march(6, "00:05")) == ["orders success 5", "child success 5"]


def test_a_child_waits_for_all_that_its_parent_has_to_catch_up_on(local):
    local.model("child", copy_of("orders"))
    tick(local, march(5))
    assert tick(local, march(9), "-s child") == ["child waiting 5 6 7 8"]


def test_a_child_that_is_made_stale_is_rebuilt_though_not_due(local):
    local.orders(lookback=4)
    local.model("child", copy_of("orders"), batch_size="month", begin="2025-02-01")
    local.model("grandchild", copy_of("child"), batch_size="month", begin="2025-02-01")
    local.load(28, 31)
    built(local, "2025-04-01T00:00:00Z")
    arrive(local, 30)
    assert built(local, "2025-04-02T00:00:00Z")[-2:] == ["child 2025-03", "grandchild 2025-03"]
    assert 305 in local.warehouse.ids("grandchild")
    assert built(local, "2025-04-02T00:05:00Z") == []


def chain(project, *sizes, **settings):
    """`orders`, then `second`, then `third`, each a copy of the one before."""
    settings = {"begin": "2025-03-30", **settings}
    project.orders(batch_size=sizes[0], coalesce=100, **settings)
    project.model("second", copy_of("orders"), batch_size=sizes[1], coalesce=100, **settings)
    project.model("third", copy_of("second"), batch_size=sizes[2], coalesce=100, **settings)
    project.load(30, 31)


def test_hourly_daily_and_monthly_models_are_each_built_as_they_end(local):
    chain(local, "hour", "day", "month")
    built(local, march(31, "22:00"))
    assert built(local, march(31, "23:00")) == ["orders 2025-03-31T22"]
    last = built(local, "2025-04-01T00:00:00Z")
    assert last == ["orders 2025-03-31T23", "second 2025-03-31", "third 2025-03"]
    assert built(local, "2025-04-01T01:00:00Z") == ["orders 2025-04-01T00"]
    assert local.warehouse.ids("third") == order_ids(30, 31)
    expect(local, notices=None)


def test_shorter_batches_wait_for_the_longer_one_that_they_read_and_are_no_gap(local):
    chain(local, "month", "day", "hour", begin="2025-03-27")
    assert built(local, march(31, "23:00")) == []
    expect(local, flags="")
    last = built(local, "2025-04-01T00:00:00Z")
    assert (last[0], len(last)) == ("orders 2025-03", 1 + 5 + 5 * 24)
    assert local.warehouse.ids("third") == order_ids(30, 31)
    expect(local, notices=None)


def test_a_wait_for_a_longer_batch_is_a_gap_a_timeout_after_that_has_ended(local):
    local.orders(batch_size="month", wait_for=FILE)
    local.model("child", copy_of("orders"))
    built(local, "2025-04-01T23:59:00Z")
    expect(local, flags="")
    built(local, "2025-04-02T00:00:00Z")
    assert pick(local.json("gaps", code=1)["gaps"], "batches") == [1, 31]


def test_a_model_with_a_longer_parent_still_times_out_on_its_own_condition(local):
    local.orders(batch_size="month")
    local.model("child", copy_of("orders"), wait_for=FILE)
    local.mbplan("run")
    expect(local, ["child waiting 1-4"], None, flags="")


def test_a_day_that_loses_an_hour_is_due_at_its_own_midnight(local):
    local.orders(timezone="America/New_York", begin="2025-03-08")
    tick(local, march(9, "05:00"))
    assert tick(local, march(10, "03:59")) == []
    assert tick(local, march(10, "04:00")) == ["orders success 9"]


def test_each_hour_of_a_night_that_repeats_one_is_built_once(local):
    local.orders(timezone="Europe/Berlin", batch_size="hour", begin="2025-10-26")
    start = datetime.fromisoformat("2025-10-25T23:00:00Z")
    ticks = [built(local, iso(start + timedelta(minutes=30 * n))) for n in range(10)]
    assert list(map(len, ticks)) == [1, 0] * 5
    expect(local, notices=None, flags="")


def test_a_child_in_another_zone_waits_for_the_day_of_its_parent(local):
    local.model("child", copy_of("orders"), timezone="Asia/Tokyo", begin="2025-03-02")
    tick(local, march(5))
    assert tick(local, march(5, "15:00")) == ["child waiting 5"]
    assert tick(local, march(6)) == ["orders success 5", "child success 5"]


def test_a_batch_is_due_only_once_its_margin_has_ended(local):
    local.orders(reads={"raw.orders": {"after": "6 hours"}})
    assert tick(local, march(5)) == ["orders success 1 2 3"]
    assert tick(local, march(5, "05:59")) == []
    expect(local, notices=None)
    assert tick(local, march(5, "06:00")) == ["orders success 4"]
    assert tick(local, march(5, "06:05")) == []


def test_a_margin_does_not_hide_that_plain_runs_have_stopped(local):
    local.orders(reads={"raw.orders": {"after": "10 days"}})
    local.mbplan("run", now=march(3, "12:00"))
    expect(local, ["orders missing 4-5"], None, flags="")


def test_a_child_with_a_margin_waits_for_the_parent_batch_that_it_reaches(local):
    local.model("child", copy_of("orders"), reads={"orders": {"after": "6 hours"}})
    tick(local, march(5))
    assert tick(local, march(5, "06:00")) == ["child waiting 4"]
    assert tick(local, march(6)) == ["orders success 5", "child success 4"]


def test_a_model_that_reads_itself_stops_at_a_failure_and_goes_on_after_it(local):
    local.warehouse.execute("create table orders (id integer, total integer, ordered_at timestamp)")
    local.orders(f"{BROKEN_SQL} and id not in (select -id from {{{{ this }}}})")
    local.load(1, 5)
    tick(local, march(5, "23:58"), code=1)
    assert tick(local, march(6)) == ["orders waiting 4 5"]
    local.warehouse.execute("update raw.orders set total = 0")
    assert tick(local, march(6, "00:05")) == ["orders success 3 4 5"]
    assert tick(local, march(6, "00:10")) == []
    expect(local)


def test_a_model_that_is_always_refreshed_in_full_is_so_once_a_batch(local):
    local.orders(full_refresh=True)
    local.load(1, 6)
    tick(local, march(5))
    assert tick(local, march(5, "00:05")) == []
    assert tick(local, march(6)) == ["orders success 1 2 3 4 5"]
    assert local.warehouse.ids("orders") == order_ids(1, 5)


def test_a_full_refresh_that_waits_is_not_repeated_until_the_batch_is_ready(local):
    local.orders(full_refresh=True, wait_for=FILE)
    local.load(1, 4)
    land(local, 1, 2, 3)
    tick(local, march(5))
    assert tick(local, march(5, "00:05")) == ["orders waiting 4"]
    assert local.warehouse.ids("orders") == order_ids(1, 3)
    land(local, 4)
    assert tick(local, march(5, "00:10")) == ["orders success 1 2 3 4"]


def test_a_batch_that_is_kept_for_its_rows_is_not_tried_at_every_tick(local):
    local.orders(on_shrink="keep")
    local.load(1, 4)
    local.mbplan("run", now=march(4, "23:00"))
    local.warehouse.execute("delete from raw.orders")
    local.mbplan("run --due", now=march(5))
    assert tick(local, march(5, "00:05")) == []


def test_a_tick_leaves_a_model_to_the_run_that_holds_it(served):
    gate = Gate(served.warehouse)
    served.orders(GATED_SQL)
    served.model("child", copy_of("orders"))
    served.model("other", ORDERS_SQL)
    served.load(1, 5)
    tick(served, march(4))
    served.now = march(5)
    gate.shut(4)
    with served.background("run --due -s orders") as first:
        gate.wait_for(4)
        result = served.mbplan("run --due --threads 4", now=march(6))
        gate.open(4)
        first.finish(0)
    result.complains("orders: left to another run")
    assert (states(served, "other")[0], states(served, "child")[1]) == ("done 1-6", "waiting 4-6")
    assert tick(served, march(6, "00:05")) == ["orders success 5", "child success 4 5"]
    assert served.warehouse.ids("child") == order_ids(1, 5)


def test_ticks_that_start_together_build_each_batch_once(served):
    served.model("child", copy_of("orders"))
    served.load(1, 5)
    command = "run --due --threads 2"
    with served.background(command) as first, served.background(command) as second:
        first.finish(0)
        second.finish(0)
    served.mbplan(command)
    successes = [entry for entry in served.attempts() if entry["status"] == "success"]
    assert len(successes) == 8
    assert served.warehouse.ids("child") == order_ids(1, 4)


@pytest.mark.parametrize("command", ["run", "plan"])
@pytest.mark.parametrize("flags", ["--full-refresh", between(1, 3)])
def test_it_takes_no_range_and_no_full_refresh(local, command, flags):
    local.refuses(f"{command} --due {flags}", "--due chooses the batches itself")


def test_dbt_is_started_only_for_what_is_due(shop):
    shop.add("child", [shop.orders_id])
    shop.add_unbatched("classic", shop.orders_id, "incremental")
    shop.mbplan("run --due")
    assert shop.handed_over() == [f"{name} 2025-03-01 2025-03-05" for name in ("orders", "child")]
    errands = shop.calls("errands")
    assert tick(shop, march(5, "23:59")) == []
    assert (shop.handed_over(), shop.calls("errands")) == ([], errands)
    tick(shop, march(6))
    assert shop.handed_over() == [f"{name} 2025-03-05 2025-03-06" for name in ("orders", "child")]


def test_a_batch_that_dbt_failed_is_retried_alone(shop):
    shop.script({"orders 2025-03-02": "error"})
    tick(shop, march(5), code=1)
    shop.script()
    assert tick(shop, march(5, "00:04")) == []
    assert tick(shop, march(5, "00:05")) == ["orders success 2"]


def test_a_deletion_that_is_followed_makes_the_model_due(local):
    local.orders(on_shrink="follow")
    local.load(1, 4)
    tick(local, march(5))
    local.warehouse.execute(f"delete from raw.orders where id = {order_ids(4, 4)[-1]}")
    local.mbplan("gaps --verify")
    assert tick(local, march(5, "00:05")) == ["orders success 4"]
    assert local.warehouse.ids("orders") == order_ids(1, 4)[:-1]
    assert tick(local, march(5, "00:10")) == []


def test_all_the_readers_of_a_model_wait_while_its_post_hook_is_owed(local):
    local.orders(post_hook="delete from masks")
    local.model("child", copy_of("orders"))
    local.load(1, 4)
    local.mbplan("run --due", 3, now=march(5))
    assert tick(local, march(5, "00:01")) == ["child waiting 1 2 3 4"]
    local.warehouse.execute("create table masks (id integer)")
    assert tick(local, march(5, "12:00")) == ["orders success 4", "child success 1 2 3 4"]


def test_a_loader_that_brings_another_row_has_its_child_rebuilt(local):
    window = "date(created_at) = '$MBPLAN_BATCH_LABEL'"
    load = (
        "attach 'raw.db' as raw; create table if not exists loaded (id, created_at timestamp);"
        f"delete from loaded where {window};"
        f"insert into loaded select id, created_at from raw.orders where {window}"
    )
    command = f'sqlite3 warehouse.db "{load}"'
    local.track("loaded", command=command, event_time="created_at", lookback=2)
    local.model("child", "select id, created_at as ordered_at from {{ ref('loaded') }}")
    local.load(1, 5)
    local.mbplan("run --due --select loaded child", now=march(5))
    local.warehouse.execute("insert into raw.orders (id, created_at) values (999, '2025-03-04')")
    local.mbplan("run --due --select loaded child", now=march(6))
    assert 999 in local.warehouse.ids("child")
