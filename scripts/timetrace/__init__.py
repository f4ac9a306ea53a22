# SPDX-License-Identifier: GPL-2.0
"""What ttmerge and ttreport share.  Only the two commands are a stable interface.

Data flows one way:

    inputs, readers/  ->  align, clocks, sync  ->  timeline, gaps  ->  writers, report/  ->  output
    files to Traces       onto one time axis       merge, filter

Readers yield events as plain tuples, which are quick to merge.  Code that needs what is inside a
message, such as a pid or a duration, makes a fields.Record of the event; activity.py says what that
means.  The reports put a whole timeline into columns instead, in report/events.py.

Only report/ needs more than the standard library.
"""

__version__ = "1.1.0"
