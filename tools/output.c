// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "output.h"

/* The descriptor of tt's that @path names, or -1. Most of these names are symbolic links. */
static int own_descriptor(const char *path)
{
	char more;
	int fd;

	if (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"))
		return STDOUT_FILENO;
	if (!strcmp(path, "/dev/stderr"))
		return STDERR_FILENO;
	if (sscanf(path, "/dev/fd/%9d%c", &fd, &more) == 1 ||
	    sscanf(path, "/proc/self/fd/%9d%c", &fd, &more) == 1)
		return fd;
	return -1;
}

/* The path of @name in the directory that holds @path. */
static char *beside(const char *path, const char *name)
{
	const char *slash = strrchr(path, '/');

	return format("%.*s%s", slash ? (int)(slash + 1 - path) : 0, path, name);
}

static bool make_new_file(struct output *out)
{
	char *path = beside(out->name, ".tt-XXXXXX");

	out->fd = mkostemp(path, O_CLOEXEC);
	if (out->fd < 0) {
		free(path);
		return false;
	}
	out->new_path = path;
	return true;
}

static bool open_descriptor(struct output *out, int fd)
{
	out->is_stdout = fd == STDOUT_FILENO;
	if (out->is_stdout)
		out->name = "standard output";
	/* A descriptor that closes on exec was not inherited, but is one that tt has opened. */
	if (fcntl(fd, F_GETFD) || (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY) {
		errno = EBADF;
		return false;
	}
	out->fd = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
	return out->fd >= 0;
}

static bool open_special_file(struct output *out)
{
	struct stat st;

	out->fd = open(out->name, O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NOCTTY);
	if (out->fd < 0 || fstat(out->fd, &st))
		return false;
	/* Somebody may have put a file of their own there since lstat(). */
	errno = EAGAIN;
	return !S_ISREG(st.st_mode);
}

static bool open_path(struct output *out)
{
	struct stat st;
	bool exists = !lstat(out->name, &st);

	if (exists && !S_ISREG(st.st_mode))
		return open_special_file(out);
	if ((!exists && (errno != ENOENT || !*out->name)) || !make_new_file(out))
		return false;
	/* The file is made again when it is needed, so that a killed tt leaves nothing behind. */
	output_close(out);
	return true;
}

int output_open(struct output *out, const char *path)
{
	int fd = own_descriptor(path);

	*out = (struct output){ .name = path, .fd = -1 };
	if (fd >= 0 ? open_descriptor(out, fd) : open_path(out))
		return 0;
	if (errno == ELOOP)
		fail("cannot write to %s: it is a symbolic link; name the file itself", path);
	else
		fail("cannot write to %s: %m", out->name);
	output_close(out);
	return -1;
}

bool output_write(struct output *out, const char *data, size_t len)
{
	return (out->fd >= 0 || make_new_file(out)) && write_all(out->fd, data, len);
}

/* A pipe or a terminal has nothing to sync, nor have the directories of some file systems. */
static bool sync_if_possible(int fd)
{
	return !fsync(fd) || errno == EINVAL;
}

static bool sync_directory_of(const char *path)
{
	char *directory = beside(path, ".");
	int fd = open(directory, O_RDONLY | O_CLOEXEC);
	bool ok;

	free(directory);
	if (fd < 0)
		return errno == EACCES;	/* one may be allowed to write there, but not to look */
	ok = sync_if_possible(fd);
	close(fd);
	return ok;
}

bool output_publish(struct output *out)
{
	if (!out->new_path)
		return true;
	if (rename(out->new_path, out->name))
		return false;
	free(out->new_path);
	out->new_path = NULL;
	out->is_renamed = true;
	return true;
}

bool output_commit(struct output *out)
{
	return sync_if_possible(out->fd) && output_publish(out) &&
	       (!out->is_renamed || sync_directory_of(out->name));
}

bool output_print(struct output *out, void (*print)(void *data, FILE *stream), void *data)
{
	FILE *stream = output_write(out, "", 0) ? fdopen(dup(out->fd), "w") : NULL;

	if (stream)
		print(data, stream);
	return stream && !(ferror(stream) | fclose(stream)) && output_commit(out);
}

void output_close(struct output *out)
{
	if (out->new_path)
		unlink(out->new_path);
	free(out->new_path);
	out->new_path = NULL;
	if (out->fd >= 0)
		close(out->fd);
	out->fd = -1;
}
