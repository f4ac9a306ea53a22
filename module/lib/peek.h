/* SPDX-License-Identifier: GPL-2.0 */
/* The load inside copy_from_kernel_nofault(), without that function's calls and loops. */
#ifndef _TT_LIB_PEEK_H
#define _TT_LIB_PEEK_H

#include <linux/sizes.h>
#include <linux/uaccess.h>
#include <asm/page.h>

/*
 * Is @addr among those that copy_from_kernel_nofault_allowed() accepts on every architecture? That
 * function, which is not exported, refuses a user's address; and on x86 one that is not canonical,
 * and the vsyscall page in the top 16 MiB. Some addresses that it accepts fail this test.
 */
static __always_inline bool tt_may_peek(unsigned long addr)
{
	return addr >= PAGE_OFFSET && addr < (unsigned long)-SZ_16M;
}

#define TT_PEEK_AS(type, addr, value, fault)					\
do {										\
	type word;								\
										\
	__get_kernel_nofault(&word, (type *)(addr), type, fault);		\
	*(value) = word;							\
} while (0)

/* One load of 1, 2, 4 or 8 bytes, with page faults off. Returns false if it faults. */
static __always_inline bool __tt_peek(unsigned long addr, unsigned int size, u64 *value)
{
	if (size == sizeof(u64))
		TT_PEEK_AS(u64, addr, value, fault);
	else if (size == sizeof(u32))
		TT_PEEK_AS(u32, addr, value, fault);
	else if (size == sizeof(u16))
		TT_PEEK_AS(u16, addr, value, fault);
	else
		TT_PEEK_AS(u8, addr, value, fault);
	return true;
fault:
	return false;
}

static __always_inline bool tt_peek(unsigned long addr, unsigned int size, u64 *value)
{
	bool done;

	pagefault_disable();
	done = __tt_peek(addr, size, value);
	pagefault_enable();
	return done;
}

#endif /* _TT_LIB_PEEK_H */
