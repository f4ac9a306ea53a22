// SPDX-License-Identifier: GPL-2.0
/*
 * Writing a trace to a file that only its owner can read, and syncing that file.
 * An older file of that name stays as it is until the new one is whole.
 */
#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/namei.h>
#include <linux/random.h>
#include <linux/string.h>

#include "lib/compat.h"
#include "output/save.h"

#define MODE		0600
#define NEW_NAME	".timetrace-"	/* and eight random digits */
#define ASIDE		".old"
#define MAX_NUMBERED	9		/* so that reports do not fill the disk */

/* Without O_NONBLOCK, a FIFO would keep the trace frozen for ever. */
#define FLAGS		(O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_LARGEFILE)

/* Safe in every context. */
bool tt_path_is_valid(const char *path)
{
	return path && path[0] == '/' && strnlen(path, TT_PATH_MAX) < TT_PATH_MAX;
}

/* A file that existed before keeps its owner and mode, and a trace holds kernel addresses. */
static int make_private(struct file *file)
{
	struct iattr attr = { .ia_mode = S_IFREG | MODE, .ia_uid = current_fsuid() };
	struct inode *inode = file_inode(file);
	int err;

	if (inode->i_mode != attr.ia_mode)
		attr.ia_valid |= ATTR_MODE | ATTR_CTIME;
	if (!uid_eq(inode->i_uid, attr.ia_uid) && !(file->f_mode & FMODE_CREATED))
		attr.ia_valid |= ATTR_UID | ATTR_CTIME;
	if (!attr.ia_valid)
		return 0;

	err = mnt_want_write_file(file);
	if (err)
		return err;
	inode_lock(inode);
	err = notify_change(file_mnt_idmap(file), file->f_path.dentry, &attr, NULL);
	inode_unlock(inode);
	mnt_drop_write_file(file);
	return err;
}

/* Files in /proc and /sys only look regular. */
static bool is_storage(const struct file *file)
{
	const struct inode *inode = file_inode(file);

	return S_ISREG(inode->i_mode) && file->f_op->fsync && inode->i_sb->s_magic != SYSFS_MAGIC;
}

/* An empty file has nothing to lose, and no rename can replace a mount point. */
static bool is_replaceable(const struct file *file)
{
	return i_size_read(file_inode(file)) && file->f_path.dentry != file->f_path.mnt->mnt_root;
}

static struct file *create_beside(const char *path)
{
	char new[TT_PATH_MAX + sizeof(NEW_NAME) + 8];

	snprintf(new, sizeof(new), "%.*s" NEW_NAME "%08x", (int)(kbasename(path) - path), path,
		 get_random_u32());
	return filp_open(new, FLAGS | O_EXCL, MODE);
}

int tt_save_open(struct tt_save *save, const char *path)
{
	struct file *file = filp_open(path, FLAGS, MODE);
	unsigned long magic;
	int err;

	if (IS_ERR(file))
		return PTR_ERR(file);
	magic = file_inode(file)->i_sb->s_magic;
	*save = (struct tt_save){ file, NULL, magic != TMPFS_MAGIC && magic != RAMFS_MAGIC };

	if (!is_storage(file)) {
		err = -ENXIO;
	} else if (!is_replaceable(file)) {
		err = make_private(file) ?: vfs_truncate(&file->f_path, 0);
	} else {
		save->old = file;
		save->file = create_beside(path);
		err = PTR_ERR_OR_ZERO(save->file);
	}
	if (err)
		filp_close(file, NULL);
	return err;
}

int tt_save_write(struct tt_save *save, const char *buf, size_t len)
{
	struct file *file = save->file;

	while (len) {
		ssize_t done = kernel_write(file, buf, len, &file->f_pos);

		if (done <= 0)
			return done ?: -EIO;
		buf += done;
		len -= done;
	}
	return 0;
}

/* On some file systems a new file's name is durable only once its directory is. */
static int sync_directory(struct file *file)
{
	struct path parent = {
		.mnt = file->f_path.mnt,
		.dentry = dget_parent(file->f_path.dentry),
	};
	struct file *dir = dentry_open(&parent, O_RDONLY, current_cred());
	int err;

	dput(parent.dentry);
	if (IS_ERR(dir))
		return PTR_ERR(dir);
	err = dir->f_op->fsync ? vfs_fsync(dir, 0) : 0;
	filp_close(dir, NULL);
	return err;
}

