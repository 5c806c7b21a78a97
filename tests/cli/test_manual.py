"""The manual: its walks show the program's output, and its links lead somewhere.

tests/interop/test_dbt_guides.py replays the walks that need dbt.
"""

import re

import pytest
from harness import REPOSITORY, Project
from walks import replay

PAGES = [REPOSITORY / "README.md", *sorted((REPOSITORY / "docs").rglob("*.md"))]


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.MULTILINE | re.DOTALL)


def headings(page):
    return re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)


def anchors(page):
    """As GitHub makes them, but without the numbers that it gives to repeated headings."""
    return {re.sub(r"[^\w -]", "", text.lower()).replace(" ", "-") for text in headings(page)}


@pytest.mark.parametrize(
    ("page", "commands"),
    [
        ("guides/own-models", 8),
        ("audits", 2),
        ("commands", 1),
        ("concepts", 1),
        ("diff", 1),
        ("ledger", 5),
        ("lost-rows", 1),
        ("report", 1),
        ("scheduling", 5),
        ("verify", 2),
    ],
)
def test_a_page_shows_what_the_program_prints(root, page, commands):
    assert replay(Project(root), REPOSITORY / f"docs/{page}.md") == commands


def test_every_link_leads_to_a_file_and_a_heading():
    broken = []
    for page in PAGES:
        for name, anchor in re.findall(r"\]\((?!\w+:)([^)#]*)#?([^)]*)\)", prose(page)):
            target = page.parent / name if name else page
            if not target.exists() or (anchor and anchor not in anchors(target)):
                broken.append(f"{page.relative_to(REPOSITORY)}: {name}#{anchor}")
    assert not broken, "\n".join(broken)


def test_the_readme_links_to_every_page():
    linked = re.findall(r"\]\((docs/[^)#]+\.md)", prose(PAGES[0]))
    assert {REPOSITORY / name for name in linked} == set(PAGES[1:])


def test_messages_cite_headings_that_the_manual_has():
    source = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("*.c"))
    joined = re.sub(r'(?<!\\)"\s*\n\s*"', "", source)  # A literal may go on in the next line.
    cited = set(re.findall(r'\\"([^"]+)\\" in the manual', joined))
    assert cited
    assert cited <= {heading for page in PAGES for heading in headings(page)}


def test_examples_cite_pages_that_the_manual_has():
    files = [path for path in (REPOSITORY / "share").rglob("*") if path.is_file()]
    text = "".join(path.read_text(errors="replace") for path in files)
    cited = re.findall(r"(\S+\.md) in mbplan's manual", text)
    assert cited
    assert [name for name in cited if not (REPOSITORY / "docs" / name).exists()] == []
