"""Follows a page of the manual as its reader would, and compares the output that it shows.

| A block of                       | Is                                           |
| any language, opening `# NAME`   | written to the file NAME (`-- NAME` in SQL)  |
| yaml                             | added to mbplan.yml                          |
| sh                               | run                                          |
| console                          | run, and what follows each `$ ` is compared  |

A block on the line after `<!-- not replayed -->` is passed over. With MBPLAN_REWRITE_DOCS=1,
output that differs is replaced in the page, and does not fail the test.
"""

import os
import re

BLOCK = re.compile(r"^(<!-- not replayed -->\n)?```(\w+)\n(.*?)^```", re.MULTILINE | re.DOTALL)
EXCHANGE = re.compile(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", re.MULTILINE)
FILE_NAME = re.compile(r"(?:#|--) (\S+)\n")
TIMINGS = r"\d[\d.]* m?s\b"


def replay(project, page, run=None, varying=TIMINGS, only=None):
    """Returns how many outputs were compared.

    `run` takes a shell script and returns its output. Spacing, and text that matches `varying`,
    are not compared. `only` names the one language whose blocks count.
    """
    run = run or (lambda script: project.spawn(["sh", "-ec", script]).stdout)
    rewriting = os.environ.get("MBPLAN_REWRITE_DOCS") == "1"
    commands = []

    def words(output):
        return re.sub(varying, "", output).split()

    def exchange(match):
        command, shown = match.groups()
        commands.append(command)
        printed = run(f"{command} 2>&1 || test $? = 1")
        if words(printed) == words(shown):
            return match[0]
        assert rewriting, (
            f"{page.name} shows\n$ {command}\n{shown}\nbut the program prints\n{printed}\n"
            "To update the page, run this test with MBPLAN_REWRITE_DOCS=1."
        )
        return f"$ {command}\n{printed}"

    def block(match):
        passed_over, language, text = match.groups()
        if passed_over or only not in (None, language):
            return match[0]
        if name := FILE_NAME.match(text):
            project.write(name[1], text)
        elif language == "yaml":
            project.write("mbplan.yml", (project.root / "mbplan.yml").read_text() + text)
        elif language == "sh":
            run(text)
        elif language == "console":
            return f"```console\n{EXCHANGE.sub(exchange, text)}```"
        return match[0]

    before = page.read_text()
    if (after := BLOCK.sub(block, before)) != before:
        page.write_text(after)
    return len(commands)
