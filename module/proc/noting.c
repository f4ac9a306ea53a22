// SPDX-License-Identifier: GPL-2.0
/* What a recording writes into the trace's notes, which read/notes.c keeps. */
#include <linux/idr.h>
#include <linux/pid_namespace.h>
#include <linux/slab.h>

#include "lib/error.h"
#include "probe/scope.h"
#include "proc/recording.h"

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

static int add_note(const struct tt_note *note)
{
	return tt_notes_add(note) ? 0 : -ENOMEM;
}

static void count(struct tt_note_keeper *keeper)
{
	const struct tt_recording *r = container_of(keeper, struct tt_recording, keeper);

	for (const struct tt_tally *t = r->tallies; t < r->tallies + r->ntallies; t++) {
		t->note->hits = tt_probe_hits(t->probe) - t->hits;
		t->note->missed = tt_probe_missed(t->probe) - t->missed;
	}
}

static bool sees(const struct tt_recording *r, pid_t tgid)
{
	return r->has_whole || !r->owner.scope || test_bit(tgid, r->owner.scope->tgids);
}

/* Fill in @note for the first task from pid @from on, as the initial namespace counts them. */
static bool find_task(pid_t from, struct tt_note *note, char comm[TASK_COMM_LEN])
{
	struct task_struct *task = NULL;
	struct pid *pid;

	rcu_read_lock();
	while (!task && (pid = find_ge_pid(from, &init_pid_ns))) {
		task = pid_task(pid, PIDTYPE_PID);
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
		if (sees(r, note.task.tgid)) {
			err = ida_alloc_range(named, note.task.pid, note.task.pid, GFP_KERNEL);
			err = err == -ENOSPC ? 0 : min(err, 0) ?: add_note(&note);
		}
		cond_resched();
	} while (!err && find_task(note.task.pid + 1, &note, comm));
	return err;
}

static int note_costs(struct tt_recording *r)
{
	for (struct tt_tally *t = r->tallies; t < r->tallies + r->ntallies; t++) {
		const struct tt_cost *cost = &t->probe->cost;

		t->note = (struct tt_cost_note *)tt_notes_add(&(struct tt_note){
			TT_RECORD_COST, .text = { t->probe->def->name },
			.cost = { 0, 0, cost->hit_ps, cost->inside_ps, cost->rejected_ps, t->probe->whole },
		});
		if (!t->note)
			return -ENOMEM;
		cond_resched();
	}
	return 0;
}

/* A task may end just after the start, or be born just before it, so both sides are looked at. */
static int note_all(struct tt_recording *r, int (*listen)(struct tt_recording *r))
{
	/* While there is a keeper, no emptying of the rings frees what the tallies point to. */
	static struct tt_note_keeper not_counting;
	struct ida named;
	int err;

	lockdep_assert_held(&r->mutex);
	ida_init(&named);
	tt_notes_set_keeper(&not_counting);
	tt_notes_forget();
	err = name_tasks(r, &named) ?:
	      add_note(&(struct tt_note){ TT_RECORD_RECORDING, .recording.began = r->began }) ?:
	      note_costs(r);
	if (!err) {
		r->keeper.count = count;
		tt_notes_set_keeper(&r->keeper);
		err = listen ? listen(r) ?: name_tasks(r, &named) : 0;
	}
	ida_destroy(&named);
	if (err) {
		tt_noting_stop(r);
		tt_notes_forget();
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
	tt_notes_set_keeper(NULL);
	kvfree(r->tallies);
	r->tallies = NULL;
	r->ntallies = 0;
}

/* The events that named the newer tasks went with the trace that was saved. */
int tt_do_note_anew(struct tt_recording *r, struct tt_request *request)
{
	if (!r->tallies) {
		tt_notes_forget();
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
	return add_note(&(struct tt_note){ TT_RECORD_TASK, .task = { pid, pid }, .text = { current->comm } });
}

int tt_do_note_gap(struct tt_recording *r, struct tt_request *request)
{
	char why[TT_NOTE_TEXT_SIZE];

	if (!tt_take_text(request, why, sizeof(why)))
		return -EFAULT;
	return add_note(&(struct tt_note){ TT_RECORD_INCOMPLETE, .text = { why } });
}

int tt_do_forget_notes(struct tt_recording *r, struct tt_request *request)
{
	if (r->flags & TT_START_NOTING) {
		tt_noting_stop(r);
		tt_notes_forget();
	}
	return 0;
}
