// SPDX-License-Identifier: GPL-2.0
#include <linux/kallsyms.h>
#include <linux/slab.h>

#include "common/read/guess.h"
#include "crash/salvage.h"
#include "ring/schema.h"

/**
 * struct salvage - a &struct tt_salvage, and what it points to
 * @public: that
 * @header: a copy of the rings'
 * @machine: what that says of their boot
 * @schema: the entries that are intact
 * @snapshot: of @rings
 * @shift: how far the kernel has moved since, if @is_same_build
 * @is_same_build: of the kernel
 * @symbol: room for a name
 * @rings: by CPU, with their slots in the region
 */
struct salvage {
	struct tt_salvage public;
	struct tt_lasting header;
	struct tt_note machine;
	struct tt_schema *schema;
	struct tt_snapshot *snapshot;
	u64 shift;
	bool is_same_build;
	char symbol[KSYM_SYMBOL_LEN];
	struct tt_ring rings[];
};

const struct tt_lasting *tt_salvage_find(void **start, const char **fault)
{
	const struct tt_lasting *header = NULL;
	struct tt_lasting_body body;

	while ((header = tt_lasting_header_before(header))) {
		if (header->version != TT_LASTING_VERSION) {
			*fault = "rings of an unknown version ignored";
		} else if (!tt_lasting_locate(header, &body) || header->crc != tt_lasting_crc(header, &body) ||
			   (header != body.header && header != tt_lasting_last_header())) {
			*fault = "damaged rings ignored: their header is wrong, or is for a region of another size";
		} else {
			*fault = NULL;
			*start = body.header;
			break;
		}
	}
	return header;
}

/*
 * Only the kernel's image is known to be as it was, and only in the same build.
 * An address that was outside it is so after the shift too, and gets no name.
 */
static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	struct salvage *s = container_of(decoder, struct salvage, public.text.decoder);

	/* This boot's hash would mean nothing, so a plain pointer is shown as it is. */
	if (!strpbrk(fmt, "SsB")) {
		snprintf(s->symbol, sizeof(s->symbol), "%.*sp%c", (int)strcspn(fmt, "p"), fmt,
			 strchr(fmt, 'e') && IS_ERR_VALUE(value) ? 'e' : 'x');
		return snprintf(buf, size, s->symbol, (void *)(unsigned long)value);
	}
	snprintf(s->symbol, sizeof(s->symbol), "%ps", (void *)(unsigned long)(value + s->shift));
	if (s->is_same_build && !strchr(s->symbol, '[') && !str_has_prefix(s->symbol, "0x"))
		return snprintf(buf, size, fmt, (void *)(unsigned long)(value + s->shift));
	return snprintf(buf, size, "0x%llx", value);
}

static void compare_builds(struct salvage *s)
{
	const struct new_utsname *then = &s->header.uts, *now = init_utsname();
	const u64 landmarks[] = tt_landmarks();

	s->shift = landmarks[0] - s->header.landmarks[0];
	s->is_same_build = s->shift == landmarks[1] - s->header.landmarks[1] &&
			   !strncmp(then->release, now->release, sizeof(now->release)) &&
			   !strncmp(then->version, now->version, sizeof(now->version));
}

/* An event whose entry is damaged will count as torn. */
static void copy_schema(struct salvage *s, const struct tt_lasting_body *body)
{
	const size_t head = offsetof(struct tt_entry, text);

	for (unsigned int type = TT_TYPE_SCHEMA; type < TT_SCHEMA_WORDS; type++) {
		size_t room;
		const struct tt_entry *entry = tt_lasting_entry(&s->header, body, type, &room);

		if (room < head || !entry->flags || entry->len > min_t(size_t, room - head - 1, TT_MAX_TEXT) ||
		    entry->next != tt_lasting_entry_crc(type, entry))
			continue;
		/* The bytes before @len are left out, lest they pass for the flags of another entry. */
		memcpy((void *)&s->schema->word[type] + offsetof(struct tt_entry, len), &entry->len,
		       head + entry->len - offsetof(struct tt_entry, len));
		type += (head + entry->len) / sizeof(u64);
	}
	if (!strncmp(s->header.uts.machine, init_utsname()->machine, sizeof(s->header.uts.machine)))
		memcpy(s->schema->syscalls, tt_schema->syscalls, sizeof(tt_schema->syscalls));
}

