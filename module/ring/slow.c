// SPDX-License-Identifier: GPL-2.0
/* The ways into the rings that are not inline: a call site without an id, and plain text. */
#include <linux/export.h>
#include <linux/kprobes.h>

#include "ring/ring.h"
#include "ring/schema.h"

static_assert(TT_MAX_WORDS % TT_SLOT_WORDS == 0 &&
	      TT_MAX_WORDS > (sizeof(struct tt_copy) + TT_MAX_TEXT) / sizeof(u64));

/* An event that is some words and then text. */
struct words_and_text {
	const u64 *words;
	unsigned int nwords;
	const char *text;
	unsigned int len;
};

static __always_inline u64 word_or_text(void *source, unsigned int n)
{
	const struct words_and_text *event = source;
	unsigned int at = (n - event->nwords) * sizeof(u64);
	u64 word = 0;

	if (n < event->nwords)
		return event->words[n];
	if (at + sizeof(word) <= event->len)
		memcpy(&word, event->text + at, sizeof(word));
	else if (at < event->len)
		memcpy(&word, event->text + at, event->len - at);
	return word;
}

/* @id lacks its length. The text is padded with at least one NUL. */
static void write_with_text(struct tt_rings *rings, u32 id, struct words_and_text event)
{
	id |= event.nwords + event.len / sizeof(u64) + 1;
	tt_write(rings, id, tt_id_slots(id), word_or_text, &event);
}
NOKPROBE_SYMBOL(write_with_text);

static __always_inline unsigned int add_format(struct tt_layout layout, const char *fmt,
					       unsigned int len)
{
	const struct tt_entry entry = {
		.len = len,
		.flags = TT_ENTRY_FORMAT | (layout.wide ? TT_ENTRY_WIDE : 0),
		.nargs = layout.nargs,
		.signs = layout.signs,
	};

	return tt_schema_add_format(&entry, fmt);
}

/*
 * A literal format goes into the schema, and gives its call site an id. Any
 * other format might be gone by the time of the read, so it is copied into the
 * event. A literal is copied too if the schema has no room for it.
 */
void tt_write_slowly(struct tt_rings *rings, struct tt_callsite *site, const char *fmt,
		     struct tt_copy *event)
{
	const struct tt_layout layout = site->layout;
	u32 flags = layout.backdated ? TT_ID_BACKDATED : 0;
	unsigned int len = strnlen(fmt, TT_MAX_TEXT);
	unsigned int type = site->literal ? add_format(layout, fmt, len) : 0;

	if (type) {
		unsigned int nwords = 1 + (layout.wide ? layout.nargs : (layout.nargs + 1) / 2);
		tt_ring_handle_t ring = tt_this_ring(rings->ring);
		u32 id = TT_ID(type, nwords) | flags;
		const u64 *arg = event->arg;

		smp_store_release(&site->id, id); /* D: other CPUs use the id too */
		tt_put_args(ring, tt_ring_read(ring, mask), id, layout, event->ticks,
			    arg[0], arg[1], arg[2], arg[3]);
	} else {
		write_with_text(rings, TT_ID(TT_TYPE_COPY, 0) | flags, (struct words_and_text){
			(u64 *)event, sizeof(*event) / sizeof(u64), fmt, len });
	}
}
NOKPROBE_SYMBOL(tt_write_slowly);

void __tt_record_slow_at(struct tt_callsite *site, const char *fmt, u64 a, u64 b, u64 c, u64 d,
			 u64 ticks)
{
	tt_write_slowly(tt_main_rings, site, fmt ?: "(null)",
			&(struct tt_copy){ ticks, site->layout.nargs, { a, b, c, d } });
}
EXPORT_SYMBOL_GPL(__tt_record_slow_at);
NOKPROBE_SYMBOL(__tt_record_slow_at);

void __tt_record_slow(struct tt_callsite *site, const char *fmt, u64 a, u64 b, u64 c, u64 d)
{
	__tt_record_slow_at(site, fmt, a, b, c, d, tt_arch_counter());
}
EXPORT_SYMBOL_GPL(__tt_record_slow);
NOKPROBE_SYMBOL(__tt_record_slow);

/* Record @text as it is, not as a format. Fails only if the event would not fit in a ring. */
int tt_mark(struct tt_rings *rings, const char *text)
{
	unsigned int len = strnlen(text, TT_MAX_TEXT);

	if (len + sizeof(u64) >= rings->slots * TT_SLOT_WORDS * sizeof(u64))
		return -E2BIG;

	preempt_disable_notrace();
	if (tt_rings_are_on(rings) && tt_admit(rings)) {
		u64 ticks = tt_arch_counter();

		write_with_text(rings, TT_ID(TT_TYPE_TEXT, 0),
				(struct words_and_text){ &ticks, 1, text, len });
	}
	preempt_enable_notrace();
	return 0;
}
