// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/file.h>
#include <unistd.h>

#include "measure/meter.h"

#define REPLY_MAX	(16 << 20)

#if defined(__powerpc64__)
#define THIS_ARCH	PPC64
#elif defined(__aarch64__)
#define THIS_ARCH	ARM64
#else
#define THIS_ARCH	X86_64
#endif

int meter_open(struct meter *m)
{
	*m = (struct meter){ .recording.fd = -1 };
	if (status_read(&m->status) || need_kprobes(&m->status) || recording_open(&m->recording))
		return -1;
	if (flock(m->recording.fd, LOCK_EX | LOCK_NB))
		return fail("another tt is measuring; try again when it has finished");
	return optimization_read(&m->optimization);
}

void meter_close(struct meter *m)
{
	workload_stop(&m->workload);
	recording_close(&m->recording);
}

int meter_start_workload(struct meter *m, char **argv)
{
	return workload_start(&m->workload, argv, &m->recording.fd, 1);
}

int meter_optimize(struct meter *m, bool on)
{
	const char *original = m->optimization == OPTIMIZATION_ON ? "1\n" : "0\n";
	enum optimization now;

	m->pins = false;
	if (optimization_read(&now))
		return -1;
	if (now != (on ? OPTIMIZATION_OFF : OPTIMIZATION_ON))
		return 0;
	if (optimization_may_hang()) {
		m->pins = !on;
		return on ? fail("%s is 0, and setting it back to 0 afterwards could hang for ever: that is %s, and this kernel does not show that fix. Write 1 to that file, and run tt again",
				 SYSCTL_FILE, OPTIMIZER_BUG) : 0;
	}
	if (!m->will_restore && recording_undo(&m->recording, SYSCTL_FILE, original))
		return -1;
	m->will_restore = true;
	if (!write_file(SYSCTL_FILE, on ? "1\n" : "0\n"))
		return fail("cannot write to %s: %m", SYSCTL_FILE);
	return 0;
}

static bool must_stop(struct meter *m)
{
	return stop_signal || workload_check(&m->workload);
}

/* A signal interrupts the command, which is then run again unless tt must stop. */
char *meter_ask(struct meter *m, const char *fmt, ...)
{
	char *line, *reply = allocated(malloc(REPLY_MAX));
	bool done = false;
	va_list args;

	va_start(args, fmt);
	line = vformat(fmt, args);
	va_end(args);

	m->refusal = NULL;
	while (!must_stop(m) && !m->refusal) {
		struct tt_request request = {
			.kind = TT_MEASURE, .in = (uintptr_t)line, .in_size = strlen(line),
			.out = (uintptr_t)reply, .out_size = REPLY_MAX,
		};

		if (done) {
			free(line);
			return reply;
		}
		done = recording_try(&m->recording, &request);
		if (!done && m->recording.refusal.code != EINTR)
			m->refusal = format("%s", m->recording.refusal.reason);
	}
	free(line);
	free(reply);
	return NULL;
}

int meter_fail(const struct meter *m)
{
	return m->refusal ? fail("%s", m->refusal) : -1;
}

int meter_survey(struct meter *m, struct function *f, const char *symbol, uint64_t offset)
{
	/* As perf probe writes a site, the offset is what finds the function. */
	bool from_text = !strcmp(symbol, "_text") || !strcmp(symbol, "_stext");
	char *reply;
	int err;

	*f = (struct function){
		.arch = THIS_ARCH,
		.optprobes = m->optimization != OPTIMIZATION_ABSENT,
	};
	if (meter_optimize(m, true))
		return -1;
	reply = meter_ask(m, "survey %s %" PRIx64, symbol, from_text ? offset : 0);
	if (!reply)
		return meter_fail(m);
	err = function_parse(f, reply);
	free(reply);

	if (!from_text) {
		f->entry = f->site;
		f->site = offset ?: f->entry;
	}
	return err;
}
