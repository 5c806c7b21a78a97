"""The metrics and the systemd units, judged by Prometheus's and systemd's own tools."""

import re
import shlex
import subprocess

import pytest
from harness import PROGRAM, REPOSITORY, Project


@pytest.fixture
def units(tmp_path):
    """As if the program were installed where it was built."""
    for source in (REPOSITORY / "share" / "systemd").iterdir():
        text = source.read_text().replace("@bindir@", str(PROGRAM.parent))
        (tmp_path / source.name.removesuffix(".in")).write_text(text)
    return sorted(tmp_path.glob("mbplan-*"))


def test_promtool_accepts_the_metrics(root):
    project = Project(root)
    project.track("clicks")
    project.track('a "quoted" \\ café')
    project.record("clicks", 1, 3, "failed")
    metrics = project.mbplan("report --verify --format prometheus", 3).stdout
    assert metrics.count("# TYPE") == 16
    assert project.spawn(["promtool", "check", "metrics"], stdin=metrics).output == ""


def test_systemd_accepts_the_units(units):
    assert len(units) == 4
    argv = ["systemd-analyze", "verify", "--man=no", *units]
    result = subprocess.run(argv, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stderr
    # An unknown key or a bad value is only a warning. The machine's own units may draw some too.
    assert "mbplan" not in result.stdout + result.stderr


def test_the_units_commands_work(tmp_path, units):
    project = Project(tmp_path)
    project.mbplan("init 'my project'")
    config = tmp_path / "my project" / "mbplan.yml"
    config.write_text(
        f"{config.read_text()}\nnotify: [{{type: webhook, url: 'http://127.0.0.1:1'}}]"
    )
    for name in "mbplan-run.service", "mbplan-report.service":
        line = re.search(r"^ExecStart=(.*)", (units[0].parent / name).read_text(), re.MULTILINE)[1]
        argv = [word.replace("${MBPLAN_PROJECT}", str(config.parent)) for word in shlex.split(line)]
        result = project.spawn(argv)
    assert result.stdout.startswith("No gaps in 2 models")
    result.complains("there is no gap")
