// SPDX-License-Identifier: GPL-2.0
/*
 * Functions with known arguments and callers, for probes to be put on.
 * Writing "COMMAND [A [B]]" to /proc/probe_target calls them.
 */
#include <linux/delay.h>
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/uaccess.h>
#include <linux/vmalloc.h>

#include "lib/compat.h"

#define CREATE_TRACE_POINTS
#include "target_events.h"

/* Opaque, so that the compiler keeps each function and its calling convention. */
#if __has_attribute(__noipa__)
#define __opaque __attribute__((__noipa__))
#else
#define __opaque __used
#endif

struct pt_node {
	s8 byte;
	s16 half;
	s32 word;
	s64 whole;
	const char *name;
	const struct pt_node *next;
};

static const struct pt_node last = { 1, 2, 3, 4, "last", NULL };
static const struct pt_node first = { -2, -300, -70000, -5000000000, "first", &last };

/* Work after each call keeps it from becoming a jump. */
static unsigned long calls;

static long ticks_left;

static noinline __opaque long pt_eight(long a, long b, long c, long d, long e, long f, long g, long h)
{
	return a + b + c + d + e + f + g + h;
}

static noinline __opaque int pt_pointers(const struct pt_node *node, const char __user *user)
{
	return -ENOENT;
}

static noinline __opaque void pt_string(const char *text)
{
	calls++;
}

static noinline __opaque long pt_work(long index, unsigned long us)
{
	if (us)
		fsleep(us);
	return index;
}

static noinline __opaque void pt_inner(void)
{
	calls++;
}

static noinline __opaque void pt_middle(void)
{
	pt_inner();
	calls++;
	pt_string("middle");
	calls++;
}

static noinline __opaque void pt_outer(void)
{
	pt_middle();
	calls++;
}

static noinline __opaque void pt_recurse(long depth)
{
	if (depth > 1)
		pt_recurse(depth - 1);
	else
		pt_inner();
	calls++;
}

/* Every source can probe this: the function's entry and return, and its tracepoint. */
static noinline __opaque long pt_every(long number, const char *text)
{
	trace_pt_every(number, text);
	calls++;
	return -number;
}

static enum hrtimer_restart pt_tick(struct hrtimer *timer)
{
	pt_every(-1, "interrupt");
	hrtimer_forward_now(timer, 200 * NSEC_PER_USEC);
	return --ticks_left ? HRTIMER_RESTART : HRTIMER_NORESTART;
}

/* Call pt_every() without a pause, until a timer has called it @count times. */
static void pt_under_ticks(long count)
{
	static struct hrtimer timer;

	ticks_left = count;
	hrtimer_setup(&timer, pt_tick, CLOCK_MONOTONIC, HRTIMER_MODE_REL_PINNED_HARD);
	preempt_disable();
	hrtimer_start(&timer, 200 * NSEC_PER_USEC, HRTIMER_MODE_REL_PINNED_HARD);
	while (READ_ONCE(ticks_left))
		pt_every(1, "task");
	preempt_enable();
	hrtimer_cancel(&timer);
}

static noinline __opaque void pt_in_irq(struct irq_work *work)
{
	pt_outer();
	calls++;
}

static noinline __opaque void pt_interrupted(void)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(pt_in_irq);

	preempt_disable();
	irq_work_queue(&work);
	while (irq_work_is_busy(&work))
		cpu_relax();
	preempt_enable();
}

/* It calls nothing, while interrupts and softirqs come and other tasks preempt it. */
static noinline __opaque void pt_spin(long ticks)
{
	unsigned long end = jiffies + ticks;

	while (time_before(jiffies, end))
		cpu_relax();
}

/* @len letters that end, with or without a NUL, just before an unmapped page. */
static int string_at_edge(size_t len, bool terminated)
{
	char *page = vzalloc(PAGE_SIZE), *text;

	if (!page)
		return -ENOMEM;
	text = page + PAGE_SIZE - len - terminated;
	memset(text, 'x', len);
	pt_string(text);
	vfree(page);
	return 0;
}

static noinline __opaque int pt_command(const char *line, const char __user *user)
{
	char verb[16];
	long a = 0, b = 0;
	int err = 0;

	if (sscanf(line, "%15s %ld %ld", verb, &a, &b) < 1)
		return -EINVAL;

	if (!strcmp(verb, "eight")) {
		pt_eight(a, b, 3, 4, 5, 6, 7, -8);
	} else if (!strcmp(verb, "pointers")) {
		pt_pointers(&first, user);
	} else if (!strcmp(verb, "string")) {
		pt_string(line + strlen("string "));
	} else if (!strcmp(verb, "edge") && a >= 0 && a < PAGE_SIZE) {
		err = string_at_edge(a, b);
	} else if (!strcmp(verb, "count")) {
		for (; a <= b; a++)
			pt_work(a, 0);
	} else if (!strcmp(verb, "sleep")) {
		pt_work(a, b);
	} else if (!strcmp(verb, "every")) {
		for (; a <= b; a++)
			pt_every(a, a % 2 ? "odd one" : "even");
	} else if (!strcmp(verb, "ticks") && a > 0) {
		pt_under_ticks(a);
	} else if (!strcmp(verb, "eleven")) {
		trace_pt_eleven(1, 2, 3, 4, 5, 6, 7, 8, 9, 10, -11);
	} else if (!strcmp(verb, "chain")) {
		pt_outer();
	} else if (!strcmp(verb, "recurse") && a <= 80) {
		pt_recurse(a);
	} else if (!strcmp(verb, "interrupt")) {
		pt_interrupted();
	} else if (!strcmp(verb, "spin")) {
		pt_spin(a);
	} else {
		err = -EINVAL;
	}
	calls++;
	return err;
}

static ssize_t pt_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	char *line = memdup_user_nul(from, count);
	int err;

	if (IS_ERR(line))
		return PTR_ERR(line);
	err = pt_command(line, from);
	kfree(line);
	return err ?: count;
}

static const struct proc_ops pt_ops = { .proc_write = pt_write };

static int __init pt_init(void)
{
	return proc_create("probe_target", 0200, NULL, &pt_ops) ? 0 : -ENOMEM;
}

static void __exit pt_exit(void)
{
	remove_proc_entry("probe_target", NULL);
}

module_init(pt_init);
module_exit(pt_exit);

MODULE_DESCRIPTION("Functions for timetrace's probe tests");
MODULE_LICENSE("GPL");
