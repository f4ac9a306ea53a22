/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What tt asks of the module, and what the module answers. This interface is
 * private: it may change with any version, and refuses a tt of another one.
 *
 * Each open TT_PRIVATE_FILE is a *recording*. Whatever it has set up goes when the
 * file is closed, however its process ends. Its trace is the main one, until it claims
 * rings of its own or joins another's. It never keeps others from reading or freezing
 * the main trace, but it notices, so that tt does not call a spoilt trace whole.
 *
 * ioctl()	carries one &struct tt_request.
 * poll()	reports the file readable while a stop of its trace stands.
 * read()	gives the text that has been opened. Or it waits for a stream's next round,
 *		and gives whole records of a binary trace. It gives 0 at the end, or fails
 *		with ESTALE if a suspend has cut the stream short.
 */
#ifndef _TT_COMMON_REQUEST_H
#define _TT_COMMON_REQUEST_H

#include <linux/ioctl.h>

#include "common/event.h"

#define TT_PRIVATE_FILE	"timetrace_private"	/* in /proc */
#define TT_REQUEST	_IOWR('t', 0x7e, struct tt_request)

/* Each comment gives what the request takes, and after "->" what it answers. */
enum tt_request_kind {
	TT_ASK_STATUS,		/* -> a &struct tt_status */
	TT_ASK_REPORT,		/* -> a &struct tt_report */
	TT_ASK_PROBES,		/* -> a &struct tt_probe_report for each own or ownerless probe */
	TT_ASK_SYMBOL,		/* @arg: an address -> a &struct tt_address */
	TT_ASK_SCOPE,		/* @arg: a task's pid, as in the trace -> a bool: it is in the scope */
	TT_ASK_GAPS,		/* -> each reason why the trace is incomplete, with a NUL */
	TT_ASK_NOTES,		/* -> the lines that follow the open text; ESTALE if they are gone */
	TT_VISIT,		/* a name: be a guest in that recording's trace, who can only copy it */
	TT_OPEN_TEXT,		/* freeze the trace for read(); or for a guest, copy it */

	TT_CLAIM,		/* a &struct tt_claim: have rings of its own, before any probe */
	TT_CLAIM_MAIN,		/* be the one recording that waits for the main trace */
	TT_CLAIM_KEPT,		/* take over a trace that was left frozen and unsaved */
	TT_GROW_MAIN,		/* @arg: slots. The last close undoes it, or a later one that can */
	TT_SCOPE,		/* @arg: a process to listen to, or 0 for the caller's future children */
	TT_SCOPE_CGROUP,	/* @arg: a descriptor of the cgroup to listen to */
	TT_SCOPE_CPU,		/* @arg: a CPU to listen to */
	TT_UNDER,		/* @arg: how deep callees are recorded; before any root */
	TT_ADD_CALLEES,		/* &struct tt_callee's; those that cannot be probed are left out */
	TT_WEIGH,		/* &struct tt_probe_line's; refused unless all fit the memory budget */
	TT_ADD,			/* the same -> a &struct tt_added for each, up to a failure or a signal */
	TT_UNDO,		/* @arg: a descriptor; the text to write there at the close */
	TT_START,		/* have the probes listen. @arg: the TT_START_* flags */
	TT_STOP,		/* have them stop. @arg: freeze the claimed trace too */
	TT_FREEZE,		/* freeze its own rings, for a program that it watches */
	TT_RESUME,		/* record on after a freeze; EBUSY means soon. @arg: it was saved */
	TT_DONE,		/* the trace need not be kept. @arg: because it has been saved */

	TT_NOTE_CHILD,		/* @arg: a child of the caller, to be noted under the caller's name */
	TT_NOTE_GAP,		/* a reason why the trace is incomplete */
	TT_NOTE_ADDED,		/* the caller has more events for the trace. @arg: the key to them */
	TT_NOTE_CALLEES,	/* the costs of those that were hit since the last such request */

	TT_OPEN_STREAM,		/* one can be open at a time */
	TT_FINISH_STREAM,	/* have it end with what the rings hold now */

	TT_MEASURE,		/* @arg: an &enum tt_measure_kind; see measure.h */
	TT_REQUEST_KINDS,
};

#define TT_NAME_CHARACTERS	"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-."
#define TT_FREEZE_ON_SIZE	128

#define TT_CLAIM_COSTS		BIT(0)	/* measure what the probes cost */
#define TT_CLAIM_KEEP		BIT(1)	/* a frozen trace outlasts the close, unless TT_DONE came */
#define TT_CLAIM_ALONE		BIT(2)	/* it has nothing of the main rings; this needs a name */

/**
 * struct tt_claim - the rings that a recording wants
 * @slots: in each
 * @flags: the TT_CLAIM_* bits
 * @name: or empty. With a name, tt_freeze() does not stop the recording.
 * @freeze_on: the kernel's reports that do, as the parameter freeze_on lists them
 */
struct tt_claim {
	u32 slots;
	u32 flags;
	char name[TT_RECORDING_NAME_LEN + 1];
	char freeze_on[TT_FREEZE_ON_SIZE];
};

#define TT_START_SEEING_ALL	BIT(0)	/* the probes do not ignore the caller */
#define TT_START_STREAMING	BIT(1)	/* even others' probes ignore the caller */
#define TT_START_NAMING		BIT(2)	/* note the names of the tasks that the probes see */

/**
 * struct tt_refusal - why a request has failed
 * @code: an errno, or 0
 * @column: where in a definition the fault is, counted from 1; or 0
 * @reason: for the user
 */
