// SPDX-License-Identifier: GPL-2.0
/*
 * The reasons for refusals, which a failed write() cannot carry to its caller.
 * A task that was refused finds its own reason in its next read of the status,
 * whatever others have done meanwhile. Any other read shows the latest reason.
 */
#include <linux/ctype.h>
#include <linux/mutex.h>
#include <linux/printk.h>
#include <linux/sched.h>
#include <linux/seq_file.h>

#include "lib/error.h"

#define QUOTED_LEN	200	/* of a refused line */

static DEFINE_MUTEX(error_mutex);

/**
 * struct reason - why a task was last refused
 * @pid: that task, until it has read the reason; then 0
 * @born: its start time, since pids are used again
 * @column: where in a line the fault is, or 0
 * @from: where the reason proper starts in @text
 * @len: its length
 * @text: the reason, as the log and the status show it
 */
static struct reason {
	pid_t pid;
	u64 born;
	unsigned int column;
	int from;
	int len;
	char text[768];
} reasons[32];

static struct reason *latest;

static struct reason *own_reason(void)
{
	lockdep_assert_held(&error_mutex);
	for (struct reason *r = reasons; r < reasons + ARRAY_SIZE(reasons); r++)
		if (r->pid == current->pid && r->born == current->start_time)
			return r;
	return NULL;
}

static struct reason *new_reason(void)
{
	static unsigned int next;

	lockdep_assert_held(&error_mutex);
	latest = own_reason() ?: &reasons[next++ % ARRAY_SIZE(reasons)];
	*latest = (struct reason){ current->pid, current->start_time, .len = sizeof(latest->text) };
	return latest;
}

/* The reason may quote the user, and must stay one line. */
static void publish(struct reason *reason)
{
	for (char *c = reason->text; *c; c++) {
		if (isascii(*c) && iscntrl(*c))
			*c = *c == '\t' ? ' ' : '?';
	}
	pr_warn("%s\n", reason->text);
}

int tt_refuse(int err, const char *fmt, ...)
{
	struct reason *r;
	va_list args;

	mutex_lock(&error_mutex);
	r = new_reason();
	va_start(args, fmt);
	vsnprintf(r->text, sizeof(r->text), fmt, args);
	va_end(args);
	publish(r);
	mutex_unlock(&error_mutex);
	return err;
}

int tt_refuse_line(int err, const char *line, unsigned int column, const char *why)
{
	struct reason *r;

	mutex_lock(&error_mutex);
	r = new_reason();
	r->column = column;
	r->from = sprintf(r->text, "column %u: ", column);
	r->len = strlen(why);
	snprintf(r->text + r->from, sizeof(r->text) - r->from, "%s, in: %.*s%s", why, QUOTED_LEN, line,
		 strlen(line) > QUOTED_LEN ? "..." : "");
	publish(r);
	mutex_unlock(&error_mutex);
	return err;
}

unsigned int tt_copy_refusal(char *why, size_t size)
{
	const struct reason *own;
	unsigned int column = 0;

	mutex_lock(&error_mutex);
	own = own_reason();
	if (own) {
		snprintf(why, size, "%.*s", own->len, own->text + own->from);
		column = own->column;
	}
	mutex_unlock(&error_mutex);
	return column;
}

bool tt_was_refused(void)
{
	bool refused;

	mutex_lock(&error_mutex);
	refused = own_reason();
	mutex_unlock(&error_mutex);
	return refused;
}

void tt_forget_refusal(void)
{
	struct reason *own;

	mutex_lock(&error_mutex);
	own = own_reason();
	if (own)
		own->pid = 0;
	mutex_unlock(&error_mutex);
}

void tt_show_last_error(struct seq_file *m)
{
	const struct reason *reason;

	mutex_lock(&error_mutex);
	reason = own_reason() ?: latest;
	seq_printf(m, "last_error: %s\n", reason ? reason->text : "none");
	mutex_unlock(&error_mutex);
	tt_forget_refusal();
}
