// SPDX-License-Identifier: GPL-2.0
#include "common/parse/scan.h"
#include "record/events.h"

#define MAX_MEMBERS	19

/**
 * struct set - tracepoints whose useful fields the module knows, so that they need no BTF
 * @name: for -e
 * @is_whole: what other tasks do here explains a task's waits, so -F and -P do not limit it
 * @names_tasks: its events tell the name of every new task, and every change of a name
 * @members: of any architecture and version; a kernel need have only one of them
 */
static const struct set {
	const char *name;
	bool is_whole;
	bool names_tasks;
	const char *members[MAX_MEMBERS + 1];
} sets[] = {
	{
		"sched", true, true, {
			"sched_switch", "sched_waking", "sched_wakeup_new", "sched_migrate_task",
			"sched_process_fork", "sched_process_exec", "sched_process_exit",
			"task_rename",
		},
	}, {
		"irq", true, false, {
			"irq_handler_entry", "irq_handler_exit", "softirq_entry", "softirq_exit",
			"softirq_raise", "local_timer_entry", "local_timer_exit",
			"reschedule_entry", "reschedule_exit", "call_function_entry",
			"call_function_exit", "call_function_single_entry",
			"call_function_single_exit", "irq_work_entry", "irq_work_exit",
			"timer_interrupt_entry", "timer_interrupt_exit", "ipi_entry", "ipi_exit",
		},
	}, {
		"syscalls", false, false, {
			"sys_enter", "sys_exit",
		},
	}, {
		"block", true, false, {
			"block_rq_insert", "block_rq_issue", "block_rq_complete",
			"block_bio_queue",
		},
	}, {
		"net", false, false, {
			"net_dev_queue", "net_dev_xmit", "netif_receive_skb", "napi_poll",
			"tcp_retransmit_skb", "kfree_skb",
		},
	}, {
		"work", false, false, {
			"workqueue_queue_work", "workqueue_execute_start",
			"workqueue_execute_end",
		},
	},
};

/* The exit names a task that is born just before the start, and is gone before tt looks again. */
static const char * const task_names[] = {
	"task_newtask", "task_rename", "sched_process_exit", NULL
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
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		if (!strcmp(word, sets[i].name)) {
			free(problem);
			return NULL;
		}
		extend(&problem, "%s%s", i ? ", " : "it is neither SYSTEM:EVENT nor one of the sets ",
		       sets[i].name);
	}
	if (*word && !word[tt_name_length(word)])
		extend(&problem, "; a tracepoint of that name is '*:%s', and a system is '%s:*'",
		       word, word);
	return problem;
}

static void add_set(struct probes *p, char *label, const char * const *members, bool is_whole)
{
	struct definition d = {
		.label = label, .origin = FROM_SET, .kind = "t", .symbol = "*", .suffix = "",
		.is_tracepoint = true, .is_whole = is_whole,
	};

	for (; *members; members++)
		definition_add_line(&d, *members, *members, " $fields");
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

int events_expand(struct probes *p, char **words, size_t count, struct kernel *kernel)
{
	bool named = !count, is_whole = false;

	for (const struct set *set = sets; set < sets + ARRAY_SIZE(sets); set++) {
		if (!is_among(set->name, words, count))
			continue;
		add_set(p, format("-e %s", set->name), set->members, set->is_whole);
		named |= set->names_tasks;
		is_whole |= set->is_whole;
	}
	/* Names are needed for as many tasks as the trace can show. */
	if (!named)
		add_set(p, format("-e (for the names of tasks)"), task_names, is_whole);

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
