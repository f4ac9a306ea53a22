// SPDX-License-Identifier: GPL-2.0
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#include "sample/arch.h"
#include "sample/perf.h"

#define STACK_BYTES	8192
#define LARGEST_RECORD	(2 * STACK_BYTES)
#define FORMAT_LOST	BIT(4)		/* older headers lack PERF_FORMAT_LOST */

/*
 * The largest buffer lasts a second at 1,000 Hz, which is as long as real-time tasks may keep tt
 * from a CPU. With many CPUs, one of them is likely to be free much sooner.
 */
#define MAX_BYTES	(8 << 20)
#define MIN_BYTES	(1 << 20)
#define SHARED_BYTES	(32 << 20)
#define CHANGES_SHARE	8

/* What read() gives. */
struct counts {
	u64 value, enabled, lost;
};

bool perf_open(struct perf_ring *ring, unsigned int cpu, u64 period, unsigned int cpus)
{
	size_t share = max(SHARED_BYTES / cpus, MIN_BYTES);
	size_t size = BIT(__fls(min(share, MAX_BYTES)));
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_SOFTWARE,
		.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME, .sample_id_all = 1,
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | FORMAT_LOST,
		.use_clockid = 1, .clockid = CLOCK_MONOTONIC_RAW, .watermark = 1,
	};
	void *page;
	int fd;

	if (period) {
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_period = period;
		attr.sample_type |= PERF_SAMPLE_IP | PERF_SAMPLE_CALLCHAIN | PERF_SAMPLE_REGS_USER |
				    PERF_SAMPLE_STACK_USER;
		attr.exclude_callchain_user = 1;
		attr.sample_regs_user = PERF_REGS;
		attr.sample_stack_user = STACK_BYTES;
	} else {
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.mmap = 1;
		attr.mmap2 = 1;
		attr.comm = 1;
		attr.task = 1;
		size /= CHANGES_SHARE;
	}
	attr.wakeup_watermark = size / 4;

	fd = syscall(SYS_perf_event_open, &attr, -1, cpu, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd < 0)
		return false;
	page = mmap(NULL, getpagesize() + size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_POPULATE,
		    fd, 0);
	if (page == MAP_FAILED)
		close(fd);
	else
		*ring = (struct perf_ring){ page, fd, cpu };
	return page != MAP_FAILED;
}

void perf_close(struct perf_ring *ring)
{
	if (!ring->page)
		return;
	munmap(ring->page, ring->page->data_offset + ring->page->data_size);
	close(ring->fd);
	*ring = (struct perf_ring){};
}

static u64 head_of(const struct perf_ring *ring)
{
	return __atomic_load_n(&ring->page->data_head, __ATOMIC_ACQUIRE);
}

/* Records are whole words, so no word is split by the buffer's end. */
static const void *word_at(const struct perf_ring *ring, u64 place)
{
	return (char *)ring->page + ring->page->data_offset + (place & (ring->page->data_size - 1));
}

void perf_collect(struct perf_ring *ring, u64 ns, struct perf_item **items, size_t *count)
{
	const struct perf_event_header *header;
	u64 head = head_of(ring);

	ring->start = ring->page->data_tail;
	for (u64 place = ring->start; place < head; place += header->size) {
		const u64 *time;

		header = word_at(ring, place);
		if (header->type == PERF_RECORD_SAMPLE)
			time = word_at(ring, place + offsetof(struct perf_sample, ns));
		else
			time = word_at(ring, place + header->size - sizeof(*time));
		if (*time >= ns)
			break;
		/* A buffer is released in its own order, so sorting by time must keep that. */
		ring->latest = max(ring->latest, *time);
		APPEND(*items, *count) = (struct perf_item){ ring->latest, place, ring };
	}
}

const struct perf_event_header *perf_record(const struct perf_item *item, void *room)
{
	const struct perf_event_header *header = word_at(item->ring, item->place);
	size_t size = item->ring->page->data_size, left = size - (item->place & (size - 1));

	if (header->size <= left)
		return header;
	memcpy(mempcpy(room, header, left), word_at(item->ring, 0), header->size - left);
	return room;
}

void perf_release(const struct perf_item *item, const struct perf_event_header *record)
{
	__atomic_store_n(&item->ring->page->data_tail, item->place + record->size,
			 __ATOMIC_RELEASE);
}

bool perf_was_full(const struct perf_ring *ring)
{
	return head_of(ring) - ring->start + LARGEST_RECORD > ring->page->data_size;
}

/* This interrupts the event's CPU, so it is for when there is a reason to ask. */
static struct counts counts_of(const struct perf_ring *ring)
{
	struct counts counts;

	return read(ring->fd, &counts, sizeof(counts)) == sizeof(counts) ? counts :
	       (struct counts){ 0, ring->enabled, ring->lost };
}

u64 perf_lost(struct perf_ring *ring)
{
	u64 before = ring->lost;

	if (perf_was_full(ring))
		ring->lost = counts_of(ring).lost;
	return ring->lost - before;
}

void perf_unthrottle(struct perf_ring *ring, u64 period)
{
	if (ring->throttled && !ring->is_busy)
		ioctl(ring->fd, PERF_EVENT_IOC_PERIOD, &period);
}

bool perf_has_stopped(struct perf_ring *ring)
{
	u64 before = ring->enabled;

	if (head_of(ring) != ring->start)
		return false;
	ring->enabled = counts_of(ring).enabled;
	return ring->enabled == before;
}
