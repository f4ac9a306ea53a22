// SPDX-License-Identifier: GPL-2.0
/*
 * tt calls functions that do nothing, with probes on them that do not listen. They are
 * in a file of their own, so that nobody else's probe can be there.
 */
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include "added/clocks.h"
#include "program/arch.h"
#include "program/cost.h"
#include "recording.h"

#define CALLS	16	/* in a pass */
#define PASSES	15	/* the median counts, so cold passes do not */

enum { ENTRY, STEPPED_ENTRY, RETURN, PROBED, PLAIN = PROBED, STAND_INS };

static const union code stand_ins[STAND_INS] = { EMULATED, STEPPED, EMULATED, EMULATED };

char *in_file_text(const struct tt_in_file *in)
{
	return draft("%%file=%llu,%#llx,%llu,%llu", in->fd, in->offset, in->trap_ps, in->inside_ps);
}

static int ascending(const void *a, const void *b)
{
	return (*(const s64 *)a > *(const s64 *)b) - (*(const s64 *)a < *(const s64 *)b);
}

static s64 time_call(const void *code)
{
	s64 ns[PASSES];

	for (size_t i = 0; i < PASSES; i++) {
		s64 start = clock_ns(CLOCK_MONOTONIC);

		for (size_t n = 0; n < CALLS; n++)
			((void (*)(void))code)();
		ns[i] = clock_ns(CLOCK_MONOTONIC) - start;
	}
	qsort(ns, PASSES, sizeof(*ns), ascending);
	return ns[PASSES / 2] * 1000 / CALLS;
}

static bool add_probes(struct recording *r, int fd)
{
	struct tt_probe_line lines[PROBED];
	char answers[PROBED][TT_ADDED_MAX];
	struct tt_request request = {
		.kind = TT_ADD, .in = (uintptr_t)lines, .in_size = sizeof(lines),
		.out = (uintptr_t)answers, .out_size = sizeof(answers),
	};

	for (size_t i = 0; i < PROBED; i++)
		lines[i] = (struct tt_probe_line){ (uintptr_t)draft(
			"%c:timetrace/stand_in /tt:stand_in%%nothrow%s", i == RETURN ? 'r' : 'p',
			in_file_text(&(struct tt_in_file){ fd, i * sizeof(*stand_ins) })) };
	return recording_try(r, &request);
}

/* A failure here is no reason to fail. If it is the module's, the real probes will meet it too. */
static void measure(s64 ps[PROBED])
{
	struct recording r = { open("/proc/" TT_PRIVATE_FILE, O_RDWR | O_CLOEXEC) };
	int fd = memfd_create("stand_in", MFD_CLOEXEC);
	union code *code = MAP_FAILED;

	if (fd >= 0 && write_all(fd, (const char *)stand_ins, sizeof(stand_ins)))
		code = mmap(NULL, sizeof(stand_ins), PROT_READ | PROT_EXEC, MAP_PRIVATE, fd, 0);
	if (code != MAP_FAILED && add_probes(&r, fd))
		for (size_t i = 0; i < PROBED; i++)
			ps[i] = time_call(&code[i]) - time_call(&code[PLAIN]);
	if (code != MAP_FAILED)
		munmap(code, sizeof(stand_ins));
	recording_close(&r);
	if (fd >= 0)
		close(fd);
}

/* Outside a call's duration lie one way into the kernel and one way out, as in a plain hit. */
void cost_of_trap(struct tt_in_file *in, bool is_return, bool stepped)
{
	static s64 ps[PROBED];
	static bool measured;
	s64 entry;

	if (!measured)
		measure(ps);
	measured = true;
	if (ps[ENTRY] <= 0 || ps[RETURN] <= ps[ENTRY])
		return;
	entry = stepped ? max(ps[STEPPED_ENTRY], ps[ENTRY]) : ps[ENTRY];
	in->trap_ps = entry + (is_return ? ps[RETURN] - ps[ENTRY] : 0);
	in->inside_ps = is_return ? in->trap_ps - ps[ENTRY] : 0;
}
