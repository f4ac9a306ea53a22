/* SPDX-License-Identifier: GPL-2.0 */
/* The differences between kernels, which compat.mk finds, and what their headers leave out. */
#ifndef _TT_COMPAT_H
#define _TT_COMPAT_H

#include <linux/fs.h>
#include <linux/fs_struct.h>
#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/module.h>
#include <linux/syscore_ops.h>
#include <linux/version.h>

#ifndef TT_HAS_MNT_IDMAP
#define file_mnt_idmap(file)	file_mnt_user_ns(file)
#endif

#ifdef TT_HAS_HEX_H
#include <linux/hex.h>
#endif

#ifdef TT_HAS_VMCORE_INFO_H
#include <linux/vmcore_info.h>
#else
#include <linux/crash_core.h>
#endif

/* The members of a &struct renamedata that name the one directory, @parent, of a rename. */
#ifndef TT_HAS_MNT_IDMAP
#define TT_RENAME_WITHIN(parent, idmap) .old_dir = d_inode(parent), .new_dir = d_inode(parent), \
					.old_mnt_userns = idmap, .new_mnt_userns = idmap
#elif !defined(TT_HAS_RENAME_PARENTS)
#define TT_RENAME_WITHIN(parent, idmap) .old_dir = d_inode(parent), .new_dir = d_inode(parent), \
					.old_mnt_idmap = idmap, .new_mnt_idmap = idmap
#elif defined(TT_HAS_RENAME_TWO_IDMAPS)
#define TT_RENAME_WITHIN(parent, idmap) .old_parent = parent, .new_parent = parent, \
					.old_mnt_idmap = idmap, .new_mnt_idmap = idmap
#else
#define TT_RENAME_WITHIN(parent, idmap) .old_parent = parent, .new_parent = parent, \
					.mnt_idmap = idmap
#endif

/*
 * Might the kernel call tracepoints as trace_NAME_rcuidle(), and might printk() do that? No
 * header tells. 6.3 ended it, and "console" was exported soon after, which vendors have followed.
 */
#define TT_MAY_CALL_RCUIDLE	(LINUX_VERSION_CODE < KERNEL_VERSION(6, 3, 0))
#ifdef TT_HAS_CONSOLE_EXPORTED
#define TT_CONSOLE_IS_RCUIDLE	0
#else
#define TT_CONSOLE_IS_RCUIDLE	TT_MAY_CALL_RCUIDLE
#endif

#ifndef TT_HAS_MODULE_MEMORY
#define tt_module_text(mod)		((mod)->core_layout.base)
#define tt_module_text_size(mod)	((mod)->core_layout.text_size)
#else
#define tt_module_text(mod)		((mod)->mem[MOD_TEXT].base)
#define tt_module_text_size(mod)	((mod)->mem[MOD_TEXT].size)
#endif

/* ppc64's ftrace looks at the instruction before a module's site when it patches it out. */
#define TT_FTRACE_READS_PROLOGUE (!__is_defined(TT_HAS_PPC64_INIT_NOP))

#ifndef TT_HAS_RESERVE_MEM
static inline int reserve_mem_find_by_name(const char *name, phys_addr_t *start,
					   phys_addr_t *size)
{
	return 0;
}
#endif

#ifndef TT_HAS_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Newer kernels mark the member as private, which only sparse heeds. */
#define tt_hrtimer_function(timer)	(*(void * __force *)&(timer)->function)

#ifdef CONFIG_MODULES
/* Call @function with the start and size of each piece of a module's memory, or of its init's. */
static inline void tt_for_module_memory(const struct module *mod, bool init,
					void (*function)(const void *start, size_t size))
{
#ifndef TT_HAS_MODULE_MEMORY
	const struct module_layout *layout = init ? &mod->init_layout : &mod->core_layout;

	function(layout->base, layout->size);
#else
	for_each_mod_mem_type(type)
		if (mod_mem_type_is_init(type) == init)
			function(mod->mem[type].base, mod->mem[type].size);
#endif
}
#endif

