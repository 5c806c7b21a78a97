"""The walk through docs/getting-started.md, replayed: its output must be the program's."""

import re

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


def test_getting_started(root):
    assert replay(Project(root), REPOSITORY / "docs/getting-started.md") == 8
