// SPDX-License-Identifier: GPL-2.0
#include "common/parse/scan.h"
#include "record/events.h"

#define MAX_MEMBERS	19
#define DELAYS		"delays"
#define FLIGHT		"flight"
#define FOR_NAMES	"-e (for the names of tasks)"

/*
 * Without -b, the rings of "-e delays" get this much in all, which is for seconds of a busy
 * machine, and more if that would leave each CPU little. But they take at most a quarter
 * of the memory that is free.
 */
#define DELAYS_BYTES	(1ULL << 30)
#define DELAYS_SLOTS	(1 << 20)	/* that little; and enough for a stream */

/* What is left running gets this much for each CPU, within a total and a share of the free memory. */
#define LASTING_SLOTS	(1 << 18)
#define LASTING_BYTES	(1ULL << 29)
#define LASTING_SHARE	16

#define BYTES_A_SLOT	40		/* with its place in a crash's index */

/**
 * struct set - tracepoints whose useful fields the module knows, so that they need no BTF
 * @name: for -e
 * @is_whole: what other tasks do here explains a task's waits, so -F and -P do not limit it
 * @names_tasks: its events tell the name of every new task, and every change of a name
 * @briefs: how many of its first members have a $brief
 * @members: of any architecture and version; a kernel need have only one of them
 *
 * The set "delays" has the other sets too, for every task. "flight" has those members that have
 * a $brief, and the rest of the set that names the tasks.
 */
static const struct set {
	const char *name;
	bool is_whole;
	bool names_tasks;
	unsigned int briefs;
	const char *members[MAX_MEMBERS + 1];
} sets[] = {
	{
		"sched", true, true, 3, {
			"sched_switch", "sched_waking", "sched_migrate_task", "sched_wakeup_new",
			"sched_process_fork", "sched_process_exec", "sched_process_exit",
			"task_rename",
		},
	}, {
		"irq", true, false, MAX_MEMBERS, {
			"irq_handler_entry", "irq_handler_exit", "softirq_entry", "softirq_exit",
			"softirq_raise", "local_timer_entry", "local_timer_exit",
			"reschedule_entry", "reschedule_exit", "call_function_entry",
			"call_function_exit", "call_function_single_entry",
			"call_function_single_exit", "irq_work_entry", "irq_work_exit",
			"timer_interrupt_entry", "timer_interrupt_exit", "ipi_entry", "ipi_exit",
		},
	}, {
		"syscalls", false, false, 2, {
			"sys_enter", "sys_exit",
		},
	}, {
		"block", true, false, 2, {
			"block_rq_issue", "block_rq_complete", "block_rq_insert",
			"block_bio_queue",
		},
	}, {
		"net", false, false, 0, {
			"net_dev_queue", "net_dev_xmit", "netif_rx", "netif_receive_skb",
			"napi_poll", "tcp_retransmit_skb", "kfree_skb",
		},
	}, {
		"work", false, false, 0, {
			"workqueue_queue_work", "workqueue_execute_start",
			"workqueue_execute_end",
		},
	}, {
		DELAYS, true, false, 0, {
			"hrtimer_expire_entry", "hrtimer_expire_exit", "timer_expire_entry",
			"timer_expire_exit", "sched_leave", "contention_begin", "contention_end",
			"mm_vmscan_direct_reclaim_begin", "mm_vmscan_direct_reclaim_end",
			"mm_vmscan_memcg_reclaim_begin", "mm_vmscan_memcg_reclaim_end",
			"mm_vmscan_node_reclaim_begin", "mm_vmscan_node_reclaim_end",
			"mm_compaction_begin", "mm_compaction_end",
		},
	},
};

/*
 * A cgroup's quota has no tracepoint. The scheduler calls these functions for a group and each of
 * its descendants, through a pointer, so that they are never inlined.
 */
static const char * const throttling[] = { "tg_throttle_down", "tg_unthrottle_up" };

/* The exit names a task that is born just before the start, and is gone before tt looks again. */
static const struct set task_names = {
	.members = { "task_newtask", "task_rename", "sched_process_exit" },
};

static char *parse_event(struct definition *d, const char *word)
{
	char *problem = definition_parse(d, format("t %s $arg*", word));

	d->label = format("-e '%s'", word);
	d->origin = FROM_EVENT;
	return problem;
}

