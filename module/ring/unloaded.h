/* SPDX-License-Identifier: GPL-2.0 */
/* Watching modules come and go, to note in the schema the addresses that they give up. */
#ifndef _TT_RING_UNLOADED_H
#define _TT_RING_UNLOADED_H

int tt_unloaded_init(void);
void tt_unloaded_exit(void);

#endif /* _TT_RING_UNLOADED_H */
