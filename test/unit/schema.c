// SPDX-License-Identifier: GPL-2.0
/* The parts of the schema that are reused: the probes' entries, and the unloaded addresses. */
#include "check.h"
#include "reading.h"
#include "ring/freeze.h"
#include "ring/schema.h"
#include "timetrace.h"

#define BIG	30000
#define MAX_BIG	(TT_SCHEMA_PROBE_BYTES / BIG)

static const char *text_of(unsigned int n, unsigned int len)
{
	static char text[BIG + 1];

	sprintf(text, "%*u", len, n);
	return text;
}

static unsigned int get(unsigned int n, unsigned int len, u8 flags)
{
	const struct tt_entry entry = { .len = len, .flags = TT_ENTRY_PROBE | flags };

	return tt_schema_get_probe(&entry, text_of(n, len));
}

static void sharing_and_freeing(void)
{
	unsigned int first = get(1, 8, 0), other = get(1, 8, TT_ENTRY_RETURN), next;

	check(first && other && other != first, "entries that differ in a flag are shared");
	check(get(1, 8, 0) == first, "equal entries are not shared");
	tt_schema_put_probe(other, NULL);

	tt_schema_put_probe(first, NULL);
	next = get(2, 8, 0);
	check(next == other, "an entry that still has a user was freed, or an unused one was not");
	tt_schema_put_probe(next, NULL);

	/* The entry of a probe that was hit outlives it, until the rings are emptied. */
	tt_schema_put_probe(first, tt_main_rings);
	check(get(3, 8, 0) == other && get(1, 8, 0) == first, "the hits have lost their entry");
	tt_schema_put_probe(first, NULL);
	tt_schema_put_probe(other, NULL);
	tt_freeze_hold(tt_main_rings);
	close_reader(tt_reader_open(tt_main_trace), false);
	check(get(4, 8, 0) == other, "a read that kept the hits has freed their entry");
	tt_read_clear(tt_main_trace);
	check(get(5, 8, 0) == first, "emptying the rings has not freed the entry");
	tt_schema_put_probe(first, NULL);
	tt_schema_put_probe(other, NULL);
}

static void full(void)
{
	const struct tt_entry format = { .len = 1, .flags = TT_ENTRY_FORMAT };
	unsigned int types[MAX_BIG];

	for (int i = 0; i < MAX_BIG; i++)
		check((types[i] = get(i, BIG, 0)), "no room for entry %d", i);
	check(!get(MAX_BIG, BIG, 0), "there is more room than the schema has");
	check(get(0, BIG, 0) == types[0], "with no room left, nothing is shared");
	tt_schema_put_probe(types[0], NULL);
	check(tt_schema_add_format(&format, "f"), "the probes have taken the formats' room");

	for (int i = 0; i < MAX_BIG; i++)
		tt_schema_put_probe(types[i], tt_main_rings);
	check(!get(MAX_BIG, BIG, 0), "an entry with hits was freed");
	tt_read_clear(tt_main_trace);
	check(get(MAX_BIG, BIG, 0) == types[0], "the room has not come back");
	tt_schema_put_probe(types[0], NULL);
}

/* Many more entries than buckets come and go. None may change while anything needs it. */
static void history(void)
{
	static struct probe { unsigned int type, len, users; bool hit; } probes[6000];

	for (int step = 1; step <= 60000; step++) {
		unsigned int n = below(ARRAY_SIZE(probes)), type;
		struct probe *probe = &probes[n];

		if (probe->users || probe->hit)
			check(!strcmp(tt_schema_entry(tt_schema, probe->type)->text,
				      text_of(n, probe->len)), "entry %u has changed", n);
		else
			*probe = (struct probe){ .len = 4 + below(60) };

		if (probe->users && !one_in(3)) {
			bool hit = one_in(2);

			tt_schema_put_probe(probe->type, hit ? tt_main_rings : NULL);
			probe->hit |= hit;
			probe->users--;
		} else {
			type = get(n, probe->len, 0);
			check(type && (!probe->type || type == probe->type), "entry %u", n);
			probe->type = type;
			probe->users++;
		}
		if (step % 10000)
			continue;
		tt_read_clear(tt_main_trace);
		for (n = 0; n < ARRAY_SIZE(probes); n++)
			probes[n].hit = false;
	}

	/* full() will show that none of them has leaked. */
	for (struct probe *probe = probes; probe < probes + ARRAY_SIZE(probes); probe++)
		while (probe->users--)
			tt_schema_put_probe(probe->type, tt_main_rings);
	tt_read_clear(tt_main_trace);
}

static void notify(unsigned long state, unsigned long text, unsigned long init)
{
	struct module mod = { { { (void *)text, 0x100 }, { (void *)init, init ? 0x100 : 0 } } };

	native_module_notifier->notifier_call(native_module_notifier, state, &mod);
}

static int name_anything(const struct tt_decoder *unused, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	return snprintf(buf, size, "name");
}

static bool is_named(unsigned long addr, u64 ticks)
{
	const struct tt_decoder decoder = { tt_schema, name_anything };
	struct tt_event event = { .id = TT_ID(TT_TYPE_COPY, 7), .copy = { ticks, 1, { addr } } };
	char message[32];

	memcpy(&event.word[6], "%pS", 4);
	tt_decode_message(&decoder, &event, message, sizeof(message));
	return !strcmp(message, "name");
}

static void init_memory(void)
{
	u64 loaded = tt_clock();

	notify(MODULE_STATE_COMING, 0x1000, 0x2000);
	check(is_named(0x1000, loaded) && is_named(0x2000, loaded), "while its init runs");
	notify(MODULE_STATE_LIVE, 0x1000, 0x2000);
	check(is_named(0x1000, loaded) && !is_named(0x2000, loaded), "after its init");
	notify(MODULE_STATE_GOING, 0x3000, 0x4000);
	check(!is_named(0x30ff, loaded) && !is_named(0x4000, loaded), "after a failed init");
	check(is_named(0x3100, loaded), "past the module's end");
}

/* When the table overflows, an old event may lose a name, but must never get a wrong one. */
static void many_modules(void)
{
	struct { unsigned long text; u64 ticks; } gone[3 * TT_SCHEMA_UNLOADED];

	for (int n = 0; n < ARRAY_SIZE(gone); n++) {
		gone[n].text = 0x10000 + 0x1000 * below(1000);
		gone[n].ticks = tt_clock();
		notify(MODULE_STATE_GOING, gone[n].text, 0);
		for (int i = 0; i <= n; i++) {
			check(!is_named(gone[i].text + below(0x100), gone[i].ticks), "%d of %d", i, n);
			check(is_named(gone[i].text, tt_clock()), "a new event, at %d of %d", i, n);
			if (n - i < TT_SCHEMA_UNLOADED - 1)
				check(is_named(gone[i].text + 0x100, gone[i].ticks), "%d of %d", i, n);
		}
	}
}

int main(int argc, char **argv)
{
	srandom(atoi(argv[1]));
	native_boot(1, 64);
	sharing_and_freeing();
	history();
	full();
	init_memory();
	many_modules();
	native_unload();
	puts("done");
	return 0;
}
