// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/decode/decode.h"
#include "record/save.h"

#define READ_SIZE	65535
#define PREFIX		"old-"
#define TRACE_START	"cpu_khz: "
#define COUNTS_START	"# events: shown="

/* Write the samples up to the time @ticks. */
static bool write_samples(struct output *out, struct sample **samples, u64 ticks)
{
	char line[TT_LINE_MAX];

	for (struct sample *s; (s = *samples) && s->ticks <= ticks; *samples = sample_free(s))
		if (!output_write(out, line, sprintf(line, "%llu [C%02u] %s\n", s->ticks, s->cpu, s->message)))
			return false;
	return true;
}

/* Write the whole lines from @text to @end, with the samples that belong among them. */
static bool write_lines(struct output *out, char *text, char *end, struct sample **samples, u64 shown)
{
	for (char *line = text; *samples && line < end; line = rawmemchr(line, '\n') + 1) {
		char counts[64], *rest;
		u64 ticks = 0;

		for (rest = line; *rest >= '0' && *rest <= '9'; rest++)
			ticks = 10 * ticks + *rest - '0';
		if (ticks >= (*samples)->ticks) {
			if (!output_write(out, text, line - text) || !write_samples(out, samples, ticks))
				return false;
			text = line;
		} else if (rest == line && starts_with(line, COUNTS_START)) {
			if (!output_write(out, text, line - text) ||
			    !output_write(out, counts, sprintf(counts, COUNTS_START "%llu", shown)))
				return false;
			text = strchr(line + strlen(COUNTS_START), ' ');
		}
	}
	return output_write(out, text, end - text);
}

/*
 * The read that returns 0 lets the kernel empty the rings, so the file must be safe
 * before that read. So each read's last byte is given back, and the next cannot be
 * empty. The module refuses that once it has found the end.
 */
int save_trace(int trace, struct output *out, bool *has_mark, struct sample *samples, u64 shown)
{
	char buffer[1 + TT_LINE_MAX + READ_SIZE + 1], *text = buffer + 1, *end = text;
	ssize_t len, known = 0;

	while ((len = TEMP_FAILURE_RETRY(read(trace, end - known, READ_SIZE))) > known) {
		char *unfinished;

		end += len - known;
		*end = '\0';
		*has_mark |= !known && strstr(text, "] " FREEZE_MARK "\n");
		unfinished = (char *)(memrchr(text, '\n', end - text) ?: buffer) + 1;
		if (!write_lines(out, text, unfinished, &samples, shown)) {
			len = -1;
			break;
		}
		end = (char *)memmove(text, unfinished, end - unfinished) + (end - unfinished);
		if (lseek(trace, -1, SEEK_CUR) < 0)
			break;
		known = 1;
	}
	if (len < 0 || !write_samples(out, &samples, UINT64_MAX) || !output_commit(out)) {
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
