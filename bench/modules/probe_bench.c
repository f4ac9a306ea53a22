// SPDX-License-Identifier: GPL-2.0
/*
 * What a probe in mktime64() costs: a pure function that ftrace will probe too.
 * Reading the "call" parameter times a call of it, and "tracepoint" a pass of the
 * tracepoint bench_four. "pointer" times time64_to_tm(), which has a pointer among its
 * parameters, and "unwinder" the kernel's own walk of the stack that those calls have.
 *
 * The module can have a probe of its own that does nothing: a kprobe at "offset"
 * with empty=p, or an ftrace_ops with empty=f.
 */
#include <linux/ftrace.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/stacktrace.h>
#include <linux/time.h>

#define CREATE_TRACE_POINTS
#include "bench_events.h"

#define PASSES	1000
#define ROUNDS	10

enum loop { CALL, TRACEPOINT, POINTER, UNWINDER };

static __always_inline void unwind(void)
{
#ifdef CONFIG_STACKTRACE
	static unsigned long frames[64];

	stack_trace_save(frames, ARRAY_SIZE(frames), 0);
#endif
}

/* Interrupts are off around a round, and the best round counts. */
static int get_ns(char *buf, const struct kernel_param *kp)
{
	enum loop loop = (unsigned long)kp->arg;
	u64 best = U64_MAX, start;
	struct tm tm = {};

	for (int round = 0; round < ROUNDS; round++) {
		local_irq_disable();
		start = ktime_get_mono_fast_ns();
		for (int i = 0; i < PASSES && loop == TRACEPOINT; i++)
			trace_bench_four(i, i + 1, i + 2, i + 3);
		for (int i = 0; i < PASSES && loop == CALL; i++)
			mktime64(2016, 9, 7, 0, 0, i);
		for (int i = 0; i < PASSES && loop == POINTER; i++)
			time64_to_tm(i, 0, &tm);
		for (int i = 0; i < PASSES && loop == UNWINDER; i++)
			unwind();
		best = min(best, ktime_get_mono_fast_ns() - start);
		local_irq_enable();
		cond_resched();
	}
	return sysfs_emit(buf, "%llu\n", DIV_ROUND_CLOSEST(best, PASSES));
}

static const struct kernel_param_ops ns_ops = { .get = get_ns };
module_param_cb(call, &ns_ops, (void *)CALL, 0400);
module_param_cb(tracepoint, &ns_ops, (void *)TRACEPOINT, 0400);
module_param_cb(pointer, &ns_ops, (void *)POINTER, 0400);
module_param_cb(unwinder, &ns_ops, (void *)UNWINDER, 0400);

static int notrace on_hit(struct kprobe *kp, struct pt_regs *regs)
{
	return 0;
}

static void notrace on_entry(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *op,
			     struct ftrace_regs *regs)
{
}

static unsigned int offset;
module_param(offset, uint, 0400);

static char *empty = "";
module_param(empty, charp, 0400);

static struct kprobe kp = { .symbol_name = "mktime64", .pre_handler = on_hit };
static struct ftrace_ops ops = { .func = on_entry };

static int __init probe_bench_init(void)
{
	kp.offset = offset;
	if (*empty == 'f')
		return ftrace_set_filter_ip(&ops, (unsigned long)mktime64, 0, 0) ?:
		       register_ftrace_function(&ops);
	return *empty == 'p' ? register_kprobe(&kp) : 0;
}

static void __exit probe_bench_exit(void)
{
	if (*empty == 'f') {
		unregister_ftrace_function(&ops);
		ftrace_free_filter(&ops);
	} else if (*empty == 'p') {
		unregister_kprobe(&kp);
	}
}

module_init(probe_bench_init);
module_exit(probe_bench_exit);

MODULE_DESCRIPTION("Times calls of a probed function");
MODULE_LICENSE("GPL");
