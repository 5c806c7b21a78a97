"""All that comes from the table of commands: help and its examples, the man page, completion."""

import os
import pty
import re
import select
import shlex
import subprocess

import pytest
from dbt_artifacts import NO_SERVER, DbtProject
from harness import PATIENCE, PROGRAM, REPOSITORY, environment

COMPLETIONS = shlex.quote(str(REPOSITORY / "share/completions"))


def section(text, heading):
    return text.partition(f"\n{heading}:\n")[2].partition("\n\n")[0]


def flags_in(text):
    return set(re.findall(r"^  (?:-\w, | +\(also )?(--[a-z-]+)", text, re.MULTILINE))


@pytest.fixture
def helps(local):
    """Each command's help."""
    names = re.findall(
        r"^  (\w+)", section(local.mbplan("--help").stdout, "Commands"), re.MULTILINE
    )
    assert len(names) >= 15
    # What follows the word `dbt` is dbt's.
    return {name: local.mbplan(f"--help {name}").stdout for name in names}


def test_every_command_has_examples_that_work(local, helps):
    local.load(1, 5)
    local.track("clicks")
    local.configure(target="prod", targets={"prod": local.warehouse.target()})
    local.mbplan("run")
    for name in "target/run_results.json", "logs/old.jsonl":
        local.write(name, local.mbplan("export").stdout)
    # `mbplan dbt` is tried away from a project, so that it has no ledger to write.
    wrapper = f"""mbplan() {{
        case " $* " in *" dbt "*) cd ..; export MBPLAN_DBT=true;; esac
        {shlex.join(local.argv(""))} "$@" || test $? = 1 || exit 9
    }}"""
    for name, text in helps.items():
        examples = section(text, "Examples")
        assert re.search(rf"mbplan {name}\b", examples), name
        local.spawn(["sh", "-ec", f"{wrapper}\n{examples}"])
    overview = section(local.mbplan("--help").stdout, "Examples")
    local.spawn(["sh", "-ec", f"{wrapper}\n{overview}"], cwd=local.root / "logs")
    assert (local.root / "logs/shop/warehouse.db").exists()


def test_the_man_page_is_clean_and_has_all_that_help_has(local, helps):
    dated = {"SOURCE_DATE_EPOCH": "1741132800"}
    page = local.write("mbplan.1", local.mbplan("help --format man", env=dated).stdout)
    assert local.spawn(["mandoc", "-Tlint", page]).output == ""
    shown = re.sub(".\b", "", local.spawn(["mandoc", "-Tutf8", page]).stdout)
    assert "2025-03-05" in shown.splitlines()[-1]
    assert not re.search(r"@\w+@", shown)
    common, _, rest = shown.partition("\nOPTIONS\n")[2].partition("\nCOMMANDS\n")
    parts = re.split(r"^   (?=mbplan )", rest.partition("\nEXIT STATUS\n")[0], flags=re.MULTILINE)
    for text, part in zip(helps.values(), parts[1:], strict=True):
        assert text.startswith("Usage: " + part.partition("\n")[0])
        assert flags_in(text) <= set(re.findall(r"--[a-z-]+", common + part))
        for line in section(text, "Examples").splitlines():
            assert line in part


def test_the_man_page_names_every_variable_of_mbplans_own(local):
    page = local.mbplan("help --format man").stdout
    source = "".join(path.read_text() for path in (REPOSITORY / "src").rglob("*.c"))
    names = set(re.findall(r'"(MBPLAN_\w+)"', source))
    assert "MBPLAN_DBT" in names
    assert {name for name in names if name not in page} == set()


def offers(project, line, **options):
    """What the program offers at the end of `line`: the words, or else their kind."""
    result = project.spawn([PROGRAM, "__complete", *line.split(" ")], **options)
    assert result.stderr == ""
    kind, *lines = result.stdout.splitlines()
    return [line.partition("\t")[0] for line in lines] if kind == "words" else kind


@pytest.fixture
def named(local):
    local.track("clicks", tags=["nightly"])
    local.configure(targets=dict.fromkeys(["dev", "prod"], local.warehouse.target()))
    return local


def test_completion_offers_each_commands_own_flags(local, helps):
    assert offers(local, "") == offers(local, "help ") == list(helps)
    for name in helps.keys() - {"dbt"}:
        assert set(offers(local, f"{name} --")) == flags_in(helps[name])


