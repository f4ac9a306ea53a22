/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LIB_ERROR_H
#define _TT_LIB_ERROR_H

#include <linux/compiler.h>
#include <linux/types.h>

struct seq_file;

/* Put a reason in the kernel log and under last_error in the status. Returns @err. May sleep. */
__printf(2, 3) int tt_refuse(int err, const char *fmt, ...);

/* The same for a fault at @column of @line, counted from 1. */
int tt_refuse_line(int err, const char *line, unsigned int column, const char *why);

/* The same for a command that was carried out, but perhaps not as the user meant it. */
#define tt_warn(fmt, ...)	tt_refuse(0, "warning: " fmt, ##__VA_ARGS__)

/* Has the current task a reason that it has not read? The second call drops that. */
bool tt_was_refused(void);
void tt_forget_refusal(void);

/* Copy that reason, if there is one, without any line that it quotes. Returns its column, or 0. */
unsigned int tt_copy_refusal(char *why, size_t size);

void tt_show_last_error(struct seq_file *m);

#endif /* _TT_LIB_ERROR_H */
