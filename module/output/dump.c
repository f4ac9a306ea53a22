// SPDX-License-Identifier: GPL-2.0
/*
 * Dumps to the kernel log and to a file, asked for from any context.
 *
 * A probe handler or an NMI may not lock, print or even wake a task. So a
 * request only freezes the rings and raises an irq_work, which queues a worker,
 * which is then a reader like any other.
 */
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/sched/signal.h>
#include <linux/workqueue.h>

#include "lib/compat.h"
#include "lib/error.h"
#include "output/dump.h"
#include "output/reader.h"
#include "output/save.h"
#include "read/share.h"
#include "ring/freeze.h"

/*
 * A longer line counts as several events. The default dump is thus at most
 * 40 KiB: a third of the usual log buffer, or 4 s at 115200 baud.
 */
#define LOG_BYTES_PER_EVENT	160

static unsigned int printk_events = 256;
module_param(printk_events, uint, 0644);
MODULE_PARM_DESC(printk_events, "The most events that a dump writes to the kernel log (default 256)");

enum { UNAVAILABLE, IDLE, CLAIMED, PENDING };

/**
 * struct request - the one pending dump of a kind
 * @state: UNAVAILABLE before the start, then in turn IDLE, CLAIMED and PENDING
 * @trace: what it is to write, while PENDING
 * @recordings: after an oops, a bit for each other trace that it holds and is to write
 * @path: likewise; empty if there is no file to write
 * @irq_work: the only way out of any context
 * @work: does the dump
 * @outcome: how the latest one ended, for the status
 */
struct request {
	atomic_t state;
	struct tt_trace *trace;
	unsigned long recordings;
	char path[TT_PATH_MAX];
	struct irq_work irq_work;
	struct work_struct work;
	char outcome[TT_PATH_MAX + 96];
};

enum { TO_LOG, TO_FILE, AFTER_OOPS, KINDS };

static struct request requests[KINDS];
static struct workqueue_struct *workqueue;
static DEFINE_MUTEX(outcome_mutex);

/* A bit for each recording that is held for an oops's file; and for those that it has yet to get. */
static unsigned long oops_held, oops_new;

/* The caller has @trace, so it is in use. */
static int begin(struct request *request, struct tt_trace *trace, const char *path)
{
	if (atomic_cmpxchg(&request->state, IDLE, CLAIMED) != IDLE)
		return -EBUSY;
	tt_trace_get(trace);
	tt_freeze_hold_and_keep(trace->rings);
	request->trace = trace;
	strscpy(request->path, path, sizeof(request->path));
	atomic_set_release(&request->state, PENDING); /* pairs with is_pending() */
	return 0;
}

static int submit(struct request *request, struct tt_trace *trace, const char *path)
{
	int err = begin(request, trace, path);

	if (!err)
		irq_work_queue(&request->irq_work);
	return err;
}

static bool is_pending(struct request *request)
{
	return atomic_read_acquire(&request->state) == PENDING;
}

static void queue_worker(struct irq_work *irq_work)
{
	queue_work(workqueue, &container_of(irq_work, struct request, irq_work)->work);
}

static __printf(2, 3) void end(struct request *request, const char *outcome, ...)
{
	unsigned long recordings = request->recordings, traces = recordings | BIT(request->trace - tt_traces);
	unsigned int i;
	va_list args;

	/* Whoever sees the outcome in the status finds the dump over. */
	mutex_lock(&outcome_mutex);
	va_start(args, outcome);
	vsnprintf(request->outcome, sizeof(request->outcome), outcome, args);
	va_end(args);
	request->recordings = 0;
	atomic_set_release(&request->state, IDLE); /* pairs with begin() */
	for_each_set_bit(i, &traces, TT_ALL_RINGS)
		tt_read_leave(&tt_traces[i], false);
	mutex_unlock(&outcome_mutex);
	for_each_set_bit(i, &recordings, TT_ALL_RINGS)
		clear_bit(i, &oops_held);
	for_each_set_bit(i, &traces, TT_ALL_RINGS)
		tt_trace_put(&tt_traces[i]);
}

/*
 * Oldest first, so that a log that overflows keeps the newest. @line has room
 * for %TT_LOG_LINE_MAX bytes. A crash calls this too, with its own @cpu.
 */
