// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/timetrace: the main trace as text. While the file is open, the trace is frozen.
 *
 * A read to the end empties the rings. But "cat | head" gets to the end of any
 * trace that fits in a pipe, though nobody sees the rest. So the text of such a
 * trace is kept, and /proc/timetrace_last shows it.
 */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/pipe_fs_i.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/boot.h"
#include "lib/error.h"
#include "output/reader.h"
#include "proc/proc.h"
#include "read/share.h"
#include "ring/freeze.h"

#define COPY_MAX	(2 * PIPE_DEF_BUFFERS * PAGE_SIZE)	/* with the buffer of the pipe's reader */

/**
 * struct trace_file - an open /proc/timetrace
 * @mutex: for threads that share it
 * @reader: its text, a bufferful at a time
 * @pos: how much of the buffer the user has
 * @len: how much there is
 * @copy: the first %COPY_MAX bytes
 * @total: the bytes in all bufferfuls so far
 * @finished: a read has returned 0
 */
struct trace_file {
	struct mutex mutex;
	struct tt_reader *reader;
	size_t pos;
	size_t len;
	char *copy;
	size_t total;
	bool finished;
};

static DEFINE_MUTEX(last_mutex);
static char *last;
static size_t last_len;

/* An empty trace is what a second look finds, and must not take the place of the first. */
static void keep_as_last(struct trace_file *tf)
{
	if (!tf->finished || !tf->reader->text->counts.shown)
		return;
	mutex_lock(&last_mutex);
	swap(last, tf->copy);
	last_len = tf->total <= COPY_MAX ? tf->total : 0;
	mutex_unlock(&last_mutex);
}

static ssize_t last_read(struct file *file, char __user *to, size_t count, loff_t *offset)
{
	ssize_t done;

	if (mutex_lock_interruptible(&last_mutex))
		return -ERESTARTSYS;
	done = simple_read_from_buffer(to, count, offset, last, last_len);
	mutex_unlock(&last_mutex);
	return done;
}

const struct proc_ops tt_last_ops = {
	.proc_read	= last_read,
	.proc_lseek	= default_llseek,
};

void tt_last_exit(void)
{
	kvfree(last);
}

static int trace_release(struct inode *inode, struct file *file)
{
	struct trace_file *tf = file->private_data;

	keep_as_last(tf);
	tt_read_leave(tt_main_trace, tf->finished);
	tt_reader_free(tf->reader);
	kvfree(tf->copy);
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

	tt_boot_learn();
	tf->copy = kvmalloc(COPY_MAX, GFP_KERNEL);
	tt_freeze_hold(tt_main_rings);
	tf->reader = tt_reader_open(tt_main_trace);
	if (!tf->reader || !tf->copy) {
		trace_release(inode, file);
		return -ENOMEM;
	}
	file->f_mode &= ~FMODE_PREAD;
	return 0;
}

static void fill(struct trace_file *tf)
{
	struct tt_reader *reader = tf->reader;

	lockdep_assert_held(&tf->mutex);
	tf->pos = 0;
	tf->len = tt_reader_fill(reader);
	if (tf->total + tf->len <= COPY_MAX)
		memcpy(tf->copy + tf->total, reader->buf, tf->len);
	tf->total += tf->len;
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
			fill(tf);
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

const struct proc_ops tt_trace_ops = {
	.proc_open	= trace_open,
	.proc_read	= trace_read,
	.proc_lseek	= trace_lseek,
	.proc_release	= trace_release,
};
