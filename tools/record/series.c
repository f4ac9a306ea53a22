// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "record/series.h"

#define PREFIX		"old-"
#define TRACE_START	"cpu_khz: "
#define MAX_DIGITS	18

/**
 * struct series - the files in a directory that have a series' names
 * @folder: the directory, or NULL if it cannot be read
 * @base: the name without a number
 * @files: in the order of their numbers; the one without has -1
 * @count: entries in @files
 */
struct series {
	DIR *folder;
	const char *base;
	struct member {
		char *name;
		s64 number;
	} *files;
	size_t count;
};

static bool is_of_series(const char *name, const char *base, s64 *number)
{
	*number = -1;
	if (!starts_with(name, base))
		return false;
	name += strlen(base);
	if (!*name)
		return true;
	if (*name++ != '.' || !*name || name[strspn(name, "0123456789")] || strlen(name) > MAX_DIGITS)
		return false;
	*number = atoll(name);
	return true;
}

static int by_number(const void *a, const void *b)
{
	const struct member *x = a, *y = b;

	return (x->number > y->number) - (x->number < y->number);
}

static void series_open(struct series *s, const char *path)
{
	const char *base = basename(path);
	char *where = format("%.*s.", (int)(base - path), path);
	const struct dirent *entry;
	s64 number;

	*s = (struct series){ opendir(where), base };
	if (!s->folder)
		note("cannot look for older files in %s: %m", where);
	free(where);
	while (s->folder && (entry = readdir(s->folder)))
		if (is_of_series(entry->d_name, base, &number))
			APPEND(s->files, s->count) = (struct member){ format("%s", entry->d_name), number };
	if (s->count)
		qsort(s->files, s->count, sizeof(*s->files), by_number);
}

static void series_close(struct series *s)
{
	while (s->count)
		free(s->files[--s->count].name);
	free(s->files);
	if (s->folder)
		closedir(s->folder);
}

static bool is_trace(const struct series *s, const char *name)
{
	char start[sizeof(TRACE_START)] = "";
	struct stat status;
	bool found;
	int fd;

	if (fstatat(dirfd(s->folder), name, &status, AT_SYMLINK_NOFOLLOW) || !S_ISREG(status.st_mode))
		return false;
	fd = openat(dirfd(s->folder), name, O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK);
	found = read(fd, start, strlen(TRACE_START)) > 0 && !strcmp(start, TRACE_START);
	close(fd);
	return found;
}

int series_set_aside(const char *path, bool numbered)
{
	unsigned int count = 0;
	struct series s;
	int err = 0;

	series_open(&s, path);
	for (const struct member *file = s.files; !err && file < s.files + s.count; file++) {
		char *aside;

		if ((file->number >= 0 && !numbered) || !is_trace(&s, file->name))
			continue;
		aside = format(PREFIX "%s", file->name);
		if (renameat(dirfd(s.folder), file->name, dirfd(s.folder), aside))
			err = fail("cannot rename an older run's %s to %s: %m", file->name, aside);
		count += !err;
		free(aside);
	}
	if (count)
		note("renamed %u file%s of an older run to " PREFIX "%s*", count, plural(count), s.base);
	series_close(&s);
	return err;
}

u64 series_last(const char *path)
{
	struct series s;
	s64 last;

	series_open(&s, path);
	last = s.count ? s.files[s.count - 1].number : 0;
	series_close(&s);
	return last > 0 ? last : 0;
}

void series_prune(const char *path, unsigned int keep)
{
	struct series s;

	series_open(&s, path);
	for (size_t i = s.count; i-- && s.files[i].number >= 0;) {
		const char *name = s.files[i].name;

		if (!is_trace(&s, name))
			continue;
		if (keep)
			keep--;
		else if (unlinkat(dirfd(s.folder), name, 0))
			note("cannot remove %s: %m", name);
	}
	series_close(&s);
}
