// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "alone.h"
#include "recording.h"

#define PRIVATE_FILE	"/proc/" TT_PRIVATE_FILE

static bool is_alone;

const char *recording_do_without_module(void)
{
	const char *why = NULL;

	if (!faccessat(AT_FDCWD, PRIVATE_FILE, R_OK | W_OK, AT_EACCESS))
		return NULL;
	if (errno == EACCES || errno == EPERM)
		why = "tt does not run as root";
	else if (errno == ENOENT && !access("/proc/self", F_OK) && access(CTL_FILE, F_OK))
		why = "the timetrace module is not loaded";
	is_alone = why;
	return why;
}

int recording_open(struct recording *r)
{
	r->fd = is_alone ? alone_open() : open(PRIVATE_FILE, O_RDWR | O_CLOEXEC);
	if (r->fd >= 0)
		return 0;
	if (errno == EACCES || errno == EPERM)
		return fail("no permission to use %s; run tt as root, for example with sudo",
			    PRIVATE_FILE);
	if (errno != ENOENT)
		return fail("cannot open %s: %m", PRIVATE_FILE);
	if (access("/proc/self", F_OK))
		return fail("/proc is not mounted; run \"mount -t proc none /proc\"");
	if (!access(CTL_FILE, F_OK))
		return fail("this is tt %s, but the module is of an older version; load the one that came with this tt",
			    TT_VERSION);
	return fail("the timetrace module is not loaded; as root, run \"modprobe timetrace\", or \"insmod timetrace.ko\" where it was built");
}

void recording_close(struct recording *r)
{
	if (r->fd >= 0)
		close(r->fd);
	r->fd = -1;
}

bool recording_try(struct recording *r, struct tt_request *request)
{
	snprintf(request->version, sizeof(request->version), "%s", TT_VERSION);
	if (is_alone)
		alone_answer(request);
	else if (ioctl(r->fd, TT_REQUEST, request))
		*request = (struct tt_request){ .refusal.code = errno };
	r->refusal = request->refusal;
	if (r->refusal.code && !*r->refusal.reason)
		snprintf(r->refusal.reason, sizeof(r->refusal.reason), "%s", strerror(r->refusal.code));
	return !r->refusal.code;
}

ssize_t recording_read(struct recording *r, char *to, size_t size)
{
	return is_alone ? alone_read(to) : TEMP_FAILURE_RETRY(read(r->fd, to, size));
}

void recording_tell(const struct recording *r, enum tt_request_kind kind, u64 arg)
{
	recording_try_with(&(struct recording){ r->fd }, kind, arg);
}

u64 recording_until(const struct recording *r)
{
	struct tt_report report = { .until = UINT64_MAX };

	recording_try(&(struct recording){ r->fd }, &(struct tt_request){
		.kind = TT_ASK_REPORT, .out = (uintptr_t)&report, .out_size = sizeof(report),
	});
	return report.until;
}

int recording_do(struct recording *r, enum tt_request_kind kind, u64 arg, const char *text)
{
	struct tt_request request = {
		.kind = kind, .arg = arg, .in = (uintptr_t)text, .in_size = text ? strlen(text) : 0,
	};

	return recording_try(r, &request) ? 0 : fail("%s", r->refusal.reason);
}

void *recording_ask(struct recording *r, enum tt_request_kind kind, size_t *size)
{
	char *answer = NULL;
	size_t room = 0;

	for (*size = 4096; *size > room;) {
		struct tt_request request = { .kind = kind };

		request.out_size = room = *size;
		answer = allocated(realloc(answer, room));
		request.out = (uintptr_t)answer;
		if (recording_try(r, &request)) {
			*size = request.out_size;
		} else if (r->refusal.code == EINTR) {
			room = 0;
		} else {
			fail("%s", r->refusal.reason);
			free(answer);
			return NULL;
		}
	}
	return answer;
}

static int ask_into(struct recording *r, enum tt_request_kind kind, void *to, size_t size)
{
	struct tt_request request = { .kind = kind, .out = (uintptr_t)to, .out_size = size };

	return recording_try(r, &request) ? 0 : fail("%s", r->refusal.reason);
}

int status_read(struct tt_status *status)
{
	struct recording r;
	int err = recording_open(&r) ?: ask_into(&r, TT_ASK_STATUS, status, sizeof(*status));

	recording_close(&r);
	return err;
}

int need_kprobes(const struct tt_status *status)
{
	if (!(status->abilities & TT_CAN_KPROBE))
		return fail("this kernel has no kprobes; build it with CONFIG_KPROBES=y");
	return 0;
}

int recording_undo(struct recording *r, const char *path, const char *text)
{
	int err, fd = open(path, O_WRONLY | O_CLOEXEC);

	if (fd < 0)
		return fail("cannot write to %s: %m", path);
	err = recording_do(r, TT_UNDO, fd, text);
	close(fd);
	return err;
}

int recording_report(struct recording *r, struct report *report)
{
	size_t size;

	*report = (struct report){ .memory = recording_ask(r, TT_ASK_PROBES, &size) };
	for (size_t at = 0; report->memory && at < size;) {
		const struct tt_probe_report *probe = (struct tt_probe_report *)(report->memory + at);

		if (probe->is_own)
			APPEND(report->probes, report->probe_count) = probe;
		else
			APPEND(report->foreign, report->foreign_count) = probe;
		at += probe->size;
	}
	return report->memory ? ask_into(r, TT_ASK_REPORT, &report->whole, sizeof(report->whole)) : -1;
}

void report_free(struct report *report)
{
	free(report->memory);
	free(report->probes);
	free(report->foreign);
	*report = (struct report){};
}
