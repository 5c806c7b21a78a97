"""The guard's advice can be pasted even where a model's name looks like a flag."""

from harness import ORDERS_SQL


def test_the_command_that_rebuilds_a_vanished_table(local):
    local.model("-late", ORDERS_SQL, alias="late")
    local.load(1, 5)
    local.mbplan("run")
    local.warehouse.execute("drop table late")
    errors = local.mbplan("run", 3).stderr
    local.paste(errors.partition("from the start: ")[2].splitlines()[0])
    local.assert_gaps([], flags="--verify")
