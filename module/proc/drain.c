// SPDX-License-Identifier: GPL-2.0
/*
 * The kernel's side of tt's drain: when a stream's rounds run, and how their records reach tt.
 *
 * Writers never wake the stream, which would cost them. It paces itself instead,
 * by how full it finds the rings.
 */
#include <linux/module.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/boot.h"
#include "lib/error.h"
#include "output/stream.h"
#include "proc/recording.h"
#include "ring/ring.h"

#define MIN_PAUSE_US	100
#define MAX_PAUSE_US	50000

/* How long the loading or unloading of a module may be held up. */
#define MODULE_WAIT	(HZ / 2)

/**
 * struct tt_drain - a stream that is being read
 * @mutex: guards @stream. It is not the recording's, so that no request holds up the reading.
 * @stream: NULL once it has been closed
 * @slots: in the smallest ring that can get many events
 * @in_round: the last read left the round unfinished
 * @urgent: the next round is not to wait
 * @urgent_queue: where it waits
 * @round_queue: for those who wait for the end of a round
 * @pause_us: before the next round
 * @begun: how many rounds have begun
 * @ended: how many have ended
 * @notifier: hears of modules
 * @records: on their way to the user
 */
struct tt_drain {
	struct mutex mutex;
	struct tt_stream *stream;
	unsigned int slots;
	bool in_round;
	bool urgent;
	wait_queue_head_t urgent_queue;
	wait_queue_head_t round_queue;
	unsigned int pause_us;
	unsigned long begun;
	unsigned long ended;
	struct notifier_block notifier;
	u64 records[TT_STREAM_ROOM / sizeof(u64)];
};

static void hurry(void *drain)
{
	struct tt_drain *d = drain;

	WRITE_ONCE(d->urgent, true);
	wake_up_interruptible(&d->urgent_queue);
}

#ifdef CONFIG_MODULES
/* Addresses are named as they are drained, so let the stream catch up before a module's go. */
static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	struct tt_drain *d = container_of(nb, struct tt_drain, notifier);
	unsigned long begun = READ_ONCE(d->begun);

	if (state != MODULE_STATE_COMING) {
		hurry(d);
		wait_event_timeout(d->round_queue, READ_ONCE(d->ended) > begun, MODULE_WAIT);
	}
	tt_stream_code_changed(d->stream);
	return NOTIFY_DONE;
}
#else
#define on_module NULL
#endif

/* Aim to find a ring at most an eighth full, and be ready for a million slots a second. */
static void begin_round(struct tt_drain *d)
{
	unsigned long found;

	WRITE_ONCE(d->urgent, false);
	WRITE_ONCE(d->begun, d->begun + 1);
	smp_mb(); /* whoever was too late to count this round has their events in it */
	d->in_round = true;
	found = tt_stream_round(d->stream);

	if (found > TT_STREAM_FULL / 8)
		d->pause_us = d->pause_us * (TT_STREAM_FULL / 8) / found;
	else
		d->pause_us += d->pause_us / 8;
	d->pause_us = clamp_t(unsigned long, d->pause_us, MIN_PAUSE_US,
			       clamp_t(unsigned long, d->slots, 2 * USEC_PER_MSEC, MAX_PAUSE_US));
}

static void end_round(struct tt_drain *d)
{
	d->in_round = false;
	WRITE_ONCE(d->ended, d->begun);
	wake_up(&d->round_queue);
}

static ssize_t read_round(struct tt_drain *d, char __user *to, size_t count)
{
	size_t done = 0;

	lockdep_assert_held(&d->mutex);
	if (!d->in_round)
		begin_round(d);
	while (d->in_round && count - done >= TT_STREAM_ROOM) {
		size_t size = tt_stream_next(d->stream, (char *)d->records);

		if (copy_to_user(to + done, d->records, size))
			return -EFAULT;
		done += size;
		if (!size)
			end_round(d);
		cond_resched();
	}
	return done;
}

ssize_t tt_drain_read(struct tt_drain *d, char __user *to, size_t count)
{
	enum tt_stream_state state = TT_STREAM_RUNNING;
	ssize_t done = 0;

	if (count < TT_STREAM_ROOM)
		return -EINVAL;
	while (!done && state < TT_STREAM_FINISHED) {
		if (!d->in_round)
			wait_event_interruptible_hrtimeout(d->urgent_queue, READ_ONCE(d->urgent),
							   d->pause_us * NSEC_PER_USEC);
		if (signal_pending(current) || mutex_lock_interruptible(&d->mutex))
			return -ERESTARTSYS;
		done = d->stream ? read_round(d, to, count) : -EINVAL;
		state = d->stream ? tt_stream_state(d->stream) : state;
		mutex_unlock(&d->mutex);
	}
	return done ?: state == TT_STREAM_FINISHED ? 0 : -ESTALE;
}

int tt_do_open_stream(struct tt_recording *r, struct tt_request *request)
{
	struct tt_drain *d;

	if (r->drain)
		return tt_refuse(-EBUSY, "a recording has one stream at most");
	tt_boot_learn();
	d = kvzalloc(sizeof(*d), GFP_KERNEL);
	if (d)
		d->stream = tt_stream_open(r->trace, hurry, d);
	if (!d || !d->stream) {
		kvfree(d);
		return -ENOMEM;
	}

	d->slots = min(tt_trace_borrows(r->trace) || !r->has_probes ? tt_main_rings->slots : UINT_MAX,
		       r->has_probes ? r->trace->rings->slots : UINT_MAX);
	mutex_init(&d->mutex);
	init_waitqueue_head(&d->urgent_queue);
	init_waitqueue_head(&d->round_queue);
	/* Ahead of ring/schema.c's. */
	d->notifier = (struct notifier_block){ .notifier_call = on_module, .priority = 1 };
	register_module_notifier(&d->notifier);
	smp_store_release(&r->drain, d); /* pairs with private_read() */
	return 0;
}

int tt_do_finish_stream(struct tt_recording *r, struct tt_request *request)
{
	struct tt_drain *d = r->drain;

	if (!d || !d->stream)
		return -EINVAL;
	mutex_lock(&d->mutex);
	tt_stream_finish(d->stream);
	mutex_unlock(&d->mutex);
	hurry(d);
	return 0;
}

void tt_drain_close(struct tt_drain *d, bool saved)
{
	if (!d || !d->stream)
		return;
	unregister_module_notifier(&d->notifier);
	mutex_lock(&d->mutex);
	tt_stream_close(d->stream, saved);
	d->stream = NULL;
	mutex_unlock(&d->mutex);
}
