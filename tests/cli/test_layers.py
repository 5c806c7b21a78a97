"""The shape of the source: what each folder may include, and which may touch the world."""

import re
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

# Lowest first. A folder may include itself and what is listed: whole folders, or single headers.
MAY_USE = {
    "base": "",
    "time": "base",
    "project": "base time",
    "state": "base time",
    "ledger": "base time state",
    "plan": "base time project state",
    "dialect": "base time project",
    "warehouse": "base dialect/quoting.h",
    "survey": "base time project state ledger plan dialect warehouse",
    "dbt": "base time project state ledger plan survey/read.h",
    "verify": "base time project state ledger plan dialect warehouse survey",
    "run": "base time project state ledger plan dialect warehouse survey dbt verify",
    "report": "base time project state plan dialect dbt/command.h",
    "notify": "base time project ledger plan report",
    "cli": "base time project state ledger plan dialect survey dbt verify run report notify",
}

# Each library is wrapped by these folders, and no other sees it.
LIBRARIES = {
    "curl/": {"base"},
    "yaml.h": {"base"},
    "sqlite3.h": {"ledger", "warehouse"},
    "libpq": {"warehouse"},
    "openssl/": {"warehouse"},
}

TERMINAL = (
    r"\b(v?printf|puts|putchar|perror|exit|_exit|_Exit|quick_exit|errx?|warnx|g_print|g_printerr"
    r"|g_printf|g_message|g_warning|g_critical|g_error)\(|\b(stdout|stderr|STD(OUT|ERR)_FILENO)\b"
)
CLOCK = r"\b(time|gettimeofday|clock_gettime|g_get_\w+_time|g_date_time_new_now\w*|mb_clock_read)\("
CHANCE = r"\b(rand|random|g_random_\w+|g_uuid_string_random)\("
OUTSIDE = (
    r"\b(f?open|fdopen|freopen|opendir|l?stat|access|unlink|rename|mkdir|socket|fork|popen|system"
    r"|getenv|u?sleep|g_(file|dir|spawn|subprocess|socket|mkdir)_\w+|g_(fopen|open|stat|unlink)"
    r"|g_(getenv|setenv|get_environ|usleep)|mb_(http|process)_\w+|mb_(text_read_file|yaml_read)"
    r"|mb_pause)\("
)
STREAMS = r"\bFILE\b|\bmb_log\("

# `time` reads the system's zone files, and `report` writes to the stream that it is handed.
PURE = [CLOCK, CHANCE, OUTSIDE, STREAMS]
MUST_NOT = {
    "time": [CLOCK, CHANCE, STREAMS],
    "state": PURE,
    "plan": PURE,
    "dialect": PURE,
    "report": [CLOCK, CHANCE, OUTSIDE],
}

COMMENT_OR_LITERAL = r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def sources(folder):
    """(path, text) for each file of the folder, and for each header that it offers."""
    paths = [*REPOSITORY.glob(f"src/{folder}/*.[ch]")]
    paths += REPOSITORY.glob(f"include/mbplan/{folder}/*.h")
    assert paths
    return [(str(path.relative_to(REPOSITORY)), path.read_text()) for path in sorted(paths)]


def includes(folder):
    return [
        (path, header)
        for path, text in sources(folder)
        for header in re.findall(r'^#include ["<](.+?)[">]', text, re.MULTILINE)
    ]


def mentions(folder, pattern):
    """Where the folder's code, as against its comments and strings, matches."""
    return [
        (path, match[0])
        for path, text in sources(folder)
        for match in re.finditer(pattern, re.sub(COMMENT_OR_LITERAL, " ", text, flags=re.DOTALL))
    ]


def is_allowed(folder, header):
    if header.startswith("mbplan/"):
        name = header.removeprefix("mbplan/")
        return bool({name, name.split("/")[0]} & {folder, *MAY_USE[folder].split()})
    owners = [owners for prefix, owners in LIBRARIES.items() if header.startswith(prefix)]
    return ".." not in header and all(folder in allowed for allowed in owners)


def test_the_table_has_every_folder_and_points_only_down():
    folders = [*REPOSITORY.glob("src/*"), *REPOSITORY.glob("include/mbplan/*")]
    assert {path.name for path in folders if path.is_dir()} == set(MAY_USE)
    below = set()
    for folder, used in MAY_USE.items():
        assert {name.split("/")[0] for name in used.split()} <= below, folder
        below.add(folder)


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_includes_only_what_it_may_use(folder):
    assert [found for found in includes(folder) if not is_allowed(folder, found[1])] == []


@pytest.mark.parametrize("folder", MUST_NOT)
def test_the_middle_does_not_touch_the_world(folder):
    assert mentions(folder, "|".join(MUST_NOT[folder])) == []


def test_only_the_command_line_prints_or_exits():
    assert [folder for folder in MAY_USE if mentions(folder, TERMINAL)] == ["cli"]
