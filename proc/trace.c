// SPDX-License-Identifier: GPL-2.0
/* /proc/timetrace: the trace as text. While the file is open, the trace is frozen. */
#include <linux/fs.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/error.h"
#include "output/reader.h"
#include "proc/proc.h"
#include "ring/freeze.h"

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

	tt_freeze_hold();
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

const struct proc_ops tt_trace_ops = {
	.proc_open	= trace_open,
	.proc_read	= trace_read,
	.proc_lseek	= trace_lseek,
	.proc_release	= trace_release,
};
