/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _TT_LINUX_BITOPS_H
#define _TT_LINUX_BITOPS_H

#include <linux/bits.h>
#include <linux/compiler.h>
#include <linux/types.h>

/* The number of the highest bit that is set. @word is not 0. */
static inline unsigned long __fls(u64 word)
{
	return 63 - __builtin_clzll(word);
}

#endif
