"""`meson install` of the build under test. tests/package/run starts from the source instead."""

import json
import os
import re
import shutil
from contextlib import contextmanager

from harness import PROGRAM, REPOSITORY, Project

BUILD = PROGRAM.parent


@contextmanager
def set_aside(path):
    """`ninja uninstall` goes by the log of the last installation, which may be root's."""
    kept = path.rename(path.with_suffix(".kept")) if path.exists() else None
    try:
        yield
    finally:
        path.unlink(missing_ok=True)
        if kept:
            kept.rename(path)


def install(project, stage):
    """Returns the prefix, as the installed files know it."""
    with set_aside(BUILD / "meson-logs/install-log.txt"):
        project.spawn(["meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", stage])
    options = json.loads((BUILD / "meson-info/intro-buildoptions.json").read_text())
    return next(option["value"] for option in options if option["name"] == "prefix")


def test_the_installed_files_work_and_name_each_other(root, tmp_path):
    project = Project(root)
    stage = tmp_path / "stage"
    prefix = install(project, stage)
    project.spawn([REPOSITORY / "tests/package/try", prefix, stage])

    top = stage / prefix.lstrip("/")
    example = shutil.copytree(top / "share/mbplan/pipeline", tmp_path / "pipeline")
    project.spawn(["./deliver", "2025-05-01"], cwd=example)
    assert os.access(example / "load", os.X_OK)
    assert "in 4 models" in project.mbplan("plan", now="2025-05-02", cwd=example).stdout
    assert os.access(top / "share/mbplan/dbt-example/prepare", os.X_OK)

    pages = list(top.glob("share/doc/mbplan/**/*.md"))
    assert len(pages) > 10
    for page in pages:
        text = page.read_text()
        for link in re.findall(r"\]\((?!\w+:|#)([^)#]+)", text):
            assert (page.parent / link).exists(), f"{page.name} links to {link}"
        for path in re.findall(r"(?:PREFIX|/usr/local)/([\w./-]*\w)", text):
            assert (top / path).exists(), f"{page.name} names {path}"
    shutil.rmtree(stage)


def test_the_debian_package_has_the_programs_version(root):
    version = Project(root).mbplan("--version").stdout.split()[1]
    assert (REPOSITORY / "debian/changelog").read_text().startswith(f"mbplan ({version}) ")
