/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the sources that go through ftrace have in common: entry.c for the
 * entries of functions, and wrap.c, return.c and under.c for their returns.
 */
#ifndef _TT_PROBE_FUNCTION_H
#define _TT_PROBE_FUNCTION_H

#include "probe/probe.h"
#include "probe/source/source.h"

/**
 * struct tt_function - a probe on a function's ftrace site
 * @probe: the probe
 * @ip: the site
 * @entry_ip: the same for a probe of entry.c, and otherwise 0
 * @return_ip: likewise, for one of wrap.c
 * @node: in one of its source's hash tables, while it is to be hit
 * @set: the source's set of sites that has @ip, once it is attached
 * @gone: its module has been unloaded
 * @missed: for its source to keep a count in
 * @filter_when_awake: its filter, while the machine sleeps
 * @all: the probes of all these sources
 */
struct tt_function {
	struct tt_probe probe;
	unsigned long ip;
	unsigned long entry_ip;
	unsigned long return_ip;
	struct hlist_node node;
	void *set;
	bool gone;
	unsigned long missed;
	unsigned long filter_when_awake;
	struct list_head all;
};

#define tt_function_of(p)	container_of(p, struct tt_function, probe)

#define TT_FUNCTION_HASH_BITS	14

/* The low bits say little, since functions are aligned. */
static __always_inline unsigned long tt_function_hash(unsigned long ip)
{
	return ip >> 4 & (BIT(TT_FUNCTION_HASH_BITS) - 1);
}

#define tt_function_at(n)	hlist_entry(n, struct tt_function, node)
#define tt_probe_at(n)		(&tt_function_at(n)->probe)

/* The next probe on @ip in a hash chain, from the link *@next on; or NULL. For handlers. */
static __always_inline struct hlist_node *tt_function_from(struct hlist_node **next,
							   unsigned long ip)
{
	struct hlist_node *node = READ_ONCE(*next);

	while (likely(node) && unlikely(tt_function_at(node)->ip != ip))
		node = READ_ONCE(node->next);
	return node;
}

/* Keeps modules from going. Hold it while attaching and detaching. */
extern struct mutex tt_functions_mutex;

/* As &tt_source.prepare. %TT_NOT_MINE unless the probe is at an entry that has an ftrace site. */
int tt_function_prepare(struct tt_probe *probe, struct tt_verdict *verdict);

/* Does a module that comes to @state, as its notifiers hear, give up the code at @ip? */
bool tt_module_frees(const struct module *mod, unsigned long state, unsigned long ip);

/* Is @def a return probe that can do without a kretprobe? */
bool tt_suits_ftrace_return(const struct tt_def *def);

/* The end of a write: let go of the kprobes that have found the sites. */
void tt_functions_found(void);

/* See that @function is hit no more, once tt_functions_quiesce() has returned. */
void tt_function_forget(struct tt_function *function);
void tt_functions_quiesce(void);

/* Room for the sites of all probes, under the same mutex. So a removal needs no memory. */
extern unsigned long tt_function_ips[TT_PROBE_MAX];

const char *tt_function_mechanism(const struct tt_probe *probe);
bool tt_function_is_gone(const struct tt_probe *probe);

void tt_functions_pause(bool paused);
int tt_functions_init(void);
void tt_functions_exit(void);

#endif /* _TT_PROBE_FUNCTION_H */
