/* SPDX-License-Identifier: GPL-2.0 */
/* Watching the kernel's log for the start of a panic, and of the reports in freeze_on. */
#ifndef _TT_CRASH_DETECT_H
#define _TT_CRASH_DETECT_H

int tt_detect_init(void);
void tt_detect_exit(void);

#endif /* _TT_CRASH_DETECT_H */
