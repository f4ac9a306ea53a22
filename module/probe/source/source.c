// SPDX-License-Identifier: GPL-2.0
#include <linux/mm.h>
#include <linux/slab.h>

#include "common/parse/def.h"
#include "lib/compat.h"
#include "probe/source/source.h"

#define AREA_OVERHEAD	256	/* the kernel's records of a vmalloc(), less those of its pages */

/* The cheapest first. Kbuild says which this kernel can have. */
const struct tt_source * const tt_sources[TT_MAX_SOURCES + 1] = {
#ifdef TT_HAS_ENTRY_SOURCE
	&tt_entry_source,
#endif
#ifdef TT_HAS_HOOK
	&tt_under_source,
#endif
#ifdef TT_HAS_TRAMPOLINE
	&tt_wrap_source,
#endif
#ifdef TT_HAS_RETURN_SOURCE
	&tt_return_source,
#endif
#ifdef CONFIG_KPROBES
	&tt_kprobe_source,
#endif
#ifdef CONFIG_TRACEPOINTS
	&tt_tracepoint_source,
#endif
#ifdef CONFIG_UPROBES
	&tt_uprobe_source,
#endif
	NULL
};

const char *tt_why_no_source(const struct tt_def *def)
{
	if (def->kind == TT_KIND_PROGRAM)
		return "probes on programs need a kernel built with CONFIG_UPROBE_EVENTS";
	return def->kind == TT_KIND_CODE ? TT_NEEDS_KPROBES :
	       "tracepoints need a kernel built with CONFIG_TRACEPOINTS";
}

/* From 6.7 on, every possible CPU gets its share of the objects, and a ring with room for all. */
size_t tt_return_pool_weight(unsigned int calls, size_t size)
{
	unsigned int cpus = num_possible_cpus();
	size_t area;

	if (!__is_defined(TT_HAS_OBJPOOL))
		return calls * kmalloc_size_roundup(size);
	area = PAGE_ALIGN(L1_CACHE_BYTES + roundup_pow_of_two(calls) * sizeof(void *) +
			  DIV_ROUND_UP(calls, cpus) * size);
	return cpus * (area + area / PAGE_SIZE * 2 * sizeof(void *) + AREA_OVERHEAD);
}

static void pause_all(bool paused)
{
	tt_for_each_source(source)
		if (source->pause)
			source->pause(paused);
}

/* Suspend to RAM, hibernation and a kexec that comes back all happen between these two. */
static int on_suspend(TT_SYSCORE_PARAMETER)
{
	pause_all(true);
	return 0;
}

static void on_resume(TT_SYSCORE_PARAMETER)
{
	pause_all(false);
}

TT_DEFINE_SYSCORE(syscore, .suspend = on_suspend, .resume = on_resume);

static void exit_before(const struct tt_source *end)
{
	tt_for_each_source(source) {
		if (source == end)
			break;
		if (source->exit)
			source->exit();
	}
}

int tt_sources_init(void)
{
	tt_for_each_source(source) {
		int err = source->init ? source->init() : 0;

		if (err) {
			exit_before(source);
			return err;
		}
	}
	register_syscore(&syscore);
	return 0;
}

void tt_sources_exit(void)
{
	unregister_syscore(&syscore);
	exit_before(NULL);
}
