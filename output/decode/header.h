/* SPDX-License-Identifier: GPL-2.0 */
/* The lines of a trace's header. Each fits in %TT_HEADER_LINE_MAX bytes, and gives its length. */
#ifndef _TT_OUTPUT_HEADER_H
#define _TT_OUTPUT_HEADER_H

#include <linux/utsname.h>

#include "ring/clock.h"
#include "ring/event.h"

#define TT_HEADER_LINE_MAX	512
#define TT_COMPLETE_LINE	"# every CPU is complete from here\n"

size_t tt_rate_line(char *buf, u64 hz);
size_t tt_machine_line(char *buf, const struct new_utsname *uts, unsigned int cpus, u64 hz,
		       const char *boot);
size_t tt_clocks_line(char *buf, const struct tt_clocks *clocks);
size_t tt_counts_line(char *buf, const struct tt_counts *counts);

#endif /* _TT_OUTPUT_HEADER_H */
