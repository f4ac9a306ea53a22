// SPDX-License-Identifier: GPL-2.0
/*
 * Most events go into a binary trace as they are in their slots, after a record
 * with their entry from the schema. But only this kernel can name or hash an
 * address, and only while its module is loaded. So an event with an address goes
 * in as the text that /proc/timetrace would show.
 */
#include <linux/err.h>
#include <linux/kernel.h>

#include "lib/boot.h"
#include "output/decode/header.h"
#include "output/pack.h"
#include "output/text.h"

#define ERROR_MAX	32

/* The most that one event takes in a record, or its entry in a record of its own. */
#define EVENT_MAX	(sizeof(u32) + TT_MAX_WORDS * sizeof(u64))
#define ENTRY_MAX	(2 * TT_MAX_TEXT)

/* So many slots are copied between two looks at the head, which a writer pays for in the cache. */
#define RUN_SLOTS	256

static char *put(char *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	return to + size;
}

static char *contents_of(char *record)
{
	return record + sizeof(struct tt_record_head);
}

static char *seal(char *record, char *end, u16 kind, u16 cpu)
{
	return tt_record_seal((struct tt_record_head *)record, end, kind, cpu);
}

char *tt_pack_words(char *to, u16 kind, u16 cpu, const void *words, size_t size)
{
	return seal(to, put(contents_of(to), words, size), kind, cpu);
}

char *tt_pack_clocks(char *to, const struct tt_clocks *clocks)
{
	char *end = put(contents_of(to), &clocks->ticks, sizeof(u64));

	return seal(to, end + tt_clocks_line(end, clocks), TT_RECORD_NOTE, 0);
}

static char *pack_header(char *to, const struct tt_clocks *since)
{
	char *end = put(contents_of(to), &(u64){ 0 }, sizeof(u64));

	end += tt_rate_line(end, tt_clock_hz);
	end += tt_machine_line(end, init_utsname(), num_present_cpus(), tt_clock_hz, tt_boot_id());
	end += tt_clocks_line(end, since);
	return seal(to, end, TT_RECORD_NOTE, 0);
}

static char *pack_syscalls(char *to)
{
	char *end = contents_of(to);

	for (int i = 0; i < TT_SCHEMA_SYSCALLS; i++)
		end += sprintf(end, "%.*s", TT_SYSCALL_NAME_SIZE, tt_schema->syscalls[i]) + 1;
	return seal(to, end, TT_RECORD_SYSCALLS, 0);
}

static char *pack_errors(char *to)
{
	char *end = contents_of(to);

	for (long err = -1; err >= -TT_BINARY_ERRORS; err--)
		end += tt_print_pointer(end, ERROR_MAX, "%pe", err) + 1;
	return seal(to, end, TT_RECORD_ERRORS, 0);
}

char *tt_pack_opening(char *to, const struct tt_clocks *since)
{
	struct tt_binary_head head = { .order = TT_BINARY_ORDER, .version = TT_BINARY_VERSION };

	memcpy(head.magic, TT_BINARY_MAGIC, sizeof(head.magic));
	return pack_errors(pack_syscalls(pack_header(put(to, &head, sizeof(head)), since)));
}

static char *pack_entry(char *to, unsigned int type)
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, type);
	struct tt_entry *copy = (struct tt_entry *)contents_of(to);
	char *end = put((char *)copy, entry, offsetof(struct tt_entry, text) + entry->len + 1);

	copy->next = type;
	copy->users = 0;
	return seal(to, end, TT_RECORD_ENTRY, 0);
}

/**
 * struct batch - a record of events in the making
 * @record: its start
 * @end: its end so far
 * @count: its events
 * @last: the last one's id, which its words follow
 */
struct batch {
	char *record;
	char *end;
	u32 count;
	const char *last;
};

static struct batch start_batch(char *to)
{
	return (struct batch){ to, contents_of(to) + sizeof(u32) };
}

static char *end_batch(const struct batch *b, u16 cpu, u64 *newest)
{
	u32 id;

	if (!b->count)
		return b->record;
	memcpy(&id, b->last, sizeof(id));
	if (!(id & TT_ID_BACKDATED))
		memcpy(newest, b->last + sizeof(id), sizeof(*newest));
	put(contents_of(b->record), &b->count, sizeof(b->count));
	return seal(b->record, b->end, TT_RECORD_EVENTS, cpu);
}

