# SPDX-License-Identifier: GPL-2.0
"""The lint's check of the module's layout finds each kind of fault, and nothing in a good tree."""

import pytest

from layers import violations

PUBLIC = ["timetrace.h", "module/ring/writer.h", "module/arch/writer.h"]
GOOD = {
    "timetrace.c": '#include "timetrace.h"\n#include "proc/proc.h"\n',
    "timetrace.h": '#include <linux/types.h>\n#include "ring/writer.h"\n',
    "proc.c": '#include "proc/proc.h"\n',
    "module/proc/proc.h": '#include "read/a.h"\n',
    "module/read/a.h": '#include "b.h"\n/* Not for CONFIG_X86:\n#include "proc/proc.h" */\n',
    "module/read/b.h": '#include "ring/ring.h"\n',
    "module/read/c.h": "",
    "module/ring/ring.h": '#include "ring/writer.h"\n',
    "module/ring/writer.h": '#include "../arch/writer.h"\n',
    "module/arch/writer.h": "#ifdef CONFIG_X86_64\n#endif\n",
}


def test_a_good_tree_passes():
    assert list(violations(GOOD, PUBLIC)) == []


@pytest.mark.parametrize("file, line, finding", [
    ("module/ring/ring.h", '#include "read/c.h"', "ring.h:2: includes module/read/c.h, from a"),
    ("module/ring/ring.h", '# include "../read/c.h"', "includes module/read/c.h, from a layer"),
    ("module/ring/ring.h", "#include <read/c.h>", "includes module/read/c.h, from a layer"),
    ("common/a.h", '#include "ring/ring.h"', "includes module/ring/ring.h, from a layer"),
    ("proc.c", '#include "timetrace.h"', "includes timetrace.h, from a layer above"),
    ("module/read/b.h", '#include "read/a.h"', "read/a.h -> module/read/b.h"),
    ("timetrace.h", '#include "ring/ring.h"', "includes module/ring/ring.h, which is not"),
    ("module/read/a.h", "if (IS_ENABLED(CONFIG_PPC64))", "a.h:4: CONFIG_PPC64 belongs in module/"),
    ("proc.c", "#ifdef __aarch64__", "__aarch64__ belongs in module/"),
    ("proc.c", '#include "tools/util.h"', "not a file of the module"),
    ("proc.c", "if (probe->def->kind)", "def->kind belongs in module/probe/source/"),
    ("proc.c", "source == &tt_kprobe_source", "tt_kprobe_source belongs in module/probe/source/"),
    ("stray.c", "", "stray.c: is in no layer"),
])
def test_a_fault_is_found(file, line, finding):
    (found,) = violations({**GOOD, file: GOOD.get(file, "") + line}, PUBLIC)
    assert finding in found