def test_completion_offers_values_and_writes_nothing(named):
    before = named.snapshot()
    selectors = ["clicks", "tag:nightly", "orders"]
    for line, expected in {
        "plan --format ": ["text", "json", "sql", "shell"],
        "gaps --format=": ["text", "json"],
        "--color ": ["auto", "always", "never"],
        "record orders --status ": ["success", "failed", "stale", "accepted", "current"],
        "run -t ": ["dev", "prod"],
        "run -s ": selectors,
        "run --exclude orders cl": selectors,
        "run --select=+": [f"+{name}" for name in selectors],
        "run -s source:r": ["source:raw.orders+"],
        "history ": ["clicks", "orders"],
        "history -t prod ": ["clicks", "orders"],
        "history --limit=1 ": ["clicks", "orders"],
        "run --start ": [],
        "gaps --output ": [],
        "report -o ": "files",
        "import a.json ": "files",
        "dbt run --target ": "files",
        "init ": "folders",
        "gaps --project-dir ": "folders",
    }.items():
        assert offers(named, line) == expected, line
    assert "--limit" in offers(named, "history orders ")
    assert named.snapshot() == before


def test_completion_knows_dbts_models_and_targets(root):
    dbt = DbtProject(root)
    dbt.manifest.orders()
    dbt.parse()
    dbt.profile(prod=NO_SERVER)
    assert offers(dbt, "gaps --select ") == ["orders"]
    assert offers(dbt, "gaps --target ") == ["dev", "prod"]


def test_completion_offers_every_dialect(local):
    listed = local.mbplan("plan --dialect none", 2).stderr.strip().partition("one of ")[2]
    assert offers(local, "plan --dialect ") == listed.split(", ")


def test_completion_makes_do_with_what_there_is(named):
    outside = named.root.parent
    assert offers(named, "history ", cwd=outside) == []
    line = "--project-dir ~/'project' history "
    assert offers(named, line, cwd=outside, env={"HOME": str(outside)}) == ["clicks", "orders"]
    named.configure(target=None)
    assert offers(named, "run --target ") == ["dev", "prod"]
    assert offers(named, "history ") == ["clicks", "orders"]
    named.write("mbplan.yml", "targets: [")
    assert offers(named, "run --target ") == offers(named, "history ") == []


SHELLS = {
    "bash": (
        ["bash", "--norc", "--noprofile", "-i"],
        f". /usr/share/bash-completion/bash_completion; . {COMPLETIONS}/mbplan.bash",
    ),
    "zsh": (
        ["zsh", "-f", "-i"],
        f"bindkey -e; fpath+=({COMPLETIONS}); autoload compinit; compinit -uD",
    ),
}

# What is typed before Tab, and the last argument that the command then gets.
KEYSTROKES = {
    "backf": "backfill",
    "backfill --exe": "--execute",
    "report --format ht": "html",
    "report --format=ma": "--format=markdown",
    "run -t pr": "prod",
    "run -s orders +cl": "+clicks",
    "run -s tag:n": "tag:nightly",
    "history a": "a b $(touch ran)",
    "history 'cl": "clicks",
    "import mbp": "mbplan.yml",
    "report --output=mbp": "--output=mbplan.yml",
    "run --project-dir m": "models",
}


def read_until(terminal, pattern):
    seen = ""
    while not (found := re.search(pattern, seen)):
        assert select.select([terminal], [], [], PATIENCE)[0], seen
        seen += os.read(terminal, 4096).decode(errors="replace")
    return found


@pytest.mark.parametrize("shell", SHELLS)
def test_tab_in_a_real_shell(named, shell):
    named.track("a b $(touch ran)")
    argv, setup = SHELLS[shell]
    terminal, far_end = pty.openpty()
    env = environment(TERM="xterm", HOME=str(named.root.parent), INPUTRC=os.devnull)
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], far_end)
    with subprocess.Popen(["setsid", "--ctty", *argv], cwd=named.root, env=env, **streams) as child:
        try:
            last = """last() { for word; do :; done; printf '<%s>%s' "$word" got; }"""
            os.write(terminal, f"{setup}; {last}; PS1=rea''dy\n".encode())
            read_until(terminal, "ready")
            for typed, expected in KEYSTROKES.items():
                # Control-A goes to the start of the line.
                os.write(terminal, f"mbplan {typed}\t\x01last \n".encode())
                assert read_until(terminal, r"(?s)<(.*)>got.*ready")[1].rstrip("/") == expected
        finally:
            child.kill()
            os.close(terminal)
            os.close(far_end)
    assert not (named.root / "ran").exists()
