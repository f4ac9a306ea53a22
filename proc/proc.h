/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_PROC_H
#define _TT_PROC_H

int tt_proc_init(void);
void tt_proc_exit(void);

#endif /* _TT_PROC_H */
