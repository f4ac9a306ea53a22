// SPDX-License-Identifier: GPL-2.0
/* tt save: copy what another tt's recording holds, while that goes on. */
#include "added/share.h"
#include "record/gaps.h"
#include "record/summary.h"
#include "verbs.h"

#define TRIES	3	/* against a recording that saves itself at the same moment */

static int open_copy(struct recording *recording, const char *name, struct text *text)
{
	for (int tries = TRIES; tries--;) {
		recording_close(recording);
		if (recording_open(recording) || recording_do(recording, TT_VISIT, 0, name) ||
		    recording_do(recording, TT_OPEN_TEXT, 0, NULL))
			return -1;
		text->notes = recording_ask(recording, TT_ASK_NOTES, &text->notes_size);
		if (text->notes || recording->refusal.code != ESTALE)
			break;
	}
	return text->notes ? 0 : -1;
}

static void append_bytes(char **to, size_t *size, const char *bytes, size_t len)
{
	*to = allocated(realloc(*to, *size + len));
	memcpy(*to + *size, bytes, len);
	*size += len;
}

/* The gaps that the recording will note only when it ends. A guest can add no note itself. */
static void add_gaps(struct text *text, struct saved *saved, char *gaps)
{
	char *gap;

	for (char *rest = gaps; (gap = next_line(&rest));) {
		char *line = format("# incomplete: %s\n", gap);

		if (!memmem(text->notes, text->notes_size, line, strlen(line))) {
			append_bytes(&text->notes, &text->notes_size, line, strlen(line));
			append_bytes(&saved->gaps, &saved->gaps_size, gap, strlen(gap) + 1);
		}
		free(line);
	}
	free(gaps);
}

static int copy(const char *name, struct recording *recording, struct output *output, bool is_alone)
{
	struct saved saved = { .name = output->name };
	struct report report = {};
	struct text text = { .counts = &report.whole.counts };
	int err = open_copy(recording, name, &text) ?: recording_report(recording, &report);
	char *gaps = NULL;

	if (!err)
		saved.gaps = recording_ask(recording, TT_ASK_GAPS, &saved.gaps_size);
	if (saved.gaps) {
		gaps_from_report(&gaps, &report, NULL);
		if ((is_alone || report.whole.added_by) &&
		    !share_fetch(name, &report.whole, &text.added, &gaps))
			extend(&gaps, LACKS_ADDED);
		add_gaps(&text, &saved, gaps);
	}
	err = saved.gaps ? save_trace(recording, &text, output) : -1;
	if (!err) {
		summarize_counts(&report, &saved);
		summarize_gaps(&saved);
	}
	report_free(&report);
	free(saved.gaps);
	free(text.notes);
	return err;
}

int save_main(const struct options *options)
{
	const char *why_alone = recording_do_without_module();
	struct recording recording = { .fd = -1 };
	struct output output;
	int err;

	if (why_alone && !share_exists(options->name))
		return -fail("none of your recordings is named %s, and the kernel's are out of reach, since %s",
			     options->name, why_alone);
	catch_signals();
	err = output_open(&output, options->output ?: DEFAULT_OUTPUT) ?:
	      copy(options->name, &recording, &output, why_alone);
	recording_close(&recording);
	output_close(&output);
	return err ? failure_status() : 0;
}
