/* SPDX-License-Identifier: GPL-2.0 */
/* Every difference between kernel versions, from 6.1 on. */
#ifndef _TT_COMPAT_H
#define _TT_COMPAT_H

#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/ptrace.h>
#include <linux/version.h>

/* Where a ppc64 interrupt frame has its registers and its marker; named in 6.2. */
#if defined(CONFIG_PPC64) && !defined(STACK_INT_FRAME_REGS)
#define STACK_INT_FRAME_REGS	STACK_FRAME_OVERHEAD
#define STACK_INT_FRAME_MARKER	(STACK_FRAME_MARKER * sizeof(long))
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0)
#define file_mnt_idmap(file)	file_mnt_user_ns(file)
#endif

#if LINUX_VERSION_CODE >= KERNEL_VERSION(6, 4, 0)
#include <linux/hex.h>
#endif

/* ppc64's ftrace looks at the instruction before a module's site when it patches it out. */
#define TT_FTRACE_READS_PROLOGUE (LINUX_VERSION_CODE < KERNEL_VERSION(6, 6, 0))

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 11, 0)
static inline int reserve_mem_find_by_name(const char *name, phys_addr_t *start,
					   phys_addr_t *size)
{
	return 0;
}
#endif

#if LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
static inline void tt_hrtimer_setup(struct hrtimer *timer,
				    enum hrtimer_restart (*function)(struct hrtimer *),
				    clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}

#define hrtimer_setup tt_hrtimer_setup
#endif

#if defined(CONFIG_PPC64) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 0)
#include <asm/code-patching.h>
#elif defined(CONFIG_PPC64)
#include <asm/text-patching.h>
#endif

/* In 7.3 a kernel thread has an empty root unless it asks for init's. */
#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

#endif /* _TT_COMPAT_H */
