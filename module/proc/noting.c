// SPDX-License-Identifier: GPL-2.0
/* What a recording writes into the trace's notes, which read/notes.c keeps. */
#include <linux/idr.h>
#include <linux/math64.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "lib/error.h"
#include "output/reader.h"
#include "probe/scope.h"
#include "proc/recording.h"
#include "ring/freeze.h"

/**
 * struct tt_tally - one probe's counts in the notes
 * @probe: the probe
 * @note: where they are
 * @hits: those that belong to traces which have been saved
 * @missed: likewise
 */
struct tt_tally {
	const struct tt_probe *probe;
	struct tt_cost_note *note;
	u64 hits;
	u64 missed;
};

static int add_note(const struct tt_recording *r, const struct tt_note *note)
{
	return tt_notes_add(r->trace, note) ? 0 : -ENOMEM;
}

static void count(struct tt_note_keeper *keeper)
{
	const struct tt_recording *r = container_of(keeper, struct tt_recording, keeper);

	for (const struct tt_tally *t = r->tallies; t < r->tallies + r->ntallies; t++) {
		t->note->hits = tt_probe_hits(t->probe) - t->hits;
		t->note->missed = tt_probe_missed(t->probe) - t->missed;
		if (t->probe->source->mean_cost) {
			struct tt_cost cost = t->probe->source->mean_cost(t->probe);

			t->note->hit_ps = cost.hit_ps;
			t->note->inside_ps = cost.inside_ps;
			t->note->rejected_ps = cost.rejected_ps;
		}
	}
}

/*
 * Fill in @note for the first task from pid @from on, as the initial namespace counts
 * them, that was started by the monotonic time @before.
 */
static bool find_task(pid_t from, u64 before, struct tt_note *note, char comm[TASK_COMM_LEN])
{
	struct task_struct *task = NULL;
	struct pid *pid;

	rcu_read_lock();
	while (!task && (pid = find_ge_pid(from, &init_pid_ns))) {
		task = pid_task(pid, PIDTYPE_PID);
		if (task && task->start_time > before)
			task = NULL;
		from = pid_nr(pid) + 1;
	}
	if (task) {
		*note = (struct tt_note){ TT_RECORD_TASK, .task = { from - 1, task->tgid }, .text = { comm } };
		memcpy(comm, task->comm, TASK_COMM_LEN - 1);
	}
	rcu_read_unlock();
	return task;
}

/* @named has the tasks that have their note. */
static int name_tasks(const struct tt_recording *r, struct ida *named)
{
	struct tt_note note = { TT_RECORD_TASK, .text = { "swapper" } };
	char comm[TASK_COMM_LEN] = "";
	int err = 0;

	if (!(r->flags & TT_START_NAMING))
		return 0;
	do {
		if (r->has_whole || tt_scope_has_task(r->owner.scope, note.task.pid)) {
			err = ida_alloc_range(named, note.task.pid, note.task.pid, GFP_KERNEL);
			err = err == -ENOSPC ? 0 : min(err, 0) ?: add_note(r, &note);
		}
		cond_resched();
	} while (!err && find_task(note.task.pid + 1, U64_MAX, &note, comm));
	return err;
}

