# SPDX-License-Identifier: GPL-2.0
"""A kernel with CFI panics at a handler whose type is not exactly its tracepoint's."""

import re
import shutil

import pytest

from lab import LabError
from lab.host import CHECKOUT, module_sources

# Without CFI each of these would run as before.
MISTAKES = {
    "module/probe/scope.c": (r"(on_new_task\(void \*data, struct task_struct \*task, )[\w ]+",
                             r"\1u64 f"),
    "module/probe/source/known.c": (r"(on_irq_exit\(void \*probe, )int", r"\1unsigned int"),
    "module/crash/tap.c": (r"(on_console\(void \*unused, )const ", r"\1"),
}


@pytest.mark.kernels("x86_64-6.12")
def test_a_handler_of_the_wrong_type_does_not_build(kernel, tmp_path):
    for source in module_sources():
        copy = tmp_path / source.relative_to(CHECKOUT)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(source, copy)
    for file, (right, wrong) in MISTAKES.items():
        text, count = re.subn(right, wrong, (tmp_path / file).read_text())
        assert count == 1, file
        (tmp_path / file).write_text(text)

    for file in MISTAKES:
        with pytest.raises(LabError, match="_Generic. selector .* is not compatible"):
            kernel.tree.make(tmp_path, file.replace(".c", ".o"))
