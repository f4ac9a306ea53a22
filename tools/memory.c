// SPDX-License-Identifier: GPL-2.0
#include <inttypes.h>
#include <string.h>
#include <sys/resource.h>

#include "memory.h"
#include "util.h"

static struct rlimit unrestrained;
static uint64_t free_kib, allowed_kib;

/* The number behind @key in a file of /proc, or 0. */
static uint64_t kib_of(const char *path, const char *key)
{
	char *text = read_file(path), *line = text ? strstr(text, key) : NULL;
	uint64_t kib = line ? strtoull(line + strlen(key), NULL, 10) : 0;

	free(text);
	return kib;
}

void memory_restrain(void)
{
	struct rlimit limit;

	getrlimit(RLIMIT_DATA, &unrestrained);
	limit = unrestrained;
	free_kib = kib_of("/proc/meminfo", "MemAvailable:");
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

void memory_exhausted(void)
{
	if (allowed_kib)
		fprintf(stderr, "tt: too little memory to look up the probes: %" PRIu64 " MiB is free, and tt needs more than the %" PRIu64 " MiB of that which it may take\n",
			free_kib >> 10, allowed_kib >> 10);
	else
		fputs("tt: out of memory\n", stderr);
	exit(1);
}
