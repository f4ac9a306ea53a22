// SPDX-License-Identifier: GPL-2.0
/* Writing a trace to a file that only its owner can read, and syncing that file. */
#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <linux/mount.h>
#include <linux/string.h>

#include "lib/compat.h"
#include "output/save.h"

#define MODE	0600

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

struct file *tt_save_open(const char *path)
{
	/* Without O_NONBLOCK, a FIFO would keep the trace frozen for ever. */
	int flags = O_WRONLY | O_CREAT | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_LARGEFILE;
	struct file *file = filp_open(path, flags, MODE);
	int err;

	if (IS_ERR(file))
		return file;
	err = is_storage(file) ? make_private(file) ?: vfs_truncate(&file->f_path, 0) : -ENXIO;
	if (err) {
		filp_close(file, NULL);
		return ERR_PTR(err);
	}
	return file;
}

int tt_save_write(struct file *file, const char *buf, size_t len)
{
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

/* Sync unless @err says that writing failed, close, and return the first error. */
int tt_save_close(struct file *file, int err)
{
	int closed;

	err = err ?: vfs_fsync(file, 0) ?: sync_directory(file);
	closed = filp_close(file, NULL);
	return err ?: closed;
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
	case -ENOMEM:
		return "out of memory";
	default:
		return "the file system failed";
	}
}
