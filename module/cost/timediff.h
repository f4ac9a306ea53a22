/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_COST_TIMEDIFF_H
#define _TT_COST_TIMEDIFF_H

/* Returns 0, or an error that has been through tt_refuse(). */
int tt_timediff(unsigned int passes);

#endif /* _TT_COST_TIMEDIFF_H */
