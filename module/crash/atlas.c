// SPDX-License-Identifier: GPL-2.0
/*
 * A dump can be taken between any two instructions. So a node is complete before
 * one store links it in, and is unlinked by one store before it is freed.
 * Recording never touches the atlas.
 */
#include <linux/elf.h>
#include <linux/io.h>
#include <linux/mm.h>
#include <linux/random.h>
#include <linux/slab.h>
#include <linux/utsname.h>
#include <linux/vmalloc.h>

#include "common/atlas.h"
#include "crash/atlas.h"
#include "crash/region.h"
#include "lib/boot.h"
#include "lib/compat.h"
#include "lib/modules.h"
#include "ring/schema.h"

static_assert(sizeof(struct tt_anchor) <= TT_ATLAS_ALIGN && sizeof(tt_boot) == TT_BOOT_ID_SIZE);

/* A node, with what only the module needs. */
struct entry {
	const void *owner;
	struct tt_node node;
};

static DEFINE_MUTEX(atlas_mutex);
static struct tt_anchor *anchor;

/* What the atlas has of each trace. Such a one is the owner of its nodes. */
static struct described {
	struct tt_atlas_trace where;
	struct tt_atlas_cpu *cpus;
	struct tt_bounds bounds;
} described[TT_ALL_RINGS];

#define described_of(trace)	(&described[(trace) - tt_traces])

/* The next boot of this machine puts its own per-CPU variables here, and so wipes this. */
static DEFINE_PER_CPU(u64, witness);

static struct tt_node *new_node(const void *owner, unsigned long npages)
{
	struct entry *entry = kzalloc(sizeof(*entry) + npages * sizeof(u64), GFP_KERNEL);

	if (!entry)
		return NULL;
	entry->owner = owner;
	return &entry->node;
}

static void link_node(struct tt_node *node)
{
	mutex_lock(&atlas_mutex);
	node->next = anchor->first_node;
	smp_wmb(); /* a dump that sees the link sees the node */
	WRITE_ONCE(anchor->first_node, virt_to_phys(node));
	mutex_unlock(&atlas_mutex);
}

/* Remove the nodes of @owner, or all if that is NULL. */
static void remove_entries(const void *owner)
{
	u64 *link = &anchor->first_node;

	mutex_lock(&atlas_mutex);
	while (*link) {
		struct entry *entry = container_of(phys_to_virt(*link), struct entry, node);

		if (owner && entry->owner != owner) {
			link = &entry->node.next;
			continue;
		}
		WRITE_ONCE(*link, entry->node.next);
		kfree(entry);
	}
	mutex_unlock(&atlas_mutex);
}

static u64 physical(const void *page)
{
	/* There may be no struct page for that. */
	if (tt_region.start && page >= tt_region.start && page < tt_region.start + tt_region.size)
		return tt_region.address + (page - tt_region.start);
	return virt_addr_valid(page) ? __pa(page) : PFN_PHYS(vmalloc_to_pfn(page));
}

static int add_map(const void *owner, const void *start, size_t size)
{
	const void *page = PTR_ALIGN_DOWN(start, PAGE_SIZE);

	while (page < start + size) {
		unsigned long npages = min_t(unsigned long, PFN_UP(start + size - page), TT_NODE_PAGES);
		struct tt_node *node = new_node(owner, npages);

		if (!node)
			return -ENOMEM;
		node->kind = TT_NODE_MAP;
		node->start = (unsigned long)page;
		for (; node->count < npages; page += PAGE_SIZE)
			node->page[node->count++] = physical(page);
		link_node(node);
	}
	return 0;
}

int tt_atlas_add_slots(const struct tt_ring_memory *memory)
{
	unsigned int cpu;
	int err = 0;

	for_each_possible_cpu(cpu)
		err = err ?: add_map(memory->of_cpu[cpu], memory->of_cpu[cpu],
				     memory->slots * sizeof(struct tt_slot));
	return err;
}

void tt_atlas_remove_slots(const struct tt_ring_memory *memory)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu)
		if (memory->of_cpu && memory->of_cpu[cpu])
			remove_entries(memory->of_cpu[cpu]);
}

static void note_slots(struct tt_trace *trace)
{
	struct tt_atlas_cpu *cpus = described_of(trace)->cpus;
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		cpus[cpu].slots = (unsigned long)tt_lane_ring(trace, cpu)->slots;
		cpus[cpu].size = tt_lane_ring(trace, cpu)->mask + 1;
	}
}

