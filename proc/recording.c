// SPDX-License-Identifier: GPL-2.0
/*
 * /proc/timetrace_recording: the kernel's side of one run of tt. The file is
 * private, and may change with any version.
 *
 * Each open file is a recording. Whatever it has set up goes when the file is
 * closed, however its process ends. It never keeps others from reading or
 * freezing the trace, but it notices, so that tt does not call a spoilt trace whole.
 *
 * Command		Effect
 * -------------------  ---------------------------------------------------------
 * claim		Own the rings. Only one recording can at a time.
 * costs		Have "start" measure what the probes that follow cost.
 * weigh DEFINITION	Count the memory that a probe would take.
 * afford		Refused unless the budget has room for all that was weighed.
 * probe DEFINITION	Add a probe, which waits for "start". Refused if it could
 *			not be hit.
 * try DEFINITION	The same, but a site that is refused is only counted.
 * scope PID|children	Listen only to that process, or to the children that this
 *			one has from now on; in both cases with their descendants.
 * whole on|off		The probes that are added in between ignore the scope.
 * resize SLOTS		Resize the rings. The close undoes that; or a later
 *			recording's close, if they hold a frozen trace.
 * start [all|stream]	Have the probes listen: without "all", to every process
 *			but this one. With "stream", others' probes ignore it too.
 * stop			Have them stop. With a claim and no stream, freeze the trace.
 * # TEXT		Keep this line with the trace; see notes.c.
 * forget		Drop the lines that were kept.
 * undo FD TEXT		At the close, write TEXT and a newline to that file.
 *
 * poll() reports the file readable while a tt_freeze() stands. A read gives the
 * report; see report.c.
 */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/slab.h>

#include "arch/writer.h"
#include "cost/stand_in.h"
#include "lib/error.h"
#include "output/resize.h"
#include "probe/scope.h"
#include "proc/command.h"
#include "proc/notes.h"
#include "proc/proc.h"
#include "proc/recording.h"
#include "ring/freeze.h"

static DEFINE_MUTEX(claim_mutex);	/* guards changes to these two */
static struct tt_recording *claimant;
static struct pid *claimant_pid;

/* The claimant's: the size to go back to, or 0; and the size that "resize" has made. */
static unsigned int old_slots, new_slots;

static bool has_claim(const struct tt_recording *r)
{
	return READ_ONCE(claimant) == r;
}

static int do_claim(struct tt_recording *r, char *unused)
{
	int err = 0;

	mutex_lock(&claim_mutex);
	if (!claimant) {
		WRITE_ONCE(claimant, r);
		claimant_pid = get_task_pid(current, PIDTYPE_TGID);
	} else if (claimant != r && pid_vnr(claimant_pid)) {
		err = tt_refuse(-EBUSY, "another tt is recording, as process %d",
				pid_vnr(claimant_pid));
	} else if (claimant != r) {
		err = tt_refuse(-EBUSY, "another tt is recording, in another pid namespace");
	}
	mutex_unlock(&claim_mutex);
	return err;
}

/* Without the memory for it, the recording goes on and its costs are not known. */
static int do_costs(struct tt_recording *r, char *unused)
{
	if (!has_claim(r) || r->stand_ins || r->owner.listening)
		return tt_refuse(-EINVAL, "recording: costs come once, between the claim and the start");
	r->stand_ins = tt_stand_ins_create();
	return 0;
}

/* A line that makes no sense is refused when it is added. */
static int do_weigh(struct tt_recording *r, char *line)
{
	tt_registry_weigh(line, &r->owner, &r->weight);
	return 0;
}

static int do_afford(struct tt_recording *r, char *unused)
{
	return tt_registry_afford(&r->owner, r->weight.own);
}

static void count_refusal(struct tt_recording *r, const char *why)
{
	unsigned int i = 0;

	while (i < TT_MAX_REASONS - 1 && r->refusals[i].why && strcmp(r->refusals[i].why, why))
		i++;
	r->refusals[i].why = why;
	r->refusals[i].count++;
}

static int add_warning(struct tt_recording *r, const char *text)
{
	char *more = kasprintf(GFP_KERNEL, "%swarning %s\n", r->warnings ?: "", text);

	if (!more)
		return tt_refuse(-ENOMEM, "out of memory");
	kfree(r->warnings);
	r->warnings = more;
	return 0;
}

