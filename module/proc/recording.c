// SPDX-License-Identifier: GPL-2.0
/* A recording's life: its probes, its start and stop, and its end. */
#include <linux/file.h>
#include <linux/fs.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "arch/writer.h"
#include "cost/stand_in.h"
#include "lib/error.h"
#include "probe/scope.h"
#include "probe/source/under.h"
#include "proc/command.h"
#include "proc/recording.h"
#include "ring/freeze.h"
#include "ring/ring.h"

/**
 * struct lines - a request's definitions, which share one opening of the registry
 * @recording: whose they are
 * @request: where they come from
 * @weight: of those so far
 * @flags: of the one at hand
 * @is_interrupted: the rest are left for another request
 * @text: the one at hand
 * @added: room for the answer to it
 */
struct lines {
	struct tt_recording *recording;
	struct tt_request *request;
	struct tt_weight weight;
	u64 flags;
	bool is_interrupted;
	char text[TT_COMMAND_MAX + 1];
	u64 added[TT_ADDED_MAX / sizeof(u64)];
};

static int take_line(struct lines *lines)
{
	struct tt_probe_line line;
	long len;

	if (!tt_take(lines->request, &line, sizeof(line)))
		return -EFAULT;
	lines->flags = line.flags;
	len = strncpy_from_user(lines->text, u64_to_user_ptr(line.text), sizeof(lines->text));
	if (len == sizeof(lines->text))
		return tt_refuse(-E2BIG, "a definition is longer than %d bytes", TT_COMMAND_MAX);
	return min(len, 0L);
}

static int each_line_of(struct tt_recording *r, struct tt_request *request,
			int (*each)(struct lines *lines), int (*finish)(struct lines *lines))
{
	struct lines *lines;
	int closed, err;

	if (r->owner.listening || r->stopped)
		return tt_refuse(-EINVAL, "a recording's probes come before its start");
	lines = kvzalloc(sizeof(*lines), GFP_KERNEL);
	err = lines ? tt_registry_open() : -ENOMEM;
	if (!err) {
		lines->recording = r;
		lines->request = request;
		while (!err && request->in_size && !lines->is_interrupted)
			err = take_line(lines) ?: each(lines);
		err = err ?: finish(lines);
		closed = tt_registry_close();
		err = err ?: closed;
	}
	kvfree(lines);
	return err;
}

/* A line that makes no sense is refused when it is added. */
static int weigh_line(struct lines *lines)
{
	tt_registry_weigh(lines->text, &lines->recording->owner, &lines->weight);
	if (lines->flags & TT_LINE_ENDS_BATCH || !lines->request->in_size) {
		lines->weight.own += lines->weight.shared;
		lines->weight.shared = 0;
	}
	return fatal_signal_pending(current) ? -EINTR : 0;
}

static int afford(struct lines *lines)
{
	return tt_registry_afford(&lines->recording->owner, lines->weight.own);
}

int tt_do_weigh(struct tt_recording *r, struct tt_request *request)
{
	return each_line_of(r, request, weigh_line, afford);
}

static int add_line(struct lines *lines)
{
	struct tt_verdict verdict = {
		.quiet = lines->flags & TT_LINE_OPTIONAL,
		.hints.has_only_registers = lines->flags & TT_LINE_REGISTERS,
		.hints.under = lines->flags & TT_LINE_ROOT ? lines->recording->under : NULL,
	};
	struct tt_added *added = (struct tt_added *)lines->added;
	struct tt_recording *r = lines->recording;
	int err;

	r->owner.whole = lines->flags & TT_LINE_WHOLE;
	err = tt_registry_run(lines->text, &r->owner, &verdict);
	if (err < 0)
		return err;
	tt_stand_ins_note(r->stand_ins, r->owner.newest, &verdict.hints);
	lines->is_interrupted = signal_pending(current);
	r->has_probes = true;
	r->has_whole |= r->owner.whole && r->owner.newest;

	memset(added, 0, TT_ADDED_MAX);
	added->outcome = err == TT_SITE_REFUSED ? TT_LEFT_OUT : r->owner.newest ? TT_ADDED : TT_HAD_ALREADY;
	strscpy(added->text, err ? verdict.why : verdict.remark, TT_ADDED_MAX - sizeof(*added));
	added->size = ALIGN(sizeof(*added) + strlen(added->text) + 1, sizeof(u64));
	return tt_give(lines->request, added, added->size);
}

