// SPDX-License-Identifier: GPL-2.0
/* tt recover: the trace in a dump of memory, as text. This needs neither root nor the module. */
#include <string.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "output.h"
#include "output/decode/header.h"
#include "recover/rings.h"
#include "recover/search.h"
#include "verbs.h"

/**
 * struct recovery - the recovery of one dump
 * @harvest: its events
 * @schema: a copy of its schema
 * @since: the clocks at the trace's start; zeros if they are not known
 * @until: the same at a crash
 * @uts: the machine's names
 * @gaps: why the trace may not be whole, as lines for its header; or NULL
 */
struct recovery {
	struct harvest harvest;
	struct tt_schema schema;
	struct tt_clocks since;
	struct tt_clocks until;
	struct new_utsname uts;
	char *gaps;
};

/* A decoder's callback has no context. */
static struct find found;

/* For %pS, %ps and %pB. A return address can be just past the end of its caller. */
static char *name_address(char style, u64 address)
{
	const struct kallsym *symbol = kallsyms_find(&found.kallsyms, address - (style == 'B'));
	char *text;

	if (!symbol)
		return format("0x%llx", address);
	text = format("%s", symbol->name);
	if (style != 's')
		extend(&text, "+0x%llx/0x%llx", address - symbol->address, symbol->size);
	if (symbol->module)
		extend(&text, " [%s]", symbol->module);
	return text;
}

/* As the kernel would, except that only it could have hashed an address. */
static int print_pointer(char *buf, size_t size, const char *fmt, u64 value)
{
	const char *digits = fmt + strcspn(fmt, "123456789.p");
	int width = (strchr(fmt, '-') ? -1 : 1) * atoi(digits), len;
	char style = strchr(fmt, 'p')[1], *text;

	if (style && strchr("SsB", style))
		text = name_address(style, value);
	else if (style != 'e' || value < (u64)-TT_MAX_ERRNO)
		text = format("%016llx", value);
	else if (value >= (u64)-TT_ATLAS_ERRORS && *found.atlas->anchor.errors[~value])
		text = format("%.*s", TT_ATLAS_ERROR_SIZE, found.atlas->anchor.errors[~value]);
	else
		text = format("%lld", value);
	make_plain(text, strlen(text));
	len = snprintf(buf, size, "%*s", width, text);
	free(text);
	return len;
}

static __printf(2, 3) void add_gap(struct recovery *r, const char *fmt, ...)
{
	va_list args;
	char *text;

	va_start(args, fmt);
	text = vformat(fmt, args);
	va_end(args);
	note("the trace is incomplete: %s", text);
	extend(&r->gaps, "# incomplete: %s\n", text);
	free(text);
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
	const struct atlas *atlas = found.atlas;
	const struct tt_anchor *anchor = &atlas->anchor;
	struct harvest *h = &r->harvest;
	bool has_schema = atlas_read(atlas, anchor->schema, &r->schema, sizeof(r->schema));

	memset(r->schema.end, 0, sizeof(r->schema.end));
	make_plain((char *)r->schema.syscalls, sizeof(r->schema.syscalls));
	atlas_read_image(atlas, anchor->uts, &r->uts, sizeof(r->uts));
	atlas_read(atlas, anchor->since, &r->since, sizeof(r->since));
	atlas_read(atlas, anchor->until, &r->until, sizeof(r->until));
	atlas_read(atlas, anchor->missed, &h->counts.missed, sizeof(h->counts.missed));
	h->queue.decoder = (struct tt_decoder){ &r->schema, print_pointer };
	for (unsigned int cpu = 0; cpu < anchor->ncpus; cpu++)
		harvest_ring(h, atlas, cpu);

	if (!found.is_confirmed)
		add_gap(r, "the dump lacks the memory that would show that the trace is of its latest boot");
	if (atlas->is_cut)
		add_gap(r, "the list of where the rings are is damaged");
	if (h->miscounted_rings)
		add_gap(r, "the counters of %u ring%s are missing or damaged, so losses there are not counted",
			h->miscounted_rings, plural(h->miscounted_rings));
	if (h->missing_slots)
		add_gap(r, "the dump lacks %llu slot%s", h->missing_slots, plural(h->missing_slots));
	if (!has_schema && h->counts.torn)
		add_gap(r, "the dump lacks some formats, whose events count as torn");
	if (has_had_probes(&r->schema) && (!r->until.ticks || r->until.ticks < h->newest))
		add_gap(r, "hits that probes have missed are counted only by a crash, and none ended this trace");
	if (!found.kallsyms.has_kernel)
		note("the kernel's symbols are not in the dump, so its functions show as addresses");
}

static void print(struct recovery *r, FILE *out)
{
	const struct tt_anchor *anchor = &found.atlas->anchor;
	struct harvest *h = &r->harvest;
	char line[TT_HEADER_LINE_MAX];

	fwrite(line, 1, tt_rate_line(line, anchor->hz), out);
	fwrite(line, 1, tt_machine_line(line, &r->uts, anchor->present_cpus, anchor->hz, ""), out);
	if (r->since.ticks)
		fwrite(line, 1, tt_clocks_line(line, &r->since), out);
	if (r->until.ticks)
		fwrite(line, 1, tt_clocks_line(line, &r->until), out);
	fwrite(line, 1, tt_counts_line(line, &h->counts), out);
	fputs(r->gaps ?: "", out);

	h->queue.out = out;
	if (h->complete)
		queue_comment(&h->queue, QUEUE_CPUS - 1, h->complete - 1, TT_COMPLETE_LINE,
			      strlen(TT_COMPLETE_LINE));
	queue_print_rest(&h->queue);
}

static int save(struct recovery *r, struct output *output)
{
	FILE *out = output_write(output, "", 0) ? fdopen(dup(output->fd), "w") : NULL;
	time_t loaded = found.atlas->anchor.loaded / 1000000000;
	u64 shown = r->harvest.counts.shown;
	char date[32] = "";
	bool failed = !out;

	if (out) {
		print(r, out);
		failed = ferror(out) | fclose(out);
	}
	if (failed || !output_commit(output))
		return errno == EPIPE ? 0 : fail("cannot write to %s: %m", output->name);
	strftime(date, sizeof(date), "%F %T UTC", gmtime(&loaded));
	note("recovered %llu event%s from the module that was loaded on %s", shown, plural(shown), date);
	return 0;
}

static int recover(char * const *paths, size_t count, struct output *output)
{
	struct dump *dump = dump_open(paths, count);
	const char *path = count == 1 ? *paths : "the dump";
	int err = dump ? search_dump(dump, path, &found) : -1;

	if (!err) {
		struct recovery *r = allocated(calloc(1, sizeof(*r)));

		collect(r);
		if (r->gaps && !r->harvest.counts.shown)
			err = fail("no event could be saved from %s", path);
		else
			err = save(r, output);
		free(r->gaps);
		free(r);
	}
	find_free(&found);
	if (dump)
		dump_close(dump);
	return err;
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
