// SPDX-License-Identifier: GPL-2.0
/*
 * A client of timetrace. A worker records how late it runs, and a kprobe
 * freezes the trace when somebody calls sync(2):
 *
 *	insmod tt_example.ko; sleep 1; sync; cat /proc/timetrace
 */
#include <linux/kprobes.h>
#include <linux/module.h>
#include <linux/workqueue.h>

#include <timetrace.h>

#define PERIOD	(HZ / 10)

static void run_ticker(struct work_struct *work);
static DECLARE_DELAYED_WORK(ticker, run_ticker);

static void run_ticker(struct work_struct *work)
{
	long late = (long)jiffies - (long)ticker.timer.expires;
	static unsigned int count;

	count++;
	tt_record("tick %u is %ld jiffies late", count, late);
	schedule_delayed_work(&ticker, PERIOD);
}

static int on_sync(struct kprobe *probe, struct pt_regs *regs)
{
	tt_record("pid %d reached %ps", current->pid, probe->addr);
	tt_freeze();
	return 0;
}

static struct kprobe probe = {
	.symbol_name = "ksys_sync",
	.pre_handler = on_sync,
};

static int __init example_init(void)
{
	int err = register_kprobe(&probe);

	if (err)
		return err;
	tt_record("example loaded");
	schedule_delayed_work(&ticker, PERIOD);
	return 0;
}

static void __exit example_exit(void)
{
	cancel_delayed_work_sync(&ticker);
	unregister_kprobe(&probe);
	tt_record("example unloaded");
}

module_init(example_init);
module_exit(example_exit);

MODULE_DESCRIPTION("An example client of timetrace");
MODULE_LICENSE("GPL");
