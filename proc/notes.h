/* SPDX-License-Identifier: GPL-2.0 */
/* Comment lines that stay with the trace until the rings are emptied. */
#ifndef _TT_PROC_NOTES_H
#define _TT_PROC_NOTES_H

#include <linux/types.h>

struct seq_file;

/* Add the line "# @text". An error has been through tt_refuse(). */
int tt_notes_add(const char *text);
void tt_notes_forget(void);

/* Put as many whole lines into @buf as fit, from number *@next on. Returns their length. */
size_t tt_notes_fill(unsigned int *next, char *buf, size_t size);
void tt_notes_show(struct seq_file *m);

#endif /* _TT_PROC_NOTES_H */
