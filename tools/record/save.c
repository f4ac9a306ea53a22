// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/save.h"

#define PREFIX		"old-"
#define TRACE_START	"cpu_khz: "

/*
 * The read that returns 0 lets the kernel empty the rings, so the file must be safe
 * before that read. So each read's last byte is given back, and the next cannot be
 * empty. The module refuses that once it has found the end.
 */
int save_trace(int trace, struct output *out, bool *has_mark)
{
	char buffer[1 << 16];
	ssize_t len, known = 0;

	while ((len = TEMP_FAILURE_RETRY(read(trace, buffer, sizeof(buffer) - 1))) > known) {
		buffer[len] = '\0';
		*has_mark |= !known && strstr(buffer, "] " FREEZE_MARK "\n");
		if (!output_write(out, buffer + known, len - known)) {
			len = -1;
			break;
		}
		if (lseek(trace, -1, SEEK_CUR) < 0)
			break;
		known = 1;
	}
	if (len < 0 || !output_commit(out)) {
		fail("cannot save the trace to %s: %m", out->name);
		return fail("it is still in the kernel, frozen; save it elsewhere with \"tt record -o FILE\"");
	}
	TEMP_FAILURE_RETRY(read(trace, buffer, sizeof(buffer)));
	return 0;
}

static bool is_of_series(const char *name, const char *base, bool numbered)
{
	if (!starts_with(name, base))
		return false;
	name += strlen(base);
	return !*name || (numbered && *name++ == '.' && *name && !name[strspn(name, "0123456789")]);
}

static bool is_trace(int folder, const char *name)
{
	char start[sizeof(TRACE_START)] = "";
	struct stat status;
	bool found;
	int fd;

	if (fstatat(folder, name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return false;
	fd = openat(folder, name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	found = read(fd, start, strlen(TRACE_START)) > 0 && !strcmp(start, TRACE_START);
	close(fd);
	return found;
}

int older_set_aside(const char *path, bool numbered)
{
	const char *base = basename(path);
	char *where = format("%.*s.", (int)(base - path), path);
	DIR *folder = opendir(where);
	const struct dirent *entry;
	unsigned int count = 0;
	int err = 0;

	if (!folder)
		note("cannot look for an older run's files in %s: %m", where);
	while (folder && !err && (entry = readdir(folder))) {
		const char *name = entry->d_name;
		char *aside;

		if (!is_of_series(name, base, numbered) || !is_trace(dirfd(folder), name))
			continue;
		aside = format(PREFIX "%s", name);
		if (renameat(dirfd(folder), name, dirfd(folder), aside))
			err = fail("cannot rename an older run's %s to %s: %m", name, aside);
		count += !err;
		free(aside);
	}
	if (count)
		note("renamed %u file%s of an older run to " PREFIX "%s*", count, plural(count), base);
	if (folder)
		closedir(folder);
	free(where);
	return err;
}
