/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_ATOMIC_H
#define _TT_LINUX_ATOMIC_H

#include <linux/compiler.h>

/* tt reads only copies of rings, which nobody writes meanwhile. */
#define READ_ONCE(x)				(x)
#define smp_load_acquire(p)			(*(p))
#define smp_rmb()				((void)0)
#define atomic_long_fetch_add_release(n, p)	(*(p) + (n))

typedef long atomic_long_t;

#endif
