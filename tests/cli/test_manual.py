"""The manual's walks, replayed: their output must be the program's."""

import re

import pytest
from harness import REPOSITORY, Project

BLOCK = re.compile(r"^```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
FILE_NAME = re.compile(r"(?:#|--) (\S+)\n")


def without_timings(text):
    return re.sub(r"\d[\d.]* m?s\b", "", text).split()


def replay(project, page):
    """Writes the page's files and runs its commands. Returns how many outputs were compared."""
    replayed = 0
    for language, text in BLOCK.findall(page.read_text()):
        if name := FILE_NAME.match(text):
            project.write(name[1], text)
        elif language == "yaml":
            project.write("mbplan.yml", (project.root / "mbplan.yml").read_text() + text)
        elif language == "sh":
            project.spawn(["sh", "-ec", text])
        elif language == "console":
            for exchange in re.split(r"^\$ ", text, flags=re.MULTILINE)[1:]:
                command, _, shown = exchange.partition("\n")
                printed = project.spawn(["sh", "-c", f"{command} 2>&1 || test $? = 1"]).stdout
                assert without_timings(printed) == without_timings(shown)
                replayed += 1
    return replayed


@pytest.mark.parametrize(
    ("page", "commands"), [("getting-started", 8), ("audits", 2), ("scheduling", 5)]
)
def test_a_page_shows_what_the_program_prints(root, page, commands):
    assert replay(Project(root), REPOSITORY / f"docs/{page}.md") == commands
