// SPDX-License-Identifier: GPL-2.0
/* The file through which tt talks to the module. common/request.h describes it. */
#include <linux/kthread.h>
#include <linux/module.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "common/version.h"
#include "lib/error.h"
#include "proc/proc.h"
#include "proc/recording.h"
#include "ring/freeze.h"
#include "ring/quiesce.h"

/* A request under way. Its own @out_size counts the answer so far. */
struct call {
	struct tt_request request;
	u64 room;
};

bool tt_take(struct tt_request *request, void *to, size_t size)
{
	if (size > request->in_size || copy_from_user(to, u64_to_user_ptr(request->in), size))
		return false;
	request->in += size;
	request->in_size -= size;
	return true;
}

bool tt_take_text(struct tt_request *request, char *to, size_t size)
{
	size = min_t(u64, size - 1, request->in_size);
	to[size] = '\0';
	return tt_take(request, to, size);
}

int tt_give(struct tt_request *request, const void *from, size_t size)
{
	u64 at = request->out_size;

	request->out_size += size;
	if (request->out_size > container_of(request, struct call, request)->room)
		return 0;
	return copy_to_user(u64_to_user_ptr(request->out + at), from, size) ? -EFAULT : 0;
}

/* @needs_claim: the request changes the rings or the trace's notes. */
static const struct handler {
	int (*run)(struct tt_recording *r, struct tt_request *request);
	bool needs_claim;
} handlers[TT_REQUEST_KINDS] = {
	[TT_ASK_STATUS]		= { tt_do_ask_status },
	[TT_ASK_REPORT]		= { tt_do_ask_report },
	[TT_ASK_PROBES]		= { tt_do_ask_probes },
	[TT_ASK_SYMBOL]		= { tt_do_ask_symbol },
	[TT_ASK_SCOPE]		= { tt_do_ask_scope },
	[TT_ASK_GAPS]		= { tt_do_ask_gaps },
	[TT_ASK_NOTES]		= { tt_do_ask_notes },
	[TT_VISIT]		= { tt_do_visit },
	[TT_OPEN_TEXT]		= { tt_do_open_text },
	[TT_CLAIM]		= { tt_do_claim },
	[TT_CLAIM_MAIN]		= { tt_do_claim_main },
	[TT_CLAIM_KEPT]		= { tt_do_claim_kept },
	[TT_GROW_MAIN]		= { tt_do_grow_main,	true },
	[TT_SCOPE]		= { tt_do_scope },
	[TT_SCOPE_CGROUP]	= { tt_do_scope },
	[TT_SCOPE_CPU]		= { tt_do_scope },
	[TT_WEIGH]		= { tt_do_weigh },
	[TT_ADD]		= { tt_do_add },
	[TT_UNDO]		= { tt_do_undo },
	[TT_START]		= { tt_do_start },
	[TT_STOP]		= { tt_do_stop },
	[TT_FREEZE]		= { tt_do_freeze,	true },
	[TT_RESUME]		= { tt_do_resume,	true },
	[TT_DONE]		= { tt_do_done,		true },
	[TT_NOTE_CHILD]		= { tt_do_note_child,	true },
	[TT_NOTE_GAP]		= { tt_do_note_gap,	true },
	[TT_NOTE_ADDED]		= { tt_do_note_added,	true },
	[TT_OPEN_STREAM]	= { tt_do_open_stream,	true },
	[TT_FINISH_STREAM]	= { tt_do_finish_stream },
#ifdef CONFIG_KPROBES
	[TT_MEASURE]		= { tt_do_measure },
#endif
#ifdef TT_HAS_HOOK
	[TT_UNDER]		= { tt_do_under },
	[TT_ADD_CALLEES]	= { tt_do_add_callees },
	[TT_NOTE_CALLEES]	= { tt_do_note_callees,	true },
#endif
};

