# SPDX-License-Identifier: GPL-2.0
"""Kinds of message."""
from __future__ import annotations

import re

from ..fields import STRING, Record

# A string, or a number that is not part of a name.  A unit may follow a decimal one.
_VALUE = re.compile(rf"(?<!\\){STRING}|\(fault\)|"
                    r"(?<![\w.])-?(?:0x[0-9a-fA-F]+\b|[0-9a-f]{8,}\b(?:\.\d+)*|"
                    r"(?=[a-f]*\d)[0-9a-f]+\b(?:\.\d+)*|\d+(?:\.\d+)*(?=[a-zA-Z]{1,3}\b))")


def kind_of(record: Record) -> str:
    """A message without the parts that vary: roughly, its format."""
    # What a marker says is no argument, but takes the place of a format.
    body = record.body.replace('"', "'") if record.name == "marker" else record.body
    return record.label + (record.tool and record.name or _VALUE.sub("#", body))
