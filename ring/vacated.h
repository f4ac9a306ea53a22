/* SPDX-License-Identifier: GPL-2.0 */
/* Watching modules come and go, to note in the schema the addresses that they give up. */
#ifndef _TT_RING_VACATED_H
#define _TT_RING_VACATED_H

int tt_vacated_init(void);
void tt_vacated_exit(void);

#endif /* _TT_RING_VACATED_H */
