// SPDX-License-Identifier: GPL-2.0
/*
 * Makes the Nth allocation that timetrace asks for return NULL, on x86_64.
 * The kernel's fail-nth cannot: kvmalloc() gets round a single failure.
 */
#include <linux/kallsyms.h>
#include <linux/kprobes.h>
#include <linux/module.h>

static char *allocators[16];
static int count;
module_param_array(allocators, charp, &count, 0444);

/* Counts down with each allocation; the one that takes it to 0 fails. */
static int nth;
module_param(nth, int, 0644);

static struct kprobe probes[ARRAY_SIZE(allocators)];
static int registered;

static void *no_memory(void)
{
	return NULL;
}

static bool cannot_fail(struct kprobe *probe, struct pt_regs *regs)
{
#ifdef CONFIG_X86_64
	unsigned long flags = strstr(probe->symbol_name, "kmalloc") ? regs->si :
			      strstr(probe->symbol_name, "kmemdup") ? regs->dx : 0;

	return flags & (__force unsigned int)__GFP_NOFAIL;
#else
	return false;
#endif
}

static int on_allocation(struct kprobe *probe, struct pt_regs *regs)
{
	char caller[KSYM_SYMBOL_LEN];

	if (nth <= 0 || cannot_fail(probe, regs))
		return 0;
	sprint_symbol(caller, *(unsigned long *)kernel_stack_pointer(regs));
	if (!strstr(caller, "[timetrace]") || --nth)
		return 0;
	instruction_pointer_set(regs, (unsigned long)no_memory);
	return 1;
}

/* Keeps the probe from becoming a branch, whose handler cannot divert the call. */
static void stay_a_trap(struct kprobe *probe, struct pt_regs *regs, unsigned long flags)
{
}

static void fail_exit(void)
{
	while (registered)
		unregister_kprobe(&probes[--registered]);
}

static int __init fail_init(void)
{
	int i, err;

	if (!IS_ENABLED(CONFIG_X86_64))
		return -ENODEV;
	for (i = 0; i < count; i++) {
		probes[i].symbol_name = allocators[i];
		probes[i].pre_handler = on_allocation;
		probes[i].post_handler = stay_a_trap;
		err = register_kprobe(&probes[i]);
		if (err) {
			fail_exit();
			return err;
		}
		registered++;
	}
	return 0;
}

module_init(fail_init);
module_exit(fail_exit);

MODULE_DESCRIPTION("Fails timetrace's allocations in turn");
MODULE_LICENSE("GPL");
