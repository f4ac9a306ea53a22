// SPDX-License-Identifier: GPL-2.0
/* ring/writer.h explains positions, and what makes a slot whole. */
#include <string.h>

#include "recover/rings.h"

#define SLOT_WORDS	3
#define SLOT		sizeof(struct slot)
#define WINDOW		4096	/* bytes that are read at a time */
#define BATCH		65536	/* bytes of events that are queued at a time */

struct slot {
	u32 seq;
	u32 id;
	u64 word[SLOT_WORDS];
};

/**
 * struct ring - a ring in the dump
 * @atlas: how to read it
 * @place: where it is
 * @counters: its own
 * @bounds: where the trace starts in it
 * @at: the offset of @window among the slots, or -1
 * @has_window: @window is in the dump
 * @window: some of the slots
 */
struct ring {
	const struct atlas *atlas;
	struct tt_atlas_cpu place;
	struct tt_atlas_ring counters;
	struct tt_atlas_bounds bounds;
	u64 at;
	bool has_window;
	struct slot window[WINDOW / SLOT];
};

/* NULL if it is not in the dump. The next call may overwrite the slot. */
static const struct slot *slot_at(struct ring *r, u64 pos)
{
	u64 offset = pos & (r->place.size - 1), at = offset - offset % WINDOW;

	if (at != r->at)
		r->has_window = atlas_read(r->atlas, r->place.slots + at, r->window,
					   min(r->place.size, WINDOW));
	r->at = at;
	return r->has_window ? &r->window[offset % WINDOW / SLOT] : NULL;
}

static const struct slot *whole_slot(struct ring *r, u64 pos)
{
	const struct slot *slot = slot_at(r, pos);

	return slot && slot->seq == (u32)pos ? slot : NULL;
}

static bool is_rehearsed(u32 id)
{
	return tt_id_is_rehearsed(id) && tt_id_words(id) && tt_id_words(id) <= TT_MAX_WORDS;
}

/* If a whole event starts at @pos, put it at @to as the queue takes it, and return its id. */
static u32 copy_event(struct ring *r, const struct tt_schema *schema, u64 pos, char *to)
{
	const struct slot *slot = whole_slot(r, pos);
	u32 id = slot ? slot->id : 0;

	if (!tt_id_is_sound(schema, id) && !is_rehearsed(id))
		return 0;
	to = mempcpy(to, &id, sizeof(id));
	for (unsigned int words = SLOT_WORDS;; words += SLOT_WORDS) {
		to = mempcpy(to, slot->word, sizeof(slot->word));
		if (words >= tt_id_words(id))
			return id;
		slot = whole_slot(r, pos += SLOT);
		if (!slot || slot->id)
			return 0;
	}
}

/* Does the head make sense? At most a few of the newest slots are being written. */
static bool head_is_sound(struct ring *r)
{
	u64 head = r->counters.head, start = r->bounds.start.head;

	if (head % SLOT || head < start || r->counters.floor > head)
		return false;
	for (u64 back = SLOT; back <= min(head, r->place.size); back += SLOT)
		if (whole_slot(r, head - back))
			return true;
	return head - start <= TT_MAX_WORDS / SLOT_WORDS * SLOT;
}

/* The slots tell the low half of the head. A file that is cut off often lacks the counters. */
static void guess_counters(struct ring *r)
{
	u64 start = r->bounds.start.head;
	bool any = false;
	u32 newest = 0;

	for (u64 pos = 0; pos < r->place.size; pos += SLOT) {
		const struct slot *slot = slot_at(r, pos);

		if (slot && slot->id && (slot->seq & (r->place.size - 1)) == pos &&
		    (!any || (s32)(slot->seq - newest) > 0)) {
			newest = slot->seq;
			any = true;
		}
	}
	r->counters = (struct tt_atlas_ring){
		.head = any ? start + (u32)(newest + SLOT - start) : start,
		.extra = r->bounds.start.extra,
		.dropped = r->bounds.emptied.dropped,
	};
	while (any && whole_slot(r, r->counters.head))
		r->counters.head += SLOT;
}