/* When the newest event before @pos was recorded; 0 if the ring does not tell. */
static u64 ticks_before(const struct tt_ring *ring, unsigned long pos)
{
	for (unsigned long back = TT_SLOT; back <= ring->mask + 1; back += TT_SLOT) {
		const struct tt_slot *slot = tt_ring_slot(ring, pos - back);

		if (tt_slot_is_whole(slot, pos - back) && slot->id && !(slot->id & TT_ID_BACKDATED))
			return slot->word[0];
	}
	return 0;
}

/* A slot has only the low half of its position, so the times must tell on which side the start is. */
static void find_bounds(struct salvage *s, struct tt_ring *ring, struct tt_ring_bounds *bounds, u64 start)
{
	u64 since = s->header.since.ticks, newest;
	unsigned long length;

	bounds->start.head = ALIGN_DOWN(start, TT_SLOT) + BIT_ULL(32);
	tt_guess_counters(ring, bounds);
	length = ring->head - bounds->start.head;
	newest = ticks_before(ring, ring->head);
	if (length > S32_MAX && newest && newest < since)
		bounds->start.head = ring->head;
	else if (length <= ring->mask && !s->header.counter_was_reset &&
		 ticks_before(ring, bounds->start.head) > since)
		bounds->start.head -= BIT_ULL(32);
	bounds->emptied = bounds->start;
	bounds->end = (struct tt_counters){ ring->head, (ring->head - bounds->start.head) / TT_SLOT };
}

static void let_others_run(void)
{
	cond_resched();
}

static bool take_snapshot(struct salvage *s, const struct tt_lasting_body *body)
{
	size_t size = s->header.slots * TT_SLOT;

	s->snapshot = tt_snapshot_alloc(s->header.ncpus, s->schema, let_others_run);
	if (!s->snapshot)
		return false;
	for (unsigned int cpu = 0; cpu < s->header.ncpus; cpu++) {
		s->rings[cpu] = (struct tt_ring){ .mask = size - 1, .slots = body->slots + cpu * size };
		find_bounds(s, &s->rings[cpu], &s->snapshot->bounds.rings[cpu], body->starts[cpu]);
		if (!tt_snapshot_add_ring(s->snapshot, cpu, &s->rings[cpu], s->header.slots))
			return false;
		cond_resched();
	}
	s->snapshot->bounds.since = s->header.since;
	s->snapshot->is_guessed = true;
	tt_snapshot_index(s->snapshot, false);
	return true;
}

struct tt_salvage *tt_salvage_create(const struct tt_lasting *header)
{
	struct salvage *s = kvzalloc(struct_size(s, rings, header->ncpus), GFP_KERNEL);
	struct tt_lasting_body body;

	if (!s)
		return NULL;
	s->header = *header;
	s->header.boot[sizeof(s->header.boot) - 1] = '\0';
	s->schema = kvzalloc(sizeof(*s->schema), GFP_KERNEL | __GFP_NOWARN);
	s->public.text.merge = tt_merge_alloc(s->header.ncpus);
	if (!s->schema || !s->public.text.merge || !tt_lasting_locate(&s->header, &body))
		goto free;
	copy_schema(s, &body);
	if (!take_snapshot(s, &body))
		goto free;

	compare_builds(s);
	s->machine = tt_machine_note(&s->header.uts, s->header.present_cpus, s->header.hz, s->header.boot);
	s->public.parts = (struct tt_parts){ 1, { s->snapshot } };
	s->public.text.decoder = (struct tt_decoder){ s->schema, print_pointer };
	s->public.text.machine = &s->machine;
	s->snapshot->gap = "a reset ended this trace, so no overwritten, dropped or missed event is counted, and the newest may have been lost with the CPUs' caches";
	return &s->public;
free:
	tt_salvage_free(&s->public);
	return NULL;
}

void tt_salvage_free(struct tt_salvage *salvage)
{
	struct salvage *s = container_of(salvage, struct salvage, public);

	tt_snapshot_free(s->snapshot);
	kvfree(s->public.text.merge);
	kvfree(s->schema);
	kvfree(s);
}