void tt_atlas_slots_changed(void)
{
	note_slots(tt_main_trace);
}

void tt_atlas_moved(struct tt_trace *trace)
{
	struct tt_bounds *bounds = &described_of(trace)->bounds;

	bounds->since = *tt_bounds_since(trace);
	bounds->until = (struct tt_clocks){};
	bounds->missed = 0;
	tt_for_each_lane(lane, trace)
		tt_bounds_start(trace, lane, &bounds->rings[lane]);
}

void tt_atlas_crashed(struct tt_trace *trace)
{
	tt_bounds_take_part(trace, &described_of(trace)->bounds);
	tt_notes_count(trace);
}

#if defined(CONFIG_MODULES) && defined(CONFIG_KALLSYMS)

static void add_module(const struct module *mod)
{
	const struct mod_kallsyms *symbols = &mod->core_kallsyms;
	const void *start = symbols->symtab, *end = symbols->typetab;
	struct tt_node *node;

	remove_entries(mod);
	node = add_map(mod, start, end - start) ? NULL : new_node(mod, 0);
	if (!node) {
		pr_warn("out of memory: a memory dump will not name the functions of %s\n", mod->name);
		return;
	}
	node->kind = TT_NODE_MODULE;
	node->start = (unsigned long)tt_module_text(mod);
	node->count = tt_module_text_size(mod);
	strscpy(node->module.name, mod->name, sizeof(node->module.name));
	node->module.symbols = (unsigned long)symbols->symtab;
	node->module.nsymbols = symbols->num_symtab;
	node->module.strings = (unsigned long)symbols->strtab;
	link_node(node);
}

static void add_loaded_modules(void)
{
	struct module *mod = NULL;

	rcu_read_lock_sched();
	while ((mod = tt_next_module(mod))) {
		if (!try_module_get(mod))
			continue;
		rcu_read_unlock_sched();
		add_module(mod);
		rcu_read_lock_sched();
		module_put(mod);
	}
	rcu_read_unlock_sched();
}

/* A module that was coming during the load, as timetrace itself was, is added once it is live. */
static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	if (state == MODULE_STATE_GOING)
		remove_entries(mod);
	else
		add_module(mod);
	return NOTIFY_DONE;
}

#else

static void add_loaded_modules(void)
{
}

static int on_module(struct notifier_block *nb, unsigned long state, void *mod)
{
	return NOTIFY_DONE;
}

#endif

static struct notifier_block module_notifier = { .notifier_call = on_module };

static void copy_vmcoreinfo(void)
{
#if defined(CONFIG_VMCORE_INFO) || defined(CONFIG_CRASH_CORE)
	const struct elf_note *note = phys_to_virt(paddr_vmcoreinfo_note());

	/* The kernel goes on without the note if it could not allocate it. */
	if (virt_addr_valid(note))
		memcpy(anchor->vmcoreinfo, (void *)(note + 1) + ALIGN(note->n_namesz, 4),
		       min_t(size_t, note->n_descsz, sizeof(anchor->vmcoreinfo) - 1));
#endif
}

/* Map @size bytes at @start, and put their address into *@field. */
static int publish(const void *owner, u64 *field, const void *start, size_t size)
{
	*field = (unsigned long)start;
	return add_map(owner, start, size);
}

static int publish_cpu(struct tt_trace *trace, unsigned int cpu)
{
	const struct tt_ring *ring = tt_lane_ring(trace, cpu);
	struct described *d = described_of(trace);
	struct tt_atlas_cpu *place = &d->cpus[cpu];

	/* A resizing finds the main rings' slots by their address. */
	return publish(d, &place->ring, ring, sizeof(*ring)) ?:
	       publish(d, &place->witness, &per_cpu(witness, cpu), sizeof(u64)) ?:
	       publish(trace == tt_main_trace ? ring->slots : d, &place->slots, ring->slots, ring->mask + 1);
}

