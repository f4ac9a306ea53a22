// SPDX-License-Identifier: GPL-2.0
/*
 * The rules of reading. A read lasts from the first reader or dump that opens
 * until the last hold on the freeze count is gone. All of them share one view,
 * and the last one empties the rings if somebody has seen all of it.
 */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched.h>
#include <linux/slab.h>

#include "probe/registry.h"
#include "read/share.h"
#include "ring/ring.h"

static bool keep_all;
module_param(keep_all, bool, 0644);
MODULE_PARM_DESC(keep_all, "Also show events from before the point where every CPU is complete");

/* Guards the two below, and every release of a hold. */
static DEFINE_MUTEX(read_mutex);
static struct tt_view *shared_view;
static bool read_to_end;

static void let_others_run(void)
{
	cond_resched();
}

static struct tt_view *take_view(bool trim)
{
	struct tt_view *view = tt_view_alloc(let_others_run);

	if (view) {
		tt_drain();
		tt_view_take(view, trim);
	}
	return view;
}

static const struct tt_view *join_read(void)
{
	const struct tt_view *view;

	mutex_lock(&read_mutex);
	if (!shared_view) {
		tt_read_started();
		shared_view = take_view(!READ_ONCE(keep_all));
	}
	view = shared_view;
	mutex_unlock(&read_mutex);
	return view;
}

/* Give up the last hold, first emptying the rings if that is wanted and allowed. */
static void end_read(bool empty)
{
	empty = empty && tt_may_empty();
	if (empty) {
		tt_view_empty(shared_view);
		tt_probes_emptied();
	}
	tt_release(empty);

	tt_view_free(shared_view);
	shared_view = NULL;
	read_to_end = false;
}

static void reader_free(struct tt_reader *reader)
{
	if (!reader)
		return;
	tt_text_free(reader->text);
	tt_view_free(reader->own_view);
	kvfree(reader);
}

static struct tt_reader *reader_alloc(const struct tt_view *view)
{
	struct tt_reader *reader = view ? kvmalloc(sizeof(*reader), GFP_KERNEL) : NULL;

	if (!reader)
		return NULL;
	reader->own_view = NULL;
	reader->text = tt_text_alloc();
	if (!reader->text) {
		reader_free(reader);
		return NULL;
	}
	tt_text_start(reader->text, view);
	return reader;
}

/*
 * The caller has taken a hold, and gives it up with tt_reader_close(), even if
 * this returns NULL for want of memory.
 */
struct tt_reader *tt_reader_open(void)
{
	return reader_alloc(join_read());
}

/* The same for an oops, whose CPU the others have outrun while it was reported. */
struct tt_reader *tt_reader_open_untrimmed(void)
{
	struct tt_view *view = take_view(false);
	struct tt_reader *reader = reader_alloc(view);

	if (reader)
		reader->own_view = view;
	else
		tt_view_free(view);
	return reader;
}

/* @finished: a user has seen the whole trace, so it need not be kept. */
void tt_reader_close(struct tt_reader *reader, bool finished)
{
	mutex_lock(&read_mutex);
	read_to_end |= finished;
	if (!tt_release_unless_last())
		end_read(read_to_end);
	mutex_unlock(&read_mutex);
	reader_free(reader);
}

/* Empty the rings unread: a read that ends as soon as it starts. */
int tt_clear(void)
{
	bool busy;

	mutex_lock(&read_mutex);
	tt_hold();
	if (!shared_view)
		tt_read_started();
	busy = tt_release_unless_last();
	if (!busy) {
		tt_drain();
		end_read(true);
	}
	mutex_unlock(&read_mutex);
	return busy ? -EBUSY : 0;
}

int tt_get_messages(char *buf, size_t size)
{
	const char *separator = "";
	struct tt_reader *reader;
	struct tt_text *text;
	size_t used = 0;

	if (!size)
		return 0;
	buf[0] = '\0';

	tt_hold();
	reader = tt_reader_open();
	text = reader ? reader->text : NULL;
	while (text && used < size - 1 && tt_merge_peek(text->merge, &text->event)) {
		tt_format_message(&text->event, reader->buf, TT_LINE_MAX);
		used += scnprintf(buf + used, min_t(size_t, size - used, INT_MAX), "%s%s",
				  separator, reader->buf);
		separator = "; ";
		tt_merge_step(text->merge);
		cond_resched();
	}
	tt_reader_close(reader, false);
	return text ? 0 : -ENOMEM;
}
EXPORT_SYMBOL_GPL(tt_get_messages);
