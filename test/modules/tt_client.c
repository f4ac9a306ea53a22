// SPDX-License-Identifier: GPL-2.0
/*
 * A client that user space drives. "CONTEXT ACTION [ARGUMENT]", written to the
 * parameter "do", calls the API in that context; reading it gives the result.
 */
#include <linux/delay.h>
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>

#ifdef CONFIG_X86
#include <asm/apic.h>
#include <asm/nmi.h>
#endif

#include "lib/compat.h"
#include "timetrace.h"

static char argument[400];
static unsigned long long number;
static char result[PAGE_SIZE / 2];
static void (*action)(void);
static bool done;

static void count_up(void)
{
	static unsigned int serial;
	unsigned int i;

	for (i = 0; i < number; i++)
		tt_record("event %u", serial++);
}

static void backdate(void)
{
	tt_record_at(number, "backdated");
}

static void delay(void)
{
	tt_record("at %llu ns", ktime_get_raw_ns());
	mdelay(number);
	tt_record("at %llu ns", ktime_get_raw_ns());
}

static void pointers(void)
{
	void *symbol = kfree, *error = ERR_PTR(-ENOENT), *own = count_up;

	tt_record("%px %pS %ps %pe", symbol, symbol, symbol, error);
	tt_record("%p|%20p|%-20px|%c", symbol, symbol, error, 'c');
	tt_record("own %ps", own);
	snprintf(result, sizeof(result), "%px %pS %ps %pe; %p|%20p|%-20px|%c; own %px",
		 symbol, symbol, symbol, error, symbol, symbol, error, 'c', own);
}

/* The argument is a format, which is freed before the read, for pointers that lead nowhere. */
static void wild_format(void)
{
	char *format = kstrdup(argument, GFP_KERNEL);

	tt_record4(format, 1L, -1L, 0xdead000000000000, 4);
	kfree_sensitive(format);
}

static void get_messages(void)
{
	int err = tt_get_messages(result, number);

	if (err)
		sprintf(result, "%d", err);
}

/* The newest event must always be this one. */
static void last_words(void)
{
	tt_record("last words %llu", number);
}

static void do_printk(void)
{
	last_words();
	sprintf(result, "%d", tt_printk());
	tt_record("too late");
}

static void print_file(void)
{
	char path[sizeof(argument)];

	strscpy(path, argument, sizeof(path));
	last_words();
	sprintf(result, "%d", tt_print_file(path));
	memzero_explicit(path, sizeof(path));
	tt_record("too late");
}

static void dump_twice(void)
{
	int log1 = tt_printk(), log2 = tt_printk();
	int file1 = tt_print_file(argument), file2 = tt_print_file(argument);

	sprintf(result, "%d %d %d %d", log1, log2, file1, file2);
}

static void bug(void)
{
	last_words();
	BUG();	/* which begins as a warning does */
}

static void oops(void)
{
	int *nowhere = NULL;

	last_words();
	OPTIMIZER_HIDE_VAR(nowhere);
	WRITE_ONCE(*nowhere, 1);
}

static void do_panic(void)
{
	last_words();
	panic("as the test asked");
}

static void file_and_panic(void)
{
	print_file();
	panic("as the test asked");
}

static void file_and_oops(void)
{
	print_file();
	oops();
}

static void tear_printk_and_panic(void)
{
	/* As a writer that is stopped just after its claim. */
	tt_claim(tt_this_ring(&tt_ring), 1);
	do_printk();
	panic("as the test asked");
}

static void warn(void)
{
	last_words();
	WARN(1, "as the test asked\n");
	tt_record("too late");
}

/* Keep the CPU until the task is killed. */
static void spin(void)
{
	preempt_disable();
	last_words();
	pr_warn("tt_client spins\n");
	while (!fatal_signal_pending(current))
		cpu_relax();
	preempt_enable();
}

/* Sleep as a hung task does, until the trace is frozen. */
static void hang(void)
{
	last_words();
	while (!tt_is_frozen())
		ssleep(3);
}

/* Every CPU panics at once. */
static void panic_here(void *unused)
{
	do_panic();
}

static void panic_everywhere(void)
{
	on_each_cpu(panic_here, NULL, false);
}

static void act(void)
{
	action();
	smp_store_release(&done, true); /* publishes the result */
}

static void under_lock(void)
{
	static DEFINE_RAW_SPINLOCK(lock);

	raw_spin_lock_irq(&lock);
	act();
	raw_spin_unlock_irq(&lock);
}

static enum hrtimer_restart on_timer(struct hrtimer *timer)
{
	act();
	return HRTIMER_NORESTART;
}

