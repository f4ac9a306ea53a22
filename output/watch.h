/* SPDX-License-Identifier: GPL-2.0 */
/* Watching the kernel's log for the start of a panic, and of the reports in freeze_on. */
#ifndef _TT_OUTPUT_WATCH_H
#define _TT_OUTPUT_WATCH_H

int tt_watch_init(void);
void tt_watch_exit(void);

#endif /* _TT_OUTPUT_WATCH_H */