char *events_check(const char *word)
{
	struct definition d;
	char *problem = NULL;

	if (strchr(word, ':') && !strpbrk(word, TT_BLANKS "\n"))
		return parse_event(&d, word);
	for (size_t i = 0; i <= ARRAY_SIZE(sets); i++) {
		const char *name = i < ARRAY_SIZE(sets) ? sets[i].name : FLIGHT;

		if (!strcmp(word, name)) {
			free(problem);
			return NULL;
		}
		extend(&problem, "%s%s", i ? ", " : "it is neither SYSTEM:EVENT nor one of the sets ",
		       name);
	}
	if (*word && !word[tt_name_length(word)])
		extend(&problem, "; a tracepoint of that name is '*:%s', and a system is '%s:*'",
		       word, word);
	return problem;
}

static void add_set(struct probes *p, char *label, const struct set *set, bool is_whole,
		    bool in_flight)
{
	struct definition d = {
		.label = label, .origin = FROM_SET, .kind = "t", .symbol = "*", .suffix = "",
		.is_tracepoint = true, .is_whole = is_whole,
	};

	for (unsigned int i = 0; set->members[i]; i++) {
		const char *member = set->members[i];

		if (in_flight && i < set->briefs)
			definition_add_line(&d, member, member, " $brief");
		else if (!in_flight || set->names_tasks)
			definition_add_line(&d, member, member, " $fields");
	}
	APPEND(p->sets, p->count) = (struct probe_set){ d };
}

static void add_throttling(struct probes *p)
{
	struct definition d = {
		.label = format("-e " DELAYS), .origin = FROM_SET, .kind = "p", .symbol = "*",
		.suffix = "", .is_whole = true, .is_optional = true,
	};

	for (size_t i = 0; i < ARRAY_SIZE(throttling); i++)
		definition_add_line(&d, throttling[i], throttling[i], " group=$arg1:x64 rq=$arg2:x64");
	APPEND(p->sets, p->count) = (struct probe_set){ d };
}

static bool is_among(const char *word, char **words, size_t count)
{
	while (count--) {
		if (!strcmp(word, words[count]))
			return true;
	}
	return false;
}

bool events_has_delays(const struct options *options)
{
	return is_among(DELAYS, options->events, options->event_count);
}

u64 events_slots(const struct options *options, const struct tt_status *status)
{
	u64 slots = options->stream ? DELAYS_SLOTS : TT_MAX_SLOTS, each = status->cpus * BYTES_A_SLOT;
	u64 room;

	if (events_has_delays(options) || options->under) {
		room = memory_available() / 4;
	} else if (options->consumer || is_among(FLIGHT, options->events, options->event_count)) {
		room = min(memory_available() / LASTING_SHARE, LASTING_BYTES);
		slots = LASTING_SLOTS;
	} else {
		return 0;
	}
	while (slots * each > room || (slots * each > DELAYS_BYTES && slots > DELAYS_SLOTS))
		slots /= 2;
	return slots > status->events_per_cpu ? slots : 0;
}

int events_expand(struct probes *p, const struct options *options, struct kernel *kernel,
		  bool can_kprobe)
{
	bool delays = events_has_delays(options), named = !names_tasks(options), is_whole = false;
	size_t count = options->event_count;
	char **words = options->events;

	/* A task may get its name outside the scope, and then come in. */
	if (!named && (options->scope.cgroup || options->scope.cpu_count)) {
		add_set(p, format(FOR_NAMES), &task_names, true, false);
		named = true;
	}
	for (const struct set *set = sets; set < sets + ARRAY_SIZE(sets); set++) {
		/* A set that is wanted in full takes the place of its part of "flight". */
		bool in_flight = !delays && !is_among(set->name, words, count);

		if (in_flight && !(set->briefs && is_among(FLIGHT, words, count)))
			continue;
		add_set(p, format("-e %s", delays ? DELAYS : in_flight ? FLIGHT : set->name), set,
			set->is_whole || delays, in_flight);
		p->sets[p->count - 1].definition.is_optional = (delays || in_flight) && !set->names_tasks;
		named |= set->names_tasks;
		is_whole |= set->is_whole;
	}
	if (delays && can_kprobe)
		add_throttling(p);
	/* Names are needed for as many tasks as the trace can show. */
	if (!named)
		add_set(p, format(FOR_NAMES), &task_names, is_whole, false);

	for (size_t i = 0; i < count; i++) {
		struct definition d;

		if (!strchr(words[i], ':'))
			continue;
		parse_event(&d, words[i]);
		if (expand(&d, kernel))
			return -1;
		APPEND(p->sets, p->count) = (struct probe_set){ d };
	}
	return 0;
}
