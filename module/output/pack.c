// SPDX-License-Identifier: GPL-2.0
/*
 * Events go into a binary trace as they are in their slots. Ahead of each come the
 * records that it takes to print it: its entry from the schema, and its symbols.
 */
#include <linux/err.h>
#include <linux/kernel.h>

#include "output/pack.h"
#include "output/text.h"
#include "ring/schema.h"

/* The most that one event takes in a record; and its entry or a symbol, in one of its own. */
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
	return tt_note_pack(to, &(struct tt_note){ TT_RECORD_CLOCKS, .clocks = *clocks });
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

	for (long err = -1; err >= -TT_ERROR_NAMES; err--)
		end += scnprintf(end, TT_ERROR_NAME_SIZE, "%pe", ERR_PTR(err)) + 1;
	return seal(to, end, TT_RECORD_ERRORS, 0);
}

char *tt_pack_opening(char *to, const struct tt_clocks *since)
{
	struct tt_binary_head head = { .order = TT_BINARY_ORDER, .version = TT_BINARY_VERSION };
	const struct tt_note machine = tt_this_machine();

	memcpy(head.magic, TT_BINARY_MAGIC, sizeof(head.magic));
	to = tt_note_pack(put(to, &head, sizeof(head)), &machine);
	return pack_errors(pack_syscalls(tt_pack_clocks(to, since)));
}

static char *pack_entry(char *to, unsigned int type)
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, type);
	struct tt_entry *copy = (struct tt_entry *)contents_of(to);
	char *end = put((char *)copy, entry, offsetof(struct tt_entry, text) + entry->len + 1);

	copy->next = type;
	copy->users = 0;
	return seal(to, end, tt_entry_is_packed(entry) ? TT_RECORD_PACKED_ENTRY : TT_RECORD_ENTRY, 0);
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

/*
 * Copy a run of plain events, and return how many. The run counts only if it
 * was not overwritten meanwhile. Until then, an id may be any at all.
 */
static noinline u32 copy_run(struct batch *b, const struct tt_packer *packer, struct tt_follower *f)
{
	struct tt_cursor cursor = tt_cursor_at(f->ring, f->pos);
	unsigned long end = min(min(f->end, f->pos + RUN_SLOTS * TT_SLOT), (f->pos | cursor.mask) + 1);
	const struct tt_slot *slot = tt_cursor_slot(cursor);
	unsigned long extra = 0, size = 0;
	u64 known = U64_MAX;	/* an id that is plain, and that takes one slot */
	char *to = b->end;
	u32 count;

	/* The run stops at the ring's end, so a pointer can step through its slots. */
	while (cursor.pos < end && tt_slot_is_whole(slot, cursor.pos)) {
		u32 id = READ_ONCE(slot->id);

		if (unlikely(id != known)) {
			unsigned long words = tt_id_words(id);

			if (!test_bit(tt_id_type(id), packer->plain))
				break;
			if (unlikely(words > TT_SLOT_WORDS)) {
				if (words > TT_MAX_WORDS ||
				    !tt_cursor_take(&cursor, words * sizeof(u64), true, to + sizeof(id)))
					break;
				__builtin_memcpy(to, &id, sizeof(id));
				size = sizeof(id) + words * sizeof(u64);
				to += size;
				extra += tt_id_slots(id) - 1;
				slot = tt_cursor_slot(cursor);
				known = U64_MAX;
				continue;
			}
			known = id;
			size = sizeof(id) + words * sizeof(u64);
		}
		__builtin_memcpy(to, &id, sizeof(id));
		tt_copy_slot(to + sizeof(id), slot++);
		to += size;
		cursor.pos += TT_SLOT;
	}
	count = (cursor.pos - f->pos) / TT_SLOT - extra;
	if (!count || tt_follower_is_lapped(f, f->pos))
		return 0;
	*b = (struct batch){ b->record, to, b->count + count, to - size };
	f->pos = cursor.pos;
	f->passed += count;
	return count;
}

static void add_event(struct batch *b, const struct tt_event *event)
{
	char *end = put(put(b->end, &event->id, sizeof(event->id)), event->word,
			tt_id_words(event->id) * sizeof(u64));

	*b = (struct batch){ b->record, end, b->count + 1, b->end };
}

/* A stray write has spoilt the id. A read would count the event as torn, which a stream cannot. */
static void replace_damaged(struct tt_event *event)
{
	event->id = TT_ID(TT_TYPE_TEXT, 1) | (event->id & TT_ID_BACKDATED);
}

char *tt_pack_events(char *to, struct tt_packer *packer, struct tt_follower *f, u64 *newest)
{
	const char *full = to + TT_RECORD_MAX - RUN_SLOTS * TT_SLOT - EVENT_MAX - ENTRY_MAX;
	struct tt_event *event = &packer->event;
	struct batch b = start_batch(to);
	unsigned int told = 0;

	__set_bit(TT_TYPE_TEXT, packer->plain);
	while (f->pos < f->end && b.end < full) {
		struct tt_cursor cursor;
		unsigned int type;
		size_t size;

		if (copy_run(&b, packer, f))
			continue;
		cursor = tt_cursor_at(f->ring, f->pos);
		event->id = tt_cursor_copy(&cursor, event->word);
		if (!event->id || tt_follower_is_lapped(f, f->pos))
			break;
		if (tt_id_is_rehearsed(event->id)) {
			f->pos = cursor.pos;
			continue;
		}
		if (!tt_id_is_sound(tt_schema, event->id))
			replace_damaged(event);

		type = tt_id_type(event->id);
		if (type >= TT_TYPE_SCHEMA && !test_bit(type, packer->described)) {
			b = start_batch(pack_entry(end_batch(&b, f->cpu, newest), type));
			__set_bit(type, packer->described);
			if (!tt_entry_has_addresses(tt_schema_entry(tt_schema, type)))
				__set_bit(type, packer->plain);
			continue;
		}

		size = tt_symbols_next(&packer->symbols, event, &told);
		if (size) {
			b = start_batch(put(end_batch(&b, f->cpu, newest), packer->symbols.note, size));
			continue;
		}
		tt_hash_pointers(event);
		add_event(&b, event);
		f->pos = cursor.pos;
		f->passed++;
		told = 0;
	}
	return end_batch(&b, f->cpu, newest);
}
