// SPDX-License-Identifier: GPL-2.0
/*
 * A recording's trace as text, for tt to save. Unlike a read of /proc/timetrace, this one
 * empties nothing until tt says that the file is safe. tt asks for the notes apart.
 */
#include <linux/sched/signal.h>
#include <linux/uaccess.h>

#include "lib/boot.h"
#include "lib/error.h"
#include "output/dump.h"
#include "output/reader.h"
#include "proc/recording.h"
#include "read/share.h"
#include "ring/freeze.h"

static struct tt_reader *copy(struct tt_trace *trace)
{
	struct tt_snapshot *snapshot = tt_read_copy(trace);
	struct tt_reader *reader = tt_reader_open_on(trace, snapshot);

	if (snapshot && !reader)
		tt_read_uncopy(trace);
	return reader;
}

static struct tt_reader *hold(struct tt_recording *r)
{
	struct tt_reader *reader;
	struct tt_totals totals;

	/* A dump's read, which this would join, lacks what the main rings have got since. */
	if (r->trace != tt_main_trace && tt_dump_wait(r->trace))
		return NULL;
	tt_freeze_hold(r->trace->rings);
	reader = tt_reader_open(r->trace);
	if (!reader) {
		tt_read_leave(r->trace, false);
		return NULL;
	}
	tt_read_totals(r->trace, &totals);
	r->once_emptied.emptied = totals.emptyings + 1;
	r->once_emptied.emptied_events = totals.emptied_events + totals.offered - totals.dropped;
	return reader;
}

int tt_do_open_text(struct tt_recording *r, struct tt_request *request)
{
	if (r->text || r->role == TT_BYSTANDER)
		return tt_refuse(-EINVAL, "a recording chooses its trace, and then has one text open at most");
	tt_boot_learn();
	r->oldest_note = READ_ONCE(r->trace->notes.oldest);
	r->text = r->role == TT_GUEST ? copy(r->trace) : hold(r);
	return r->text ? 0 : fatal_signal_pending(current) ? -EINTR : -ENOMEM;
}

/* Each read gives whole lines. */
ssize_t tt_read_text(struct tt_recording *r, char __user *to, size_t count)
{
	struct tt_reader *reader = r->text;
	size_t len;

	lockdep_assert_held(&r->mutex);
	if (!reader || count < sizeof(reader->buf))
		return -EINVAL;
	len = tt_text_fill(reader->text, reader->buf, sizeof(reader->buf));
	return copy_to_user(to, reader->buf, len) ? -EFAULT : len;
}

void tt_close_text(struct tt_recording *r, bool saved)
{
	if (!r->text)
		return;
	tt_reader_free(r->text);
	r->text = NULL;
	if (r->role == TT_GUEST)
		tt_read_uncopy(r->trace);
	else
		tt_read_leave(r->trace, saved);
}

/* A trace that will be kept stays held, for the sake of its copy of the main rings. */
void tt_abandon_text(struct tt_recording *r)
{
	if (r->keeps)
		tt_reader_free(r->text);
	else
		tt_close_text(r, false);
	r->text = NULL;
}
