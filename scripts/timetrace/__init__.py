# SPDX-License-Identifier: GPL-2.0
"""What ttmerge and ttreport share.  Only the two commands are a stable interface.

Data flows one way:

    inputs, readers/  ->  align, clocks, sync  ->  timeline, gaps  ->  writers (text, raw, CSV)
    files to Traces       onto one time axis       |
                                                   events  ->  report/, perfetto
                                                   typed columns

Text, raw and CSV output only copy messages.  So they merge plain tuples in constant memory, with
nothing but the standard library.  Whatever needs to know what an event means works on the columns
of events.py, with numpy.  A reader fills those in blocks.Blocks: readers/binary.py for a binary
trace, and readers/lines.py for any text.  activity.py says what each tracepoint's fields mean.
"""

__version__ = "1.1.0"