void tt_dump_to_log(struct tt_text *text, const struct tt_parts *parts, const char *reason,
		    int cpu, char *line)
{
	struct tt_room room = {
		.total = READ_ONCE(printk_events),
		.unit = LOG_BYTES_PER_EVENT,
		.line_max = TT_LOG_LINE_MAX,
		.cpu = cpu,
	};
	int len;

	for (unsigned int part = 0; part < parts->count; part++) {
		tt_text_start_newest(text, parts, part, &room, line);
		pr_info("dump begins: reason=%s\n", reason);
		while ((len = tt_text_line(text, line, TT_LOG_LINE_MAX))) {
			pr_info("%.*s\n", len - 1, line);
			text->snapshot->relax();
		}
		pr_info("dump ends: events=%llu\n", text->printed);
	}
}

/* Why there is no reader. */
static int no_reader(void)
{
	return fatal_signal_pending(current) ? -EINTR : -ENOMEM;
}

static void log_worker(struct work_struct *work)
{
	struct tt_reader *reader = tt_reader_open(requests[TO_LOG].trace);

	if (!reader) {
		tt_refuse(no_reader(), "printk: %s", tt_save_reason(no_reader()));
		end(&requests[TO_LOG], "failed: %s", tt_save_reason(no_reader()));
		return;
	}
	tt_dump_to_log(reader->text, &(struct tt_parts){ 1, { reader->text->snapshot } }, "request",
		       TT_ALL_CPUS, reader->buf);
	end(&requests[TO_LOG], "wrote %llu events", reader->text->printed);
	tt_reader_free(reader);
}

int tt_dump_log_later(struct tt_trace *trace)
{
	return submit(&requests[TO_LOG], trace, "");
}

/* Dump in the calling task, which can be killed, and which is on a CPU that works. */
int tt_dump_log_now(void)
{
	if (begin(&requests[TO_LOG], tt_main_trace, ""))
		return tt_refuse(-EBUSY, "printk: another log dump is pending");
	log_worker(NULL);
	return 0;
}

bool tt_dump_log_is_pending(void)
{
	return is_pending(&requests[TO_LOG]);
}

void (*tt_dump_synced)(const char *path);

/* This frees @reader, which may be NULL, and adds its events to *@printed. */
static int save(struct tt_save *file, struct tt_reader *reader, u64 *printed)
{
	int err = reader ? 0 : no_reader();
	size_t len;

	while (!err && (len = tt_reader_fill(reader))) {
		err = tt_save_write(file, reader->buf, len);
		cond_resched();
	}
	*printed += reader ? reader->text->printed : 0;
	tt_reader_free(reader);
	return err;
}

/*
 * Nothing is trimmed. After an oops the other CPUs may have lapped their rings,
 * and trimming would then lose the last events of the CPU that oopsed.
 */
static int save_parts(struct tt_save *file, unsigned long traces, u64 *printed)
{
	struct tt_snapshot *snapshots[TT_ALL_RINGS] = {};
	struct tt_parts parts = {};
	unsigned int i;
	int err = 0;

	for_each_set_bit(i, &traces, TT_ALL_RINGS) {
		snapshots[i] = tt_read_part(&tt_traces[i]);
		err = snapshots[i] ? err : -ENOMEM;
	}
	if (!err)
		tt_parts_index(&parts, snapshots);
	for (i = 0; !err && i < parts.count; i++)
		err = save(file, tt_reader_create(&tt_traces[parts.from[i]], parts.snapshot[i]), printed);
	for (i = 0; i < TT_ALL_RINGS; i++)
		tt_snapshot_free(snapshots[i]);
	return err;
}

/* Returns an error, or whether the file is on a disk. */
static int write_file(struct request *request, u64 *printed)
{
	struct tt_save file;
	int err;

	*printed = 0;
	if (request == &requests[AFTER_OOPS])
		request->recordings |= xchg(&oops_new, 0);
	err = tt_save_open(&file, request->path);
	if (err)
		return err;
	if (request == &requests[AFTER_OOPS])
		err = save_parts(&file, request->recordings | 1, printed);
	else
		err = save(&file, tt_reader_open(request->trace), printed);
	return tt_save_close(&file, err) ?: file.is_durable;
}

/* A report may be followed by an oops, which stops more recordings. Then the file is written again. */
static int dump_file(struct request *request)
{
	bool oops = request == &requests[AFTER_OOPS];
	u64 printed;
	int err;

	do {
		err = write_file(request, &printed);
	} while (oops && READ_ONCE(oops_new));
	if (err < 0) {
		tt_refuse(err, "cannot write %s: %s (%pe); the trace is kept",
			  request->path, tt_save_reason(err), ERR_PTR(err));
		end(request, "failed: %s: %s", request->path, tt_save_reason(err));
		return err;
	}

	if (err && tt_dump_synced)
		tt_dump_synced(oops ? NULL : request->path);
	pr_info("wrote %llu events to %s\n", printed, request->path);
	end(request, "wrote %llu events to %s", printed, request->path);
	return 0;
}