#ifdef TT_HAS_STRUCT_SYSCORE
#define TT_SYSCORE_PARAMETER	void *unused
#define TT_DEFINE_SYSCORE(name, ...) \
	static struct syscore name = { .ops = &(const struct syscore_ops){ __VA_ARGS__ } }
#else
#define TT_SYSCORE_PARAMETER	void
#define TT_DEFINE_SYSCORE(name, ...) static struct syscore_ops name = { __VA_ARGS__ }
#define register_syscore	register_syscore_ops
#define unregister_syscore	unregister_syscore_ops
#endif

/* The kernel exports these, but declares them in a header of RCU's own. */
#ifdef CONFIG_TINY_RCU
static inline void rcu_expedite_gp(void) { }
static inline void rcu_unexpedite_gp(void) { }
#else
void rcu_expedite_gp(void);
void rcu_unexpedite_gp(void);
#endif

/* In 6.14 fprobe moved from rethook to the function graph's shadow stack. */
#ifndef TT_HAS_FPROBE_ON_GRAPH
#define TT_FPROBE_HAS_ALL_REGS		true
#define TT_FPROBE_NEWEST_FIRST		false	/* to see a return */
#define TT_FPROBE_MAX_DATA		0
#define TT_FPROBE_CALL_HEAD		80	/* at most; the structure is private */
#define tt_fprobe_regs			pt_regs
#define tt_fprobe_sp(regs)		kernel_stack_pointer(regs)
#define tt_fprobe_set_maxactive(fp, n)	((fp)->nr_maxactive = (n))
#define tt_fprobe_remove_ips(fp, ips, n) ftrace_set_filter_ips(&(fp)->ops, ips, n, 1, 0)
#else
#define TT_FPROBE_HAS_ALL_REGS		false
#define TT_FPROBE_NEWEST_FIRST		true
#define TT_FPROBE_MAX_DATA		MAX_FPROBE_DATA_SIZE
#define TT_FPROBE_CALL_HEAD		0
#define tt_fprobe_regs			ftrace_regs
#define tt_fprobe_sp(regs)		ftrace_regs_get_stack_pointer(regs)
#define tt_fprobe_set_maxactive(fp, n)	((void)0)
#define tt_fprobe_remove_ips(fp, ips, n) ((void)0)
#endif

#ifndef TT_HAS_RETHOOK_ADDRESS
#define TT_RETHOOK_HANDLER(name, node, data, regs) \
	void name(struct rethook_node *node, void *data, struct pt_regs *regs)
#else
#define TT_RETHOOK_HANDLER(name, node, data, regs) \
	void name(struct rethook_node *node, void *data, unsigned long ret_addr, struct pt_regs *regs)
#endif

/* Before the maple tree, a process had a list of its areas. */
#ifndef for_each_vma
#define VMA_ITERATOR(name, mm, address)	struct mm_struct *name = (mm)
#define for_each_vma(name, vma)		for (vma = (name)->mmap; vma; vma = vma->vm_next)
#endif

/*
 * Might the hook of a return in a program make a system call for which seccomp kills the process?
 * No header shows the fix, so here too a vendor's kernel counts by its number.
 */
#define TT_URETPROBE_MEETS_SECCOMP (LINUX_VERSION_CODE < KERNEL_VERSION(6, 12, 14) || \
	(LINUX_VERSION_CODE >= KERNEL_VERSION(6, 13, 0) && LINUX_VERSION_CODE < KERNEL_VERSION(6, 13, 3)))

/* In 7.3 a kernel thread has an empty root unless it asks for init's. */
#ifndef scoped_with_init_fs
#define scoped_with_init_fs()
#endif

/* Older kernels cannot exempt a variable from the zeroing of the stack. */
#ifndef __uninitialized
#define __uninitialized
#endif

#endif /* _TT_COMPAT_H */
