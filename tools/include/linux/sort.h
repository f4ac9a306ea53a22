/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_SORT_H
#define _TT_LINUX_SORT_H

#include <stdlib.h>

#define sort_r(base, count, size, compare, swap, data) \
	qsort_r(base, count, size, (int (*)(const void *, const void *, void *))(compare), data)

#endif
