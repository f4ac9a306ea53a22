// SPDX-License-Identifier: GPL-2.0
/* Somebody else's kprobes, which do nothing: one at each of the given offsets of a function. */
#include <linux/kprobes.h>
#include <linux/module.h>

#define MAX_PROBES	256

static char *symbol;
module_param(symbol, charp, 0);

static unsigned int offsets[MAX_PROBES];
static int count = 1;
module_param_array(offsets, uint, &count, 0);

static struct kprobe probes[MAX_PROBES], *list[MAX_PROBES];

static int do_nothing(struct kprobe *kp, struct pt_regs *regs)
{
	return 0;
}

static int __init empty_probe_init(void)
{
	int i;

	for (i = 0; i < count; i++) {
		probes[i].symbol_name = symbol;
		probes[i].offset = offsets[i];
		probes[i].pre_handler = do_nothing;
		list[i] = &probes[i];
	}
	return register_kprobes(list, count);
}

static void __exit empty_probe_exit(void)
{
	unregister_kprobes(list, count);
}

module_init(empty_probe_init);
module_exit(empty_probe_exit);

MODULE_DESCRIPTION("Empty kprobes for timetrace's tests");
MODULE_LICENSE("GPL");
