// SPDX-License-Identifier: GPL-2.0
/*
 * The /proc files: the trace itself, and the plumbing of those that take
 * commands. An open file pins the module, so rmmod cannot cut a read short.
 */
#define pr_fmt(fmt) "timetrace: " fmt

#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "ctl.h"
#include "proc.h"
#include "reader.h"
#include "recorder.h"

/**
 * struct trace_file - an open /proc/timetrace
 * @mutex: for threads that share it
 * @reader: its text, a bufferful at a time
 * @pos: how much of the buffer the user has
 * @len: how much there is
 * @finished: a read has returned 0
 */
struct trace_file {
	struct mutex mutex;
	struct tt_reader *reader;
	size_t pos;
	size_t len;
	bool finished;
};

static int trace_release(struct inode *inode, struct file *file)
{
	struct trace_file *tf = file->private_data;

	tt_reader_close(tf->reader, tf->finished);
	kfree(tf);
	module_put(THIS_MODULE);
	return 0;
}

static int trace_open(struct inode *inode, struct file *file)
{
	struct trace_file *tf;

	if (file->f_mode & FMODE_WRITE)
		return tt_refuse(-EACCES, "/proc/timetrace is for reading; write to /proc/timetrace_ctl");

	tf = kzalloc(sizeof(*tf), GFP_KERNEL);
	if (!tf)
		return -ENOMEM;
	if (!try_module_get(THIS_MODULE)) {
		kfree(tf);
		return -ENOENT;
	}
	mutex_init(&tf->mutex);
	file->private_data = tf;

	tt_hold();
	tf->reader = tt_reader_open();
	if (!tf->reader) {
		trace_release(inode, file);
		return -ENOMEM;
	}
	file->f_mode &= ~FMODE_PREAD;
	return 0;
}

static ssize_t trace_read(struct file *file, char __user *to, size_t count, loff_t *offset)
{
	struct trace_file *tf = file->private_data;
	struct tt_reader *reader = tf->reader;
	size_t done = 0;
	int err = 0;

	if (mutex_lock_interruptible(&tf->mutex))
		return -ERESTARTSYS;

	while (done < count) {
		size_t len;

		if (fatal_signal_pending(current)) {
			err = -EINTR;
			break;
		}
		if (tf->pos == tf->len) {
			/* A small read stays within one bufferful, for trace_lseek(). */
			if (done && count < sizeof(reader->buf))
				break;
			cond_resched();
			tf->pos = 0;
			tf->len = tt_text_fill(reader->text, reader->buf, sizeof(reader->buf));
			if (!tf->len) {
				tf->finished |= !done;
				break;
			}
		}

		len = min(count - done, tf->len - tf->pos);
		if (copy_to_user(to + done, reader->buf + tf->pos, len)) {
			err = -EFAULT;
			break;
		}
		tf->pos += len;
		done += len;
	}

	*offset += done;
	mutex_unlock(&tf->mutex);
	return done ?: err;
}

/* The trace is a stream, but head(1) complains unless it can give back its last read. */
static loff_t trace_lseek(struct file *file, loff_t distance, int whence)
{
	struct trace_file *tf = file->private_data;
	loff_t result = -ESPIPE;

	mutex_lock(&tf->mutex);
	if (whence == SEEK_CUR && distance < 0 && distance >= -(loff_t)tf->pos) {
		tf->pos += distance;
		file->f_pos += distance;
		result = file->f_pos;
	}
	mutex_unlock(&tf->mutex);
	return result;
}

static const struct proc_ops trace_ops = {
	.proc_open	= trace_open,
	.proc_read	= trace_read,
	.proc_lseek	= trace_lseek,
	.proc_release	= trace_release,
};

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

	/* It quotes the user, and must stay one line. */
	for (c = last_error; *c; c++) {
		if (tt_is_control(*c))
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

#define UTF8_BOM	"\xef\xbb\xbf"
#define WRITE_MAX	SZ_1M	/* a longer write is a short one */
#define STDIO_MIN	1024	/* a write this long may be a full buffer, cut anywhere */

/**
 * struct command_stream - an open command file
 * @file: which one
 * @mutex: for threads that share it
 * @len: the length of @partial
 * @partial: the line that the last write left unfinished
 */
struct command_stream {
	const struct tt_command_file *file;
	struct mutex mutex;
	size_t len;
	char partial[TT_COMMAND_MAX + 1];
};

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
		err = cs->file->run(buf);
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
	struct command_stream *cs = ((struct seq_file *)file->private_data)->private;
	int err = -EFAULT;
	size_t len;
	char *buf;

	if (!count)
		return 0;
	count = min_t(size_t, count, WRITE_MAX);
	if (mutex_lock_interruptible(&cs->mutex))
		return -ERESTARTSYS;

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
	return err ? err : (ssize_t)count;
}

static int command_open(struct inode *inode, struct file *file)
{
	struct command_stream *cs;
	int err = -ENOMEM;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;

	cs = kvzalloc(sizeof(*cs), GFP_KERNEL);
	if (cs) {
		cs->file = pde_data(inode);
		mutex_init(&cs->mutex);
		err = single_open(file, cs->file->show, cs);
	}
	if (err) {
		kvfree(cs);
		module_put(THIS_MODULE);
	}
	return err;
}

static int command_release(struct inode *inode, struct file *file)
{
	struct command_stream *cs = ((struct seq_file *)file->private_data)->private;

	/* close() cannot fail from here, so an error shows only in last_error. */
	if (cs->len && current->flags & PF_SIGNALED)
		tt_refuse(-EINTR, "%s: the writer was killed in the middle of a line", cs->file->name);
	else if (cs->len)
		cs->file->run(cs->partial);
	kvfree(cs);
	module_put(THIS_MODULE);
	return single_release(inode, file);
}

static const struct proc_ops command_ops = {
	.proc_open	= command_open,
	.proc_read	= seq_read,
	.proc_lseek	= seq_lseek,
	.proc_write	= command_write,
	.proc_release	= command_release,
};

int tt_proc_add(const struct tt_command_file *file)
{
	return proc_create_data(file->name, 0600, NULL, &command_ops, (void *)file) ? 0 : -ENOMEM;
}

void tt_proc_remove(const struct tt_command_file *file)
{
	remove_proc_entry(file->name, NULL);
}

int tt_proc_init(void)
{
	int err;

	if (!proc_create("timetrace", 0400, NULL, &trace_ops))
		return -ENOMEM;
	err = tt_proc_add(&tt_ctl_file);
	if (err)
		remove_proc_entry("timetrace", NULL);
	return err;
}

void tt_proc_exit(void)
{
	tt_proc_remove(&tt_ctl_file);
	remove_proc_entry("timetrace", NULL);
}
