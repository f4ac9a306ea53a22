// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/decode/decode.h"
#include "common/decode/digits.h"
#include "record/save.h"

#define READ_SIZE	65535
#define PREFIX		"old-"
#define TRACE_START	"cpu_khz: "
#define COUNTS_START	"# events: shown="

static ssize_t write_out(void *out, const char *data, size_t len)
{
	return output_write(out, data, len) ? len : 0;
}

/* Write the samples up to the time @ticks. */
static void put_samples(FILE *file, struct sample **samples, u64 ticks)
{
	for (struct sample *s; (s = *samples) && s->ticks <= ticks; *samples = sample_free(s)) {
		char line[TT_LINE_MAX], *end = stpcpy(tt_decimal(line, s->ticks), " [C0");

		end = stpcpy(tt_decimal(end - (s->cpu > 9), s->cpu), "] ");
		end = stpcpy(mempcpy(end, s->message, s->len), "\n");
		fwrite(line, 1, end - line, file);
	}
}

/* Write the whole lines from @text to @end, with the samples that belong among them. */
static void put_lines(FILE *file, char *text, char *end, struct sample **samples, u64 shown)
{
	for (char *line = text; *samples && line < end; line = strchr(line, '\n') + 1) {
		u64 ticks = 0;

		for (const char *c = line; *c >= '0' && *c <= '9'; c++)
			ticks = 10 * ticks + *c - '0';
		if (ticks >= (*samples)->ticks) {
			fwrite(text, 1, line - text, file);
			put_samples(file, samples, ticks);
			text = line;
		} else if (!ticks && starts_with(line, COUNTS_START)) {
			fprintf(file, "%.*s" COUNTS_START "%llu", (int)(line - text), text, shown);
			text = strchr(line + strlen(COUNTS_START), ' ');
		}
	}
	fwrite(text, 1, end - text, file);
}

/*
 * The read that returns 0 lets the kernel empty the rings, so the file must be safe
 * before that read. So each read's last byte is given back, and the next cannot be
 * empty. The module refuses that once it has found the end.
 */
int save_trace(int trace, struct output *out, bool *has_mark, struct sample *samples, u64 shown)
{
	static const cookie_io_functions_t writer = { .write = write_out };
	char buffer[1 + TT_LINE_MAX + READ_SIZE + 1], *text = buffer + 1, *end = text;
	FILE *file = allocated(fopencookie(out, "w", writer));
	ssize_t len, known = 0;

	while ((len = TEMP_FAILURE_RETRY(read(trace, end - known, READ_SIZE))) > known) {
		char *unfinished;

		end += len - known;
		*end = '\0';
		*has_mark |= !known && strstr(text, "] " FREEZE_MARK "\n");
		unfinished = (char *)(memrchr(text, '\n', end - text) ?: buffer) + 1;
		put_lines(file, text, unfinished, &samples, shown);
		end = (char *)memmove(text, unfinished, end - unfinished) + (end - unfinished);
		if (ferror(file) || lseek(trace, -1, SEEK_CUR) < 0)
			break;
		known = 1;
	}
	put_samples(file, &samples, UINT64_MAX);
	len = ferror(file) ? -1 : len;
	if (fclose(file) || len < 0 || !output_commit(out)) {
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
