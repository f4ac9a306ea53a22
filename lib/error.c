// SPDX-License-Identifier: GPL-2.0
/* The reason for the latest refusal, which a failed write() cannot carry to its caller. */
#include <linux/ctype.h>
#include <linux/mutex.h>
#include <linux/printk.h>
#include <linux/seq_file.h>

#include "lib/error.h"

static DEFINE_MUTEX(error_mutex);
static char last_error[768] = "none";

int tt_refuse(int err, const char *fmt, ...)
{
	va_list args;
	char *c;

	mutex_lock(&error_mutex);
	va_start(args, fmt);
	vsnprintf(last_error, sizeof(last_error), fmt, args);
	va_end(args);

	/* The reason may quote the user, and must stay one line. */
	for (c = last_error; *c; c++) {
		if (isascii(*c) && iscntrl(*c))
			*c = *c == '\t' ? ' ' : '?';
	}
	pr_warn("%s\n", last_error);
	mutex_unlock(&error_mutex);
	return err;
}

void tt_show_last_error(struct seq_file *m)
{
	mutex_lock(&error_mutex);
	seq_printf(m, "last_error: %s\n", last_error);
	mutex_unlock(&error_mutex);
}
