// SPDX-License-Identifier: GPL-2.0
/*
 * The functions of programs as a source, through the kernel's uprobes.
 *
 * tt has found the function in its file, and refused what the file shows to be unsafe.
 * What is left to decide here depends on the process: to see a return, the kernel replaces
 * the return address with that of a hook, and some calls would not survive that.
 *
 * The handlers run in the program's task, and may sleep.
 */
#include <linux/file.h>
#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/sched/signal.h>
#include <linux/sched/task_stack.h>
#include <linux/seccomp.h>

#include "lib/uprobes.h"
#include "probe/quick.h"
#include "probe/registry.h"
#include "probe/source/source.h"
#include "probe/source/user_calls.h"
#include "probe/source/user_task.h"

/* What the probes of one site have between them. */
#define HOOKS		BIT(0)	/* a return probe */
#define MAY_THROW	BIT(1)	/* one without %nothrow */

/**
 * struct tt_uprobe - a probe on a function of a program
 * @probe: the probe
 * @consumer: brings its hits
 * @salt: for the keys of its calls
 * @at_site: %HOOKS and %MAY_THROW
 * @reads_memory: some argument does
 * @disarmed: some process has lost the breakpoint before the probe listened
 * @setter: the process of the tt that has set it
 * @missed: calls whose return was not hooked, or was forgotten
 * @handle: the kernel's, for @consumer
 * @file: the program or library, which nobody can write to meanwhile
 * @inode: that has its contents, which under an overlay is not the file's own
 * @node: in sites
 */
struct tt_uprobe {
	struct tt_probe probe;
	struct uprobe_consumer consumer;
	u64 salt;
	u8 at_site;
	bool reads_memory;
	bool disarmed;
	pid_t setter;
	atomic_long_t missed;
	void *handle;
	struct file *file;
	struct inode *inode;
	struct hlist_node node;
};

#define uprobe_of(p)	container_of(p, struct tt_uprobe, probe)
#define owner_of(c)	container_of(c, struct tt_uprobe, consumer)
#define offset_of(u)	((u)->probe.def->in_file.offset)

/* All the probes, by their offsets. The registry's mutex guards this. */
static DEFINE_HASHTABLE(sites, 10);

static bool share_site(const struct tt_uprobe *a, const struct tt_uprobe *b)
{
	return a->inode == b->inode && offset_of(a) == offset_of(b);
}

/* A process that can never come into the scope need not pay for traps. */
static bool is_stranger(const struct tt_uprobe *u)
{
	/* Pairs with tt_probe_listen(): the probe has its owner, and that has its scope. */
	return smp_load_acquire(&u->probe.filter) && tt_scope_rules_out_current(u->probe.owner->scope);
}

static bool wants_breakpoint(TT_FILTER_PARAMETERS(struct uprobe_consumer *consumer,
						  struct mm_struct *mm))
{
	return mm != current->mm || !is_stranger(owner_of(consumer));
}

/*
 * The unwinder of a cancelled thread reads the hook's code, which only x86 always allows. tt has
 * seen whether the probed file cancels threads, but cannot know that of a library's callers.
 */
static __always_inline bool may_be_cancelled(const struct tt_uprobe *u)
{
	struct file *program;
	bool is_library;

	if (TT_ARCH_CODE_IS_READABLE || thread_group_empty(current))
		return false;
	rcu_read_lock();
	program = rcu_dereference(current->mm->exe_file);
	is_library = !program || file_inode(program) != file_inode(u->file);
	rcu_read_unlock();
	return is_library;
}

/*
 * An exception cannot be unwound past a hook, and ends the program. A hook on a signal's own
 * stack can make the kernel forget those on the thread's stack, and kill it at their return.
 */
static __always_inline bool may_hook(const struct tt_uprobe *u, struct pt_regs *regs)
{
	if (unlikely(current->sas_ss_size) && __on_sig_stack(user_stack_pointer(regs)))
		return false;
	if (TT_UPROBE_HOOK_MEETS_SECCOMP && seccomp_mode(&current->seccomp))
		return false;
	return !(READ_ONCE(u->at_site) & MAY_THROW) || (!tt_has_unwinder() && !may_be_cancelled(u));
}

