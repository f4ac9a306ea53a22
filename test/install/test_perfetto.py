# SPDX-License-Identifier: GPL-2.0
"""ttmerge's JSON in a real importer: that of Chrome's developer tools, which npm has."""

import json
import shutil
import subprocess
from pathlib import Path

from scripts.stories import DISK, in_us
from scripts.support import ttmerge

IMPORTER = "@paulirish/trace_engine@0.0.71"


def test_importer_finds_tasks_interrupts_markers_and_wake_ups(tmp_path):
    subprocess.run(["npm", "install", "--prefix", tmp_path, "--ignore-scripts", "--no-audit",
                    "--no-fund", IMPORTER], check=True, capture_output=True)
    script = shutil.copy(Path(__file__).with_name("import_trace.mjs"), tmp_path)
    markers = [(us, 0, f'marker pid=7 text="{text}"') for us, text in (
        (5, "B|7|batch"), (15, "B|7|step"), (35, "E|7"), (50, "E|7"))]
    written = ttmerge("-", "-f", "json", stdin=in_us(DISK + markers)).stdout
    found = json.loads(subprocess.run(["node", script], input=written, text=True, check=True,
                                      stdout=subprocess.PIPE).stdout)
    assert found["tracks"] == {
        "CPU 0: running": [["db (pid 7)", 109], ["jbd2 (pid 9)", 10], ["jbd2 (pid 9)", 25],
                           ["db (pid 7)", 15]],
        "CPU 0": [["irq local_timer", 1], ["softirq TIMER", 1],
                  ["irq nvme0q1", 3, ["wake jbd2 (pid 9)", 0]], ["wake db (pid 7)", 0]],
        "db (pid 7)": [["fsync", 10], ["fsync", 10], ["fsync", 1000, ["wait_commit", 980]]],
        "db (pid 7): markers": [["batch", 45, ["step", 20]]]}
    assert found["flows"] == [[["wake jbd2 (pid 9)", 1050], ["jbd2 (pid 9)", 1059]],
                              [["wake db (pid 7)", 1069], ["db (pid 7)", 1084]]]
