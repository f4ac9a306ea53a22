# SPDX-License-Identifier: GPL-2.0
"""How the scripts read /proc/timetrace.  Guests have no Python, so the calls are replayed."""

import os
import sys
from unittest import mock

import pytest

from matrix import not_on_debug
from scripts.proc_stand_in import TraceFile
from scripts.support import SCRIPTS

sys.path.insert(0, str(SCRIPTS))
from timetrace import live  # noqa: E402

pytestmark = not_on_debug
MARKS = 600


def calls_on_stand_in(text, piece, empty):
    """Each call as a step of read_steps, with its result."""
    file, calls = TraceFile(text), []

    def read(_, count):
        data = file.read(count)
        calls.append((count, len(data)))
        return data

    def lseek(_, distance, whence):
        try:
            file.lseek(distance, whence)
        except OSError as error:
            calls.append((distance, -error.errno))
            raise
        calls.append((distance, 0))

    system = mock.Mock(read=read, lseek=lseek, SEEK_CUR=os.SEEK_CUR)
    with mock.patch.multiple(live, os=system, _PIECE=piece):
        trace = live.LiveTrace("proc")
        assert b"".join(trace.pieces()) == text
        if empty:
            trace.empty()
    assert file.finished == empty
    return calls


@pytest.mark.parametrize("empty", [False, True])
def test_the_module_answers_as_the_stand_in_does(guest, empty):
    guest.insmod("timetrace")
    guest.sh(f"""for n in $(seq {MARKS}); do echo mark $n {'x' * 100}; done >/proc/timetrace_ctl
        echo freeze >/proc/timetrace_ctl""")
    # Readers that overlap see the same text, and the trace lasts until the last of them closes.
    guest.sh("""exec 3</proc/timetrace; sleep 1000 <&3 >/dev/null 2>&1 & echo $! >/tmp/holder
        read_steps 1048576 </proc/timetrace >/tmp/text""")
    text = guest.get("/tmp/text")
    assert text.count(b" xxx") == MARKS
    for piece in live._PIECE, len(text), len(text) - 1, 40_000:
        steps, results = zip(*calls_on_stand_in(text, piece, empty))
        replay = guest.run(f"read_steps {' '.join(map(str, steps))} </proc/timetrace >/tmp/saved")
        assert tuple(map(int, replay.stderr.split())) == results
    guest.sh("""kill $(cat /tmp/holder)
        until grep -q 'readers: 0' /proc/timetrace_ctl; do sleep 0.1; done""")
    assert guest.sh("cat /proc/timetrace").count(" xxx") == (0 if empty else MARKS)