/* Where this answer disarms the site, one missed hit stands for all that the process has later. */
static noinline int refuse_hook(struct tt_uprobe *u)
{
	bool is_missed = TT_UPROBE_NO_HOOK_DISARMS ? current->tgid != u->setter :
			 u->probe.def->is_return && tt_probe_listens(&u->probe);

	if (is_missed && READ_ONCE(u->probe.filter))
		atomic_long_inc(&u->missed);
	else if (is_missed)
		WRITE_ONCE(u->disarmed, true);
	return TT_UPROBE_NO_HOOK;
}

/* The answer of a probe that wants no hook itself, but must not bring about an unsafe one. */
static __always_inline int abstain(struct tt_uprobe *u, struct pt_regs *regs)
{
	if (TT_UPROBE_HANDLERS_VOTE && unlikely(READ_ONCE(u->at_site)) && !may_hook(u, regs))
		return refuse_hook(u);
	return 0;
}

/* The answer of a probe that does not listen to this task at present. */
static noinline int pass(struct tt_uprobe *u, struct pt_regs *regs)
{
	if (is_stranger(u))
		return UPROBE_HANDLER_REMOVE;
	if (!u->probe.def->is_return)
		return abstain(u, regs);
	if (!may_hook(u, regs))
		return refuse_hook(u);
	/* Before a recording starts, tt may be timing the kernel's part of a hit. */
	return current->tgid == u->setter && !READ_ONCE(u->probe.filter) ? 0 : TT_UPROBE_NEEDLESS_HOOK;
}

/* Returns whether the probe listens. */
static __always_inline bool hit(struct tt_probe *probe, struct pt_regs *regs)
{
	bool listens;

	preempt_disable();
	listens = tt_probe_listens(probe);
	if (likely(listens))
		tt_hit(probe, (struct tt_input){ regs });
	preempt_enable();
	return listens;
}

static int tt_uprobe_hit(TT_HANDLER_PARAMETERS(struct uprobe_consumer *consumer,
					       struct pt_regs *regs))
{
	struct tt_uprobe *u = owner_of(consumer);

	if (unlikely(u->reads_memory) && tt_probe_listens(&u->probe))
		tt_map_arguments(u->probe.def, regs, NULL);
	return hit(&u->probe, regs) ? abstain(u, regs) : pass(u, regs);
}

/*
 * A call with the same key has either been left by longjmp(), or is this very call, in a
 * loop that starts at the function's first instruction. Returns NULL if there is nothing to do.
 */
static noinline struct tt_user_call *place_otherwise(struct tt_uprobe *u, struct pt_regs *regs,
						     u64 key)
{
	struct tt_user_call *place = tt_user_call_find(key);

	if (place && tt_returns_to_hook(regs)) {
		tt_user_call_leave(place, key);
		return NULL;
	}
	if (current->utask->depth < MAX_URETPROBE_DEPTH) {
		place = place ?: tt_user_call_make_room(key);
	} else if (place) {
		tt_user_call_leave(place, TT_CALL_FREE);
		place = NULL;
	}
	if (!place)
		atomic_long_inc(&u->missed);
	return place;
}

static int tt_uprobe_entry(TT_HANDLER_PARAMETERS(struct uprobe_consumer *consumer,
						 struct pt_regs *regs))
{
	struct tt_uprobe *u = owner_of(consumer);
	struct tt_user_call *place;
	u64 key;

	if (unlikely(!tt_probe_listens(&u->probe)))
		return pass(u, regs);
	if (unlikely(!may_hook(u, regs)))
		return refuse_hook(u);

	key = tt_user_call_key(u->salt, user_stack_pointer(regs));
	place = tt_user_call_home(key);
	if (unlikely(current->utask->depth >= MAX_URETPROBE_DEPTH ||
		     !tt_user_call_take(place, TT_CALL_FREE))) {
		place = place_otherwise(u, regs, key);
		if (!place)
			return TT_UPROBE_NEEDLESS_HOOK;
	}
	preempt_disable();
	tt_hit_entry(&u->probe, regs, user_stack_pointer(regs), (struct tt_call *)place->room);
	preempt_enable();
	tt_user_call_leave(place, key);
	return 0;
}