/* Word by word, since a call of memcpy() would cost more than all the rest. */
static __always_inline void copy_slot(char *to, const struct tt_slot *slot)
{
	for (int i = 0; i < TT_SLOT_WORDS; i++)
		__builtin_memcpy(to + i * sizeof(u64), &(u64){ READ_ONCE(slot->word[i]) }, sizeof(u64));
}

/*
 * Copy a run of events whose types have been described, and return how many.
 * The run counts only if it was not overwritten meanwhile. Until then, an id may
 * be any at all.
 */
static noinline u32 copy_run(struct batch *b, const struct tt_packer *packer, struct tt_follower *f)
{
	const void *slots = f->cursor.ring->slots;
	unsigned long mask = f->cursor.ring->mask, pos = f->cursor.pos;
	unsigned long end = min(f->cursor.end, pos + RUN_SLOTS * TT_SLOT);
	char *to = b->end, *last = NULL;
	unsigned long size = 0;
	u64 known = U64_MAX;
	u32 count = 0;

	while (pos < end) {
		const struct tt_slot *slot = slots + (pos & mask);
		unsigned long next = pos + TT_SLOT;
		u32 id;

		if (!tt_slot_is_whole(slot, pos))
			break;
		id = READ_ONCE(slot->id);
		if (id != known) {
			if (!test_bit(tt_id_type(id), packer->described) ||
			    tt_id_words(id) > TT_MAX_WORDS)
				break;
			known = id;
			size = tt_id_words(id) * sizeof(u64);
		}
		__builtin_memcpy(to, &id, sizeof(id));
		copy_slot(to + sizeof(id), slot);
		for (size_t at = sizeof(slot->word); unlikely(at < size); at += sizeof(slot->word)) {
			slot = slots + (next & mask);
			if (!tt_slot_is_whole(slot, next))
				goto done;
			copy_slot(to + sizeof(id) + at, slot);
			next += TT_SLOT;
		}
		last = to;
		to += sizeof(id) + size;
		pos = next;
		count++;
	}
done:
	if (!count || tt_follower_is_lapped(f, f->cursor.pos))
		return 0;
	*b = (struct batch){ b->record, to, b->count + count, last };
	f->cursor.pos = pos;
	f->passed += count;
	return count;
}

static void add_as_text(struct batch *b, const struct tt_event *event)
{
	const struct tt_decoder decoder = { tt_schema, tt_print_pointer };
	char *text = b->end + sizeof(u32) + sizeof(u64);
	size_t len = tt_decode_message(&decoder, event, text, TT_LINE_MAX);
	size_t words = len / sizeof(u64) + 1;
	u32 id = TT_ID(TT_TYPE_TEXT, 1 + words) | (event->id & TT_ID_BACKDATED);

	memset(text + len, 0, words * sizeof(u64) - len);
	put(put(b->end, &id, sizeof(id)), event->word, sizeof(u64));
	*b = (struct batch){ b->record, text + words * sizeof(u64), b->count + 1, b->end };
}

static bool can_describe(unsigned int type)
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, type);

	return entry && entry->flags && entry->len <= TT_MAX_TEXT && !tt_entry_has_addresses(entry);
}

char *tt_pack_events(char *to, struct tt_packer *packer, struct tt_follower *f, u64 *newest)
{
	const char *full = to + TT_RECORD_MAX - RUN_SLOTS * TT_SLOT - EVENT_MAX - ENTRY_MAX;
	struct tt_event *event = &packer->event;
	struct batch b = start_batch(to);

	__set_bit(TT_TYPE_TEXT, packer->described);
	while (f->cursor.pos < f->cursor.end && b.end < full) {
		unsigned int type;

		if (copy_run(&b, packer, f))
			continue;
		if (!tt_cursor_id(&f->cursor) || !tt_copy_event(f->cursor.ring, f->cursor.pos, event))
			break;

		type = tt_id_type(event->id);
		if (type == TT_TYPE_REHEARSED) {
			tt_cursor_step(&f->cursor, event->id);
		} else if (!test_bit(type, packer->described) && can_describe(type)) {
			b = start_batch(pack_entry(end_batch(&b, f->cpu, newest), type));
			__set_bit(type, packer->described);
		} else {
			add_as_text(&b, event);
			tt_cursor_step(&f->cursor, event->id);
			f->passed++;
		}
	}
	return end_batch(&b, f->cpu, newest);
}
