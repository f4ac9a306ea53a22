/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the request TT_MEASURE takes and answers, for tt overhead and tt sites.
 *
 * A *pass* is one timing of a site, and a *series* is some passes in a row. A *round* is a
 * series without a probe on the site and then one with it. Wherever timetrace gives the cost
 * of a probe, that is the difference between the medians of the two.
 */
#ifndef _TT_COMMON_MEASURE_H
#define _TT_COMMON_MEASURE_H

#include "common/event.h"
#include "module/arch/insn.h"

/* The request's @arg. All but the first two take a &struct tt_experiment and give a round. */
enum tt_measure_kind {
	TT_MEASURE_FACTS,	/* -> a &struct tt_facts */
	TT_MEASURE_SURVEY,	/* a u64 offset, and a symbol or "" for the built-in site's */
				/* -> a &struct tt_survey */
	TT_TIME_BUILT_IN,	/* a probe that only counts, on the built-in site */
	TT_TIME_RECORDING,	/* one that records there; this needs the claim on the rings */
	TT_TIME_FTRACE,		/* one that only counts, on an ftrace site */
	TT_TIME_RETURN,		/* a return probe there */
	TT_TIME_HANDLER,	/* a plain call of the handler that counts */

	TT_TIME_BRACKETED,	/* any site, as the kernel's own work passes it */
	TT_TRY_BRACKETS,	/* only the series with the probe, whatever its mechanism */
	TT_FIND_CALLER,		/* no series, but @call and @back */
	TT_MEASURE_KINDS,
};

/* How a kprobe gets control. */
enum tt_mechanism {
	TT_MECH_NONE,	/* it is refused, its module is gone, or kprobes are disarmed */
	TT_MECH_TRAP,
	TT_MECH_BRANCH,
	TT_MECH_FTRACE,
	TT_MECHANISMS,
};

static inline const char *tt_mechanism_name(enum tt_mechanism mechanism)
{
	static const char * const names[TT_MECHANISMS] = { "none", "trap", "branch", "ftrace" };

	return names[mechanism];
}

/* @sysctl_may_hang: a write of 0 to kprobes-optimization may never return. */
struct tt_facts {
	struct tt_clocks clocks;
	bool sysctl_may_hang;
};

#define TT_MAX_FUNCTION	(64 << 10)	/* bytes, and so instructions at most */

/**
 * struct tt_survey - a function, with a probe tried on each instruction
 * @start: its address
 * @size: its length in bytes
 * @local_entry: the offset at which calls from the same binary enter
 * @entry: the offset at which the kernel puts a probe on the bare name
 * @site: the offset that was asked for
 * @detour: an &enum tt_detour
 * @branch_bytes: how much text a branch covers
 * @optprobes: this kernel can make branches
 * @name: "[MODULE:]SYMBOL"
 * @count: entries in @insns
 * @insns: in order
 */
struct tt_survey {
	u64 start;
	u64 size;
	u64 local_entry;
	u64 entry;
	u64 site;
	u8 detour;
	u8 branch_bytes;
	bool optprobes;
	char name[581];
	u64 count;
	struct tt_insn insns[];
};

#define TT_MAX_PASSES	1024	/* in a series of tt's */

/**
 * struct tt_experiment - how to time a round; a built-in site needs only @passes and @traps
 * @site: its address
 * @open: the address of the *bracket* before it, a probe that reads the counter
 * @close: that of the bracket after it
 * @passes: a series ends when it has so many,
 * @ms: or when it has a few and is this old
 * @workload: a process group that is to run only during the series, or 0
 * @traps: keep the probes from becoming branches
 */
struct tt_experiment {
	u64 site;
	u64 open;
	u64 close;
	u32 passes;
	u32 ms;
	s32 workload;
	u32 traps;
};

/* The counter at its start, and how far that moved. */
struct tt_pass {
	u64 start;
	u64 ticks;
};

/**
 * struct tt_round - a round
 * @mechanism: what the probe was, before and after its series
 * @count: the passes [false] without the probe, and [true] with it
 * @bypassed: in the last series, how often the brackets were passed but not the site
 * @hits: of the site in that series, between the brackets or not
 * @excess_ps: what the way of measuring has added to each pass with the probe
 * @call: the call that most often leads to the site; 0 if no probe can go on it
 * @back: the address that it returns to; 0 if the site was not hit
 * @pass: one series after the other
 */
struct tt_round {
	u32 mechanism;
	u32 count[2];
	u32 bypassed;
	u64 hits;
	s64 excess_ps;
	u64 call;
	u64 back;
	struct tt_pass pass[];
};

#define tt_round_size(passes)	(sizeof(struct tt_round) + (passes) * sizeof(struct tt_pass))
#define tt_passes(round, probed) ((round)->pass + ((probed) ? (round)->count[false] : 0))

/* Of @n > 0 sorted numbers: integers in the module, and doubles in tt. */
#define tt_median(sorted, n)	(((sorted)[((n) - 1) / 2] + (sorted)[(n) / 2]) / 2)

#endif /* _TT_COMMON_MEASURE_H */