/* A return without an entry is that of another probe's call, or of a parent's; or it is a loss. */
static noinline void return_unknown(struct tt_uprobe *u, u64 key)
{
	if (tt_user_call_was_evicted(key)) {
		this_cpu_dec(u->probe.counts->entered);
		atomic_long_inc(&u->missed);
	}
}

static int tt_uprobe_return(TT_HANDLER_PARAMETERS(struct uprobe_consumer *consumer,
						  unsigned long function, struct pt_regs *regs))
{
	struct tt_uprobe *u = owner_of(consumer);
	u64 key = tt_user_call_key(u->salt, user_stack_pointer(regs) - TT_ARCH_CALL_PUSHES);
	struct tt_user_call *place = tt_user_call_find(key);
	struct tt_call *call;

	if (unlikely(!place)) {
		return_unknown(u, key);
		return 0;
	}
	call = (struct tt_call *)place->room;
	if (unlikely(u->reads_memory))
		tt_map_arguments(u->probe.def, regs, call->value);
	preempt_disable();
	tt_hit_return(&u->probe, regs, call);
	preempt_enable();
	tt_user_call_leave(place, TT_CALL_FREE);
	return 0;
}

static bool uprobe_suits(const struct tt_def *def, const struct tt_hints *hints)
{
	return def->kind == TT_KIND_PROGRAM;
}

static bool uprobe_weigh(const struct tt_def *def, struct tt_weight *weight)
{
	if (!uprobe_suits(def, NULL))
		return false;
	if (def->is_return && !tt_user_calls)
		weight->shared = max(weight->shared, TT_USER_CALLS_SIZE);
	return true;
}

/* Tell the probes at the site of @u what they have between them. */
static void survey_site(const struct tt_uprobe *u)
{
	struct tt_uprobe *other;
	u8 at_site = 0;

	hash_for_each_possible(sites, other, node, offset_of(u))
		if (share_site(u, other) && other->probe.def->is_return)
			at_site |= HOOKS | (other->probe.def->is_nothrow ? 0 : MAY_THROW);
	hash_for_each_possible(sites, other, node, offset_of(u))
		if (share_site(u, other))
			WRITE_ONCE(other->at_site, at_site);
}

static int refuse(struct tt_verdict *verdict, int err, const char *why)
{
	verdict->why = why;
	return err;
}

/* New contents would get a breakpoint wherever the function used to be, so writing is denied. */
static int join_site(struct tt_uprobe *u, struct tt_verdict *verdict)
{
	int err;

	u->file = fget(u->probe.def->in_file.fd);
	if (!u->file)
		return refuse(verdict, -EBADF, "tt does not have the file open");
	if (!d_is_reg(u->file->f_path.dentry) || deny_write_access(u->file)) {
		err = refuse(verdict, -ETXTBSY, "the file is open for writing");
		goto put_file;
	}
	if (u->probe.def->is_return && tt_user_calls_get()) {
		err = refuse(verdict, -ENOMEM, "out of memory");
		goto allow_writing;
	}
	u->inode = d_real_inode(u->file->f_path.dentry);
	hash_add(sites, &u->node, offset_of(u));
	survey_site(u);
	return 0;

allow_writing:
	allow_write_access(u->file);
put_file:
	fput(u->file);
	return err;
}

/* No handler of @u may be running: until then, the site's others must not let it hook. */
static void leave_site(struct tt_uprobe *u)
{
	hash_del(&u->node);
	survey_site(u);
	if (u->probe.def->is_return)
		tt_user_calls_put();
	allow_write_access(u->file);
	fput(u->file);
}

static int uprobe_prepare(struct tt_probe *probe, struct tt_verdict *verdict)
{
	struct tt_uprobe *u = uprobe_of(probe);
	const struct tt_def *def = probe->def;
	int err;

	if (!verdict->for_recording)
		return refuse(verdict, -EINVAL, TT_UPROBES_NEED_TT);
	err = join_site(u, verdict);
	if (err)
		return err;

	for (unsigned int i = 0; i < def->nargs; i++)
		u->reads_memory |= def->args[i].nderefs;
	u->salt = get_random_u64() | 1;
	u->setter = current->tgid;
	u->consumer.handler = def->is_return ? tt_uprobe_entry : tt_uprobe_hit;
	u->consumer.ret_handler = def->is_return ? tt_uprobe_return : NULL;
	u->consumer.filter = wants_breakpoint;
	u->handle = tt_uprobe_register(u->inode, offset_of(u), &u->consumer);
	err = PTR_ERR_OR_ZERO(u->handle);
	if (!err)
		return 0;

	leave_site(u);
	if (err == -ENOMEM)
		return refuse(verdict, err, "out of memory");
	if (err == -EIO)
		return refuse(verdict, err, "the kernel cannot probe the files of that file system");
	return refuse(verdict, -EINVAL, "the kernel cannot probe the function's first instruction");
}

