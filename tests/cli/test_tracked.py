"""Backfills that meet a model with neither SQL nor a command."""

import pytest
from harness import between, order_ids, pick


@pytest.fixture
def mixed(local):
    local.load(1, 5)
    local.track("clicks")
    return local


@pytest.mark.parametrize("flags", ["", between(1, 5), f"{between(1, 5)} --only-gaps"])
def test_a_backfill_that_can_build_nothing_refuses(mixed, flags):
    result = mixed.refuses(f"backfill -s clicks {flags} --execute", "4 batches", "command", code=3)
    mixed.paste(result.stderr.rpartition("record that: ")[2])
    mixed.assert_gaps([], flags="-s clicks")


def test_with_no_hole_there_is_nothing_to_refuse(tracked):
    tracked.record("clicks", 1, 5)
    assert "Nothing to build" in tracked.mbplan("backfill --execute").stdout


def test_beside_other_models_it_is_skipped(mixed):
    batches = mixed.json(f"backfill {between(1, 2)} --execute")["batches"]
    assert pick(batches, "model", "status") == [("clicks", "skipped"), ("orders", "success")]


def test_a_shell_script_goes_on_past_it(mixed):
    script = mixed.mbplan(f"backfill {between(1, 3)} --format shell").stdout
    assert "#   mbplan record clicks" in script
    mixed.paste(script)
    assert mixed.warehouse.ids("orders") == order_ids(1, 2)
