// SPDX-License-Identifier: GPL-2.0
/* module/ring/writer.h explains positions, whole slots and the barriers A and B. */
#include "added/clocks.h"
#include "common/read/cursor.h"
#include "user/ring.h"

#define MAX_SKEW	(1 << 20)	/* ticks by which another CPU's counter may be ahead */

/**
 * struct reading - one read
 * @ring: what is read
 * @reader: by whom
 * @start: the position of the copy's first slot. Positions in the copy count from there.
 * @end: where in the copy the head is
 * @now: a time after all the copy's events
 * @first: the time of the first event that has been stored, or 0
 */
struct reading {
	struct user_ring *ring;
	const struct ring_reader *reader;
	u64 start;
	u64 end;
	u64 now;
	u64 first;
};

static u64 head_of(struct tt_user_ring *shared)
{
	return __atomic_load_n(&shared->head, __ATOMIC_ACQUIRE) & -TT_SLOT;
}

/* As head_after_copy(), which in tt is only for copies. */
static u64 head_after(struct tt_user_ring *shared)
{
#ifdef __x86_64__
	__atomic_thread_fence(__ATOMIC_ACQUIRE);
	return head_of(shared);
#else
	return __atomic_fetch_add(&shared->head, 0, __ATOMIC_RELEASE) & -TT_SLOT;
#endif
}

/* Copy the slots. Returns the place of the first that was not overwritten meanwhile. */
static u64 copy_slots(const struct reading *g)
{
	const struct user_ring *r = g->ring;
	const char *slots = (const char *)(r->shared + 1);
	struct tt_slot *to = g->reader->copy;
	u64 claimed;

	for (u64 at = 0; at < g->end; at += TT_SLOT, to++) {
		const struct tt_slot *from = (const void *)(slots + ((g->start + at) & (r->size - 1)));

		to->seq = __atomic_load_n(&from->seq, __ATOMIC_ACQUIRE) - (u32)g->start;
		to->id = tt_user_load(from->id);
		for (int i = 0; i < TT_SLOT_WORDS; i++)
			to->word[i] = tt_user_load(from->word[i]);
	}
	to->seq = g->end + 1;	/* no event goes on beyond the copy */
	claimed = head_after(r->shared) - g->start;
	return claimed > r->size ? min(claimed - r->size, g->end) : 0;
}

static bool is_in_trace(const struct reading *g)
{
	return g->ring->in_trace == g->reader->store->forgotten + 1;
}

/* A loss between two of a thread's events is marked, so that no report pairs them. */
static void lose(const struct reading *g, enum loss_kind kind, struct loss loss, bool is_hole)
{
	loss.first = max(loss.first, g->reader->began);
	loss.last = max(loss.last, loss.first);
	(is_hole ? store_hole : store_lose)(g->reader->store, kind, loss);
	g->ring->accounted += loss.count;
}

static void lose_torn(const struct reading *g)
{
	lose(g, LOST_TORN, (struct loss){ 1, g->ring->latest }, is_in_trace(g));
}

static void name_thread(const struct reading *g, u64 ticks)
{
	struct user_ring *r = g->ring;
	struct added_event *note = added_event_new(ticks, TT_PROGRAM_CPU, strlen(r->name));

	note->kind = TT_RECORD_TASK;
	note->number = r->tid;
	strcpy(note->message, r->name);
	store_add(g->reader->store, note);
	r->in_trace = g->reader->store->forgotten + 1;
}

static void keep(struct reading *g, struct tt_event *event)
{
	struct added_event *added = message_of(event, g->ring->board, g->ring->tid);
	u64 ticks = event->word[0];

	if (!added)
		return lose_torn(g);
	if (ticks < g->reader->began || ticks > g->now + MAX_SKEW) {
		free(added);
		return lose(g, LOST_UNTIMELY, (struct loss){ 1, g->ring->latest }, false);
	}
	if (!is_in_trace(g))
		name_thread(g, ticks);
	store_add(g->reader->store, added);
	g->first = g->first ?: ticks;
	g->ring->latest = max(g->ring->latest, ticks);
	g->ring->accounted++;
}

static struct tt_cursor next_whole(struct tt_cursor cursor, u64 end)
{
	for (; cursor.pos < end; cursor.pos += TT_SLOT) {
		struct tt_cursor trial = cursor;

		if (tt_cursor_pass(&trial))
			break;
	}
	return cursor;
}

/* Returns the place at which the next read is to start. */
static u64 walk(struct reading *g, struct tt_cursor cursor, enum patience patience)
{
	struct tt_event event = { TT_PROGRAM_CPU };

	while (cursor.pos < g->end) {
		struct tt_cursor next;
		u64 mark;

		event.id = tt_cursor_copy(&cursor, event.word);
		if (event.id) {
			keep(g, &event);
			continue;
		}
		next = next_whole(cursor, g->end);
		mark = g->start + cursor.pos + 1;
		if ((patience != WAIT_FOR_NONE && next.pos == g->end) ||
		    (patience == WAIT_ONCE && g->ring->stalled_at != mark)) {
			g->ring->stalled_at = mark;
			break;
		}
		lose_torn(g);
		cursor = next;
	}
	return cursor.pos;
}

/* The events before the position that has been read to, less those that have been dealt with. */
static u64 unaccounted(const struct user_ring *r, u64 extra)
{
	u64 offered = r->pos / TT_SLOT - min(extra, r->pos / TT_SLOT);

	return offered - min(offered, r->accounted);
}

/* The trace is frozen, so the new events are only counted. */
static void skip(struct reading *g, u64 head, u64 extra)
{
	struct user_ring *r = g->ring;
	u64 count;

	r->pos = head;
	count = unaccounted(r, extra);
	if (count)
		lose(g, LOST_FROZEN, (struct loss){ count, g->reader->frozen_at + 1, read_counter() }, true);
}

u64 user_ring_read(struct user_ring *r, const struct ring_reader *reader, enum patience patience)
{
	/* A writer adds to @extra first, so a race can only make the events seem fewer for now. */
	u64 head = head_of(r->shared), extra = tt_user_load(r->shared->extra);
	u64 fresh = head - min(r->pos, head), before = r->latest, window = min(r->size, reader->size);
	u64 missing;
	struct reading g = { r, reader, .end = min(fresh, window) };
	struct tt_cursor cursor = { reader->copy, ~0UL };
	bool was_in_trace = is_in_trace(&g), is_lapped;

	if (reader->frozen_at != NEVER) {
		skip(&g, head, extra);
		return 0;
	}
	if (head < r->pos)
		lose_torn(&g);
	g.start = head - g.end;
	cursor.pos = copy_slots(&g);
	g.now = read_counter();
	is_lapped = cursor.pos || g.end < fresh;
	r->has_lapped |= is_lapped;
	r->pos = g.start + walk(&g, is_lapped ? next_whole(cursor, g.end) : cursor, patience);

	missing = unaccounted(r, extra);
	if (is_lapped)
		lose(&g, LOST_IN_RING, (struct loss){ missing ?: 1, before, (g.first ?: g.now) - 1 },
		     was_in_trace);
	else if (patience != WAIT_ONCE)
		lose(&g, r->has_lapped ? LOST_IN_RING : LOST_TORN, (struct loss){ missing, before }, false);
	return fresh;
}
