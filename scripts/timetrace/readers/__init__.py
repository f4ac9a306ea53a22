# SPDX-License-Identifier: GPL-2.0
"""One module for each kind of text.

Each module has up to two patterns by which its text is recognised: OPENING matches a header line
that names the format, and SIGNATURE matches an event's line.  Its read() goes through a file once,
reports what is lost or unreadable, and returns the file's Traces.
"""