static void uprobe_detach(struct list_head *probes)
{
	struct tt_uprobe *u;

	list_for_each_entry(u, probes, probe.batch) {
		tt_uprobe_unregister(u->handle, u->inode, offset_of(u), &u->consumer);
		cond_resched();
	}
	tt_uprobes_sync();
	list_for_each_entry(u, probes, probe.batch)
		leave_site(u);
}

/* What was missed before a probe listened does not count, but a lost breakpoint stays lost. */
static unsigned long uprobe_missed(const struct tt_probe *probe)
{
	const struct tt_uprobe *u = uprobe_of(probe);

	return atomic_long_read(&u->missed) + (READ_ONCE(u->disarmed) && READ_ONCE(probe->filter));
}

static const char *uprobe_mechanism(const struct tt_probe *probe)
{
	return "uprobe";
}

static bool uprobe_is_gone(const struct tt_probe *probe)
{
	return false;
}

static noinline void rehearse_hit(struct tt_probe *probe)
{
	hit(probe, task_pt_regs(current));
}

static noinline void rehearse_call(struct tt_probe *probe)
{
	static DEFINE_PER_CPU(struct tt_user_call, place);
	struct tt_call *call = (struct tt_call *)this_cpu_ptr(&place)->room;

	if (!tt_probe_listens(probe))
		return;
	tt_hit_entry(probe, task_pt_regs(current), 0, call);
	tt_hit_return(probe, task_pt_regs(current), call);
}

static TT_STOPWATCH(time_hit, rehearse_hit(subject))
static TT_STOPWATCH(time_call, rehearse_call(subject))

/* Only a program can run into the trap, so tt times the trap, and these time the rest. */
static const struct tt_stand_in hit_stand_in = { time_hit }, call_stand_in = { time_call };

static const struct tt_stand_in *uprobe_stand_in_for(const struct tt_probe *probe)
{
	return probe->def->is_return ? &call_stand_in : &hit_stand_in;
}

/* A recording's probes at one site share a trap. It is put down to a return probe, if any. */
static bool pays_for_trap(const struct tt_uprobe *u)
{
	const struct tt_uprobe *other, *payer = NULL;

	hash_for_each_possible(sites, other, node, offset_of(u))
		if (share_site(u, other) && other->probe.owner == u->probe.owner &&
		    (!payer || other->probe.def->is_return))
			payer = other;
	return payer == u;
}

static void uprobe_complete_cost(struct tt_probe *probe)
{
	const struct tt_in_file *in = &probe->def->in_file;
	u32 trap_ps = pays_for_trap(uprobe_of(probe)) ? in->trap_ps : 0;
	struct tt_cost *cost = &probe->cost;

	if (!in->trap_ps || !cost->hit_ps) {
		*cost = (struct tt_cost){};
		return;
	}
	cost->hit_ps += trap_ps;
	cost->inside_ps += in->inside_ps;
	cost->rejected_ps += cost->rejected_ps ? trap_ps : 0;
}

const struct tt_source tt_uprobe_source = {
	.size		= sizeof(struct tt_uprobe),
	.producer	= TT_BY_FUNCTION,
	.stand_ins	= { &hit_stand_in, &call_stand_in },
	.weigh		= uprobe_weigh,
	.suits		= uprobe_suits,
	.prepare	= uprobe_prepare,
	.detach		= uprobe_detach,
	.missed		= uprobe_missed,
	.mechanism	= uprobe_mechanism,
	.is_gone	= uprobe_is_gone,
	.stand_in_for	= uprobe_stand_in_for,
	.complete_cost	= uprobe_complete_cost,
};
