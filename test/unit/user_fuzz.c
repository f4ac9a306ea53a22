// SPDX-License-Identifier: GPL-2.0
/*
 * A libFuzzer target for the reader of programs' rings. The input is the start of a board's
 * entries, and then what a ring holds at each of several reads.
 */
#include <assert.h>

#include "added/clocks.h"
#include "common/decode/decode.h"
#include "common/read/cursor.h"
#include "user/ring.h"

#define SLOTS		TT_MIN_SLOTS
#define RING_SIZE	(sizeof(struct tt_user_ring) + SLOTS * sizeof(struct tt_slot))
#define ENTRIES_SIZE	256
#define TID		4711

/* Few changes would get past a slot's proof, so most slots are given theirs. */
static void mend_positions(struct tt_user_ring *ring)
{
	struct tt_slot *slots = (struct tt_slot *)(ring + 1);

	for (u64 back = 1; back <= SLOTS; back++) {
		u64 pos = (ring->head & -TT_SLOT) - back * TT_SLOT;
		struct tt_slot *slot = &slots[pos / TT_SLOT % SLOTS];

		slot->seq = slot->seq == 0xff ? 1 : pos;
	}
}

/* Each is one line, which ends with the thread that tt has named, and is in the recording's time. */
static void check(const struct added_event *event)
{
	const char *pid = strrchr(event->message, ' ');

	assert(event->cpu == TT_PROGRAM_CPU);
	if (event->kind != TT_RECORD_EVENTS)
		return;
	assert(event->len == strlen(event->message) && event->len < TT_LINE_MAX - 40);
	assert(pid && !strcmp(pid, " pid=4711") && event->ticks < read_counter() + (1 << 21));
	for (const char *c = event->message; *c; c++)
		assert((u8)*c >= ' ' || *c == '\t');
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static struct tt_user_board board;
	static struct tt_slot copy[SLOTS + 1];
	struct store store = { .room = 1 << 14, .overflow = LOST_IN_STORE };
	struct ring_reader reader = { &store, 0, NEVER, SLOTS * sizeof(*copy), copy };
	struct user_ring ring = { calloc(1, RING_SIZE), reader.size, &board, TID };

	if (size >= ENTRIES_SIZE) {
		memcpy(board.entry, data, ENTRIES_SIZE);
		memcpy((char *)(&board + 1) - ENTRIES_SIZE, data, ENTRIES_SIZE);
	}
	for (size_t at = ENTRIES_SIZE; at < size; at += RING_SIZE) {
		memcpy(ring.shared, data + at, min(size - at, RING_SIZE));
		mend_positions(ring.shared);
		reader.frozen_at = ring.shared->taker == 1 ? 1 : NEVER;
		user_ring_read(&ring, &reader, ring.shared->tid % 3);
	}
	for (struct added_event *each = store_take(&store, NEVER); each; each = added_event_free(each))
		check(each);
	free(store.heap);
	free(ring.shared);
	return 0;
}
