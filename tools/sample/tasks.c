// SPDX-License-Identifier: GPL-2.0
#include <dirent.h>
#include <signal.h>
#include <sys/sysmacros.h>
#include <time.h>

#include "sample/tasks.h"

#define BUCKETS		4096
#define MAX_MAPPINGS	4096	/* of a process, since the kernel does not tell of those that go */
#define MAX_ANCESTORS	8	/* in whose roots a file is looked for */

struct task_record {
	struct perf_event_header header;
	u32 pid, parent, tid;
};

struct mapping_record {
	struct perf_event_header header;
	u32 pid, tid;
	u64 start, size, offset;
	u32 major, minor;
	u64 inode, generation;
	u32 protection, flags;
	char path[];
};

static struct process *buckets[BUCKETS];

#define for_each_process(p) \
	for (size_t i_ = 0; i_ < BUCKETS; i_++) \
		for (struct process *p = buckets[i_]; p; p = p->next)

struct process *tasks_find(pid_t pid)
{
	struct process *p = buckets[(u32)pid % BUCKETS];

	while (p && p->pid != pid)
		p = p->next;
	return p;
}

static struct process *find_or_add(pid_t pid)
{
	struct process *p = tasks_find(pid), **bucket = &buckets[(u32)pid % BUCKETS];

	if (p)
		return p;
	p = allocated(malloc(sizeof(*p)));
	*p = (struct process){ pid, .next = *bucket };
	return *bucket = p;
}

static void forget_mappings(struct process *p)
{
	while (p->count)
		backing_put(p->mappings[--p->count].backing);
	free(p->mappings);
	p->mappings = NULL;
}

/* The first mapping that ends above @address. */
static size_t first_above(const struct process *p, u64 address)
{
	size_t low = 0, high = p->count;

	while (low < high) {
		size_t middle = (low + high) / 2;

		if (p->mappings[middle].end > address)
			high = middle;
		else
			low = middle + 1;
	}
	return low;
}

/* What lay under @new goes, but the parts that stick out on either side stay. */
static void add_mapping(struct process *p, struct mapping new)
{
	size_t first = first_above(p, new.start), end = first, count = 0;
	struct mapping parts[3];

	while (end < p->count && p->mappings[end].start < new.end)
		end++;
	if (first < end && p->mappings[first].start < new.start) {
		parts[count] = p->mappings[first];
		parts[count].backing->users++;
		parts[count++].end = new.start;
	}
	parts[count++] = new;
	if (first < end && p->mappings[end - 1].end > new.end) {
		parts[count] = p->mappings[end - 1];
		parts[count].backing->users++;
		parts[count].offset += new.end - parts[count].start;
		parts[count++].start = new.end;
	}
	for (size_t i = first; i < end; i++)
		backing_put(p->mappings[i].backing);
	if (p->count + count - (end - first) > MAX_MAPPINGS)
		while (count)
			backing_put(parts[--count].backing);

	p->mappings = resize(p->mappings, p->count + count, sizeof(new));
	memmove(p->mappings + first + count, p->mappings + end, (p->count - end) * sizeof(new));
	memcpy(p->mappings + first, parts, count * sizeof(new));
	p->count += count - (end - first);
}

const struct mapping *tasks_mapping(const struct process *p, u64 address)
{
	size_t index = first_above(p, address), count = 0;
	const struct mapping *found;
	pid_t pids[MAX_ANCESTORS];

	if (index == p->count || p->mappings[index].start > address)
		return NULL;
	found = &p->mappings[index];
	if (found->backing->label)
		return found;
	for (; p && count < MAX_ANCESTORS; p = tasks_find(p->parent))
		pids[count++] = p->pid;
	backing_find(found->backing, found->start, pids, count);
	return found;
}

static void on_fork(const struct task_record *fork)
{
	struct process *p = find_or_add(fork->pid), *parent = find_or_add(fork->parent);

	if (p == parent)
		return;
	forget_mappings(p);
	*p = (struct process){ p->pid, parent->pid, .next = p->next };
	p->mappings = resize(NULL, parent->count, sizeof(*p->mappings));
	for (; p->count < parent->count; p->count++) {
		p->mappings[p->count] = parent->mappings[p->count];
		p->mappings[p->count].backing->users++;
	}
}

void tasks_update(const struct perf_event_header *record, u64 real)
{
	const struct mapping_record *m = (const void *)record;
	const struct task_record *task = (const void *)record;

	if (record->type == PERF_RECORD_FORK)
		on_fork(task);
	else if (record->type == PERF_RECORD_EXIT && task->pid == task->tid)
		find_or_add(task->pid)->has_exited = true;
	else if (record->type == PERF_RECORD_COMM && record->misc & PERF_RECORD_MISC_COMM_EXEC)
		forget_mappings(find_or_add(task->pid));
	else if (record->type == PERF_RECORD_MMAP2)
		add_mapping(find_or_add(m->pid), (struct mapping){
			m->start, m->start + m->size, m->inode ? m->offset : 0,
			backing_create(m->path, makedev(m->major, m->minor), m->inode, real),
		});
}

static char *read_proc(pid_t pid, const char *name)
{
	char path[64];

	sprintf(path, "/proc/%d/%s", pid, name);
	return read_file(path);
}

static void scan_process(struct process *p, u64 real)
{
	char *text = read_proc(p->pid, "stat"), *rest = text ? strrchr(text, ')') : NULL, *line;

	p->has_exited = !rest || sscanf(rest, ") %*c %d", &p->parent) != 1 || rest[2] == 'Z';
	free(text);

	text = read_proc(p->pid, "maps");
	for (rest = text; (line = next_line(&rest));) {
		unsigned int high, low;
		struct mapping m;
		int path = 0;
		u64 inode;

		if (sscanf(line, "%llx-%llx %*c%*cx%*c %llx %x:%x %llu %n", &m.start, &m.end,
			   &m.offset, &high, &low, &inode, &path) == 6) {
			m.backing = backing_create(line + path, makedev(high, low), inode, real);
			add_mapping(p, m);
		}
	}
	free(text);
}

void tasks_scan(void)
{
	DIR *proc = opendir("/proc");
	const struct dirent *entry;
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	for_each_process(p) {
		forget_mappings(p);
		p->has_exited = true;
	}
	while (proc && (entry = readdir(proc)))
		if (atoi(entry->d_name))
			scan_process(find_or_add(atoi(entry->d_name)),
				     now.tv_sec * NSEC_PER_SEC + now.tv_nsec);
	if (proc)
		closedir(proc);
}

void tasks_prune(void)
{
	for (size_t i = 0; i < BUCKETS; i++) {
		for (struct process **link = &buckets[i], *p; (p = *link);) {
			if (p->is_gone) {
				*link = p->next;
				forget_mappings(p);
				free(p);
			} else {
				p->is_gone = p->has_exited && kill(p->pid, 0) && errno == ESRCH;
				link = &p->next;
			}
		}
	}
}