static bool is_in(const struct dentry *dentry, const struct dentry *parent)
{
	return dentry->d_parent == parent && !d_unhashed(dentry);
}

/* Unless @err is set, give the new file the old one's name. @or_remove it if it does not get that. */
static int replace_old(struct tt_save *save, int err, bool or_remove)
{
	/* An unlink takes the inode from a dentry that has only one user, even an open file. */
	struct dentry *new = dget(save->file->f_path.dentry), *old = dget(save->old->f_path.dentry);
	struct dentry *parent = dget_parent(new);
	struct renamedata rename = {
		TT_RENAME_WITHIN(parent, file_mnt_idmap(save->file)),
		.old_dentry = new,
		.new_dentry = old,
	};
	int refused = mnt_want_write_file(save->file);

	if (!refused) {
		inode_lock_nested(d_inode(parent), I_MUTEX_PARENT);
		if (!err)
			err = is_in(new, parent) && is_in(old, parent) ? vfs_rename(&rename) : -ESTALE;
		if (err && or_remove && is_in(new, parent))
			vfs_unlink(file_mnt_idmap(save->file), d_inode(parent), new, NULL);
		inode_unlock(d_inode(parent));
		mnt_drop_write_file(save->file);
	}
	dput(parent);
	dput(old);
	dput(new);
	filp_close(save->old, NULL);
	return err ?: refused;
}

/* Sync unless @err says that writing failed, close, and return the first error. */
int tt_save_close(struct tt_save *save, int err)
{
	int closed;

	err = err ?: vfs_fsync(save->file, 0);
	if (save->old)
		err = replace_old(save, err, true);
	err = err ?: sync_directory(save->file);
	closed = filp_close(save->file, NULL);
	return err ?: closed;
}

/* If the file @from has contents, rename it to @to. Contents there need @replace. */
static int move(const char *from, const char *to, bool replace)
{
	struct tt_save save = { .file = filp_open(from, FLAGS & ~O_CREAT, 0) };
	int err = 0;

	if (IS_ERR(save.file))
		return PTR_ERR(save.file);
	if (is_storage(save.file) && is_replaceable(save.file)) {
		save.old = filp_open(to, FLAGS, MODE);
		err = PTR_ERR_OR_ZERO(save.old) ?:
		      replace_old(&save, !replace && is_replaceable(save.old) ? -EEXIST : 0, false);
	}
	filp_close(save.file, NULL);
	return err;
}

/*
 * If the file @path has contents, rename it to PATH.old, or say why not. What was there
 * takes the first free PATH.old.N, so a storm of reports cannot push out the first ones.
 */
void tt_save_set_aside(const char *path)
{
	char aside[TT_PATH_MAX + sizeof(ASIDE)], numbered[sizeof(aside) + 2];
	int err;

	snprintf(aside, sizeof(aside), "%s" ASIDE, path);
	err = move(path, aside, false);
	if (err == -EEXIST) {
		for (int n = 1; n <= MAX_NUMBERED && err == -EEXIST; n++) {
			snprintf(numbered, sizeof(numbered), "%s.%d", aside, n);
			err = move(aside, numbered, false);
		}
		err = move(path, aside, true);
	}
	if (err && err != -ENOENT)
		pr_warn("cannot keep %s as %s: %s\n", path, aside, tt_save_reason(err));
}

/* What an error of the calls above means to the user who named the file. */
const char *tt_save_reason(int err)
{
	switch (err) {
	case -ENOENT:
	case -ENOTDIR:
		return "no such directory";
	case -ELOOP:
		return "it is a symbolic link";
	case -ENXIO:
	case -EISDIR:
		return "it is not a regular file";
	case -ENOSPC:
	case -EDQUOT:
		return "no space left";
	case -EROFS:
		return "read-only file system";
	case -EACCES:
	case -EPERM:
		return "not permitted to write it, or to make it private";
	case -ESTALE:
		return "it was moved or removed meanwhile";
	case -EINTR:
		return "the writer was killed";
	case -ENOMEM:
		return "out of memory";
	default:
		return "the file system failed";
	}
}
