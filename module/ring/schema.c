// SPDX-License-Identifier: GPL-2.0
/*
 * Adding entries to the schema, and taking them out.
 *
 * An event names its entry by a number, not a pointer. That leaves room in a
 * slot for @seq, and the trace stays readable, even in a panic, when the module
 * that had the format or the probe that made the hit is gone.
 *
 * Equal entries are shared, so reloading a client or adding a probe again takes
 * no more room. The two kinds differ only in how long they live:
 *
 * - A format is added when its call site first records, which can be in any
 *   context. So formats are added without a lock, and are never removed.
 * - A probe's entry is added by a task. It stays while a probe has it, and
 *   after that until every trace that may have its hits has been emptied.
 */
#include <linux/bitmap.h>
#include <linux/jhash.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "lib/compat.h"
#include "ring/ring.h"
#include "ring/schema.h"

#define BUCKETS		2048
#define FORMAT_WORDS	(TT_SCHEMA_FORMAT_BYTES / sizeof(u64))
#define PROBE_WORDS	(TT_SCHEMA_PROBE_BYTES / sizeof(u64))

/* In an entry's @users, a bit for each set of rings: its trace may have hits of a removed probe. */
#define IN_TRACE(rings)	BIT(31 - ((rings) - tt_all_rings))
#define IN_ANY_TRACE	GENMASK(31, 32 - TT_ALL_RINGS)

struct tt_schema *tt_schema;

static atomic_t next_format = ATOMIC_INIT(TT_TYPE_SCHEMA);
static u32 format_buckets[BUCKETS];
static unsigned int format_words = FORMAT_WORDS, probe_words = PROBE_WORDS;
static void (*watcher)(unsigned int type);

static DEFINE_MUTEX(probes_mutex);	/* guards the rest */
static DECLARE_BITMAP(probe_words_taken, PROBE_WORDS);
static u32 probe_buckets[BUCKETS];
static u32 to_prune;			/* the IN_TRACE() bits that any entry has */

static struct tt_entry *entry_of(unsigned int type)
{
	return (struct tt_entry *)&tt_schema->word[type];
}

static unsigned int words_of(const struct tt_entry *entry)
{
	return DIV_ROUND_UP(offsetof(struct tt_entry, text) + entry->len + 1, sizeof(u64));
}

static u32 *bucket_of(u32 *buckets, const struct tt_entry *entry, const char *text)
{
	return &buckets[jhash(text, entry->len, 0) % BUCKETS];
}

/* The type of the entry that equals @entry with @text, or 0. */
static unsigned int find(const u32 *bucket, const struct tt_entry *entry, const char *text)
{
	u32 type = smp_load_acquire(bucket); /* D: pairs with insert() */

	for (; type; type = entry_of(type)->next) {
		const struct tt_entry *old = entry_of(type);

		if (old->len == entry->len && old->flags == entry->flags &&
		    old->nargs == entry->nargs && old->signs == entry->signs &&
		    !memcmp(old->text, text, entry->len))
			break;
	}
	return type;
}

static void insert(u32 *bucket, unsigned int type, const struct tt_entry *entry, const char *text)
{
	struct tt_entry *new = entry_of(type);

	*new = *entry;
	memcpy(new->text, text, entry->len);
	new->text[entry->len] = '\0';
	do {
		new->next = READ_ONCE(*bucket);
	} while (cmpxchg(bucket, new->next, type) != new->next); /* D: pairs with find() */
	if (READ_ONCE(watcher))
		watcher(type);
}

/*
 * Returns the type for a format, or 0 if there is no room. Safe in any context.
 * Callers that race may add the same format twice, which only wastes room.
 */
unsigned int tt_schema_add_format(const struct tt_entry *entry, const char *text)
{
	u32 *bucket = bucket_of(format_buckets, entry, text);
	int type = find(bucket, entry, text), words = words_of(entry);

	if (type)
		return type;

	type = atomic_read(&next_format);
	do {
		if (type + words > format_words)
			return 0;
	} while (!atomic_try_cmpxchg(&next_format, &type, type + words));
	insert(bucket, type, entry, text);
	return type;
}

size_t tt_schema_format_bytes(void)
{
	return atomic_read(&next_format) * sizeof(u64);
}

/* Returns the type for a probe's hits, or 0 if there is no room. */
unsigned int tt_schema_get_probe(const struct tt_entry *entry, const char *text)
{
	u32 *bucket = bucket_of(probe_buckets, entry, text);
	unsigned int type, words = words_of(entry);

	mutex_lock(&probes_mutex);
	type = find(bucket, entry, text);
	if (!type) {
		size_t at = bitmap_find_next_zero_area(probe_words_taken, probe_words, 0, words, 0);

		if (at >= probe_words)
			goto unlock;
		bitmap_set(probe_words_taken, at, words);
		type = FORMAT_WORDS + at;
		insert(bucket, type, entry, text);
	}
	entry_of(type)->users++;
unlock:
	mutex_unlock(&probes_mutex);
	return type;
}

