/* SPDX-License-Identifier: GPL-2.0 */
/* Keeping a trace in reserved RAM over a reboot, and writing it to a file afterwards. */
#ifndef _TT_CRASH_CRASH_MEM_H
#define _TT_CRASH_CRASH_MEM_H

#include <linux/seq_file.h>

#include "output/text.h"

/*
 * @path is the file to recover it to, or empty. @scratch has room for a line.
 * With @is_last, nothing more will be recorded, and no ring has events that @parts lack.
 */
void tt_crash_mem_store(struct tt_text *text, const struct tt_parts *parts, int cpu,
			const char *path, char *scratch, bool is_last);
void tt_crash_mem_release(const char *path);
void tt_crash_mem_show(struct seq_file *m);

/* These need the lock of the module's parameters. */
void tt_crash_mem_recover(const char *crash_file);
void tt_crash_mem_init(void);
void tt_crash_mem_exit(void);

#endif /* _TT_CRASH_CRASH_MEM_H */
