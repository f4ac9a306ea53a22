# SPDX-License-Identifier: GPL-2.0
"""The scripts install with pip.  Nothing is downloaded: what they need is Debian's."""

import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from scripts.support import CHECKOUT, FIXTURES

OFFLINE = "--no-index", "--no-build-isolation", "--no-cache-dir", "--disable-pip-version-check"


def output(*command):
    result = subprocess.run(command, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


@pytest.mark.parametrize("way", ["wheel", "sdist", "git"])
def test_install(way, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    # A copy, so that changes not yet committed are tested and the checkout stays clean.
    for name in "scripts", "docs":
        shutil.copytree(CHECKOUT / name, f"source/{name}")
    for name in "pyproject.toml", "COPYING":
        shutil.copy(CHECKOUT / name, "source")
    output(sys.executable, "-m", "venv", "--system-site-packages", "--without-pip", "venv")
    pip = "venv/bin/python", "-m", "pip"
    if way == "wheel":
        output(*pip, "wheel", *OFFLINE, "--no-deps", "./source")
        target = "timetrace-1.1.0-py3-none-any.whl"
    elif way == "sdist":
        output("env", "-C", "source", sys.executable, "-c",
               "from setuptools.build_meta import build_sdist; build_sdist('..')")
        target = "timetrace-1.1.0.tar.gz"
    else:
        git = "git", "-C", "source", "-c", "user.name=test", "-c", "user.email=test@example.org"
        for step in ["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "test"]:
            output(*git, *step)
        target = "git+" + Path("source").resolve().as_uri()
    output(*pip, "install", *OFFLINE, target)
    shutil.rmtree("source")

    assert output("venv/bin/ttmerge", "--version") == "ttmerge 1.1.0\n"
    assert "flame graph" in " ".join(output("venv/bin/ttreport", "spans", "--help").split())
    assert output("venv/bin/ttmerge", FIXTURES / "version1.tt") == \
        (FIXTURES / "version1.txt").read_text()
    output("venv/bin/ttreport", "compare", FIXTURES / "version1.tt", "--html", "page.html")
    assert "trap is slower" in Path("page.html").read_text()
