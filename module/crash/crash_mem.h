/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a trace in reserved RAM over a reboot, and writing it to a file afterwards. */
#ifndef _TT_CRASH_CRASH_MEM_H
#define _TT_CRASH_CRASH_MEM_H

#include <linux/seq_file.h>

#include "output/text.h"

void tt_crash_mem_store(struct tt_text *text, const struct tt_snapshot *snapshot, int cpu,
			const char *path, char *scratch);
void tt_crash_mem_recover(const char *crash_file);
void tt_crash_mem_release(const char *path);
void tt_crash_mem_show(struct seq_file *m);
int tt_crash_mem_init(void);
void tt_crash_mem_exit(void);

#endif /* _TT_CRASH_CRASH_MEM_H */
