// SPDX-License-Identifier: GPL-2.0
/* What the /proc files that take commands have in common: writes are cut into lines. */
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/proc_fs.h>
#include <linux/sched.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "lib/error.h"
#include "proc/command.h"
#include "proc/proc.h"

#define UTF8_BOM	"\xef\xbb\xbf"
#define WRITE_MAX	SZ_1M	/* a longer write is a short one */
#define STDIO_MIN	1024	/* a write this long may be a full buffer, cut anywhere */

/**
 * struct open_file - an open command file
 * @kind: which one
 * @mutex: for threads that share it
 * @len: the length of @partial
 * @partial: the line that the last write left unfinished
 */
struct open_file {
	const struct tt_command_file *kind;
	struct mutex mutex;
	size_t len;
	char partial[TT_COMMAND_MAX + 1];
};

static struct open_file *open_file_of(struct file *file)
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
static int run_lines(struct open_file *of, char *buf, size_t len)
{
	char *rest = buf, *end = buf + len, *stop;
	int err;

	lockdep_assert_held(&of->mutex);
	while (*(stop = strchrnul(rest, '\n')) && stop - rest <= TT_COMMAND_MAX)
		rest = stop + 1;

	of->len = 0;
	if (rest != buf) {
		char first = *rest;

		*rest = '\0';
		err = of->kind->run(buf);
		if (err)
			return err;
		*rest = first;
	}

	if (stop - rest > TT_COMMAND_MAX)
		return tt_refuse(-E2BIG, "%s: a line is longer than %d bytes",
				 of->kind->name, TT_COMMAND_MAX);
	if (stop != end)
		return tt_refuse(-EINVAL, "%s: column %td: a NUL byte; is the text UTF-16?",
				 of->kind->name, stop - rest + 1);
	of->len = end - rest;
	memcpy(of->partial, rest, of->len + 1);
	return 0;
}

static ssize_t command_write(struct file *file, const char __user *from, size_t count,
			     loff_t *unused)
{
	struct open_file *of = open_file_of(file);
	int err = -EFAULT;
	size_t len;
	char *buf;

	if (!count)
		return 0;
	count = min_t(size_t, count, WRITE_MAX);
	if (mutex_lock_interruptible(&of->mutex))
		return -ERESTARTSYS;

	tt_forget_refusal();
	len = of->len + count;
	buf = kvzalloc(len + sizeof("\n"), GFP_KERNEL);
	if (!buf) {
		err = -ENOMEM;
	} else if (!copy_from_user(buf + of->len, from, count)) {
		memcpy(buf, of->partial, of->len);
		if (of->kind->eager && !of->len && count < STDIO_MIN && !memchr(buf, '\n', len))
			buf[len++] = '\n';
		err = run_lines(of, buf, len);
	}

	mutex_unlock(&of->mutex);
	kvfree(buf);
	if (err == -ENOMEM && !tt_was_refused())
		tt_refuse(err, "%s: out of memory", of->kind->name);
	return err ? err : (ssize_t)count;
}

static int command_show(struct seq_file *m, void *unused)
{
	const struct open_file *of = m->private;

	return of->kind->show(m);
}

static int command_open(struct inode *inode, struct file *file)
{
	const struct tt_command_file *kind = pde_data(inode);
	struct open_file *of;
	int err = -ENOMEM;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;

	of = kvzalloc(sizeof(*of), GFP_KERNEL);
	if (of) {
		of->kind = kind;
		mutex_init(&of->mutex);
		err = single_open(file, command_show, of);
	}
	if (err) {
		kvfree(of);
		module_put(THIS_MODULE);
	}
	return err;
}

static int command_release(struct inode *inode, struct file *file)
{
	struct open_file *of = open_file_of(file);

	/* close() cannot fail from here, so an error shows only in last_error. */
	if (of->len && current->flags & PF_SIGNALED)
		tt_refuse(-EINTR, "%s: the writer was killed in the middle of a line", of->kind->name);
	else if (of->len)
		of->kind->run(of->partial);
	kvfree(of);
	module_put(THIS_MODULE);
	return single_release(inode, file);
}

const struct proc_ops tt_command_ops = {
	.proc_open	= command_open,
	.proc_read	= seq_read,
	.proc_lseek	= seq_lseek,
	.proc_write	= command_write,
	.proc_release	= command_release,
};
