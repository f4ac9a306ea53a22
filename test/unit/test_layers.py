# SPDX-License-Identifier: GPL-2.0
"""The lint's check of the module's layout finds each kind of fault, and nothing in a good tree."""

import pytest

from layers import violations

PUBLIC = ["timetrace.h", "ring/writer.h", "arch/writer.h"]
GOOD = {
    "timetrace.c": '#include "timetrace.h"\n#include "proc/proc.h"\n',
    "timetrace.h": '#include <linux/types.h>\n#include "ring/writer.h"\n',
    "proc.c": '#include "proc/proc.h"\n',
    "proc/proc.h": '#include "read/a.h"\n',
    "read/a.h": '#include "b.h"\n/* Not for CONFIG_X86:\n#include "proc/proc.h" */\n',
    "read/b.h": '#include "ring/ring.h"\n',
    "read/c.h": "",
    "ring/ring.h": '#include "ring/writer.h"\n',
    "ring/writer.h": '#include "../arch/writer.h"\n',
    "arch/writer.h": "#ifdef CONFIG_X86_64\n#endif\n",
}


def test_a_good_tree_passes():
    assert list(violations(GOOD, PUBLIC)) == []


@pytest.mark.parametrize("file, line, finding", [
    ("ring/ring.h", '#include "read/c.h"', "ring/ring.h:2: includes read/c.h, from a layer above"),
    ("ring/ring.h", '# include "../read/c.h"', "includes read/c.h, from a layer above"),
    ("ring/ring.h", "#include <read/c.h>", "includes read/c.h, from a layer above"),
    ("proc.c", '#include "timetrace.h"', "includes timetrace.h, from a layer above"),
    ("read/b.h", '#include "read/a.h"', "read/a.h -> read/b.h"),
    ("timetrace.h", '#include "ring/ring.h"', "includes ring/ring.h, which is not"),
    ("read/a.h", "if (IS_ENABLED(CONFIG_PPC64))", "read/a.h:4: CONFIG_PPC64 belongs in arch/"),
    ("proc.c", "#ifdef __aarch64__", "__aarch64__ belongs in arch/"),
    ("proc.c", '#include "tools/util.h"', "not a file of the module"),
    ("stray.c", "", "stray.c: is in no layer"),
])
def test_a_fault_is_found(file, line, finding):
    (found,) = violations({**GOOD, file: GOOD.get(file, "") + line}, PUBLIC)
    assert finding in found
