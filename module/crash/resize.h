/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_CRASH_RESIZE_H
#define _TT_CRASH_RESIZE_H

/* Give each ring so many slots. An error has been through tt_refuse(). */
int tt_resize(unsigned int slots);

#endif /* _TT_CRASH_RESIZE_H */
