// SPDX-License-Identifier: GPL-2.0
/*
 * The patient of docs/walk-through.md: a make-believe storage driver, in which
 * a write to /dev/ledger is now and then very slow. It has no trace calls.
 * Follow that page before you read on, for this gives the answer away.
 */
#include <linux/delay.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/workqueue.h>

#define ROWS		2048
#define US_PER_ROW	10
#define SCRUB_DELAY	(HZ / 20)

/* Each step stays a function of its own, with its own name and arguments. */
#if __has_attribute(__noipa__)
#define __step __attribute__((__noipa__))
#else
#define __step noinline
#endif

static unsigned int batch = ROWS;
module_param(batch, uint, 0444);
MODULE_PARM_DESC(batch, "Rows that a scrub flushes before it lets go of the lock");

static DEFINE_MUTEX(lock);

static __step void ledger_lock(void)
{
	mutex_lock(&lock);
}

/* The device takes its time over each row. */
static __step void ledger_flush(unsigned int rows)
{
	usleep_range(rows * US_PER_ROW, rows * US_PER_ROW);
}

static void scrub_table(struct work_struct *work)
{
	unsigned int done;

	for (done = 0; done < ROWS; done += batch) {
		ledger_lock();
		ledger_flush(min(batch, ROWS - done));
		mutex_unlock(&lock);
		/* A mutex is not fair: without a pause, the scrub would take it straight back. */
		usleep_range(US_PER_ROW, 2 * US_PER_ROW);
	}
}

static DECLARE_DELAYED_WORK(scrubber, scrub_table);

static __step ssize_t ledger_write(struct file *file, const char __user *data, size_t size,
				   loff_t *pos)
{
	ledger_lock();
	ledger_flush(1);
	mutex_unlock(&lock);
	schedule_delayed_work(&scrubber, SCRUB_DELAY);
	return size;
}

static const struct file_operations operations = {
	.owner = THIS_MODULE,
	.write = ledger_write,
};

static struct miscdevice device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = "ledger",
	.fops = &operations,
};

static int __init start(void)
{
	if (!batch || batch > ROWS) {
		pr_err("ledger: batch must be from 1 to %d\n", ROWS);
		return -EINVAL;
	}
	return misc_register(&device);
}

static void __exit stop(void)
{
	misc_deregister(&device);
	cancel_delayed_work_sync(&scrubber);
}

module_init(start);
module_exit(stop);

MODULE_DESCRIPTION("A driver with a planted latency spike");
MODULE_LICENSE("GPL");
