// SPDX-License-Identifier: GPL-2.0
#include <fcntl.h>
#include <poll.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

#include "common/binary.h"
#include "process.h"
#include "record/drain.h"
#include "recording.h"

#define READ_SIZE	(4 * TT_RECORD_MAX)
#define PROGRESS_MS	250
#define PATIENCE_MS	3000	/* with an output that takes nothing, once the user wants to stop */

/* The module or tt has made these records, so they can be trusted. */
static void count_records(struct tt_counts *n, const char *records, size_t size)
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

static bool write_records(struct drain *d, const char *records, size_t size)
{
	size_t skip = d->bytes ? 0 : sizeof(struct tt_binary_head);

	pthread_mutex_lock(&d->mutex);
	if (!d->write_error && !output_write(d->output, records, size))
		d->write_error = errno;
	if (!d->write_error) {
		d->bytes += size;
		count_records(&d->counts, records + skip, size - skip);
	}
	pthread_mutex_unlock(&d->mutex);
	return !d->write_error;
}

static void write_added(struct added_stream *added, const char *records, size_t size)
{
	write_records((struct drain *)added, records, size);
}

/* Returns false at the end of the stream, and after a failure. */
static bool copy_records(struct drain *d)
{
	ssize_t len = recording_read(d->recording, d->buffer, READ_SIZE);

	if (len < 0)
		d->read_error = errno;
	if (len <= 0)
		return false;
	added_stream_before(&d->added, d->buffer, len);
	return write_records(d, d->buffer, len);
}

static void show_progress(const struct drain *d, uint64_t *due)
{
	const struct tt_counts *n = &d->counts;
	struct timespec now;
	uint64_t ms;

	clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
	ms = now.tv_sec * 1000 + now.tv_nsec / 1000000;
	if (ms < *due)
		return;
	*due = ms + PROGRESS_MS;
	progress("%llu events, %.1f MB, %llu lost", n->shown, d->bytes / 1e6,
		 n->overwritten + n->trimmed + n->dropped + n->missed);
}

static void *run(void *drain)
{
	struct drain *d = drain;
	uint64_t due = 0;

	/* On Linux this is for the calling thread alone. */
	setpriority(PRIO_PROCESS, 0, PRIO_MIN);
	while (copy_records(d))
		if (d->shows_progress)
			show_progress(d, &due);
	if (d->shows_progress)
		progress_end();
	close(d->running);
	return NULL;
}

static int report_failure(const struct drain *d)
{
	if (d->read_error == ESTALE)
		fail("a suspend has reset the CPU's counter, so the stream had to end there");
	else if (d->read_error)
		fail("cannot read the stream: %s", strerror(d->read_error));
	else
		fail("cannot write to %s: %s", d->output->name, strerror(d->write_error));
	if (d->counts.shown)
		note("%s has the first %llu events or more", d->output->name, d->counts.shown);
	return -1;
}

int drain_start(struct drain *d, struct recording *recording, struct output *output,
		struct added *added)
{
	int ends[2];

	d->output = output;
	d->buffer = allocated(malloc(READ_SIZE));
	if (recording_do(recording, TT_OPEN_STREAM, 0, NULL))
		return -1;
	d->recording = recording;
	if (!copy_records(d))
		return report_failure(d);
	/* What reads a pipe may be printing on the same terminal. */
	d->shows_progress = !d->is_quiet && isatty(STDERR_FILENO) &&
			    (!output->is_stdout || lseek(output->fd, 0, SEEK_CUR) >= 0);

	if (pipe2(ends, O_CLOEXEC))
		return fail("cannot start a thread: %m");
	d->running = ends[1];
	d->added.write = write_added;
	if (added_stream_start(&d->added, added) || thread_start(&d->thread, run, d))
		return -1;
	d->ended = ends[0];
	return 0;
}

void drain_end(struct drain *d)
{
	struct pollfd ended = { .fd = d->ended, .events = POLLIN };

	if (d->ended < 0)
		return;
	recording_do(d->recording, TT_FINISH_STREAM, 0, NULL);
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
	added_stream_end(&d->added);
	close(d->ended);
	d->ended = -1;
}

int drain_finish(struct drain *d)
{
	drain_end(d);
	if (!output_commit(d->output) && !d->write_error)
		d->write_error = errno;
	return d->read_error || d->write_error ? report_failure(d) : 0;
}
