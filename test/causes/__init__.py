# SPDX-License-Identifier: GPL-2.0
"""Planted causes of delay, and the score of ttreport explain on them.

cases.py declares them, record.py records them into a folder, and judge.py scores a folder.
"""
