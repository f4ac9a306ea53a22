# SPDX-License-Identifier: GPL-2.0
"""One module for each kind of text.

Each has patterns for the lines by which its text is recognised, and a function that goes through
a file once, reports what is lost or unreadable, and returns its Traces.
"""
