// SPDX-License-Identifier: GPL-2.0
/*
 * What a probe in mktime64() costs: a pure function that ftrace will probe too.
 * Reading the "ns" parameter times a call. With empty=p or empty=r, the module
 * has a kprobe or a return probe of its own at "offset", which does nothing.
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/time.h>

#define PASSES	1000
#define ROUNDS	10

/* Interrupts are off around a round, and the best round counts. */
static int get_ns(char *buf, const struct kernel_param *kp)
{
	u64 best = U64_MAX, start;

	for (int round = 0; round < ROUNDS; round++) {
		local_irq_disable();
		start = ktime_get_mono_fast_ns();
		for (int i = 0; i < PASSES; i++)
			mktime64(2016, 9, 7, 0, 0, i);
		best = min(best, ktime_get_mono_fast_ns() - start);
		local_irq_enable();
		cond_resched();
	}
	return sysfs_emit(buf, "%llu\n", DIV_ROUND_CLOSEST(best, PASSES));
}

static const struct kernel_param_ops ns_ops = { .get = get_ns };
module_param_cb(ns, &ns_ops, NULL, 0400);

static int notrace on_hit(struct kprobe *kp, struct pt_regs *regs)
{
	return 0;
}

static int notrace on_return(struct kretprobe_instance *ri, struct pt_regs *regs)
{
	return 0;
}

static unsigned int offset;
module_param(offset, uint, 0400);

static char *empty = "";
module_param(empty, charp, 0400);

static struct kprobe kp = { .symbol_name = "mktime64", .pre_handler = on_hit };
static struct kretprobe rp = { .kp.symbol_name = "mktime64", .handler = on_return };

static int __init probe_bench_init(void)
{
	kp.offset = offset;
	if (*empty == 'r')
		return register_kretprobe(&rp);
	return *empty == 'p' ? register_kprobe(&kp) : 0;
}

static void __exit probe_bench_exit(void)
{
	if (*empty == 'r')
		unregister_kretprobe(&rp);
	else if (*empty == 'p')
		unregister_kprobe(&kp);
}

module_init(probe_bench_init);
module_exit(probe_bench_exit);

MODULE_DESCRIPTION("Times calls of a probed function");
MODULE_LICENSE("GPL");
