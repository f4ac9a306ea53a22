/* SPDX-License-Identifier: GPL-2.0 */
/* Histograms as text. */
#ifndef TT_HIST_SHOW_H
#define TT_HIST_SHOW_H

#include "hist/table.h"

/* Print the bars of each row, and then the figures of all. */
void show_table(struct table *t);

/* The passing line on a terminal. */
void show_progress(const struct table *t, u64 calls, u64 lost);

#endif
