// SPDX-License-Identifier: GPL-2.0
/*
 * Noting in the schema which addresses modules have given up.
 *
 * An address in an event gets its name when the trace is read. By then its
 * module may be gone and another may be in its place, and the name would be wrong.
 */
#include <linux/module.h>
#include <linux/mutex.h>

#include "arch/writer.h"
#include "lib/compat.h"
#include "ring/schema.h"
#include "ring/unloaded.h"

#ifdef CONFIG_MODULES

static DEFINE_MUTEX(unloaded_mutex);
static unsigned int oldest;

/*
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

int tt_unloaded_init(void)
{
	return register_module_notifier(&module_notifier);
}

void tt_unloaded_exit(void)
{
	unregister_module_notifier(&module_notifier);
}
