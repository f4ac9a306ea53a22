# SPDX-License-Identifier: GPL-2.0
"""ttreport's analyses.  Each makes a document, which is then written as text or as a page."""
