"""What a person sees: a line per batch, the progress bar, colour and help."""

import contextlib
import os
import pty
import re
import subprocess
import termios

import outage
import pytest
from harness import PATIENCE, days, environment

ESCAPE = "\x1b"
COLOUR = re.compile(r"\x1b\[[0-9;]*m")


def on_terminal(project, command, code=0, **env):
    """Everything that the command writes to a terminal of 100 columns."""
    screen, tty = pty.openpty()
    termios.tcsetwinsize(tty, (24, 100))
    env = environment(TERM="xterm", **env)
    written = b""
    with subprocess.Popen(
        project.argv(command), cwd=project.root, env=env, stdin=tty, stdout=tty, stderr=tty
    ) as process:
        os.close(tty)
        with contextlib.suppress(OSError):  # Linux ends a terminal's output with EIO.
            while chunk := os.read(screen, 65536):
                written += chunk
        os.close(screen)
        assert process.wait(PATIENCE) == code, written
    return written.decode()


def test_a_log_gets_one_plain_line_per_batch(local):
    local.load(1, 5)
    result = local.mbplan("run")
    finished = [line for line in result.stderr.splitlines() if "2 rows" in line]
    assert [re.search(r"2025-03-\d\d", line)[0] for line in finished] == days(1, 5)
    assert ESCAPE not in result.output
    assert "left" not in result.output


def test_a_terminal_gets_a_progress_bar_with_the_time_left(local):
    local.load(1, 5)
    written = on_terminal(local, "run")
    assert re.search(r"[1-4]/5[^\r\n]* left", written)
    assert written.count("2 rows") == 5


@pytest.mark.parametrize("command", ["gaps", "report --peek"])
def test_a_terminal_folds_the_details_of_many_models(root, command):
    project = outage.make(root)
    folded = on_terminal(project, command, 1)
    assert len(folded.splitlines()) < 40
    assert "--details lists them" in folded
    assert "Row counts never checked" in folded
    whole = on_terminal(project, f"{command} --details --color never", 1)
    assert whole.splitlines() == project.mbplan(command, 1).stdout.splitlines()
    assert whole.count("never built") == outage.MODELS


def test_quiet_silences_progress(local):
    local.load(1, 5)
    assert local.mbplan("run --quiet").stderr == ""
    assert "left" not in on_terminal(local, "run --quiet")


def test_colour_follows_the_terminal_the_flag_and_no_color(tracked):
    assert COLOUR.search(on_terminal(tracked, "gaps", code=1))
    assert not COLOUR.search(on_terminal(tracked, "gaps", code=1, NO_COLOR="1"))
    assert not COLOUR.search(on_terminal(tracked, "gaps --color never", code=1))
    assert not COLOUR.search(tracked.mbplan("gaps", code=1).output)
    assert COLOUR.search(tracked.mbplan("gaps --color always", code=1).stdout)


def test_an_error_from_elsewhere_cannot_drive_the_terminal(tracked):
    tracked.record("clicks", 1, 2, "failed", f"--error '{ESCAPE}[2Jgone'")
    for text in tracked.mbplan("gaps", code=1).stdout, tracked.mbplan("history clicks").stdout:
        assert "gone" in text
        assert ESCAPE not in text


@pytest.mark.parametrize(
    "command",
    ["init", "check", "plan", "run", "gaps", "backfill", "record", "history", "export", "import"],
)
def test_help_needs_no_project(tracked, command):
    outside = tracked.root.parent
    assert command in tracked.mbplan("--help", cwd=outside).stdout
    assert f"mbplan {command}" in tracked.mbplan(f"{command} --help", cwd=outside).stdout


def test_output_that_cannot_be_written_is_an_error(tracked):
    tracked.record("clicks", 1, 2)
    tracked.paste("mbplan export > /dev/full", code=3).complains("No space left")