static int note_costs(struct tt_recording *r)
{
	for (struct tt_tally *t = r->tallies; t < r->tallies + r->ntallies; t++) {
		const struct tt_cost *cost = &t->probe->cost;

		t->note = (struct tt_cost_note *)tt_notes_add(r->trace, &(struct tt_note){
			TT_RECORD_COST, .text = { t->probe->def->name },
			.cost = { 0, 0, cost->hit_ps, cost->inside_ps, cost->rejected_ps, t->probe->whole },
		});
		if (!t->note)
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* The scripts read this text, so as not to take the other CPUs for idle. */
static int note_cpus(const struct tt_recording *r)
{
	const struct cpumask *cpus = tt_scope_cpus(r->owner.scope);
	char *why = r->trace->some_cpus;

	if (!cpus)
		return 0;
	snprintf(why, TT_NOTE_TEXT_SIZE, "only some CPUs were recorded: %*pbl", cpumask_pr_args(cpus));
	return add_note(r, &(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { why } });
}

/* A task may end just after the start, or be born just before it, so both sides are looked at. */
static int note_all(struct tt_recording *r, int (*listen)(struct tt_recording *r))
{
	/* While there is a keeper, no emptying of the rings frees what the tallies point to. */
	static struct tt_note_keeper not_counting;
	const struct tt_note recording = {
		TT_RECORD_RECORDING, .recording.began = r->began,
		.text = { r->trace->is_named ? r->trace->name : NULL },
	};
	struct ida named;
	int err;

	lockdep_assert_held(&r->mutex);
	ida_init(&named);
	tt_notes_set_keeper(r->trace, &not_counting);
	tt_notes_forget(r->trace);
	err = name_tasks(r, &named) ?: add_note(r, &recording) ?: note_cpus(r) ?: note_costs(r);
	if (!err) {
		r->keeper.count = count;
		tt_notes_set_keeper(r->trace, &r->keeper);
		err = listen ? listen(r) ?: name_tasks(r, &named) : 0;
	}
	ida_destroy(&named);
	if (err) {
		tt_noting_stop(r);
		tt_notes_forget(r->trace);
	}
	return err;
}

static void add_tally(struct tt_probe *probe, void *recording)
{
	struct tt_recording *r = recording;

	if (r->tallies)
		r->tallies[r->ntallies].probe = probe;
	r->ntallies++;
}

int tt_noting_start(struct tt_recording *r, int (*listen)(struct tt_recording *r))
{
	r->trace->names_all = r->flags & TT_START_NAMING && (r->has_whole || !tt_scope_tasks(r->owner.scope));
	tt_registry_for_owned(&r->owner, add_tally, r);
	r->tallies = kvcalloc(r->ntallies, sizeof(*r->tallies), GFP_KERNEL);
	r->ntallies = 0;
	if (!r->tallies)
		return -ENOMEM;
	tt_registry_for_owned(&r->owner, add_tally, r);
	return note_all(r, listen);
}

void tt_noting_stop(struct tt_recording *r)
{
	if (!r->tallies)
		return;
	tt_notes_set_keeper(r->trace, NULL);
	kvfree(r->tallies);
	r->tallies = NULL;
	r->ntallies = 0;
}

/* The events that named the newer tasks went with the trace that was saved. */
int tt_noting_anew(struct tt_recording *r)
{
	if (!r->tallies) {
		tt_notes_forget(r->trace);
		return 0;
	}
	for (struct tt_tally *t = r->tallies; t < r->tallies + r->ntallies; t++) {
		t->hits += t->note->hits;
		t->missed += t->note->missed;
	}
	return note_all(r, NULL);
}

/* No probe has seen the caller fork. By now the child may have another name, or have ended. */
int tt_do_note_child(struct tt_recording *r, struct tt_request *request)
{
	pid_t pid;

	rcu_read_lock();
	pid = pid_nr(find_vpid(request->arg));
	rcu_read_unlock();
	if (!pid)
		return tt_refuse(-ESRCH, "there is no process %llu", request->arg);
	return add_note(r, &(struct tt_note){ TT_RECORD_TASK, .task = { pid, pid }, .text = { current->comm } });
}

int tt_do_note_added(struct tt_recording *r, struct tt_request *request)
{
	if (!tt_has_own_rings(r))
		return tt_refuse(-EINVAL, "tt adds no events to the main trace");
	WRITE_ONCE(r->trace->added_key, request->arg);
	WRITE_ONCE(r->trace->added_by, current->tgid);
	return 0;
}

int tt_do_note_gap(struct tt_recording *r, struct tt_request *request)
{
	char why[TT_NOTE_TEXT_SIZE];

	if (!tt_take_text(request, why, sizeof(why)))
		return -EFAULT;
	return add_note(r, &(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { why } });
}

static size_t line_unless_task(char *to, size_t size, const struct tt_note *note)
{
	return note->kind == TT_RECORD_TASK ? 0 : tt_note_line(to, size, note);
}

/* When the trace ended. A task that is younger may have the pid of one that was in it. */
static u64 end_of(const struct tt_trace *trace, const struct tt_snapshot *snapshot)
{
	const struct tt_clocks *until = &snapshot->bounds.until;
	u64 since_stop = until->ticks - min(until->ticks, tt_freeze_stopped_at(trace->rings));

	return until->mono - mul_u64_u64_div_u64(since_stop, NSEC_PER_SEC, tt_clock_hz);
}

static int give_living_tasks(struct tt_request *request, u64 before, char *line)
{
	struct tt_note note = { TT_RECORD_TASK, .text = { "swapper" } };
	char comm[TASK_COMM_LEN] = "";
	int err;

	do {
		err = tt_give(request, line, tt_note_line(line, TT_NOTE_MAX, &note));
		cond_resched();
	} while (!err && find_task(note.task.pid + 1, before, &note, comm));
	return err;
}

/*
 * A named recording may have started weeks ago. Once its rings have wrapped, the
 * events that named newer tasks are gone, and the older tasks' pids may be others'.
 */
int tt_do_ask_notes(struct tt_recording *r, struct tt_request *request)
{
	struct tt_trace *trace = r->trace;
	struct tt_reader *reader = r->text;
	struct tt_notes_place place = {};
	bool names_anew;
	size_t len;
	int err = 0;

	if (!reader)
		return tt_refuse(-EINVAL, "the notes follow a text, and none is open");
	names_anew = trace->is_named && trace->names_all && reader->text->snapshot->own_complete;
	if (names_anew)
		err = give_living_tasks(request, end_of(trace, reader->text->snapshot), reader->buf);
	while (!err && (len = tt_notes_read(trace, &place, reader->buf, sizeof(reader->buf),
					    names_anew ? line_unless_task : tt_note_line)))
		err = tt_give(request, reader->buf, len);
	if (r->oldest_note != READ_ONCE(trace->notes.oldest))
		return tt_refuse(-ESTALE, "the recording has saved that trace itself meanwhile");
	return err;
}