static int carry_out(struct tt_recording *r, struct tt_request *request)
{
	const struct handler *handler = request->kind < TT_REQUEST_KINDS ? &handlers[request->kind] : NULL;
	int err;

	if (strncmp(request->version, TT_VERSION, sizeof(request->version)))
		return tt_refuse(-EPROTO, "this is tt %.16s, but the module is version %s; use the tt that came with it",
				 request->version, TT_VERSION);
	if (!handler || !handler->run)
		return tt_refuse(-EOPNOTSUPP, "the module has no request %llu", request->kind);
	if (mutex_lock_killable(&r->mutex))
		return -EINTR;
	r->may_patch |= request->kind >= TT_CLAIM;
	if (request->kind >= TT_CLAIM && r->role == TT_GUEST)
		err = tt_refuse(-EINVAL, "request %llu is not for a guest", request->kind);
	else if (handler->needs_claim && r->role != TT_CLAIMANT)
		err = tt_refuse(-EINVAL, "request %llu needs a claim on rings", request->kind);
	else
		err = handler->run(r, request);
	mutex_unlock(&r->mutex);
	return err;
}

static long private_ioctl(struct file *file, unsigned int command, unsigned long address)
{
	struct call call;
	struct tt_refusal *refusal = &call.request.refusal;
	int err;

	if (command != TT_REQUEST)
		return -ENOTTY;
	if (copy_from_user(&call.request, (void __user *)address, sizeof(call.request)))
		return -EFAULT;
	call.room = call.request.out_size;
	call.request.out_size = 0;
	memset(refusal, 0, sizeof(*refusal));

	tt_forget_refusal();
	err = carry_out(file->private_data, &call.request);
	if (err) {
		refusal->code = err == -ERESTARTSYS ? EINTR : -err;
		refusal->column = tt_copy_refusal(refusal->reason, sizeof(refusal->reason));
	}
	return copy_to_user((void __user *)address, &call.request, sizeof(call.request)) ? -EFAULT : 0;
}

static ssize_t private_read(struct file *file, char __user *to, size_t count, loff_t *pos)
{
	struct tt_recording *r = file->private_data;
	struct tt_drain *drain = smp_load_acquire(&r->drain); /* pairs with tt_do_open_stream() */
	ssize_t done;

	if (drain)
		return tt_drain_read(drain, to, count);
	if (mutex_lock_killable(&r->mutex))
		return -EINTR;
	done = tt_read_text(r, to, count);
	mutex_unlock(&r->mutex);
	return done;
}

static __poll_t private_poll(struct file *file, poll_table *table)
{
	struct tt_recording *r = file->private_data;

	poll_wait(file, &tt_stopped_queue, table);
	smp_mb(); /* pairs with tt_freeze_stop(): it sees this waiter, or this sees its change */
	return tt_is_stopped(READ_ONCE(r->trace)->rings) ? EPOLLIN | EPOLLRDNORM : 0;
}

static int private_open(struct inode *inode, struct file *file)
{
	struct tt_recording *r;

	if (!try_module_get(THIS_MODULE))
		return -ENOENT;
	r = kzalloc(sizeof(*r), GFP_KERNEL);
	if (!r) {
		module_put(THIS_MODULE);
		return -ENOMEM;
	}
	mutex_init(&r->mutex);
	r->trace = tt_main_trace;
	r->owner.rings = tt_main_rings;
	file->private_data = r;
	return 0;
}

static void end(struct tt_recording *r)
{
	mutex_lock(&r->mutex);
	tt_recording_end(r);
	mutex_unlock(&r->mutex);
	kfree(r);
}

static int end_later(void *r)
{
	tt_wait_while_stuck();
	end(r);
	module_put_and_kthread_exit(0);
}

/* Patching code must wait for a stuck CPU, and a close() that waited could not be killed. */
static int private_release(struct inode *inode, struct file *file)
{
	struct tt_recording *r = file->private_data;

	tt_drain_close(r->drain, false);
	kvfree(r->drain);
	tt_abandon_text(r);
	if (r->may_patch && tt_quiesce_briefly()) {
		if (!IS_ERR(kthread_run(end_later, r, "timetrace_close")))
			return 0;
		tt_wait_while_stuck();
	}
	end(r);
	module_put(THIS_MODULE);
	return 0;
}

const struct proc_ops tt_private_ops = {
	.proc_open	= private_open,
	.proc_ioctl	= private_ioctl,
	.proc_read	= private_read,
	.proc_poll	= private_poll,
	.proc_release	= private_release,
};
