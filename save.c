// SPDX-License-Identifier: GPL-2.0
/* Writing a trace to a file that only its owner can read and a power cut leaves whole. */
#include <linux/cred.h>
#include <linux/dcache.h>
#include <linux/fs.h>
#include <linux/mount.h>
#include <linux/string.h>

#include "compat.h"
#include "save.h"

#define MODE	0600

/* Safe in every context. */
bool tt_path_is_valid(const char *path)
{
	return path && path[0] == '/' && strnlen(path, TT_PATH_MAX) < TT_PATH_MAX;
}

/* A file that existed before keeps its mode, and a trace holds kernel addresses. */
static int make_private(struct file *file)
{
	struct iattr attr = { .ia_valid = ATTR_MODE | ATTR_CTIME, .ia_mode = S_IFREG | MODE };
	struct inode *inode = file_inode(file);
	int err;

	if (inode->i_mode == attr.ia_mode)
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

struct file *tt_save_open(const char *path)
{
	/* Without O_NONBLOCK, a FIFO would keep the trace frozen for ever. */
	int flags = O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_LARGEFILE;
	struct file *file = filp_open(path, flags, MODE);
	int err = -ENXIO;

	if (IS_ERR(file))
		return file;
	/* Files in /proc look regular, but cannot be synced. */
	if (S_ISREG(file_inode(file)->i_mode) && file->f_op->fsync)
		err = make_private(file);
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
		return "not permitted to write it, or to give it mode 0600";
	case -ENOMEM:
		return "out of memory";
	default:
		return "the file system failed";
	}
}
