// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <linux/magic.h>
#include <linux/openat2.h>
#include <sys/statfs.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "sample/files.h"
#include "sample/names.h"

#define DELETED	" (deleted)"

/* A file as it was when it was read. It outlives its @users, since programs are run again. */
struct file {
	struct file *next;
	size_t users;
	bool was_used;
	struct stat status;
	struct image *image;
};

static struct file *files;

static u64 ns_of(struct timespec time)
{
	return time.tv_sec * NSEC_PER_SEC + time.tv_nsec;
}

/*
 * A file that has changed since it was mapped may have been overwritten, or be a new one with the
 * old number. But if the process has it mapped still (@is_held), it may merely have been removed.
 */
static bool is_backing(int fd, const struct stat *status, const struct backing *backing,
		       bool is_held)
{
	struct statfs system;

	if (ns_of(status->st_ctim) > backing->mapped &&
	    (!is_held || ns_of(status->st_mtim) > backing->mapped))
		return false;
	if (status->st_dev == backing->device)
		return status->st_ino == backing->inode;
	/* These show stat() another device, and an overlay has its layer in the number's top. */
	return (u32)status->st_ino == (u32)backing->inode && !fstatfs(fd, &system) &&
	       (system.f_type == OVERLAYFS_SUPER_MAGIC || (u32)system.f_type == BTRFS_SUPER_MAGIC);
}

int file_open(int root, const char *path, struct stat *status, const struct backing *backing)
{
	struct open_how how = { O_PATH | O_CLOEXEC, .resolve = root < 0 ? 0 : RESOLVE_IN_ROOT };
	int found = syscall(SYS_openat2, root, path, &how, sizeof(how)), fd = -1;
	char again[32];

	if (found < 0)
		return -1;
	if (!fstat(found, status) && S_ISREG(status->st_mode) &&
	    (!backing || is_backing(found, status, backing, root < 0))) {
		sprintf(again, "/proc/self/fd/%d", found);
		fd = open(again, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
	}
	close(found);
	return fd;
}

struct backing *backing_create(const char *path, dev_t device, u64 inode, u64 mapped)
{
	size_t len = strlen(path);
	struct backing *backing = allocated(malloc(sizeof(*backing) + len + 1));

	if (len > strlen(DELETED) && !strcmp(path + len - strlen(DELETED), DELETED))
		len -= strlen(DELETED);
	*backing = (struct backing){ 1, device, inode, mapped };
	*(char *)mempcpy(backing->path, path, len) = '\0';
	return backing;
}

void backing_put(struct backing *backing)
{
	if (--backing->users)
		return;
	if (backing->file)
		backing->file->users--;
	free(backing->label);
	free(backing);
}

static bool is_same(const struct stat *a, const struct stat *b)
{
	return a->st_ino == b->st_ino && a->st_dev == b->st_dev && a->st_size == b->st_size &&
	       ns_of(a->st_ctim) == ns_of(b->st_ctim);
}

static void use_file(struct backing *backing, int fd, const struct stat *status, int root)
{
	struct file *file = files;

	while (file && !is_same(&file->status, status))
		file = file->next;
	if (!file) {
		file = allocated(malloc(sizeof(*file)));
		*file = (struct file){
			files, .status = *status, .image = image_load(fd, root, backing->path)
		};
		files = file;
	}
	file->users++;
	file->was_used = true;
	backing->file = file;
	backing->image = file->image;
}

/* The kernel does not tell when it cuts a mapping's end off, so that is no help in finding it. */
static int open_mapped(pid_t pid, u64 start, struct stat *status, const struct backing *backing)
{
	char path[64 + NAME_MAX], *name = path + sprintf(path, "/proc/%d/map_files/", pid);
	DIR *folder = opendir(path);
	const struct dirent *entry;
	int fd = -1;

	if (!folder)
		return -1;
	while (fd < 0 && (entry = readdir(folder))) {
		strcpy(name, entry->d_name);
		if (strtoull(name, NULL, 16) == start)
			fd = file_open(-1, path, status, backing);
	}
	closedir(folder);
	return fd;
}

/* A process that has ended has no root any more, but most have that of an ancestor, or tt's. */
void backing_find(struct backing *backing, u64 start, const pid_t *pids, size_t count)
{
	bool is_anonymous = !*backing->path || !strcmp(backing->path, "//anon");

	backing->label = names_clean(is_anonymous ? "[anon]" : basename(backing->path));
	if (!strcmp(backing->path, "[vdso]"))
		backing->image = image_of_vdso();

	for (size_t i = 0; backing->inode && !backing->file && i <= count; i++) {
		struct stat status;
		char path[32];
		int root, fd;

		sprintf(path, "/proc/%d/root", i < count ? pids[i] : getpid());
		root = open(path, O_PATH | O_CLOEXEC);
		if (root < 0)
			continue;
		fd = file_open(root, backing->path, &status, backing);
		if (fd < 0 && !i)
			fd = open_mapped(*pids, start, &status, backing);
		if (fd >= 0) {
			use_file(backing, fd, &status, root);
			close(fd);
		}
		close(root);
	}
}

void files_prune(void)
{
	for (struct file **link = &files, *file; (file = *link);) {
		if (file->users || file->was_used) {
			file->was_used = file->users;
			link = &file->next;
		} else {
			*link = file->next;
			image_free(file->image);
			free(file);
		}
	}
}
