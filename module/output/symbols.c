// SPDX-License-Identifier: GPL-2.0
/*
 * Only this kernel can name an address, and only while its module is loaded. So a
 * stream writes the symbol of each address that it has not met, ahead of its event.
 * When an address may have changed hands, the stream forgets them all and starts
 * again. An event that was recorded before its address changed hands gets no name.
 */
#include <linux/hash.h>
#include <linux/kernel.h>

#include "common/decode/format.h"
#include "common/decode/hit.h"
#include "output/symbols.h"
#include "ring/schema.h"

/* Fill in @style as tt_format_pointers() does, and return the word of the first argument. */
static unsigned int pointers_in(const struct tt_event *event, char style[TT_MAX_ARGS])
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, tt_id_type(event->id));
	const size_t head = sizeof(event->copy), size = tt_id_words(event->id) * sizeof(u64);
	const char *copied = (const char *)event->word + head;

	if (tt_id_type(event->id) == TT_TYPE_COPY && size > head && memchr(copied, 0, size - head)) {
		tt_format_pointers(copied, style);
		return offsetof(struct tt_copy, arg) / sizeof(u64);
	}
	tt_format_pointers(entry->flags & TT_ENTRY_WIDE ? entry->text : "", style);
	return 1;
}

bool tt_entry_has_addresses(const struct tt_entry *entry)
{
	static const u64 zeros[TT_RETURN_HEAD_WORDS + 32];
	char style[TT_MAX_ARGS];
	u32 symbols;

	if (entry->flags & TT_ENTRY_FORMAT) {
		tt_format_pointers(entry->text, style);
		return memchr_inv(style, 0, sizeof(style));
	}
	tt_hit_scan(entry, zeros, ARRAY_SIZE(zeros), &symbols);
	return symbols || entry->flags & TT_ENTRY_STACK;
}

/* The kernel exports nothing that gives a symbol's parts, only "name+0x1/0x2 [module]". */
static bool look_up(u64 address, struct tt_note *note, char *text)
{
	char *module;
	u64 offset;

	sprint_symbol(text, address);
	module = strchr(text, '[');
	note->text[0] = strsep(&text, "+");
	note->text[1] = module++ ? strsep(&module, "]") : "";
	if (!text || sscanf(text, "%llx/%llx", &offset, &note->symbol.size) != 2)
		return false;
	note->symbol.start = address - offset;
	note->symbol.since = tt_unloaded_at(tt_schema, address);
	return true;
}

static size_t pack(struct tt_symbols *symbols, const struct tt_note *note)
{
	return tt_note_pack(symbols->note, note) - symbols->note;
}

static noinline size_t tell_anew(struct tt_symbols *symbols, u64 *told, u64 address)
{
	struct tt_note note = { TT_RECORD_SYMBOL };

	*told = address;
	symbols->any = true;
	return look_up(address, &note, symbols->name) ? pack(symbols, &note) : 0;
}

static size_t tell(struct tt_symbols *symbols, u64 address)
{
	u64 *told = &symbols->told[hash_64(address, TT_SYMBOLS_BITS)];

	return *told == address ? 0 : tell_anew(symbols, told, address);
}

static size_t tell_of_hit(struct tt_symbols *symbols, const struct tt_event *event,
			  const struct tt_entry *entry, unsigned int *next)
{
	unsigned int first = tt_hit_head_words(entry), nwords = tt_id_words(event->id), frames, n;
	size_t size = 0;
	u32 named;

	frames = tt_hit_scan(entry, event->word, nwords, &named);
	while (!size && (n = first + (*next)++) < nwords)
		if (n >= frames || (n - first < BITS_PER_TYPE(named) && named & BIT(n - first)))
			size = tell(symbols, event->word[n]);
	return size;
}

size_t tt_symbols_next(struct tt_symbols *symbols, const struct tt_event *event, unsigned int *next)
{
	const struct tt_entry *entry = tt_schema_entry(tt_schema, tt_id_type(event->id));
	char style[TT_MAX_ARGS];
	unsigned int first, n;
	size_t size = 0;

	/* The event has been copied, so if it is from a new module, @stale has been set. */
	if (!*next && READ_ONCE(symbols->stale) && xchg(&symbols->stale, false) && symbols->any) {
		memset(symbols->told, 0, sizeof(symbols->told));
		symbols->any = false;
		return pack(symbols, &(struct tt_note){ TT_RECORD_FORGET_SYMBOLS });
	}
	if (entry->flags & TT_ENTRY_PROBE)
		return tell_of_hit(symbols, event, entry, next);

	/* A return address can be just past the end of its caller. */
	for (first = pointers_in(event, style); !size && (n = (*next)++) < TT_MAX_ARGS;)
		if (style[n] && strchr("SsB", style[n]))
			size = tell(symbols, event->word[first + n] - (style[n] == 'B'));
	return size;
}

/* Nor does the kernel export its hash of a pointer, except as text. */
void tt_hash_pointers(struct tt_event *event)
{
	char style[TT_MAX_ARGS], text[2 * sizeof(u64) + 1];
	u64 *arg = &event->word[pointers_in(event, style)];

	for (int n = 0; n < TT_MAX_ARGS; n++) {
		if (!style[n] || !strchr("peK", style[n]))
			continue;
		snprintf(text, sizeof(text), style[n] == 'K' ? "%pK" : "%p", (void *)arg[n]);
		if (kstrtoull(text, 16, &arg[n]))
			arg[n] = TT_NO_HASH;
	}
}
