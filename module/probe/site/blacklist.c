// SPDX-License-Identifier: GPL-2.0
/* The kprobes' blacklist is not exported, so this reads it as a user would, from debugfs. */
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/seq_file.h>
#include <linux/sizes.h>
#include <linux/slab.h>
#include <linux/uio.h>

#include "lib/compat.h"
#include "probe/site/namesake.h"
#include "probe/site/rule.h"

#define MAX_TEXT	SZ_512K
#define MAX_RANGES	(MAX_TEXT / 40)		/* a line is longer than that */

struct tt_blacklist {
	unsigned int count;
	struct {
		unsigned long start;
		unsigned long end;
	} range[MAX_RANGES];
};

/* Through a mount of our own, since the user's may be anywhere, or missing. */
static struct file *open_list(void)
{
	struct file_system_type *type = get_fs_type("debugfs");
	struct vfsmount *mount = type ? kern_mount(type) : ERR_PTR(-ENODEV);
	struct file *file;

	if (IS_ERR(mount))
		return ERR_CAST(mount);
	file = file_open_root_mnt(mount, "kprobes/blacklist", O_RDONLY, 0);
	rcu_expedite_gp();
	kern_unmount(mount);
	rcu_unexpedite_gp();
	return file;
}

/* Returns whether @text has the whole file. kernel_read() does not take debugfs's files. */
static bool read_all(char *text)
{
	static struct lock_class_key key;
	struct file *file = open_list();
	struct kvec room = { text, MAX_TEXT - 1 };
	struct iov_iter iter;
	struct kiocb kiocb;
	ssize_t len;

	if (IS_ERR(file))
		return false;
	init_sync_kiocb(&kiocb, file);
	iov_iter_kvec(&iter, READ, &room, 1, room.iov_len);
	/* Our own files take their seq_file's lock before the locks that we hold. */
	lockdep_set_class(&((struct seq_file *)file->private_data)->lock, &key);
	do
		len = seq_read_iter(&kiocb, &iter);
	while (len > 0);
	filp_close(file, NULL);
	text[kiocb.ki_pos] = '\0';
	return !len && iov_iter_count(&iter);
}

/* "0xSTART-0xEND\tNAME" a line. The addresses are 0 for a reader that may not see them. */
static bool parse(struct tt_blacklist *list, char *text)
{
	char *line;

	list->count = 0;
	while ((line = strsep(&text, "\n")) && *line && list->count < MAX_RANGES) {
		typeof(&list->range[0]) range = &list->range[list->count++];

		if (sscanf(line, "%lx-%lx", &range->start, &range->end) != 2 || !range->start)
			return false;
	}
	return list->count && !text;
}

struct tt_blacklist *tt_blacklist_read(void)
{
	struct tt_blacklist *list = kvmalloc(sizeof(*list), GFP_KERNEL);
	char *text = kvmalloc(MAX_TEXT, GFP_KERNEL);
	bool ok = list && text && read_all(text) && parse(list, text);

	kvfree(text);
	if (ok)
		return list;
	kvfree(list);
	return NULL;
}

bool tt_blacklist_has(const struct tt_blacklist *list, unsigned long addr)
{
	for (unsigned int i = 0; i < list->count; i++)
		if (addr >= list->range[i].start && addr < list->range[i].end)
			return true;
	return false;
}

bool tt_blacklist_has_original(const struct tt_blacklist *list, const char *symbol)
{
	struct tt_symbol *function;
	char *original;
	bool listed;

	if (!strchr(symbol, '.'))
		return false;
	function = kmalloc(sizeof(*function), GFP_KERNEL);
	original = kstrndup(symbol, strcspn(symbol, "."), GFP_KERNEL);
	listed = !function || !original ||
		 (tt_first_namesake(original, function) && tt_blacklist_has(list, function->start));
	kfree(original);
	kfree(function);
	return listed;
}