static int add_probe(struct tt_recording *r, char *line, bool quiet)
{
	struct tt_verdict verdict = { .quiet = quiet };
	int err;

	if (r->owner.listening)
		return tt_refuse(-EINVAL, "recording: probes come before the start");
	err = tt_registry_run(line, &r->owner, &verdict);
	if (!err)
		tt_stand_ins_note(r->stand_ins, r->owner.newest);
	if (err == TT_SITE_REFUSED) {
		count_refusal(r, verdict.why);
		return 0;
	}
	return !err && verdict.remark[0] ? add_warning(r, verdict.remark) : err;
}

static int do_probe(struct tt_recording *r, char *line)
{
	return add_probe(r, line, false);
}

static int do_try(struct tt_recording *r, char *line)
{
	return add_probe(r, line, true);
}

static int do_whole(struct tt_recording *r, char *word)
{
	if (kstrtobool(word, &r->owner.whole))
		return tt_refuse(-EINVAL, "recording: whole is on or off");
	return 0;
}

static int do_scope(struct tt_recording *r, char *word)
{
	struct tt_scope *scope;
	pid_t pid = 0;

	if (r->owner.scope || r->owner.listening ||
	    (strcmp(word, "children") && (kstrtoint(word, 10, &pid) || pid <= 0)))
		return tt_refuse(-EINVAL, "recording: one scope, a pid or children, comes before the start");
	scope = tt_scope_create(pid);
	if (IS_ERR(scope))
		return PTR_ERR(scope);
	r->owner.scope = scope;
	return 0;
}

static int do_resize(struct tt_recording *r, char *slots)
{
	unsigned int old = READ_ONCE(tt_events_per_cpu);
	int err;

	if (!has_claim(r))
		return tt_refuse(-EINVAL, "recording: a resize needs the claim");
	err = tt_resize_to(slots);
	if (err)
		return err;
	if (!old_slots || old != new_slots)
		old_slots = old;
	new_slots = READ_ONCE(tt_events_per_cpu);
	return 0;
}

/* A size that the user has set meanwhile stays. */
static void undo_resize(void)
{
	if (!old_slots || tt_freeze_state() & TT_STOPPED)
		return;
	if (READ_ONCE(tt_events_per_cpu) == new_slots)
		tt_resize(old_slots);
	old_slots = 0;
}

/* The counts come first, so that an upset is either refused here or counted later. */
static int do_start(struct tt_recording *r, char *how)
{
	if (r->owner.listening || r->stopped)
		return tt_refuse(-EINVAL, "recording: it has started already");
	tt_stand_ins_measure(r->stand_ins, &r->owner);
	tt_stand_ins_destroy(r->stand_ins);
	r->stand_ins = NULL;
	r->at_start = tt_upsets_now();
	if (has_claim(r) && !tt_is_on())
		return tt_refuse(-EBUSY, "recording is off");
	if (has_claim(r) && tt_freeze_state())
		return tt_refuse(-EBUSY, "the trace is frozen");
	r->began = tt_arch_counter();
	r->owner.streams = has_claim(r) && !strcmp(how, "stream");
	return tt_registry_start(&r->owner, strcmp(how, "all") ? current->tgid : -1);
}

/* The freeze comes first, so that whatever spoils the trace before it is counted. */
static int do_stop(struct tt_recording *r, char *unused)
{
	unsigned long dropped = tt_rings_dropped();
	bool held = tt_freeze_state() >= TT_HOLD;
	bool freezes = has_claim(r) && !r->owner.streams;

	if (r->stopped)
		return 0;
	r->frozen = freezes ? !tt_freeze_stop() : tt_freeze_state() & TT_STOPPED;
	held &= tt_freeze_state() >= TT_HOLD;
	tt_registry_stop(&r->owner);
	r->at_stop = tt_upsets_now();
	/* During a hold the mark of our own freeze is dropped, which is no loss. */
	if (held && freezes && !r->frozen && r->at_stop.dropped != dropped)
		r->at_stop.dropped--;
	if (!r->owner.listening)
		r->at_start = r->at_stop;
	r->stopped = true;
	return 0;
}

static int do_note(struct tt_recording *r, char *text)
{
	return tt_notes_add(text);
}

