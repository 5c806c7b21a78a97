"""The shape of the source: what each folder may include, that no files depend on each other in a
ring, and which folders may touch the world."""

import re
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

import pytest

REPOSITORY = Path(__file__).resolve().parents[2]

# Lowest first. A folder may use itself and what is listed: whole folders, or single headers. A
# subfolder that has no row counts as its parent.
CORE = "base time project state"
MAY_USE = {
    "base": "",
    "time": "base",
    "template": "base",
    "project": "base time template",
    "state": "base time",
    "judge": CORE,
    "ledger": "base time state",
    "plan": f"{CORE} judge",
    "plan/load": f"{CORE} judge ledger plan",
    "dialect": "base time project",
    "warehouse": "base dialect/quoting.h",
    "store": "base time project ledger/store.h dialect/quoting.h warehouse",
    "dbt/project": "base time template project",
    "dbt/artifacts": f"{CORE} ledger",
    "dbt/process": f"{CORE} ledger plan dbt/project dbt/artifacts",
    "dbt/compile": "base time template project dbt/project dbt/process",
    "load": "base time project ledger dbt/project dbt/process",
    "verify": f"{CORE} judge ledger plan plan/load dialect warehouse dbt/project dbt/process"
    " dbt/compile",
    "run": f"{CORE} judge ledger plan plan/load dialect warehouse dbt/process load verify"
    " dbt/artifacts/outcomes.h",
    "import": f"{CORE} ledger plan/load dbt/artifacts load",
    "report": f"{CORE} plan dialect dbt/artifacts dbt/process run/builders.h import/summary.h",
    "report/load": f"{CORE} ledger plan plan/load warehouse/registry.h run/builders.h report",
    "notify": "base time project ledger plan report",
    "cli": f"{CORE} ledger plan plan/load dialect store dbt/process load verify run import report"
    " report/load notify",
}

# Each library is wrapped by these folders, and no other sees it.
LIBRARIES = {
    "curl/": {"base"},
    "yajl/": {"base"},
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
    "judge": PURE,
    "plan": PURE,
    "dialect": PURE,
    "report": [CLOCK, CHANCE, OUTSIDE],
    "report/load": [CLOCK, CHANCE, OUTSIDE],
}

COMMENT_OR_LITERAL = r"""/\*.*?\*/|//[^\n]*|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'"""


def module_of(path):
    """What a .c file and its header, public or private, have in common: "ledger/store/file"."""
    return re.sub(r"^(src|include/mbplan)/|\.[ch]$", "", path)


def folder_of(name):
    return max((folder for folder in MAY_USE if name.startswith(f"{folder}/")), key=len)


def read_sources():
    paths = [*REPOSITORY.glob("src/**/*.[ch]"), *REPOSITORY.glob("include/mbplan/**/*.h")]
    return {str(path.relative_to(REPOSITORY)): path.read_text() for path in sorted(paths)}


def code_of(text):
    return re.sub(COMMENT_OR_LITERAL, " ", text, flags=re.DOTALL)


SOURCES = read_sources()


def sources(folder):
    """(path, text) for each file of the folder, and for each header that it offers."""
    found = [item for item in SOURCES.items() if folder_of(module_of(item[0])) == folder]
    assert found
    return found


def included_by(path, files):
    """The paths of the project's headers that the file includes."""
    for name in re.findall(r'^#include "(.+)"', files[path], re.MULTILINE):
        places = [f"{Path(path).parent}/{name}", f"include/{name}", f"src/{name}"]
        yield next(place for place in places if place in files)


def dependencies(files):
    """Each module's: those whose header it includes, and those that define a name that it uses. The
    second catches files that share one header and call each other."""
    code = {path: code_of(text) for path, text in files.items() if path.endswith(".c")}
    definition = r"^(?!static|extern)\w[^(=;\n]*?\b(mb_\w+)(?:\[\w*\])?(?:\(| =)"
    home = {
        name: module_of(path)
        for path, text in code.items()
        for name in re.findall(definition, text, re.MULTILINE)
    }
    graph = {module_of(path): set() for path in files}
    for path in files:
        used = {home.get(name) for name in re.findall(r"\bmb_\w+", code.get(path, ""))}
        used |= set(map(module_of, included_by(path, files)))
        graph[module_of(path)] |= used - {None, module_of(path)}
    return graph


def mentions(folder, pattern):
    """Where the folder's code, as against its comments and strings, matches."""
    return [
        (path, match[0])
        for path, text in sources(folder)
        for match in re.finditer(pattern, code_of(text))
    ]


def may_include(path, header):
    name, folder = module_of(header), folder_of(module_of(path))
    if header.startswith("src/") and header.split("/")[1] != folder.split("/")[0]:
        return False  # It is private.
    return bool({f"{name}.h", folder_of(name)} & {folder, *MAY_USE[folder].split()})


def test_the_table_points_only_down():
    below = set()
    for folder, used in MAY_USE.items():
        assert {folder_of(f"{name}/") for name in used.split()} <= below, folder
        below.add(folder)


@pytest.mark.parametrize("folder", MAY_USE)
def test_a_folder_includes_only_what_it_may_use(folder):
    found = [(path, header) for path, _ in sources(folder) for header in included_by(path, SOURCES)]
    assert [pair for pair in found if not may_include(*pair)] == []


@pytest.mark.parametrize("library", LIBRARIES)
def test_a_library_is_seen_only_by_the_folders_that_wrap_it(library):
    users = {
        folder_of(module_of(path))
        for path, text in SOURCES.items()
        if f"#include <{library}" in text
    }
    assert users == LIBRARIES[library]


def test_no_files_depend_on_each_other_in_a_ring():
    TopologicalSorter(dependencies(SOURCES)).prepare()


@pytest.mark.parametrize(
    "files",
    [
        {"src/a.c": '#include "b.h"', "src/a.h": "", "src/b.c": '#include "a.h"', "src/b.h": ""},
        {"src/a.c": "void mb_a(void) { mb_b(); }", "src/b.c": "void mb_b(void) { mb_a(); }"},
    ],
    ids=["includes", "calls"],
)
def test_a_ring_would_be_found(files):
    with pytest.raises(CycleError):
        TopologicalSorter(dependencies(files)).prepare()


def test_only_the_front_ends_and_the_table_of_builders_ask_what_builds_a_model():
    askers = {module_of(path) for path, text in SOURCES.items() if "MB_BUILT_" in code_of(text)}
    assert askers == {
        "project/model",
        "project/settings/resolve",
        "dbt/project/resolve",
        "dbt/project/classic",
        "run/builders/builders",
    }


@pytest.mark.parametrize("folder", MUST_NOT)
def test_the_middle_does_not_touch_the_world(folder):
    assert mentions(folder, "|".join(MUST_NOT[folder])) == []


def test_only_the_command_line_prints_or_exits():
    assert [folder for folder in MAY_USE if mentions(folder, TERMINAL)] == ["cli"]
