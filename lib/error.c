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

static DEFINE_MUTEX(error_mutex);

/**
 * struct reason - why a task was last refused
 * @pid: that task, until it has read the reason; then 0
 * @born: its start time, since pids are used again
 * @text: the reason
 */
static struct reason {
	pid_t pid;
	u64 born;
	char text[768];
} reasons[32];

static struct reason *latest;

static struct reason *own_reason(void)
{
	for (struct reason *r = reasons; r < reasons + ARRAY_SIZE(reasons); r++)
		if (r->pid == current->pid && r->born == current->start_time)
			return r;
	return NULL;
}

int tt_refuse(int err, const char *fmt, ...)
{
	static unsigned int next;
	va_list args;

	mutex_lock(&error_mutex);
	latest = own_reason() ?: &reasons[next++ % ARRAY_SIZE(reasons)];
	latest->pid = current->pid;
	latest->born = current->start_time;
	va_start(args, fmt);
	vsnprintf(latest->text, sizeof(latest->text), fmt, args);
	va_end(args);

	/* The reason may quote the user, and must stay one line. */
	for (char *c = latest->text; *c; c++) {
		if (isascii(*c) && iscntrl(*c))
			*c = *c == '\t' ? ' ' : '?';
	}
	pr_warn("%s\n", latest->text);
	mutex_unlock(&error_mutex);
	return err;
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
