/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_BITS_H
#define _TT_LINUX_BITS_H

#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK(high, low)	GENMASK_ULL(high, low)
#define GENMASK_ULL(high, low)	((~0ULL >> (63 - (high))) & (~0ULL << (low)))

#endif
