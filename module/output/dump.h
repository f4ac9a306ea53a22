/* SPDX-License-Identifier: GPL-2.0 */
/* A dump writes a trace to the kernel log or to a file, and does not empty the rings. */
#ifndef _TT_OUTPUT_DUMP_H
#define _TT_OUTPUT_DUMP_H

#include <linux/seq_file.h>

#include "output/text.h"

/* printk() cuts a record at about 1000 bytes, without saying so. */
#define TT_LOG_LINE_MAX	900

void tt_dump_to_log(struct tt_text *text, const struct tt_parts *parts, const char *reason,
		    int cpu, char *line);

/* Safe in any context: the work of tt_printk() and tt_print_file(). */
int tt_dump_log_later(struct tt_trace *trace);
int tt_dump_file_later(struct tt_trace *trace, const char *path);

int tt_dump_log_now(void);
bool tt_dump_log_is_pending(void);

int tt_dump_file_now(const char *path);
const char *tt_dump_pending_path(void);

/* Wait until no dump on request is pending for @trace. Returns -EINTR if the task is killed. */
int tt_dump_wait(const struct tt_trace *trace);

void tt_dump_after_oops(const char *path);

/* Called once a dump is safe on a disk; with NULL if it is that of an oops. Set at the load. */
extern void (*tt_dump_synced)(const char *path);

void tt_dump_show(struct seq_file *m);
int tt_dump_init(void);
void tt_dump_exit(void);

#endif /* _TT_OUTPUT_DUMP_H */
