// SPDX-License-Identifier: GPL-2.0
/* tt recover: the trace in a dump of memory, as text. This needs neither root nor the module. */
#include <sys/stat.h>
#include <time.h>

#include "common/read/merge.h"
#include "common/read/parts.h"
#include "output.h"
#include "print.h"
#include "recover/rings.h"
#include "verbs.h"

#define MAX_NOTE_PAGES	16384

/**
 * struct part - one part of the result; see common/read/parts.h
 * @snapshot: its events
 * @pages: copies of its notes
 * @page_count: entries in @pages
 * @has_crashed: a crash has ended it, and has counted the probes' hits
 * @gaps: why it may not be whole
 * @gap_count: entries in @gaps
 */
struct part {
	const struct tt_snapshot *snapshot;
	struct tt_note_page *pages;
	size_t page_count;
	bool has_crashed;
	char **gaps;
	size_t gap_count;
};

/**
 * struct recovery - the recovery of one dump
 * @decoder: for its events
 * @dump: the dump
 * @atlas: its atlas
 * @schema: a copy of its schema
 * @has_schema: all of it
 * @lacks_recordings: the atlas has some that could not be read
 * @copies: of each trace's rings; the main trace's are first
 * @merge: the place among a part's events
 * @parts: what is to be printed
 * @part_count: entries in @parts
 */
struct recovery {
	struct tt_decoder decoder;
	struct dump dump;
	struct atlas *atlas;
	struct tt_schema schema;
	bool has_schema;
	bool lacks_recordings;
	struct copies copies[TT_ALL_RINGS];
	struct tt_merge *merge;
	struct part parts[TT_ALL_RINGS];
	size_t part_count;
};

static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	struct atlas *atlas = ((const struct recovery *)decoder)->atlas;

	return print_address(buf, size, fmt, value,
			     kallsyms_find(atlas, address_to_name(fmt, value)), atlas->anchor.errors);
}

static __printf(2, 3) void add_gap(struct part *p, const char *fmt, ...)
{
	const char *name = p->snapshot->name;

	APPEND(p->gaps, p->gap_count) = FORMATTED(fmt);
	note("the trace%s%s is incomplete: %s", name ? " of " : "", name ?: "", p->gaps[p->gap_count - 1]);
}

/* Print the notes of @page, or only check them if @out is NULL. False if one makes no sense. */
static bool walk_notes(const struct part *p, const struct tt_note_page *page, FILE *out)
{
	const struct tt_record_head *head;
	struct tt_note note;

	for (size_t at = 0; at < page->size; at += head->size) {
		head = (const struct tt_record_head *)(page->records + at);
		if (page->size > sizeof(page->records) || page->size - at < sizeof(*head) ||
		    head->size < sizeof(*head) || head->size > page->size - at ||
		    head->size % sizeof(u64) || head->kind < TT_RECORD_RECORDING ||
		    head->kind > TT_RECORD_INCOMPLETE || !tt_note_unpack(&note, head, (const char *)(head + 1)))
			return false;
		if (note.kind == TT_RECORD_COST && !p->has_crashed)
			note.cost.hits = TT_UNCOUNTED;
		if (out)
			print_note(out, &note);
	}
	return true;
}

/* Returns false unless all were found. Damage may have closed the list into a circle. */
static bool copy_notes(struct part *p, const struct atlas *atlas, u64 first)
{
	struct tt_note_page page = {};

	if (first && !atlas_read(atlas, first, &page.next, sizeof(page.next)))
		return false;
	while (page.next) {
		if (p->page_count == MAX_NOTE_PAGES || !dump_read(atlas->dump, page.next, &page, sizeof(page)) ||
		    !walk_notes(p, &page, NULL))
			return false;
		APPEND(p->pages, p->page_count) = page;
	}
	return true;
}

