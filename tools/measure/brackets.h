/* SPDX-License-Identifier: GPL-2.0 */
/* Brackets are two probes that read the counter, one just before a site and one just after. */
#ifndef TT_BRACKETS_H
#define TT_BRACKETS_H

#include "measure/measurement.h"

/* Put @f's site in @how, with brackets between which what is running now passes that site. */
int brackets_find(struct measurement *m, const struct tt_survey *f, struct tt_experiment *how);

#endif