static int add_stand_ins(struct lines *lines)
{
	tt_stand_ins_add(lines->recording->stand_ins);
	return 0;
}

int tt_do_add(struct tt_recording *r, struct tt_request *request)
{
	return each_line_of(r, request, add_line, add_stand_ins);
}

int tt_do_undo(struct tt_recording *r, struct tt_request *request)
{
	struct file *file;

	if (r->nundos == TT_MAX_UNDOS || request->in_size >= sizeof(r->undos->text) ||
	    !tt_take_text(request, r->undos[r->nundos].text, sizeof(r->undos->text)))
		return tt_refuse(-EINVAL, "a recording can restore only a few short settings");

	/* Our own files have no write_iter. One that held itself would never be closed. */
	file = fget(request->arg);
	if (!file || !(file->f_mode & FMODE_WRITE) || !file->f_op->write_iter || file->f_op->write ||
	    !S_ISREG(file_inode(file)->i_mode)) {
		if (file)
			fput(file);
		return tt_refuse(-EBADF, "a recording can restore only a setting that is open for writing");
	}
	r->undos[r->nundos++].file = file;
	return 0;
}

static int listen(struct tt_recording *r)
{
	return tt_registry_start(&r->owner, r->flags & TT_START_SEEING_ALL ? -1 : current->tgid);
}

int tt_do_start(struct tt_recording *r, struct tt_request *request)
{
	int err;

	if (r->owner.listening || r->stopped)
		return tt_refuse(-EINVAL, "the recording has started already");
	err = r->under ? tt_under_attach(r->under) : 0;
	if (err)
		return err;
	tt_stand_ins_measure(r->stand_ins, &r->owner);
	tt_stand_ins_destroy(r->stand_ins);
	r->stand_ins = NULL;

	r->flags = request->arg;
	r->owner.streams = r->flags & TT_START_STREAMING;
	r->began = tt_arch_counter();
	err = tt_claim_start(r);
	if (err)
		return err;
	return tt_has_own_rings(r) ? tt_noting_start(r, listen) : listen(r);
}

static void mute(struct tt_probe *probe, void *unused)
{
	tt_probe_mute(probe);
}

/* The freeze comes first, so that whatever spoils the trace before it is counted. */
int tt_do_stop(struct tt_recording *r, struct tt_request *request)
{
	struct tt_rings *rings = r->trace->rings;
	unsigned long dropped = tt_rings_dropped(tt_main_rings);
	bool freezes = request->arg && r->role == TT_CLAIMANT;
	bool held = tt_freeze_state(rings) >= TT_HOLD;
	bool frozen = freezes ? !tt_freeze_stop(rings) : tt_is_stopped(rings);

	if (r->stopped)
		return 0;
	r->frozen = frozen;
	held &= tt_freeze_state(rings) >= TT_HOLD;
	tt_registry_for_owned(&r->owner, mute, NULL);
	r->at_stop = tt_interference_now();
	/* During a hold the mark of our own freeze is dropped, which is no loss. */
	if (held && freezes && !r->frozen && r->at_stop.paused_events != dropped)
		r->at_stop.paused_events--;
	r->stopped = true;
	tt_noting_stop(r);
	return 0;
}

static void undo_all(struct tt_recording *r)
{
	tt_noting_stop(r);
	if (r->under)
		tt_under_detach(r->under);
	tt_stand_ins_destroy(r->stand_ins);
	tt_registry_disown(&r->owner);
	if (r->under)
		tt_under_free(r->under, r->owner.rings);
	tt_scope_destroy(r->owner.scope);
	while (r->nundos--) {
		struct file *file = r->undos[r->nundos].file;
		const char *text = r->undos[r->nundos].text;
		loff_t pos = 0;

		if (kernel_write(file, text, strlen(text), &pos) < 0)
			tt_warn("could not restore %pD", file);
		fput(file);
	}
}

void tt_recording_end(struct tt_recording *r)
{
	lockdep_assert_held(&r->mutex);
	if (r->may_patch)
		undo_all(r);
	tt_claim_end(r);
	if (r->role == TT_CLAIMANT)
		tt_grow_end(r);
}