struct tt_refusal {
	u32 code;
	u32 column;
	char reason[640];
};

/**
 * struct tt_request - a request. Its layout stays, so that any tt can be told what is wrong.
 * @version: tt's
 * @kind: an &enum tt_request_kind
 * @arg: a number
 * @in: the address of whatever else it takes
 * @in_size: the size of that
 * @out: the address of room for the answer
 * @out_size: the size of that. It becomes that of the answer, which is cut if it is larger.
 * @refusal: for this caller alone. The ioctl() itself fails only if this cannot be stored.
 */
struct tt_request {
	char version[16];
	u64 kind;
	u64 arg;
	u64 in;
	u64 in_size;
	u64 out;
	u64 out_size;
	struct tt_refusal refusal;
};

/* What this kernel lets the module do. */
#define TT_CAN_KPROBE		BIT(0)
#define TT_CAN_BATCH_RETURNS	BIT(1)	/* attach many return probes at once */
#define TT_CAN_UNDER		BIT(2)	/* record all that runs beneath a call */

/* @abilities: the TT_CAN_* bits. @kept: unsaved traces. The rest are as in /proc/timetrace_ctl. */
struct tt_status {
	u64 abilities;
	u64 kept;
	u64 readers;
	u64 events_per_cpu;
	u64 cpus;
	u64 hz;
	u64 offered;
	u64 dropped;
	u64 missed;
	bool is_on;
	bool is_stopped;	/* a tt_freeze() stands */
	char clock[86];
};

/**
 * struct tt_interference - counts of what happens to the main rings, and can spoil a recording
 * @emptied: times that somebody read the trace to its end, or cleared it
 * @emptied_events: the events that they took
 * @paused: times that a reader, a dump or a passing freeze held the rings
 * @paused_events: the most events that this can have cost
 * @off: times that recording was switched off
 */
struct tt_interference {
	u64 emptied;
	u64 emptied_events;
	u64 paused;
	u64 paused_events;
	u64 off;
};

/**
 * struct tt_address - what an address in the kernel is now
 * @last_unload: when a module last gave up any addresses, or 0
 * @name: as %ps prints it
 */
struct tt_address {
	u64 last_unload;
	char name[248];
};

enum tt_frozen_by { TT_FROZEN_BY_NOTHING, TT_FROZEN_BY_ITSELF, TT_FROZEN_BY_OTHER };

/**
 * struct tt_report - what has happened between a recording's start and its stop
 * @others: only the main trace suffers from emptyings, and those count after the stop too
 * @frozen_by: an &enum tt_frozen_by, for what had frozen the trace before the stop
 * @kernel_report: the kind of report that has frozen it, as freeze_on names it; or empty
 * @own_dropped: the events that its own rings have dropped, since a dump or a failed save paused them
 * @too_deep: the calls that were cut off beneath a root
 * @slots: in each of the trace's own rings
 * @counts: of the text that is open; else zeros
 * @since: the time from which that trace has every CPU's events; else 0
 * @until: when the trace froze; all ones if it is not frozen
 * @name: the trace's, for TT_VISIT
 * @added_by: the process that TT_NOTE_ADDED has come from, or 0
 * @added_key: what came with it
 */
struct tt_report {
	struct tt_interference others;
	u64 frozen_by;
	char kernel_report[16];
	u64 own_dropped;
	u64 too_deep;
	u64 slots;
	struct tt_counts counts;
	u64 since;
	u64 until;
	char name[TT_RECORDING_NAME_LEN + 1];
	u64 added_by;
	u64 added_key;
};

#define TT_LINE_OPTIONAL	BIT(0)	/* a site that is refused is left out, and fails nothing */
#define TT_LINE_WHOLE		BIT(1)	/* the probe ignores the scope */
#define TT_LINE_ENDS_BATCH	BIT(2)	/* for weighing: the next line will be in another TT_ADD */
#define TT_LINE_REGISTERS	BIT(3)	/* the function has all its parameters in registers */
#define TT_LINE_ROOT		BIT(4)	/* the callees are recorded beneath its calls */

/* @text is the address of a definition. */
struct tt_probe_line {
	u64 text;
	u64 flags;
};

#define TT_MAX_DEPTH	256

/**
 * struct tt_callee - a function to record beneath a root
 * @address: its start
 * @name: the address of the name of its events
 * @style: of its result, an &enum tt_style
 * @size: of its result in bytes, or 0 to record none
 */
struct tt_callee {
	u64 address;
	u64 name;
	u32 style;
	u32 size;
};

enum tt_outcome { TT_ADDED, TT_HAD_ALREADY, TT_LEFT_OUT };

/* @size: with @text and padding. @text: why it was left out; or else a warning, or empty. */
struct tt_added {
	u32 size;
	u32 outcome;
	char text[];
};

#define TT_ADDED_MAX	512

enum tt_probe_state { TT_PROBE_ARMED, TT_PROBE_OFF, TT_PROBE_GONE };

/**
 * struct tt_probe_report - how one probe has fared
 * @size: with @site and padding
 * @state: an &enum tt_probe_state
 * @is_own: or else it is one of /proc/timetrace_probes, whose hits share the trace
 * @hits: times that it was reached, whatever its condition
 * @missed: hits for which the kernel ran no handler
 * @unfinished: calls that a return probe saw begin, but not end
 * @site: where it is
 */
struct tt_probe_report {
	u32 size;
	u16 state;
	u16 is_own;
	u64 hits;
	u64 missed;
	u64 unfinished;
	char site[];
};

#endif /* _TT_COMMON_REQUEST_H */
