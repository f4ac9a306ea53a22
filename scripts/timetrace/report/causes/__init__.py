# SPDX-License-Identifier: GPL-2.0
"""ttreport explain.  walk.py finds the cause at one moment, and verdict.py adds those up."""