/* Free the entries of a bucket that have no users, once the bits of @ignored are cleared. */
static void free_unused(u32 *link, u32 ignored)
{
	lockdep_assert_held(&probes_mutex);
	while (*link) {
		struct tt_entry *entry = entry_of(*link);

		/* A recording that a tt_freeze() ends gets what the main trace has, however old. */
		if (!(entry->users & ~ignored & IN_TRACE(tt_main_rings)))
			entry->users &= ~ignored;
		to_prune |= entry->users & IN_ANY_TRACE;
		if (entry->users) {
			link = &entry->next;
			continue;
		}
		bitmap_clear(probe_words_taken, *link - FORMAT_WORDS, words_of(entry));
		*link = entry->next;
	}
}

/* A probe will record no more. @hit has its hits, or is NULL if it had none. */
void tt_schema_put_probe(unsigned int type, const struct tt_rings *hit)
{
	/* Every recording has a share in the main rings. */
	u32 traces = !hit ? 0 : hit == tt_main_rings ? IN_ANY_TRACE : IN_TRACE(hit);
	struct tt_entry *entry = entry_of(type);

	mutex_lock(&probes_mutex);
	entry->users = (entry->users - 1) | traces;
	free_unused(bucket_of(probe_buckets, entry, entry->text), 0);
	mutex_unlock(&probes_mutex);
}

/* The trace of @rings is gone, or is empty and still frozen. So it needs no removed probe's entry. */
void tt_schema_prune(const struct tt_rings *rings)
{
	u32 traces = IN_TRACE(rings);

	tt_for_each_recordings_rings(other)
		if (!READ_ONCE(other->slots))
			traces |= IN_TRACE(other);
	mutex_lock(&probes_mutex);
	if (to_prune & traces) {
		to_prune = 0;
		for (unsigned int i = 0; i < BUCKETS; i++)
			free_unused(&probe_buckets[i], traces);
	}
	mutex_unlock(&probes_mutex);
}

void tt_schema_limit(size_t format_bytes, size_t probe_bytes)
{
	format_words = format_bytes / sizeof(u64);
	probe_words = probe_bytes / sizeof(u64);
}

static void show_watcher(const u32 *buckets)
{
	for (const u32 *bucket = buckets; bucket < buckets + BUCKETS; bucket++)
		for (u32 type = smp_load_acquire(bucket); type; type = entry_of(type)->next) /* D */
			watcher(type);
}

void tt_schema_watch(void (*function)(unsigned int type))
{
	mutex_lock(&probes_mutex);
	WRITE_ONCE(watcher, function);
	smp_mb(); /* pairs with insert()'s cmpxchg(): it sees the watcher, or this sees its entry */
	show_watcher(format_buckets);
	show_watcher(probe_buckets);
	mutex_unlock(&probes_mutex);
}

#ifdef CONFIG_MODULES

static DEFINE_MUTEX(unloaded_mutex);
static unsigned int oldest;

/*
 * An address in an event gets its name when the trace is read. By then its
 * module may be gone and another may be in its place, and the name would be wrong.
 * So the schema has a table of the addresses that modules have given up.
 *
 * Once the table is full, the oldest range is merged into the next oldest. That
 * costs some old events their names, but never gives one a wrong name.
 */
static void note_unloaded(const void *start, size_t size)
{
	struct tt_unloaded *range = &tt_schema->unloaded[oldest], *next;

	lockdep_assert_held(&unloaded_mutex);
	if (!size)
		return;
	oldest = (oldest + 1) % TT_SCHEMA_UNLOADED;
	next = &tt_schema->unloaded[oldest];
	if (range->end) {
		next->start = min(next->start, range->start);
		next->end = max(next->end, range->end);
	}
	*range = (struct tt_unloaded){ (u64)start, (u64)start + size, tt_arch_counter() };
}

static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	mutex_lock(&unloaded_mutex);
	/* A module whose init function has failed is going with its init memory. */
	if (state == MODULE_STATE_LIVE || state == MODULE_STATE_GOING)
		tt_for_module_memory(mod, true, note_unloaded);
	if (state == MODULE_STATE_GOING)
		tt_for_module_memory(mod, false, note_unloaded);
	mutex_unlock(&unloaded_mutex);
	return NOTIFY_DONE;
}

#else
#define on_module NULL
#endif

static struct notifier_block module_notifier = { .notifier_call = on_module };

int tt_schema_init(void)
{
	tt_schema = kvzalloc(sizeof(*tt_schema), GFP_KERNEL | __GFP_NOWARN);
	return tt_schema ? register_module_notifier(&module_notifier) : -ENOMEM;
}

void tt_schema_exit(void)
{
	unregister_module_notifier(&module_notifier);
	kvfree(tt_schema);
}
