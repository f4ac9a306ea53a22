// SPDX-License-Identifier: GPL-2.0
/*
 * A trace as text: the header, then the merged events. Every output takes its
 * lines from here. Nothing but tt_text_alloc() allocates, and nothing sleeps
 * but the snapshot's own relax().
 */
#include <linux/slab.h>
#include <linux/utsname.h>

#include "lib/boot.h"
#include "output/text.h"
#include "ring/schema.h"

#define HEADER_LINES	7	/* the last two are optional */

/* A CPU that has crashed gets a quarter of the room before the other CPUs get any. */
#define OWN_SHARE	4

struct tt_note tt_this_machine(void)
{
	return tt_machine_note(init_utsname(), num_present_cpus(), tt_clock_hz, tt_boot_id());
}

void tt_describe_stuck(const struct tt_snapshot *snapshot, char why[TT_STUCK_SIZE])
{
	size_t len = 0;
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (snapshot->rings[cpu].stuck)
			len += scnprintf(why + len, TT_STUCK_SIZE / 2 - len, "CPU %u is stuck, ", cpu);
	sprintf(why + len, "so an event that was being written there may be missing");
}

/* Returns 0 for a line that this trace does without. */
static noinline size_t header_line(struct tt_text *text, char *buf, size_t size)
{
	const struct tt_snapshot *snapshot = text->snapshot;
	struct tt_note note = { TT_RECORD_CLOCKS };
	char why[TT_STUCK_SIZE];

	switch (text->header++) {
	case 0:
		return tt_rate_line(buf, text->machine ? text->machine->machine.hz : tt_clock_hz);
	case 1:
		note = text->machine ? *text->machine : tt_this_machine();
		break;
	case 2:
		note.clocks = snapshot->bounds.since;
		break;
	case 3:
		note.clocks = snapshot->bounds.until;
		if (text->machine)
			return 0;
		break;
	case 4:
		note = (struct tt_note){ TT_RECORD_COUNTS, .counts = text->counts };
		break;
	case 5:
		note = (struct tt_note){ TT_RECORD_RECORDING, .text = { snapshot->name } };
		if (!snapshot->name)
			return 0;
		break;
	default:
		if (snapshot->any_stuck)
			tt_describe_stuck(snapshot, why);
		else if (!snapshot->gap || !*snapshot->gap)
			return 0;
		note = (struct tt_note){ TT_RECORD_INCOMPLETE, .text = { snapshot->any_stuck ? why : snapshot->gap } };
	}
	return tt_note_line(buf, size, &note);
}

/* In a crash, a late writer can take an event's slots after it was counted. */
static noinline size_t last_line(struct tt_text *text, char *buf, size_t size)
{
	if (text->ended || text->printed == text->counts.shown)
		return 0;
	text->ended = true;
	return scnprintf(buf, size, "# %llu of the events counted as shown were overwritten\n",
			 text->counts.shown - text->printed);
}

/* The next line, with its newline, in @size bytes (at least 512); 0 at the end. */
size_t tt_text_line(struct tt_text *text, char *buf, size_t size)
{
	while (unlikely(text->header < HEADER_LINES)) {
		size_t len = header_line(text, buf, size);

		if (len)
			return len;
	}
	if (unlikely(!tt_merge_peek(text->merge, &text->event)))
		return last_line(text, buf, size);

	if (unlikely(text->complete && text->event.word[0] >= text->complete)) {
		text->complete = 0;
		if (text->printed || !text->snapshot->trim)
			return scnprintf(buf, size, TT_COMPLETE_LINE);
	}
	tt_merge_step(text->merge);
	text->printed++;
	return tt_decode_event(&text->decoder, &text->event, buf, size);
}

/* As many whole lines as surely fit in @size bytes (at least %TT_LINE_MAX). */
size_t tt_text_fill(struct tt_text *text, char *buf, size_t size)
{
	size_t used = 0, len;

	do {
		len = tt_text_line(text, buf + used, TT_LINE_MAX);
		used += len;
	} while (len && size - used >= TT_LINE_MAX);
	return used;
}

static void reset(struct tt_text *text, const struct tt_snapshot *snapshot, bool to_end)
{
	text->snapshot = snapshot;
	text->counts = snapshot->counts;
	text->complete = snapshot->complete;
	text->header = 0;
	text->printed = 0;
	text->ended = false;
	tt_merge_rewind(text->merge, snapshot, to_end);
}

/* Begin the whole of @snapshot. */
void tt_text_start(struct tt_text *text, const struct tt_snapshot *snapshot)
{
	reset(text, snapshot, false);
	tt_merge_aim(text->merge, false, TT_ALL_CPUS);
}

/*
 * Step back over the events of @cpu that fit in *@left. Returns true if one did
 * not fit, and leaves that one in text->event.
 */
static bool step_back(struct tt_text *text, const struct tt_room *room, int cpu,
		      size_t *left, char *scratch)
{
	tt_merge_aim(text->merge, true, cpu);
	while (tt_merge_peek(text->merge, &text->event)) {
		size_t len = tt_decode_event(&text->decoder, &text->event, scratch, room->line_max);
		size_t units = DIV_ROUND_UP(len, room->unit);

		if (units > *left)
			return true;
		*left -= units;
		text->counts.shown++;
		tt_merge_step(text->merge);
		text->snapshot->relax();
	}
	return false;
}

/* The parts that are left get equal shares of the room, but none more than it could use. */
static size_t share_of(const struct tt_parts *parts, unsigned int part, const struct tt_room *room)
{
	size_t equal = room->total / (parts->count - part), share = room->total;

	while (++part < parts->count)
		share -= min_t(size_t, equal, parts->snapshot[part]->counts.shown *
					      DIV_ROUND_UP(room->line_max, room->unit));
	return share;
}

/* Begin the newest events of a part that fit, and take that from @room. @scratch is for a line. */
void tt_text_start_newest(struct tt_text *text, const struct tt_parts *parts, unsigned int part,
			  struct tt_room *room, char *scratch)
{
	const struct tt_snapshot *snapshot = parts->snapshot[part];
	size_t share = share_of(parts, part, room), left = share;

	reset(text, snapshot, true);
	text->counts.shown = 0;

	if (room->cpu != TT_ALL_CPUS) {
		/* Enough for its very last event, however long, if anything is. */
		size_t own = max(left / OWN_SHARE,
				 min(left, DIV_ROUND_UP(room->line_max, room->unit)));

		left -= own;
		step_back(text, room, room->cpu, &own, scratch);
		left += own;
	}
	if (step_back(text, room, TT_ALL_CPUS, &left, scratch))
		text->complete = max(text->complete, text->event.word[0] + 1);

	room->total -= share - left;
	text->counts.trimmed += snapshot->counts.shown - text->counts.shown;
	tt_merge_aim(text->merge, false, TT_ALL_CPUS);
}

static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	return snprintf(buf, size, fmt, (void *)(unsigned long)value);
}

struct tt_text *tt_text_alloc(void)
{
	struct tt_text *text = kvzalloc(sizeof(*text), GFP_KERNEL);

	if (!text)
		return NULL;
	text->decoder = (struct tt_decoder){ tt_schema, print_pointer };
	text->merge = tt_merge_alloc(2 * nr_cpu_ids);
	if (!text->merge) {
		kvfree(text);
		return NULL;
	}
	return text;
}

void tt_text_free(struct tt_text *text)
{
	if (text)
		kvfree(text->merge);
	kvfree(text);
}