static void file_worker(struct work_struct *work)
{
	struct request *request = container_of(work, struct request, work);
	bool oops = request == &requests[AFTER_OOPS];
	char path[TT_PATH_MAX];

	strscpy(path, request->path, sizeof(path));
	if (path[0]) {
		scoped_with_init_fs() {
			/* crash_file may hold the trace of the last boot's panic, which nobody has read yet. */
			if (oops)
				tt_save_set_aside(path);
			dump_file(request);
		}
	} else {
		request->recordings = xchg(&oops_new, 0);
		end(request, "no crash_file to write");
	}

	smp_mb(); /* pairs with tt_dump_after_oops(): it finds the request idle, or this sees its bit */
	if (oops && READ_ONCE(oops_new))
		submit(request, tt_main_trace, path);
}

int tt_dump_file_later(struct tt_trace *trace, const char *path)
{
	return tt_path_is_valid(path) ? submit(&requests[TO_FILE], trace, path) : -EINVAL;
}

/* Dump in the calling task, so that the path is looked up from that task's own root. */
int tt_dump_file_now(const char *path)
{
	if (!tt_path_is_valid(path))
		return tt_refuse(-EINVAL, "dump: \"%.64s\" is not an absolute path of up to %d bytes",
				 path, TT_PATH_MAX - 1);
	if (begin(&requests[TO_FILE], tt_main_trace, path))
		return tt_refuse(-EBUSY, "dump: another file dump is pending");
	if (current->fs)
		return dump_file(&requests[TO_FILE]);

	/* A task that closes its files at exit has no root directory any more. */
	queue_work(workqueue, &requests[TO_FILE].work);
	flush_work(&requests[TO_FILE].work);
	return 0;
}

/* The file that a crash is cutting short, or NULL. */
const char *tt_dump_pending_path(void)
{
	return is_pending(&requests[TO_FILE]) ? requests[TO_FILE].path : NULL;
}

int tt_dump_wait(const struct tt_trace *trace)
{
	for (struct request *r = requests; r < requests + AFTER_OOPS; r++)
		while (is_pending(r) && READ_ONCE(r->trace) == trace && !fatal_signal_pending(current))
			schedule_timeout_killable(1);
	return fatal_signal_pending(current) ? -EINTR : 0;
}

/*
 * Hold the rings until a worker has run, and has written @path unless that is
 * empty. The file has the recordings that are stopped too. If an earlier oops
 * or report is still pending, its file will serve for both.
 */
void tt_dump_after_oops(const char *path)
{
	for (unsigned int i = 1; path[0] && i < TT_ALL_RINGS; i++) {
		if (!tt_is_stopped(&tt_all_rings[i]) || test_and_set_bit(i, &oops_held))
			continue;
		if (tt_trace_get(&tt_traces[i])) {
			tt_freeze_hold_and_keep(&tt_all_rings[i]);
			test_and_set_bit(i, &oops_new);
		} else {
			clear_bit(i, &oops_held);
		}
	}
	submit(&requests[AFTER_OOPS], tt_main_trace, path);
}

void tt_dump_show(struct seq_file *m)
{
	static const char * const keys[KINDS] = { "printk_dump", "file_dump", "oops_dump" };

	mutex_lock(&outcome_mutex);
	for (struct request *r = requests; r < requests + KINDS; r++) {
		seq_printf(m, "%s: ", keys[r - requests]);
		seq_escape(m, atomic_read(&r->state) == IDLE ? r->outcome : "pending", "\n");
		seq_putc(m, '\n');
	}
	mutex_unlock(&outcome_mutex);
}

int tt_dump_init(void)
{
	workqueue = alloc_workqueue("timetrace", WQ_UNBOUND, 0);
	if (!workqueue)
		return -ENOMEM;
	for (struct request *r = requests; r < requests + KINDS; r++) {
		init_irq_work(&r->irq_work, queue_worker);
		INIT_WORK(&r->work, r == &requests[TO_LOG] ? log_worker : file_worker);
		strscpy(r->outcome, "none", sizeof(r->outcome));
		atomic_set_release(&r->state, IDLE); /* pairs with begin() */
	}
	return 0;
}

/* Finish what is pending, and refuse what comes after. */
void tt_dump_exit(void)
{
	for (struct request *r = requests; r < requests + KINDS; r++) {
		while (atomic_cmpxchg(&r->state, IDLE, UNAVAILABLE) != IDLE)
			schedule_timeout_uninterruptible(1);
		irq_work_sync(&r->irq_work);
	}
	destroy_workqueue(workqueue);
}