static int do_forget(struct tt_recording *r, char *unused)
{
	tt_notes_forget();
	return 0;
}

static int do_undo(struct tt_recording *r, char *args)
{
	char *number = strsep(&args, " ");
	struct file *file;
	unsigned int fd;

	if (!args || kstrtouint(number, 10, &fd) || r->nundos == TT_MAX_UNDOS ||
	    strlen(args) >= sizeof(r->undos->text) - 1)
		return tt_refuse(-EINVAL, "recording: bad undo");

	/* Our own files have no write_iter. One that held itself would never be closed. */
	file = fget(fd);
	if (!file || !(file->f_mode & FMODE_WRITE) || !file->f_op->write_iter || file->f_op->write ||
	    !S_ISREG(file_inode(file)->i_mode)) {
		if (file)
			fput(file);
		return tt_refuse(-EBADF, "recording: undo needs a setting that is open for writing");
	}
	r->undos[r->nundos].file = file;
	snprintf(r->undos[r->nundos++].text, sizeof(r->undos->text), "%s\n", args);
	return 0;
}

static const struct command {
	const char *name;
	int (*run)(struct tt_recording *r, char *args);
	bool changes_probes;
} commands[] = {
	{ "claim",	do_claim },
	{ "costs",	do_costs },
	{ "weigh",	do_weigh,	true },
	{ "afford",	do_afford },
	{ "probe",	do_probe,	true },
	{ "try",	do_try,		true },
	{ "whole",	do_whole,	true },
	{ "scope",	do_scope },
	{ "resize",	do_resize },
	{ "start",	do_start },
	{ "stop",	do_stop },
	{ "#",		do_note },
	{ "forget",	do_forget },
	{ "undo",	do_undo },
};

static const struct command *command_named(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(name, commands[i].name))
			return &commands[i];
	return NULL;
}

static int close_registry(struct tt_recording *r, int err)
{
	r->weight.own += r->weight.shared;
	r->weight.shared = 0;
	if (!err)
		tt_stand_ins_add(r->stand_ins);
	return tt_registry_close();
}

/* A row of probes shares one opening of the registry, and so one wait. */
static int run_lines(char *lines, void *state)
{
	int closed = 0, err = 0;
	bool open = false;
	char *line;

	while (!err && (line = tt_next_line(&lines))) {
		const char *name = strsep(&line, " ");
		const struct command *command = command_named(name);

		if (!command) {
			err = tt_refuse(-EINVAL, "recording: bad command \"%.32s\"; this file is private to tt",
					name);
			break;
		}
		if (command->changes_probes != open) {
			err = open ? close_registry(state, 0) : tt_registry_open();
			open = !open && !err;
		}
		err = err ?: command->run(state, line ?: (char []){ "" });
	}
	if (open)
		closed = close_registry(state, err);
	return err ?: closed;
}

static __poll_t poll_for_freeze(struct file *file, poll_table *table)
{
	poll_wait(file, &tt_stopped_queue, table);
	smp_mb(); /* pairs with tt_freeze_stop(): it sees this waiter, or this sees its change */
	return tt_freeze_state() & TT_STOPPED ? EPOLLIN | EPOLLRDNORM : 0;
}

static void release(void *state)
{
	struct tt_recording *r = state;

	tt_stand_ins_destroy(r->stand_ins);
	tt_registry_disown(&r->owner);
	tt_scope_destroy(r->owner.scope);
	while (r->nundos--) {
		struct file *file = r->undos[r->nundos].file;
		const char *text = r->undos[r->nundos].text;
		loff_t pos = 0;

		if (kernel_write(file, text, strlen(text), &pos) < 0)
			tt_warn("could not restore %pD", file);
		fput(file);
	}
	kfree(r->warnings);
	if (has_claim(r))
		undo_resize();

	mutex_lock(&claim_mutex);
	if (claimant == r) {
		WRITE_ONCE(claimant, NULL);
		put_pid(claimant_pid);
	}
	mutex_unlock(&claim_mutex);
}

const struct tt_command_file tt_recording_file = {
	.name		= "timetrace_recording",
	.state_size	= sizeof(struct tt_recording),
	.show		= tt_recording_report,
	.run		= run_lines,
	.poll		= poll_for_freeze,
	.release	= release,
};
