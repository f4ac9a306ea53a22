// SPDX-License-Identifier: GPL-2.0
/*
 * Only tt knows a recording's gaps, its costs and the names of its tasks. When it
 * cannot save the trace, it leaves those lines here for whoever reads the trace next.
 */
#include <linux/mutex.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/xarray.h>

#include "lib/budget.h"
#include "lib/error.h"
#include "proc/notes.h"
#include "read/share.h"

#define OVERHEAD	32	/* of a line, beside twice its length for the allocator's rounding */

static DEFINE_MUTEX(notes_mutex);	/* guards the rest */
static DEFINE_XARRAY(lines);
static unsigned int count;
static size_t weight;
static u64 emptyings;			/* of the rings, before the trace that they are about */

static void forget(void)
{
	while (count)
		kfree(xa_erase(&lines, --count));
	tt_budget_give(weight);
	weight = 0;
}

/* This also drops the notes of a trace that is gone. */
static void lock_notes(void)
{
	struct tt_totals totals;

	mutex_lock(&notes_mutex);
	tt_read_totals(&totals);
	if (emptyings != totals.emptyings)
		forget();
	emptyings = totals.emptyings;
}

int tt_notes_add(const char *text)
{
	size_t bytes = 2 * strlen(text) + OVERHEAD;
	struct tt_shortage shortage;
	char *line;
	int err;

	if (tt_budget_take(bytes, 0, &shortage))
		return tt_refuse(-ENOMEM, "a note needs %s", shortage.text);
	line = kasprintf(GFP_KERNEL, "# %s\n", text);

	lock_notes();
	weight += bytes;
	err = line ? xa_insert(&lines, count, line, GFP_KERNEL) : -ENOMEM;
	count += !err;
	mutex_unlock(&notes_mutex);
	if (!err)
		return 0;
	kfree(line);
	return tt_refuse(err, "out of memory");
}

void tt_notes_forget(void)
{
	mutex_lock(&notes_mutex);
	forget();
	mutex_unlock(&notes_mutex);
}

size_t tt_notes_fill(unsigned int *next, char *buf, size_t size)
{
	const char *line;
	size_t len = 0;

	lock_notes();
	for (; (line = xa_load(&lines, *next)) && strlen(line) < size - len; ++*next)
		len += strscpy(buf + len, line, size - len);
	mutex_unlock(&notes_mutex);
	return len;
}

void tt_notes_show(struct seq_file *m)
{
	lock_notes();
	for (unsigned int i = 0; i < count; i++)
		seq_puts(m, xa_load(&lines, i));
	mutex_unlock(&notes_mutex);
}
