// SPDX-License-Identifier: GPL-2.0
/* tt recover: the trace in a dump of memory, as text. This needs neither root nor the module. */
#include <sys/stat.h>
#include <time.h>

#include "common/read/merge.h"
#include "output.h"
#include "print.h"
#include "recover/rings.h"
#include "verbs.h"

#define MAX_NOTE_PAGES	16384

/**
 * struct recovery - the recovery of one dump
 * @decoder: for its events
 * @dump: the dump
 * @atlas: its atlas
 * @schema: a copy of its schema
 * @copies: of its rings
 * @merge: the place among their events
 * @pages: copies of its notes
 * @page_count: entries in @pages
 * @has_crashed: a crash has ended the trace, and has counted the probes' hits
 * @gaps: why the trace may not be whole
 * @gap_count: entries in @gaps
 */
struct recovery {
	struct tt_decoder decoder;
	struct dump dump;
	struct atlas *atlas;
	struct tt_schema schema;
	struct copies copies;
	struct tt_merge *merge;
	struct tt_note_page *pages;
	size_t page_count;
	bool has_crashed;
	char **gaps;
	size_t gap_count;
};

static int print_pointer(const struct tt_decoder *decoder, char *buf, size_t size, const char *fmt,
			 u64 value)
{
	struct atlas *atlas = ((const struct recovery *)decoder)->atlas;

	return print_address(buf, size, fmt, value,
			     kallsyms_find(atlas, address_to_name(fmt, value)), atlas->anchor.errors);
}

static __printf(2, 3) void add_gap(struct recovery *r, const char *fmt, ...)
{
	APPEND(r->gaps, r->gap_count) = FORMATTED(fmt);
	note("the trace is incomplete: %s", r->gaps[r->gap_count - 1]);
}

/* Print the notes of @page, or only check them if @out is NULL. False if one makes no sense. */
static bool walk_notes(const struct recovery *r, const struct tt_note_page *page, FILE *out)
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
		if (note.kind == TT_RECORD_COST && !r->has_crashed)
			note.cost.hits = TT_UNCOUNTED;
		if (out)
			print_note(out, &note);
	}
	return true;
}

/* Returns false unless all were found. Damage may have closed the list into a circle. */
static bool copy_notes(struct recovery *r)
{
	const struct atlas *atlas = r->atlas;
	struct tt_note_page page = {};

	if (atlas->anchor.notes && !atlas_read(atlas, atlas->anchor.notes, &page.next, sizeof(page.next)))
		return false;
	while (page.next) {
		if (r->page_count == MAX_NOTE_PAGES || !dump_read(atlas->dump, page.next, &page, sizeof(page)) ||
		    !walk_notes(r, &page, NULL))
			return false;
		APPEND(r->pages, r->page_count) = page;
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

static void collect(struct recovery *r)
{
	const struct atlas *atlas = r->atlas;
	const struct tt_anchor *anchor = &atlas->anchor;
	bool has_schema = atlas_read(atlas, anchor->schema, &r->schema, sizeof(r->schema));
	const struct copies *c = &r->copies;
	struct tt_bounds *bounds;
	struct tt_event newest;

	memset(r->schema.end, 0, sizeof(r->schema.end));
	make_plain((char *)r->schema.syscalls, sizeof(r->schema.syscalls));
	r->decoder = (struct tt_decoder){ &r->schema, print_pointer };
	copies_make(&r->copies, atlas, &r->schema);
	bounds = &c->snapshot->bounds;
	atlas_read(atlas, anchor->since, &bounds->since, sizeof(bounds->since));
	atlas_read(atlas, anchor->until, &bounds->until, sizeof(bounds->until));
	atlas_read(atlas, anchor->missed, &bounds->missed, sizeof(bounds->missed));
	tt_snapshot_index(c->snapshot, false);

	r->merge = allocated(tt_merge_alloc(anchor->ncpus));
	tt_merge_rewind(r->merge, c->snapshot, true);
	tt_merge_aim(r->merge, true, TT_ALL_CPUS);
	r->has_crashed = bounds->until.ticks &&
			 (!tt_merge_peek(r->merge, &newest) || newest.word[0] <= bounds->until.ticks);

	if (!atlas->is_confirmed)
		add_gap(r, "the dump lacks the memory that would show that the trace is of its latest boot");
	if (atlas->is_cut)
		add_gap(r, "the list of where the rings are is damaged");
	if (c->miscounted_rings)
		add_gap(r, "the counters of %u ring%s are missing or damaged, so losses there are not counted",
			c->miscounted_rings, plural(c->miscounted_rings));
	if (c->missing_slots)
		add_gap(r, "the dump lacks %llu slot%s", c->missing_slots, plural(c->missing_slots));
	if (!has_schema && c->snapshot->counts.torn)
		add_gap(r, "the dump lacks some formats, whose events count as torn");
	if (!copy_notes(r))
		add_gap(r, "the dump lacks some notes, such as the names of tasks");
	if (has_had_probes(&r->schema) && !r->has_crashed)
		add_gap(r, "hits that probes have missed are counted only by a crash, and none ended this trace");
	if (!atlas->has_kernel)
		note("the kernel's symbols are not in the dump, so its functions show as addresses");
}

static void print_header(const struct recovery *r, FILE *out)
{
	const struct atlas *atlas = r->atlas;
	const struct tt_snapshot *snapshot = r->copies.snapshot;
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
	for (size_t i = 0; i < r->gap_count; i++)
		print_note(out, &(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { r->gaps[i] } });
}

static void print(void *recovery, FILE *out)
{
	struct recovery *r = recovery;
	u64 complete = r->copies.snapshot->complete;
	struct tt_event event;

	print_header(r, out);
	tt_merge_rewind(r->merge, r->copies.snapshot, false);
	tt_merge_aim(r->merge, false, TT_ALL_CPUS);
	for (; tt_merge_peek(r->merge, &event); tt_merge_step(r->merge)) {
		if (complete && event.word[0] >= complete) {
			fputs(TT_COMPLETE_LINE, out);
			complete = 0;
		}
		print_event(out, &r->decoder, &event);
	}
	for (size_t i = 0; i < r->page_count; i++)
		walk_notes(r, &r->pages[i], out);
}

static int save(struct recovery *r, struct output *output)
{
	time_t loaded = r->atlas->anchor.loaded / 1000000000;
	u64 shown = r->copies.snapshot->counts.shown;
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

	r.atlas = dump_open(&r.dump, paths, count) ? NULL : atlas_search(&r.dump, path);
	if (!r.atlas)
		return -1;
	collect(&r);
	if (r.gap_count && !r.copies.snapshot->counts.shown)
		return fail("no event could be saved from %s", path);
	return save(&r, output);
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
