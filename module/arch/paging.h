/* SPDX-License-Identifier: GPL-2.0 */
/*
 * With ppc64's hash MMU, any access to a module's code or data can fault, and ordinary
 * functions with ftrace sites then enter the page into the hash table.
 */
#ifndef _TT_ARCH_PAGING_H
#define _TT_ARCH_PAGING_H

#ifdef CONFIG_PPC_BOOK3S_64
#include <linux/cache.h>
#include <asm/mmu.h>

#define tt_arch_modules_fault()	(!radix_enabled())
#else
#define tt_arch_modules_fault()	false
#endif

#endif /* _TT_ARCH_PAGING_H */