/* The first entry for a probe is the marker's, and the room after it starts out as zeros. */
static bool has_had_probes(const struct tt_schema *schema)
{
	unsigned int type = TT_SCHEMA_FORMAT_BYTES / sizeof(u64);

	type += DIV_ROUND_UP(offsetof(struct tt_entry, text) + tt_schema_entry(schema, type)->len + 1,
			     sizeof(u64));
	return tt_schema_entry(schema, type)->flags;
}

static void copy_traces(struct recovery *r, struct tt_snapshot *snapshots[])
{
	const struct atlas *atlas = r->atlas;
	const struct tt_anchor *a = &atlas->anchor;
	struct tt_atlas_trace where = { a->cpus, a->bounds, a->since, a->until, a->missed, a->notes };
	size_t count = 1;

	copies_make(r->copies, atlas, &where, &r->schema);
	for (size_t i = atlas->map_count; i < atlas->node_count; i++) {
		if (atlas->nodes[i]->kind != TT_NODE_RECORDING)
			continue;
		if (count == TT_ALL_RINGS || !atlas_read(atlas, atlas->nodes[i]->start, &where, sizeof(where)) ||
		    !*where.name) {
			r->lacks_recordings = true;
			continue;
		}
		where.name[sizeof(where.name) - 1] = '\0';
		make_plain(where.name, sizeof(where.name));
		copies_make(&r->copies[count++], atlas, &where, &r->schema);
	}
	while (count--)
		snapshots[count] = r->copies[count].snapshot;
}

/* @c has the part's own rings, and @joined the main ones if it has those besides. */
static void check_part(struct recovery *r, struct part *p, const struct copies *c, const struct copies *joined)
{
	unsigned int miscounted = c->miscounted_rings + (joined ? joined->miscounted_rings : 0);
	u64 missing = c->missing_slots + (joined ? joined->missing_slots : 0);
	const struct tt_clocks *until = &p->snapshot->bounds.until;
	struct tt_event newest;

	tt_merge_rewind(r->merge, p->snapshot, true);
	tt_merge_aim(r->merge, true, TT_ALL_CPUS);
	p->has_crashed = until->ticks && (!tt_merge_peek(r->merge, &newest) || newest.word[0] <= until->ticks);

	if (!r->atlas->is_confirmed)
		add_gap(p, "the dump lacks the memory that would show that the trace is of its latest boot");
	if (r->atlas->is_cut)
		add_gap(p, "the list of where the rings are is damaged");
	if (r->lacks_recordings && p == r->parts)
		add_gap(p, "the dump lacks some of the recordings");
	if (miscounted)
		add_gap(p, "the counters of %u ring%s are missing or damaged, so losses there are not counted",
			miscounted, plural(miscounted));
	if (missing)
		add_gap(p, "the dump lacks %llu slot%s", missing, plural(missing));
	if (!r->has_schema && p->snapshot->counts.torn)
		add_gap(p, "the dump lacks some formats, whose events count as torn");
	if (!copy_notes(p, r->atlas, c->where.notes))
		add_gap(p, "the dump lacks some notes, such as the names of tasks");
	if (has_had_probes(&r->schema) && !p->has_crashed)
		add_gap(p, "hits that probes have missed are counted only by a crash, and none ended this trace");
}

static void collect(struct recovery *r)
{
	struct tt_snapshot *snapshots[TT_ALL_RINGS] = {};
	struct tt_parts parts;

	r->has_schema = atlas_read(r->atlas, r->atlas->anchor.schema, &r->schema, sizeof(r->schema));
	memset(r->schema.end, 0, sizeof(r->schema.end));
	make_plain((char *)r->schema.syscalls, sizeof(r->schema.syscalls));
	r->decoder = (struct tt_decoder){ &r->schema, print_pointer };
	r->merge = allocated(tt_merge_alloc(2 * r->atlas->anchor.ncpus));

	copy_traces(r, snapshots);
	tt_parts_index(&parts, snapshots);
	r->part_count = parts.count;
	for (size_t i = 0; i < parts.count; i++) {
		r->parts[i].snapshot = parts.snapshot[i];
		check_part(r, &r->parts[i], &r->copies[parts.from[i]], !i && parts.from[i] ? r->copies : NULL);
	}
	if (!r->atlas->has_kernel)
		note("the kernel's symbols are not in the dump, so its functions show as addresses");
}

