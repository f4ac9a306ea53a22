// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <inttypes.h>
#include <poll.h>
#include <string.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "module.h"
#include "output/binary.h"
#include "process.h"
#include "record/drain.h"

#define READ_SIZE	(4 * TT_RECORD_MAX)
#define NOTE_TEXT_MAX	(TT_RECORD_MAX - sizeof(struct tt_record_head) - sizeof(u64))
#define PROGRESS_MS	250
#define PATIENCE_MS	3000	/* with an output that takes nothing, once the user wants to stop */

/* The module has made these records, so they can be trusted. */
static void count_records(struct counts *n, const char *records, size_t size)
{
	const struct tt_record_head *head;

	for (; size; size -= head->size, records += head->size) {
		const struct tt_binary_counts *counts;

		head = (const struct tt_record_head *)records;
		counts = (const struct tt_binary_counts *)(head + 1);
		if (head->kind == TT_RECORD_EVENTS) {
			n->shown += *(const u32 *)(head + 1);
		} else if (head->kind == TT_RECORD_LOST) {
			n->overwritten += *(const u64 *)(head + 1);
		} else if (head->kind == TT_RECORD_COUNTS) {
			n->trimmed = counts->trimmed;
			n->dropped = counts->dropped;
			n->missed = counts->missed;
		}
	}
}

static bool write_bytes(struct drain *d, const char *data, size_t size)
{
	if (!output_write(d->output, data, size)) {
		d->write_error = errno;
		return false;
	}
	d->bytes += size;
	return true;
}

static bool write_notes(struct drain *d)
{
	size_t size;
	char *notes;
	bool ok;

	pthread_mutex_lock(&d->mutex);
	notes = d->notes;
	size = d->notes_size;
	d->notes = NULL;
	d->notes_size = 0;
	pthread_mutex_unlock(&d->mutex);

	ok = !size || write_bytes(d, notes, size);
	free(notes);
	return ok;
}

/* Returns false at the end of the stream, and after a failure. */
static bool copy_records(struct drain *d)
{
	ssize_t len = TEMP_FAILURE_RETRY(read(d->stream, d->buffer, READ_SIZE));
	size_t skip = d->bytes ? 0 : sizeof(struct tt_binary_head);

	if (len < 0)
		d->read_error = errno;
	if (len <= 0 || !write_bytes(d, d->buffer, len))
		return false;
	count_records(&d->counts, d->buffer + skip, len - skip);
	return write_notes(d);
}

static void show_progress(const struct drain *d, uint64_t *due)
{
	const struct counts *n = &d->counts;
	struct timespec now;
	uint64_t ms;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (ms < *due)
		return;
	*due = ms + PROGRESS_MS;
	progress("%" PRIu64 " events, %.1f MB, %" PRIu64 " lost", n->shown, d->bytes / 1e6,
		 n->overwritten + n->trimmed + n->dropped + n->missed);
}

static void *run(void *drain)
{
	struct drain *d = drain;
	struct tt_record_head end;
	uint64_t due = 0;

	/* On Linux this is for the calling thread alone. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	while (copy_records(d))
		if (d->shows_progress)
			show_progress(d, &due);
	if (d->shows_progress)
		progress_end();

	tt_record_seal(&end, (char *)(&end + 1), TT_RECORD_END, 0);
	if (!d->read_error && !d->write_error && write_notes(d))
		write_bytes(d, (char *)&end, sizeof(end));
	close(d->running);
	return NULL;
}

static int report_failure(const struct drain *d)
{
	if (d->read_error == ESTALE)
		fail("a suspend has reset the CPU's counter, so the stream had to end there");
	else if (d->read_error)
		fail("cannot read %s: %s", STREAM_FILE, strerror(d->read_error));
	else
		fail("cannot write to %s: %s", d->output->name, strerror(d->write_error));
	if (d->counts.shown)
		note("%s has the first %" PRIu64 " events or more; %s has the newest",
		     d->output->name, d->counts.shown, TRACE_FILE);
	return -1;
}

int drain_start(struct drain *d, struct output *output)
{
	sigset_t all, old;
	int ends[2], error;

	d->output = output;
	d->buffer = allocated(malloc(READ_SIZE));
	d->mutex = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
	d->stream = open(STREAM_FILE, O_RDWR | O_CLOEXEC);
	if (d->stream < 0)
		return fail("cannot open %s: %m", STREAM_FILE);
	if (!copy_records(d))
		return report_failure(d);
	/* What reads a pipe may be printing on the same terminal. */
	d->shows_progress = isatty(STDERR_FILENO) &&
			    (!output->is_stdout || lseek(output->fd, 0, SEEK_CUR) >= 0);

	if (pipe2(ends, O_CLOEXEC))
		return fail("cannot start a thread: %m");
	d->running = ends[1];
	/* Signals are for the main thread. */
	sigfillset(&all);
	pthread_sigmask(SIG_BLOCK, &all, &old);
	error = pthread_create(&d->thread, NULL, run, d);
	pthread_sigmask(SIG_SETMASK, &old, NULL);
	if (error)
		return fail("cannot start a thread: %s", strerror(error));
	d->ended = ends[0];
	return 0;
}

void drain_note(struct drain *d, const char *lines, bool at_end)
{
	u64 ticks = at_end ? UINT64_MAX : 0;

	pthread_mutex_lock(&d->mutex);
	while (*lines) {
		const char *last = memrchr(lines, '\n', strnlen(lines, NOTE_TEXT_MAX));
		char *record, *end;

		if (!last)
			break;
		d->notes = allocated(realloc(d->notes, d->notes_size + TT_RECORD_MAX));
		record = d->notes + d->notes_size;
		end = mempcpy(record + sizeof(struct tt_record_head), &ticks, sizeof(ticks));
		end = mempcpy(end, lines, last + 1 - lines);
		end = tt_record_seal((struct tt_record_head *)record, end, TT_RECORD_NOTE, 0);
		d->notes_size = end - d->notes;
		lines = last + 1;
	}
	pthread_mutex_unlock(&d->mutex);
}

static void end_thread(struct drain *d)
{
	struct pollfd ended = { .fd = d->ended, .events = POLLIN };

	if (d->ended < 0)
		return;
	write_all(d->stream, "f", 1);
	for (;;) {
		uint64_t bytes = d->bytes;
		int ready = poll(&ended, 1, PATIENCE_MS);

		if (ready > 0)
			break;
		if (!ready && stop_signal && bytes == d->bytes) {
			note("%s takes no more, so the trace is cut off", d->output->name);
			exit(failure_status());
		}
	}
	pthread_join(d->thread, NULL);
	close(d->ended);
	d->ended = -1;
}

int drain_finish(struct drain *d)
{
	end_thread(d);
	if (!output_commit(d->output) && !d->write_error)
		d->write_error = errno;
	if (d->read_error || d->write_error)
		return report_failure(d);
	write_all(d->stream, "s", 1);
	drain_close(d);
	return 0;
}

void drain_close(struct drain *d)
{
	end_thread(d);
	if (d->stream >= 0)
		close(d->stream);
	d->stream = -1;
}
