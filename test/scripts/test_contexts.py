# SPDX-License-Identifier: GPL-2.0
"""ftrace's flags say whether an event came in a task or in an interrupt."""

import sys

import numpy as np
import pytest

from scripts.support import FIXTURES, SCRIPTS, merged, save

sys.path.insert(0, str(SCRIPTS))
from timetrace.align import Wishes, align  # noqa: E402
from timetrace.events import Events  # noqa: E402
from timetrace.fields import Context  # noqa: E402
from timetrace.inputs import Inputs  # noqa: E402
from timetrace.timeline import Selection, Timeline  # noqa: E402

FLAGS = {".....": Context.TASK, "dN.2.": Context.TASK, "b..f": Context.TASK, "d.h1.": Context.IRQ,
         "..s..": Context.SOFTIRQ, "dNH3": Context.IRQ, "d.z1.": Context.NMI, "d.Z1.": Context.NMI,
         "d.Lh313": Context.IRQ}


def contexts(name):
    """Each event's context, which its form and its record must agree on; and the messages."""
    with Inputs() as inputs:
        events = Events(Timeline(align(inputs.read(str(name)), Wishes()), Selection()))
        every = np.arange(events.size)
        found = [events.forms[form].context for form in events.form]
        assert found == [record.context for record in events.records(every)]
        assert events.messages(every) == [text for _, _, text in merged(name)[0]]
        return found


@pytest.mark.parametrize("columns", ["  sh-9 [001] %s", "  sh-9 (    9) [001] %s", "  sh-9    1%s"],
                         ids=["tracefs", "atrace", "trace-cmd -l"])
def test_flags_give_the_context(columns):
    text = "".join(f"{columns % flags} 5.00000{n}: sched_waking: comm=hush pid=7\n"
                   for n, flags in enumerate(FLAGS))
    assert contexts(save("t", text)) == list(FLAGS.values())


def test_without_flags_the_context_is_unknown():
    assert contexts(save("t", "  sh-9 [001] 5.000001: hash: h\n")) == [Context.UNKNOWN]


def test_trace_cmd_is_asked_for_the_flags_and_still_gives_whole_names():
    found = contexts(FIXTURES / "layouts" / "old-trace-cmd.dat")
    assert found == [Context.TASK] * 2
    assert set(contexts(FIXTURES / "relay.dat")) == {Context.TASK}
