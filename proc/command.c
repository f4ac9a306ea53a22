// SPDX-License-Identifier: GPL-2.0
/* What the /proc files that take commands have in common: writes are cut into lines. */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/error.h"
#include "proc/command.h"
#include "ring/drain.h"

#define UTF8_BOM	"\xef\xbb\xbf"
#define WRITE_MAX	SZ_1M	/* a longer write is a short one */
#define STDIO_MIN	1024	/* a write this long may be a full buffer, cut anywhere */

/**
 * struct command_stream - an open command file
 * @file: which one
 * @mutex: for threads that share it
 * @len: the length of @partial
 * @partial: the line that the last write left unfinished
 * @state: the file's own
 */
struct command_stream {
	const struct tt_command_file *file;
	struct mutex mutex;
	size_t len;
	char partial[TT_COMMAND_MAX + 1];
	u64 state[];
};

static struct command_stream *stream_of(struct file *file)
{
	return ((struct seq_file *)file->private_data)->private;
}

char *tt_next_line(char **lines)
{
	char *line = strsep(lines, "\n");
	size_t len;

	if (!line || (!*line && !*lines))
		return NULL;
	len = strlen(line);
	if (len && line[len - 1] == '\r')
		line[len - 1] = '\0';
	return line + str_has_prefix(line, UTF8_BOM);
}

/* Run the whole lines among @len bytes, and keep the rest for the next write. */
static int run_lines(struct command_stream *cs, char *buf, size_t len)
{
	char *rest = buf, *end = buf + len, *stop;
	int err;

	while (*(stop = strchrnul(rest, '\n')) && stop - rest <= TT_COMMAND_MAX)
		rest = stop + 1;

	cs->len = 0;
	if (rest != buf) {
		char first = *rest;

		*rest = '\0';
		err = cs->file->run(buf, cs->state);
		if (err)
			return err;
		*rest = first;
	}

	if (stop - rest > TT_COMMAND_MAX)
		return tt_refuse(-E2BIG, "%s: a line is longer than %d bytes",
				 cs->file->name, TT_COMMAND_MAX);
	if (stop != end)
		return tt_refuse(-EINVAL, "%s: column %td: a NUL byte; is the text UTF-16?",
				 cs->file->name, stop - rest + 1);
	cs->len = end - rest;
	memcpy(cs->partial, rest, cs->len + 1);
	return 0;
}

static ssize_t command_write(struct file *file, const char __user *from, size_t count,
			     loff_t *unused)
{
	struct command_stream *cs = stream_of(file);
	int err = -EFAULT;
	size_t len;
	char *buf;

	if (!count)
		return 0;
	count = min_t(size_t, count, WRITE_MAX);
	if (mutex_lock_interruptible(&cs->mutex))
		return -ERESTARTSYS;

	tt_forget_refusal();
	len = cs->len + count;
	buf = kvzalloc(len + sizeof("\n"), GFP_KERNEL);
	if (!buf) {
		err = -ENOMEM;
	} else if (!copy_from_user(buf + cs->len, from, count)) {
		memcpy(buf, cs->partial, cs->len);
		if (cs->file->eager && !cs->len && count < STDIO_MIN && !memchr(buf, '\n', len))
			buf[len++] = '\n';
		err = run_lines(cs, buf, len);
	}

	mutex_unlock(&cs->mutex);
	kvfree(buf);
	if (err == -ENOMEM && !tt_was_refused())
		tt_refuse(err, "%s: out of memory", cs->file->name);
	return err ? err : (ssize_t)count;
}

static int command_show(struct seq_file *m, void *unused)
{
	struct command_stream *cs = m->private;
	int err;

	if (mutex_lock_interruptible(&cs->mutex))
		return -ERESTARTSYS;
	err = cs->file->show(m, cs->state);
	mutex_unlock(&cs->mutex);
	return err;
}

static __poll_t command_poll(struct file *file, poll_table *table)
{
	const struct tt_command_file *kind = stream_of(file)->file;

	return kind->poll ? kind->poll(file, table) : DEFAULT_POLLMASK;
}

static int command_open(struct inode *inode, struct file *file)
{
	const struct tt_command_file *kind = pde_data(inode);
	struct command_stream *cs;
	int err = -ENOMEM;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;

	cs = kvzalloc(sizeof(*cs) + kind->state_size, GFP_KERNEL);
	if (cs) {
		cs->file = kind;
		mutex_init(&cs->mutex);
		err = single_open(file, command_show, cs);
	}
	if (err) {
		kvfree(cs);
		module_put(THIS_MODULE);
	}
	return err;
}

static void end_stream(struct command_stream *cs)
{
	if (cs->file->release)
		cs->file->release(cs->state);
	kvfree(cs);
}

static int end_stream_later(void *cs)
{
	tt_wait_while_stuck();
	end_stream(cs);
	module_put_and_kthread_exit(0);
}

/* A release removes probes, which must wait for a stuck CPU. A close() could not be killed. */
static bool postpone_end(struct command_stream *cs)
{
	if (!cs->file->release || !tt_drain_briefly())
		return false;
	if (!IS_ERR(kthread_run(end_stream_later, cs, "timetrace_close")))
		return true;
	tt_wait_while_stuck();
	return false;
}

static int command_release(struct inode *inode, struct file *file)
{
	struct command_stream *cs = stream_of(file);

	/* close() cannot fail from here, so an error shows only in last_error. */
	if (cs->len && current->flags & PF_SIGNALED)
		tt_refuse(-EINTR, "%s: the writer was killed in the middle of a line", cs->file->name);
	else if (cs->len)
		cs->file->run(cs->partial, cs->state);
	if (!postpone_end(cs)) {
		end_stream(cs);
		module_put(THIS_MODULE);
	}
	return single_release(inode, file);
}

static const struct proc_ops command_ops = {
	.proc_open	= command_open,
	.proc_read	= seq_read,
	.proc_lseek	= seq_lseek,
	.proc_write	= command_write,
	.proc_poll	= command_poll,
	.proc_release	= command_release,
};

int tt_command_file_add(const struct tt_command_file *file)
{
	return proc_create_data(file->name, 0600, NULL, &command_ops, (void *)file) ? 0 : -ENOMEM;
}
