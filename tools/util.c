// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <malloc.h>
#include <mntent.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "common/decode/line.h"
#include "util.h"

/* From <linux/mount.h>, which clashes with some versions of libc's headers. */
#define FSCONFIG_CMD_CREATE	6
#define FSMOUNT_CLOEXEC		1

static _Atomic bool progress_shown;
static struct rlimit unrestrained;
static u64 free_kib, allowed_kib;
static char **drafts;
static size_t draft_count;

char *escaped(const char *text, const char *spared)
{
	size_t room = TT_ESCAPE_LEN * strlen(text);
	char *start = allocated(calloc(room + 1, 1));
	struct tt_line line = { .start = start, .pos = start, .end = start + room };

	for (; *text; text++) {
		if (strchr(spared, *text))
			tt_line_put(&line, text, 1);
		else
			tt_line_char(&line, *text);
	}
	return start;
}

/* A message may quote a trace, a dump or the kernel. */
static void say(const char *form, char *raw)
{
	char *text = escaped(raw, "\t\n");

	fprintf(stderr, form, text);
	free(text);
	free(raw);
}

void note(const char *fmt, ...)
{
	char *text = FORMATTED(fmt);

	fflush(stdout);
	progress_end();
	say("tt: %s\n", text);
}

void progress(const char *fmt, ...)
{
	if (!isatty(STDERR_FILENO))
		return;
	progress_shown = true;
	say("\033[Ktt: %s\r", FORMATTED(fmt));
}

void progress_end(void)
{
	if (progress_shown)
		fputs("\033[K", stderr);
	progress_shown = false;
}

const char *plural(uint64_t count)
{
	return count == 1 ? "" : "s";
}

/* The number behind @key in a file of /proc, or 0. */
static u64 kib_of(const char *path, const char *key)
{
	char *text = read_file(path), *line = text ? strstr(text, key) : NULL;
	u64 kib = line ? strtoull(line + strlen(key), NULL, 10) : 0;

	free(text);
	return kib;
}

u64 random_word(void)
{
	u64 word = 0;

	/* The flag spares the wait for entropy soon after a boot. Kernels before 5.6 lack it. */
	if (getrandom(&word, sizeof(word), GRND_INSECURE) < 0 && getrandom(&word, sizeof(word), 0) < 0)
		exit(-fail("cannot get a random number: %m"));
	return word;
}

u64 memory_available(void)
{
	return kib_of("/proc/meminfo", "MemAvailable:") << 10;
}

void memory_restrain(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_DATA, &unrestrained);
	limit = unrestrained;
	free_kib = memory_available() >> 10;
	allowed_kib = free_kib * 3 / 4;
	limit.rlim_cur = (kib_of("/proc/self/status", "VmData:") + allowed_kib) << 10;
	if (!free_kib || limit.rlim_cur > unrestrained.rlim_cur || setrlimit(RLIMIT_DATA, &limit))
		allowed_kib = 0;
}

void memory_release(void)
{
	setrlimit(RLIMIT_DATA, &unrestrained);
	allowed_kib = 0;
}

static _Noreturn void memory_exhausted(void)
{
	if (allowed_kib)
		fprintf(stderr, "tt: too little memory to look up the probes: %llu MiB is free, and tt needs more than the %llu MiB of that which it may take\n",
			free_kib >> 10, allowed_kib >> 10);
	else
		fputs("tt: out of memory\n", stderr);
	exit(1);
}

void *allocated(void *pointer)
{
	if (!pointer)
		memory_exhausted();
	return pointer;
}

char *vformat(const char *fmt, va_list args)
{
	char *text;

	return allocated(vasprintf(&text, fmt, args) < 0 ? NULL : text);
}

char *format(const char *fmt, ...)
{
	return FORMATTED(fmt);
}

char *draft(const char *fmt, ...)
{
	return APPEND(drafts, draft_count) = FORMATTED(fmt);
}

void drafts_discard(void)
{
	while (draft_count)
		free(drafts[--draft_count]);
}

void extend(char **text, const char *fmt, ...)
{
	size_t len = *text ? strlen(*text) : 0;
	char *more = FORMATTED(fmt);

	*text = resize(*text, len + strlen(more) + 1, 1);
	strcpy(*text + len, more);
	free(more);
}

void *resize(void *array, size_t count, size_t size)
{
	size_t room = 1;

	/* Sizes double, so that appending one at a time seldom copies. */
	while (room < count)
		room *= 2;
	if (array && malloc_usable_size(array) / size >= room)
		return array;
	return allocated(reallocarray(array, room, size));
}

char *read_file(const char *path)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC);
	const size_t chunk = 65536;
	char *text = NULL;
	size_t len = 0;
	ssize_t got;

	if (fd < 0)
		return NULL;
	do {
		text = resize(text, len + chunk + 1, 1);
		got = TEMP_FAILURE_RETRY(read(fd, text + len, chunk));
		len += got > 0 ? got : 0;
	} while (got > 0);
	close(fd);

	if (got < 0) {
		free(text);
		return NULL;
	}
	text[len] = '\0';
	return text;
}

bool write_all(int fd, const char *data, size_t len)
{
	while (len) {
		ssize_t done = TEMP_FAILURE_RETRY(write(fd, data, len));

		if (done < 0)
			return false;
		data += done;
		len -= done;
	}
	return true;
}

bool write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool ok;

	if (fd < 0)
		return false;
	ok = write_all(fd, text, strlen(text));
	close(fd);
	return ok;
}

/* A mount that is attached nowhere. No other process sees it, and it goes when it is closed. */
static int mount_privately(const char *type)
{
	int context = syscall(SYS_fsopen, type, 0), root = -1;

	if (context < 0)
		return -1;
	if (!syscall(SYS_fsconfig, context, FSCONFIG_CMD_CREATE, NULL, NULL, 0))
		root = syscall(SYS_fsmount, context, FSMOUNT_CLOEXEC, 0);
	close(context);
	return root;
}

int mount_open(const char *type)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount = NULL;
	int root;

	while (mounts && (mount = getmntent(mounts)) && strcmp(mount->mnt_type, type))
		;
	root = mount ? open(mount->mnt_dir, O_PATH | O_CLOEXEC) : mount_privately(type);
	if (mounts)
		endmntent(mounts);
	return root;
}

char *next_line(char **text)
{
	return *text && **text ? strsep(text, "\n") : NULL;
}

bool starts_with(const char *text, const char *prefix)
{
	return !strncmp(text, prefix, strlen(prefix));
}
