/* SPDX-License-Identifier: GPL-2.0 */
/* What tt record says about its probes at the end. */
#ifndef TT_SUMMARY_H
#define TT_SUMMARY_H

#include "record/probes.h"

/* Name the probes that had no hit, missed hits or left calls unfinished, with a likely cause. */
void summarize_probes(const struct probes *p, const struct report *report);

#endif
