/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A source is a way of getting control when the kernel passes some place. It
 * knows how to put probes there and to take them out, and at each hit it calls
 * the functions of probe/hit.h. Conditions, arguments, actions, the list and
 * the counts are the same for all sources. Only the parser and the files of this
 * folder know a probe's kind; all other code asks the probe's source.
 *
 * To add a source: write its file in this folder, add it to Kbuild and to
 * tt_sources[] in source.c, and add a line to test/guest/test_sources.py.
 */
#ifndef _TT_PROBE_SOURCE_H
#define _TT_PROBE_SOURCE_H

#include <linux/list.h>

#include "common/schema.h"
#include "probe/source/stopwatch.h"

struct tt_cost;
struct tt_def;
struct tt_probe;

#define TT_MAX_SOURCES		7
#define TT_SOURCE_STAND_INS	3

/**
 * struct tt_weight - the memory that some probes will take, in bytes
 * @own: the sum of what each takes alone
 * @shared: what those of one write take together
 */
struct tt_weight {
	size_t own;
	size_t shared;
};

/**
 * struct tt_hints - what tt knows of a probe beyond its definition
 * @has_only_registers: its function takes no parameter on the stack
 * @under: it is a root, beneath whose calls these functions are recorded; or NULL
 */
struct tt_hints {
	bool has_only_registers;
	struct tt_under *under;
};

/**
 * struct tt_verdict - what a source has to say about a new probe
 * @quiet: set by the caller, if a @remark is not worth any time
 * @for_recording: set by the caller, if the probe is to have an owner
 * @hints: set by the caller
 * @spare: set by the caller, to the memory that the probe may use beyond its weight; or NULL
 * @why: the reason for a refusal, as a constant phrase
 * @blames_argn: the refusal is because of a $argN, not of the site alone
 * @remark: after a refusal, a hint; otherwise a warning; or empty
 */
struct tt_verdict {
	bool quiet;
	bool for_recording;
	struct tt_hints hints;
	size_t *spare;
	const char *why;
	bool blames_argn;
	char remark[160];
};

/**
 * struct tt_source - the operations of a source
 * @size: of its own structure for a probe, which begins with a &struct tt_probe
 * @producer: of its events
 * @parameters_in_row: it hands a hit the parameters in a row, and not the registers;
 *	see &struct tt_input
 * @takes_hints: its probes come to it by their hints, and so must its stand-ins
 * @stand_ins: one for each way in which its probes are hit
 * @init: at the module's start
 * @exit: at its end, when no probe is left
 * @pause: begin to follow no call, or go on. The machine sleeps in between, and wakes up as
 *	if by longjmp(): the hook of a call that was skipped would send a later return astray.
 *	It runs with one CPU online and its interrupts off.
 * @weigh: add what the kernel will allocate for a definition. Returns false, and
 *	adds nothing, if the definition alone shows that it is for another source.
 * @suits: false if that much shows that a probe is for another source, which saves making it
 * @prepare: find and check the site of a new probe, and fill in its place.
 *	Returns 0; %TT_NOT_MINE to let the next source try; or an error.
 * @attach: finish attaching the probes on a list, which has all of the source's.
 *	When it returns 0, they are in their final state. Prepared probes may be
 *	hit earlier than that.
 * @detach: take out the probes on a list. When it returns, no handler of
 *	theirs is running, or ever will be.
 * @missed: how many of a probe's hits did not reach its handler
 * @missed_by_any: such hits since the load that cannot be put down to one probe
 * @mean_cost: of a probe's hits so far, if they have more than one way
 * @mechanism: a word for what is in the kernel for a probe now; NULL if nothing
 * @is_gone: has the module that held the probe's site been unloaded?
 * @trouble: why none of the source's probes can be hit at present; or NULL
 * @fallback_cost: where a probe keeps the cost of a hit that falls back to a slower way
 * @time_fallback: times such hits of the one stand-in
 * @stand_in_for: which of @stand_ins is hit as a probe is, if there are several
 * @complete_cost: add to a probe's cost what its stand-in could not time
 * @sees_every_task: must a probe without a scope record even the tt that has set it?
 *
 * Lists are linked through &tt_probe.batch, so that many probes can share one
 * wait. All calls are made under the registry's mutex, except for @init, @exit and
 * @pause; and for @mean_cost and the two that count missed hits, which must be safe in a
 * panic. Of the calls, only @prepare, @detach, @mechanism and @is_gone are required.
 */
struct tt_source {
	size_t size;
	enum tt_producer producer;
	bool parameters_in_row;
	bool takes_hints;
	const struct tt_stand_in *stand_ins[TT_SOURCE_STAND_INS];
	int (*init)(void);
	void (*exit)(void);
	void (*pause)(bool paused);
	bool (*weigh)(const struct tt_def *def, struct tt_weight *weight);
	bool (*suits)(const struct tt_def *def, const struct tt_hints *hints);
	int (*prepare)(struct tt_probe *probe, struct tt_verdict *verdict);
	int (*attach)(struct list_head *probes);
	void (*detach)(struct list_head *probes);
	unsigned long (*missed)(const struct tt_probe *probe);
	unsigned long (*missed_by_any)(void);
	struct tt_cost (*mean_cost)(const struct tt_probe *probe);
	const char *(*mechanism)(const struct tt_probe *probe);
	bool (*is_gone)(const struct tt_probe *probe);
	const char *(*trouble)(void);
	struct tt_cost *(*fallback_cost)(struct tt_probe *probe);
	tt_stopwatch_t *time_fallback;
	const struct tt_stand_in *(*stand_in_for)(const struct tt_probe *probe);
	void (*complete_cost)(struct tt_probe *probe);
	bool (*sees_every_task)(const struct tt_probe *probe);
};

#define TT_NOT_MINE	1

#define TT_NEEDS_KPROBES	"probes need a kernel built with CONFIG_KPROBES"

extern const struct tt_source tt_entry_source, tt_return_source, tt_kprobe_source;
extern const struct tt_source tt_tracepoint_source, tt_under_source, tt_uprobe_source, tt_wrap_source;

/* In the order in which they are offered a new probe. Ends with NULL. */
extern const struct tt_source * const tt_sources[TT_MAX_SOURCES + 1];

#define tt_for_each_source(source) \
	for (const struct tt_source * const *at_ = tt_sources, *source; (source = *at_); at_++)

/* What this kernel lacks, if no source has taken @def. */
const char *tt_why_no_source(const struct tt_def *def);

/* The memory of the kernel's pool for following @calls at once, with @size bytes for each. */
size_t tt_return_pool_weight(unsigned int calls, size_t size);

int tt_sources_init(void);
void tt_sources_exit(void);

#endif /* _TT_PROBE_SOURCE_H */
