// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/timetrace_stream: the kernel's side of tt record --stream. The file is
 * private, and may change with any version. One can be open at a time.
 *
 * A read waits until the next round is due, and gives whole records of a binary
 * trace. It gives 0 at the end, or fails with ESTALE if a suspend has cut the
 * stream short. The one-byte write "f" asks for the end, and "s" says that all
 * has been saved.
 *
 * Writers never wake the stream, which would cost them. It paces itself instead,
 * by how full it finds the rings.
 */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/boot.h"
#include "lib/error.h"
#include "output/stream.h"
#include "proc/proc.h"
#include "ring/ring.h"

#define MIN_PAUSE_US	100
#define MAX_PAUSE_US	50000

/* How long the loading or unloading of a module may be held up. */
#define MODULE_WAIT	(HZ / 2)

/**
 * struct stream_file - the open file
 * @mutex: for the threads that read and write it
 * @stream: its stream
 * @in_round: the last read left the round unfinished
 * @saved: "s" has been written
 * @pause_us: before the next round
 * @begun: how many rounds have begun
 * @ended: how many have ended
 * @notifier: hears of modules
 * @records: on their way to the user
 */
struct stream_file {
	struct mutex mutex;
	struct tt_stream *stream;
	bool in_round;
	bool saved;
	unsigned int pause_us;
	unsigned long begun;
	unsigned long ended;
	struct notifier_block notifier;
	u64 records[TT_STREAM_ROOM / sizeof(u64)];
};

/* The next round is not to wait. */
static bool urgent;
static DECLARE_WAIT_QUEUE_HEAD(urgent_queue);
static DECLARE_WAIT_QUEUE_HEAD(round_queue);

static void hurry(void)
{
	WRITE_ONCE(urgent, true);
	wake_up_interruptible(&urgent_queue);
}

/* Addresses are named as they are drained, so let the stream catch up before a module's go. */
static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct stream_file *sf = container_of(nb, struct stream_file, notifier);
	unsigned long begun = READ_ONCE(sf->begun);

	if (state != MODULE_STATE_COMING) {
		hurry();
		wait_event_timeout(round_queue, READ_ONCE(sf->ended) > begun, MODULE_WAIT);
	}
	return NOTIFY_DONE;
}

/* Aim to find a ring at most an eighth full, and be ready for a million slots a second. */
static void begin_round(struct stream_file *sf)
{
	unsigned long slots = tt_events_per_cpu, found;

	WRITE_ONCE(urgent, false);
	WRITE_ONCE(sf->begun, sf->begun + 1);
	smp_mb(); /* whoever was too late to count this round has their events in it */
	sf->in_round = true;
	found = tt_stream_round(sf->stream);

	if (found > slots / 8)
		sf->pause_us = sf->pause_us * (slots / 8) / found;
	else
		sf->pause_us += sf->pause_us / 8;
	sf->pause_us = clamp_t(unsigned long, sf->pause_us, MIN_PAUSE_US,
			       clamp_t(unsigned long, slots, 2 * USEC_PER_MSEC, MAX_PAUSE_US));
}

static void end_round(struct stream_file *sf)
{
	sf->in_round = false;
	WRITE_ONCE(sf->ended, sf->begun);
	wake_up(&round_queue);
}

static ssize_t read_round(struct stream_file *sf, char __user *to, size_t count)
{
	size_t done = 0;

	if (!sf->in_round)
		begin_round(sf);
	while (sf->in_round && count - done >= TT_STREAM_ROOM) {
		size_t size = tt_stream_next(sf->stream, (char *)sf->records);

		if (copy_to_user(to + done, sf->records, size))
			return -EFAULT;
		done += size;
		if (!size)
			end_round(sf);
		cond_resched();
	}
	return done;
}

static ssize_t stream_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct stream_file *sf = file->private_data;
	ssize_t done = 0;

	if (count < TT_STREAM_ROOM)
		return -EINVAL;
	while (!done) {
		enum tt_stream_state state = tt_stream_state(sf->stream);

		if (state > TT_STREAM_FINISHING)
			return state == TT_STREAM_FINISHED ? 0 : -ESTALE;
		if (!sf->in_round)
			wait_event_interruptible_hrtimeout(urgent_queue, READ_ONCE(urgent),
							   sf->pause_us * NSEC_PER_USEC);
		if (signal_pending(current) || mutex_lock_interruptible(&sf->mutex))
			return -ERESTARTSYS;
		done = read_round(sf, to, count);
		mutex_unlock(&sf->mutex);
	}
	return done;
}

static ssize_t stream_write(struct file *file, const char __user *from, size_t count, loff_t *pos)
{
	struct stream_file *sf = file->private_data;
	char command;

	if (count != 1 || get_user(command, from) || (command != 'f' && command != 's'))
		return tt_refuse(-EINVAL, "/proc/timetrace_stream is private to tt");
	mutex_lock(&sf->mutex);
	if (command == 'f')
		tt_stream_finish(sf->stream);
	else
		sf->saved = true;
	mutex_unlock(&sf->mutex);
	hurry();
	return count;
}

static int stream_file_open(struct inode *inode, struct file *file)
{
	struct stream_file *sf;
	int err;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;
	tt_boot_learn();
	sf = kvzalloc(sizeof(*sf), GFP_KERNEL);
	err = sf ? tt_stream_open(&sf->stream, hurry) : -ENOMEM;
	if (err) {
		kvfree(sf);
		module_put(THIS_MODULE);
		return err;
	}

	mutex_init(&sf->mutex);
	/* Ahead of ring/vacated.c. */
	sf->notifier = (struct notifier_block){ .notifier_call = on_module, .priority = 1 };
	register_module_notifier(&sf->notifier);
	file->private_data = sf;
	file->f_mode &= ~FMODE_ATOMIC_POS;	/* or a read that waits would hold up a write */
	return 0;
}

static int stream_release(struct inode *inode, struct file *file)
{
	struct stream_file *sf = file->private_data;

	unregister_module_notifier(&sf->notifier);
	tt_stream_close(sf->stream, sf->saved);
	kvfree(sf);
	module_put(THIS_MODULE);
	return 0;
}

const struct proc_ops tt_stream_ops = {
	.proc_open	= stream_file_open,
	.proc_read	= stream_read,
	.proc_write	= stream_write,
	.proc_release	= stream_release,
};