static void wait_until_done(void)
{
	while (!smp_load_acquire(&done)) /* pairs with act() */
		msleep(20);
}

static void in_timer(enum hrtimer_mode mode)
{
	static struct hrtimer timer;

	hrtimer_setup(&timer, on_timer, CLOCK_MONOTONIC, mode);
	hrtimer_start(&timer, NSEC_PER_MSEC, mode);
	wait_until_done();
	hrtimer_cancel(&timer);
}

static void from_softirq(void)
{
	in_timer(HRTIMER_MODE_REL_PINNED_SOFT);
}

static void from_irq(void)
{
	in_timer(HRTIMER_MODE_REL_PINNED_HARD);
}

static struct task_struct *prober;

static int on_probe(struct kprobe *probe, struct pt_regs *regs)
{
	if (current == prober && !done)
		act();
	return 0;
}

/* A branch or a trap, as the sysctl says. */
static void from_probe(void)
{
	struct kprobe probe = { .symbol_name = "hex_to_bin", .pre_handler = on_probe };
	typeof(hex_to_bin) *probed = hex_to_bin;

	if (WARN_ON(register_kprobe(&probe)))
		return;
	msleep(300); /* for the optimiser */
	prober = current;
	OPTIMIZER_HIDE_VAR(probed);
	probed('a');
	prober = NULL;
	unregister_kprobe(&probe);
}

#ifdef CONFIG_X86
static int on_nmi(unsigned int type, struct pt_regs *regs)
{
	act();
	return NMI_HANDLED;
}

static void from_nmi(void)
{
	WARN_ON(register_nmi_handler(NMI_LOCAL, on_nmi, 0, "tt_client"));
	apic->send_IPI_mask(cpumask_of(get_cpu()), NMI_VECTOR);
	put_cpu();
	wait_until_done();
	unregister_nmi_handler(NMI_LOCAL, "tt_client");
}
#endif

struct verb {
	const char *name;
	void (*function)(void);
};

static const struct verb contexts[] = {
	{ "task", act }, { "lock", under_lock }, { "softirq", from_softirq },
	{ "irq", from_irq }, { "probe", from_probe },
#ifdef CONFIG_X86
	{ "nmi", from_nmi },
#endif
	{ }
};

static const struct verb actions[] = {
	{ "count", count_up }, { "backdate", backdate }, { "delay", delay },
	{ "pointers", pointers }, { "format", wild_format }, { "messages", get_messages },
	{ "freeze", tt_freeze }, { "unfreeze", tt_unfreeze },
	{ "printk", do_printk }, { "file", print_file }, { "twice", dump_twice },
	{ "bug", bug }, { "oops", oops }, { "panic", do_panic }, { "file+panic", file_and_panic },
	{ "tear+printk+panic", tear_printk_and_panic }, { "file+oops", file_and_oops },
	{ "warn", warn }, { "spin", spin }, { "hang", hang }, { "panics", panic_everywhere },
	{ }
};

/* Find the verb that *@text starts with, and move past it. */
static const struct verb *take(const struct verb *verb, const char **text)
{
	size_t len = strcspn(*text, " \n");

	while (verb->name && (strlen(verb->name) != len || strncmp(verb->name, *text, len)))
		verb++;
	*text += len + !!(*text)[len];
	return verb;
}

static int set_do(const char *text, const struct kernel_param *kp)
{
	const struct verb *context = take(contexts, &text);

	action = take(actions, &text)->function;
	if (!context->name || !action)
		return -EINVAL;
	snprintf(argument, sizeof(argument), "%.*s", (int)strcspn(text, "\n"), text);
	if (kstrtoull(argument, 0, &number))
		number = 0;
	result[0] = '\0';
	done = false;
	context->function();
	return 0;
}

static int get_do(char *buf, const struct kernel_param *kp)
{
	return sprintf(buf, "%s", result);
}

static const struct kernel_param_ops do_ops = { .set = set_do, .get = get_do };
module_param_cb(do, &do_ops, NULL, 0600);

static bool greet;
module_param(greet, bool, 0444);

static int __init client_init(void)
{
	static const char from_init[] __initconst = "from an init section %d";

	if (greet) {
		tt_record("from an init function %d", 1);
		tt_record1(from_init, 2);
	}
	return 0;
}

static void __exit client_exit(void)
{
	if (greet)
		tt_record("from an exit function %d", 3);
}

module_init(client_init);
module_exit(client_exit);

MODULE_DESCRIPTION("A client for timetrace's tests");
MODULE_LICENSE("GPL");
