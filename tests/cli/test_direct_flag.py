"""Where --direct has no meaning. What it builds is tested against real dbt, in tests/interop."""

import pytest


@pytest.mark.parametrize("command", ["run", "backfill --execute"])
def test_a_standalone_project_refuses_it(local, command):
    local.refuses(f"{command} --direct", "--direct is for a dbt project")


def test_it_does_not_go_with_a_full_refresh(connected):
    connected.create_orders()
    result = connected.mbplan("run --direct --full-refresh", 2)
    result.complains("--direct never creates a table")
    assert connected.calls() == []
    assert connected.errands("compile") == []
