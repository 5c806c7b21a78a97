"""The README's first minute and the dbt guides, replayed on share/dbt-example with real dbt.

To update the output that the pages show, run this with MBPLAN_REWRITE_DOCS=1.
"""

import json
import re
import shutil
import time
from datetime import UTC, datetime, timedelta

import pytest
from dbt_project import DbtProject, warm_dbt
from harness import REPOSITORY
from walks import TIMINGS, replay

MORNING = datetime(2025, 3, 11, 9, tzinfo=UTC)
# The clock runs on from MORNING, so its minutes depend on the machine's speed. So do estimates.
CLOCK = r"\b09:\d\d(:\d\d)?|just now|\d+ (second|minute)s? ago"
VARYING = rf"{TIMINGS}|{CLOCK}|under a second|about \d+ s\b"
FROM_DBT = re.compile(r"(^notice: (running dbt|dbt:) .*\n)+", re.MULTILINE)


class Example(DbtProject):
    """A copy of the example. Its database is the one that its script `prepare` creates."""

    def __init__(self, root, server):
        shutil.copytree(REPOSITORY / "share/dbt-example", root)
        self.root = root
        self.programs = warm_dbt()
        self.extra_variables = {
            "PGHOST": server.host,
            "PGPORT": str(server.port),
            "PGUSER": "postgres",
        }
        self.origin = time.monotonic()

    def variables(self):
        """Without the folder of the profile, which mbplan would repeat in dbt's commands."""
        return {k: v for k, v in super().variables().items() if k != "DBT_PROFILES_DIR"}

    def type_in(self, script):
        """Returns the output, in which `[...]` stands for dbt's own, as in the pages."""
        self.origin -= 1  # faketime drops the fraction of a second, and time must not go back.
        now = MORNING + timedelta(seconds=time.monotonic() - self.origin)
        return FROM_DBT.sub("[...]\n", self.shell(script, now=f"{now:%FT%TZ}").stdout)

    def follow(self, page, **options):
        return replay(self, REPOSITORY / page, self.type_in, VARYING, **options)


@pytest.fixture
def example(tmp_path, postgres):
    yield Example(tmp_path / "shop", postgres)
    postgres.administer("drop database if exists mbplan_example with (force)")


def test_the_readme_shows_the_first_minute(example):
    example.type_in("./prepare")
    assert example.follow("README.md", only="console") == 1


def test_the_guides_show_what_the_program_prints(example):
    """Each guide goes on where the last one ends."""
    compared = [example.follow(f"docs/guides/{name}.md") for name in ("find", "repair", "nightly")]
    assert compared == [4, 7, 3]
    checked = json.loads(example.type_in("mbplan check --format json"))
    assert checked["ledger_store"]["kind"] == "warehouse"
