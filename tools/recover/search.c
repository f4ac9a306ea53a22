// SPDX-License-Identifier: GPL-2.0
/*
 * An unload wipes its anchor, but a warm reboot may leave one behind, with its
 * rings and even its whole kernel. So all of memory is searched, and each anchor
 * must agree with whatever the dump knows of the kernel that was running.
 */
#include "recover/atlas.h"

#define PROGRESS_EVERY	4096	/* looks, each of which stands for TT_ATLAS_ALIGN bytes */

/* Returns false if a witness has been overwritten. */
static bool ask_witnesses(struct atlas *atlas)
{
	for (unsigned int cpu = 0; cpu < atlas->anchor.ncpus; cpu++) {
		struct tt_atlas_cpu place;
		u64 witness;

		if (!atlas_read_cpu(atlas, atlas->anchor.cpus, cpu, &place) || !place.witness ||
		    !atlas_read(atlas, place.witness, &witness, sizeof(witness)))
			continue;
		if (witness != atlas->anchor.nonce)
			return false;
		atlas->is_confirmed = true;
	}
	return true;
}

/* KASLR puts each boot's code elsewhere. A CPU in user space, or in firmware, tells nothing. */
static bool cpus_run_other_code(const struct atlas *atlas)
{
	bool in_a_kernel = false;
	u64 address;

	for (unsigned int n = 0; dump_program_counter(atlas->dump, n, &address); n++) {
		const struct kallsym *symbol = kallsyms_find(atlas, address);

		if (symbol && symbol->is_code)
			return false;
		in_a_kernel |= address >> 63;
	}
	return in_a_kernel && atlas->has_kernel;
}

/* Why @atlas is from an earlier boot, or NULL. A crash only appends to the kernel's note. */
static const char *why_stale(struct atlas *atlas)
{
	const char *note = atlas->dump->vmcoreinfo;

	if (note && !starts_with(note, atlas->anchor.vmcoreinfo))
		return "the dump's VMCOREINFO is of another boot";
	if (!ask_witnesses(atlas))
		return "their per-CPU memory has been reused";
	kallsyms_load(atlas);
	return !note && cpus_run_other_code(atlas) ? "no CPU is running their kernel's code" : NULL;
}

/* Have the anchor at @address, if there is one, replace *@best. Or else set *@trouble. */
static void consider(struct dump *dump, u64 address, struct atlas **best, char **trouble)
{
	struct { char magic[16]; u64 self, version; } head;
	struct atlas *atlas = NULL;
	const char *stale;
	char *why = NULL;

	if (!dump_read(dump, address, &head, sizeof(head)) ||
	    memcmp(head.magic, TT_ATLAS_MAGIC, sizeof(head.magic)))
		return;
	if (head.self != address && head.self != __builtin_bswap64(address))
		return;

	if (head.self != address)
		why = "a trace in the other byte order, which tt reads only on a machine of that order";
	else if (!head.version || head.version > TT_ATLAS_VERSION)
		why = draft("a trace with an atlas of version %llu, which needs a newer tt than this one",
			    head.version);
	else
		atlas = atlas_load(dump, address);
	stale = atlas ? why_stale(atlas) : NULL;
	if (stale)
		why = draft("only rings that an earlier boot has left behind: %s", stale);
	else if (!why && !atlas)
		why = "a trace whose atlas is damaged beyond use";

	*trouble = why ?: *trouble;
	if (!why && (!*best || atlas->anchor.loaded > (*best)->anchor.loaded)) {
		atlas_free(*best);
		*best = atlas;
	} else {
		atlas_free(atlas);
	}
}

struct atlas *atlas_search(struct dump *dump, const char *name)
{
	u64 end = dump->end, address = dump_next(dump, 0);
	struct atlas *atlas = NULL;
	char *trouble = NULL;

	for (u64 looks = 1; address < end; looks++) {
		u64 after = (address / TT_ATLAS_ALIGN + 1) * TT_ATLAS_ALIGN;

		if (!(address % TT_ATLAS_ALIGN))
			consider(dump, address, &atlas, &trouble);
		if (!(looks % PROGRESS_EVERY))
			progress("searching %s: %.0f%%", name, 100.0 * address / end);
		address = after > address ? dump_next(dump, after) : end;
	}
	progress_end();

	if (dump->damage)
		note("%s is %s", name, dump->damage);
	if (!atlas && trouble)
		fail("%s has %s", name, trouble);
	else if (!atlas)
		fail("%s has no trace: %s", name, dump->damage ?
		     "it may have been in the part that is lost" :
		     "none of its pages has the module's mark. Was timetrace loaded, and does the dump keep the kernel's memory?");
	return atlas;
}
