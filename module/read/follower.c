// SPDX-License-Identifier: GPL-2.0
/**
 * DOC: Following a ring
 *
 * A follower reads a ring while its CPU goes on writing, and the writers know
 * nothing of it. It copies events for as long as their slots are whole, and then
 * checks that the head has not come round to them. A slot that is not whole
 * belongs to a writer that is under way, so the follower waits there.
 *
 * When the head has come round, the follower is *lapped*, and must jump ahead.
 * That takes care, for two reasons:
 *
 * - It may jump over the claim of a writer that has been interrupted for a whole
 *   lap. That writer will yet fill a slot of a newer event, which looks whole
 *   until the writer commits.
 * - It must count the events that it jumps over, and their slots are gone. The
 *   ring's counters would tell, but a claim changes two of them, one at a time.
 *
 * Both go away at a moment when no writer is under way on that CPU. Writers have
 * preemption off, so any task on the CPU runs at such a moment. A lapped follower
 * has a work item note the counters there. From that *settled* point it walks
 * back over the events that are still whole, and goes on from the oldest of them.
 * So only a loss makes a follower disturb the CPU, and it never sees a torn event.
 *
 * test/model/ring.pml has a model of this, under FOLLOW.
 */
#include <linux/cpu.h>
#include <linux/sched.h>

#include "read/follower.h"

#define CHECK_EVERY	(1024 * TT_SLOT)

static u64 events_before(const struct tt_counters *counters)
{
	return counters->head / TT_SLOT - counters->extra;
}

static void settle(struct work_struct *work)
{
	struct tt_follower *f = container_of(work, struct tt_follower, work);

	/* The work runs elsewhere if its CPU has gone offline. An interrupt may record meanwhile. */
	if (get_cpu() == f->cpu) {
		do
			f->settled = tt_counters_now(f->ring);
		while (f->settled.head != READ_ONCE(f->ring->head));
	}
	put_cpu();
	smp_store_release(&f->answered, true); /* pairs with has_settled() */
	if (f->wake)
		f->wake(f->data);
}

/* Is there a settled point ahead of the follower? If not, one is asked for. This never waits. */
static bool has_settled(struct tt_follower *f)
{
	if (f->asked && !smp_load_acquire(&f->answered)) /* pairs with settle() */
		return false;
	f->asked = false;
	f->answered = false;

	if (f->settled.head <= f->pos && cpus_read_trylock()) {
		f->asked = cpu_online(f->cpu);
		if (f->asked)
			queue_work_on(f->cpu, system_highpri_wq, &f->work);
		else
			f->settled = tt_counters_now(f->ring);
		cpus_read_unlock();
	}
	return !f->asked && f->settled.head > f->pos;
}

/* How far back it is worth going. A ring that is being written will soon lose its oldest slots. */
static unsigned long limit_of(const struct tt_follower *f)
{
	const struct tt_ring *ring = f->ring;
	unsigned long head = READ_ONCE(ring->head);

	if (head != f->settled.head)
		head += (ring->mask + 1) / 8;
	return max(tt_ring_oldest(ring, head), f->pos);
}

/* The start of the oldest event that is left before the settled point; and how many are left. */
static unsigned long walk_back(const struct tt_follower *f, u64 *events)
{
	unsigned long pos = f->settled.head, oldest = pos, limit = limit_of(f);

	while (pos > limit) {
		const struct tt_slot *slot = tt_ring_slot(f->ring, pos -= TT_SLOT);
		u32 id;

		if (!tt_slot_is_whole(slot, pos))
			break;
		id = READ_ONCE(slot->id);
		if (id) {
			oldest = pos;
			*events += !tt_id_is_rehearsed(id);
		}
		if (!(pos % CHECK_EVERY)) {
			cond_resched();
			limit = limit_of(f);
		}
	}
	return oldest;
}

/* For a lapped follower. Returns how many events it has jumped over; 0 if it has to wait. */
u64 tt_follower_catch_up(struct tt_follower *f)
{
	u64 left = 0, lost;

	if (!has_settled(f))
		return 0;
	f->pos = walk_back(f, &left);
	if (tt_follower_is_lapped(f, f->pos)) {
		f->pos = f->settled.head;
		left = 0;
	}
	lost = events_before(&f->settled) - left - f->passed;
	f->passed += lost;
	return lost;
}

/*
 * The counters @at lie ahead of the follower, and were read before its start. Returns false until
 * every writer before them has finished. They are then made to agree, unless that lap has gone.
 */
bool tt_follower_confirm(struct tt_follower *f, struct tt_counters *at)
{
	u64 later = 0;

	if (!has_settled(f))
		return false;
	f->pos = at->head;
	if (walk_back(f, &later) == at->head && !tt_follower_is_lapped(f, at->head))
		at->extra = at->head / TT_SLOT - (events_before(&f->settled) - later);
	return true;
}

/* @at must be a settled point. */
void tt_follower_start(struct tt_follower *f, const struct tt_ring *ring, unsigned int cpu,
		       const struct tt_counters *at, void (*wake)(void *data), void *data)
{
	*f = (struct tt_follower){
		.ring = ring,
		.pos = at->head,
		.end = at->head,
		.cpu = cpu,
		.passed = events_before(at),
		.wake = wake,
		.data = data,
	};
	INIT_WORK(&f->work, settle);
}

void tt_follower_stop(struct tt_follower *f)
{
	cancel_work_sync(&f->work);
}
