# SPDX-License-Identifier: GPL-2.0
"""The scripts on the oldest Python, numpy and matplotlib that we declare, and on the newest."""

import os
import shutil
import subprocess
import sys
import tomllib

import pytest

from lab.cache import CACHE, refresh
from scripts.support import CHECKOUT, SCRIPTS

PROJECT = tomllib.loads((CHECKOUT / "pyproject.toml").read_text())["project"]
# conda-forge's "matplotlib" would bring Qt.
DECLARED = [wanted.replace("matplotlib", "matplotlib-base")
            for wanted in ("python" + PROJECT["requires-python"], *PROJECT["dependencies"])]
PACKAGES = {"oldest": [wanted.replace(">=", "=") for wanted in DECLARED], "newest": DECLARED}

# Every report, picture, reader and writer.  What is left out varies their inputs, takes long, or
# does not start a command.
TESTS = ["test_report.py", "test_report_causes.py", "test_merge_inputs.py",
         "test_conversions.py::test_a_report_on_a_converted_file_is_that_on_the_original[3]",
         "test_live.py::test_trace_is_emptied_once_it_is_saved"]
LEFT_OUT = ["95_times_in_100", "in_a_browser", "saved_forms", "log_prefixes", "not_a_trace",
            "deeper_than", "busy_case", "streams_loss", "given_to_no_task", "without_a_seam"]


def python(which):
    """Remove python/ from the lab's cache to get the newest of today."""
    def create():
        if not shutil.which("micromamba"):
            pytest.fail("This test gets other Pythons from conda-forge with micromamba, which is "
                        "not on the PATH.  It is one program: see \"Micromamba Installation\" in "
                        "Mamba's manual, or unpack conda-forge's package of it.", pytrace=False)
        shutil.rmtree(prefix, ignore_errors=True)
        subprocess.run(["micromamba", "create", "--yes", "--quiet", "--prefix", prefix,
                        "--root-prefix", prefix.parent / "downloads", "--override-channels",
                        "--channel", "conda-forge", *PACKAGES[which]], check=True)

    prefix = CACHE / "python" / which
    refresh(prefix.with_suffix(".stamp"), " ".join(PACKAGES[which]), create)
    return prefix / "bin" / "python"


@pytest.mark.parametrize("which", PACKAGES)
def test_scripts(which, tmp_path):
    environment = dict(os.environ, SCRIPTS_PYTHON=str(python(which)))
    subprocess.run([python(which), "-W", "error", "-m", "compileall", "-q", SCRIPTS],
                   env=dict(os.environ, PYTHONPYCACHEPREFIX=str(tmp_path / "pyc")), check=True)
    subprocess.run([sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", "--basetemp",
                    tmp_path / "tests", "-k", f"not ({' or '.join(LEFT_OUT)})",
                    *(f"test/scripts/{test}" for test in TESTS)],
                   cwd=CHECKOUT, env=environment, check=True)