static int describe(struct tt_trace *trace)
{
	struct described *d = described_of(trace);
	struct tt_atlas_trace *where = &d->where;
	unsigned int cpu;
	int err;

	BUILD_BUG_ON(offsetof(struct tt_bounds, since));
	d->cpus = kvcalloc(nr_cpu_ids, sizeof(*d->cpus), GFP_KERNEL);
	d->bounds.rings = kvcalloc(trace->nlanes, sizeof(*d->bounds.rings), GFP_KERNEL);
	if (!d->cpus || !d->bounds.rings)
		return -ENOMEM;
	where->until = (unsigned long)&d->bounds.until;
	where->missed = (unsigned long)&d->bounds.missed;
	where->is_named = trace->is_named;
	where->borrows = tt_trace_borrows(trace);
	strscpy(where->name, trace->name, sizeof(where->name));
	note_slots(trace);

	err = publish(d, &where->cpus, d->cpus, nr_cpu_ids * sizeof(*d->cpus)) ?:
	      publish(d, &where->bounds, d->bounds.rings, trace->nlanes * sizeof(*d->bounds.rings)) ?:
	      publish(d, &where->since, &d->bounds.since, sizeof(d->bounds)) ?:
	      publish(d, &where->notes, &trace->notes.first, sizeof(u64));
	for_each_possible_cpu(cpu)
		err = err ?: publish_cpu(trace, cpu);
	return err;
}

/* The recording's node is its newest, and so is the first to go. */
void tt_atlas_remove_trace(struct tt_trace *trace)
{
	struct described *d = described_of(trace);

	remove_entries(d);
	kvfree(d->bounds.rings);
	kvfree(d->cpus);
	*d = (struct described){};
}

int tt_atlas_add_trace(struct tt_trace *trace)
{
	struct described *d = described_of(trace);
	struct tt_node *node = describe(trace) || add_map(d, &d->where, sizeof(d->where)) ? NULL : new_node(d, 0);

	if (!node) {
		tt_atlas_remove_trace(trace);
		return -ENOMEM;
	}
	node->kind = TT_NODE_RECORDING;
	node->start = (unsigned long)&d->where;
	link_node(node);
	return 0;
}

static int fill_anchor(void)
{
	const struct tt_atlas_trace *main = &described->where;
	unsigned int cpu;

	anchor->self = virt_to_phys(anchor);
	anchor->version = TT_ATLAS_VERSION;
	anchor->nonce = get_random_u64() | 1;
	anchor->loaded = ktime_get_real_ns();
	anchor->page_size = PAGE_SIZE;
	anchor->uts = (unsigned long)init_utsname();
	anchor->image_offset = anchor->uts - __pa_symbol(init_utsname());
	anchor->hz = tt_clock_hz;
	anchor->present_cpus = num_present_cpus();
	anchor->ncpus = nr_cpu_ids;
	for (long i = 0; i < TT_ERROR_NAMES; i++)
		snprintf(anchor->errors[i], TT_ERROR_NAME_SIZE, "%pe", ERR_PTR(~i));
	copy_vmcoreinfo();
	for_each_possible_cpu(cpu)
		per_cpu(witness, cpu) = anchor->nonce;

	anchor->cpus = main->cpus;
	anchor->bounds = main->bounds;
	anchor->since = main->since;
	anchor->until = main->until;
	anchor->missed = main->missed;
	anchor->notes = main->notes;
	return publish(anchor, &anchor->boot, tt_boot, sizeof(tt_boot)) ?:
	       publish(anchor, &anchor->schema, tt_schema, sizeof(*tt_schema));
}

static void free_atlas(void)
{
	if (!anchor)
		return;
	memzero_explicit(anchor->magic, sizeof(anchor->magic));
	tt_for_each_trace(trace)
		tt_atlas_remove_trace(trace);
	remove_entries(NULL);
	free_pages((unsigned long)anchor, get_order(TT_ATLAS_ALIGN));
}

int tt_atlas_init(void)
{
	int err;

	anchor = (void *)__get_free_pages(GFP_KERNEL | __GFP_ZERO, get_order(TT_ATLAS_ALIGN));
	err = anchor ? describe(tt_main_trace) ?: fill_anchor() : -ENOMEM;
	err = err ?: register_module_notifier(&module_notifier);
	if (err) {
		free_atlas();
		return err;
	}

	add_loaded_modules();
	tt_atlas_moved(tt_main_trace);
	smp_wmb(); /* a dump that sees the magic sees the rest */
	memcpy(anchor->magic, TT_ATLAS_MAGIC, sizeof(anchor->magic));
	return 0;
}

void tt_atlas_exit(void)
{
	unregister_module_notifier(&module_notifier);
	free_atlas();
}