static s64 events_between(const struct tt_atlas_counters *from, u64 head, u64 extra)
{
	return max((s64)((head - from->head) / SLOT - (extra - from->extra)), 0);
}

static void walk(struct harvest *h, struct ring *r, unsigned int cpu, bool is_guessed)
{
	const struct tt_atlas_ring *now = &r->counters;
	const struct tt_atlas_bounds *bounds = &r->bounds;
	u64 kept = min(now->head - now->floor, r->place.size);
	u64 pos = max(bounds->start.head, now->head - kept);
	bool wrapped = pos != bounds->start.head, in_gap = false, is_dated = !wrapped;
	static char batch[BATCH + sizeof(u32) + TT_MAX_WORDS * sizeof(u64)];
	s64 found = 0, gaps = 0, lost;
	u64 complete = 0;
	size_t used = 0;

	/* The tail of an overwritten event is not a torn event. */
	while (wrapped && pos < now->head && whole_slot(r, pos) && !slot_at(r, pos)->id)
		pos += SLOT;

	while (pos < now->head) {
		u32 id = copy_event(r, h->queue.decoder.schema, pos, batch + used);
		u64 ticks;

		gaps += !id && !in_gap;
		in_gap = !id;
		if (!id) {
			h->missing_slots += !slot_at(r, pos);
			pos += SLOT;
			continue;
		}
		memcpy(&ticks, batch + used + sizeof(id), sizeof(ticks));
		if (!(id & TT_ID_BACKDATED)) {
			complete = is_dated ? complete : ticks;
			h->newest = max(h->newest, ticks);
			is_dated = true;
		}
		pos += DIV_ROUND_UP(tt_id_words(id), SLOT_WORDS) * SLOT;
		if (is_rehearsed(id))
			continue;
		found++;
		used += packed_size(id);
		if (used >= BATCH) {
			queue_events(&h->queue, cpu, batch, used);
			used = 0;
		}
	}
	queue_events(&h->queue, cpu, batch, used);

	lost = is_guessed ? gaps :
	       max(events_between(&bounds->start, now->head, now->extra) - found, gaps);
	/* A ring may have wrapped over nothing but rehearsed events. */
	if (lost || is_guessed)
		h->complete = max(h->complete, complete);
	h->counts.shown += found;
	h->counts.torn += wrapped ? gaps : lost;
	h->counts.overwritten += wrapped ? lost - gaps : 0;
	h->counts.trimmed += events_between(&bounds->emptied, bounds->start.head, bounds->start.extra);
	h->counts.dropped += max((s64)(now->dropped - bounds->emptied.dropped), 0);
}

void harvest_ring(struct harvest *h, const struct atlas *atlas, unsigned int cpu)
{
	struct ring r = { .atlas = atlas, .at = -1 };
	bool has_place = atlas_read_cpu(atlas, cpu, &r.place), has_bounds, has_counters;
	u64 size = r.place.size;

	if (has_place && !r.place.ring && !size)
		return;
	if (size < TT_MIN_SLOTS * SLOT || size > TT_MAX_SLOTS * SLOT || size & (size - 1)) {
		h->miscounted_rings++;
		return;
	}
	has_bounds = atlas_read(atlas, atlas->anchor.bounds + cpu * sizeof(r.bounds), &r.bounds,
				sizeof(r.bounds));
	if (r.bounds.start.head % SLOT || r.bounds.start.head >> 62) {
		r.bounds = (struct tt_atlas_bounds){};
		has_bounds = false;
	}
	has_counters = atlas_read(atlas, r.place.ring, &r.counters, sizeof(r.counters)) &&
		       !(r.counters.head >> 62) && head_is_sound(&r);
	if (!has_counters)
		guess_counters(&r);
	h->miscounted_rings += !has_bounds || !has_counters;
	walk(h, &r, cpu, !has_counters);
}