static void print_header(const struct atlas *atlas, const struct part *p, FILE *out)
{
	const struct tt_snapshot *snapshot = p->snapshot;
	const struct tt_clocks clocks[] = { snapshot->bounds.since, snapshot->bounds.until };
	char boot[TT_BOOT_ID_SIZE] = "";
	struct new_utsname uts;
	struct tt_note note;

	atlas_read_image(atlas, atlas->anchor.uts, &uts, sizeof(uts));
	atlas_read(atlas, atlas->anchor.boot, boot, sizeof(boot) - 1);
	note = tt_machine_note(&uts, atlas->anchor.present_cpus, atlas->anchor.hz, boot);
	print_note(out, &note);
	for (size_t i = 0; i < ARRAY_SIZE(clocks); i++)
		if (clocks[i].ticks)
			print_note(out, &(struct tt_note){ TT_RECORD_CLOCKS, .clocks = clocks[i] });
	print_note(out, &(struct tt_note){ TT_RECORD_COUNTS, .counts = snapshot->counts });
	if (snapshot->name)
		print_note(out, &(struct tt_note){ TT_RECORD_RECORDING, .text = { snapshot->name } });
	for (size_t i = 0; i < p->gap_count; i++)
		print_note(out, &(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { p->gaps[i] } });
}

static void print_part(struct recovery *r, const struct part *p, FILE *out)
{
	u64 complete = p->snapshot->complete;
	struct tt_event event;

	print_header(r->atlas, p, out);
	tt_merge_rewind(r->merge, p->snapshot, false);
	tt_merge_aim(r->merge, false, TT_ALL_CPUS);
	for (; tt_merge_peek(r->merge, &event); tt_merge_step(r->merge)) {
		if (complete && event.word[0] >= complete) {
			fputs(TT_COMPLETE_LINE, out);
			complete = 0;
		}
		print_event(out, &r->decoder, &event);
	}
	for (size_t i = 0; i < p->page_count; i++)
		walk_notes(p, &p->pages[i], out);
}

static void print(void *recovery, FILE *out)
{
	struct recovery *r = recovery;

	for (size_t i = 0; i < r->part_count; i++)
		print_part(r, &r->parts[i], out);
}

static int save(struct recovery *r, struct output *output, u64 shown)
{
	time_t loaded = r->atlas->anchor.loaded / 1000000000;
	char date[32] = "";

	if (!output_print(output, print, r))
		return errno == EPIPE ? 0 : fail("cannot write to %s: %m", output->name);
	strftime(date, sizeof(date), "%F %T UTC", gmtime(&loaded));
	note("recovered %llu event%s from the module that was loaded on %s", shown, plural(shown), date);
	return 0;
}

static int recover(char * const *paths, size_t count, struct output *output)
{
	static struct recovery r;
	const char *path = count == 1 ? *paths : "the dump";
	u64 shown = 0;

	r.atlas = dump_open(&r.dump, paths, count) ? NULL : atlas_search(&r.dump, path);
	if (!r.atlas)
		return -1;
	collect(&r);
	for (size_t i = 0; i < r.part_count; i++)
		shown += r.parts[i].snapshot->counts.shown;
	if (r.parts->gap_count && !shown)
		return fail("no event could be saved from %s", path);
	return save(&r, output, shown);
}

int recover_main(const struct options *options)
{
	const char *path = options->output ?: "-";
	struct stat from, to;
	struct output output;
	int err;

	for (size_t i = 0; i < options->input_count; i++)
		if (!stat(options->inputs[i], &from) && !stat(path, &to) &&
		    from.st_dev == to.st_dev && from.st_ino == to.st_ino)
			return -fail("-o %s would replace the dump itself", path);
	err = output_open(&output, path) ?: recover(options->inputs, options->input_count, &output);
	output_close(&output);
	return -err;
}
