/* SPDX-License-Identifier: GPL-2.0 */
/* A recording, and the requests that it takes. common/request.h says what each does. */
#ifndef _TT_PROC_RECORDING_H
#define _TT_PROC_RECORDING_H

#include "common/request.h"
#include "probe/registry.h"
#include "read/trace.h"

#define TT_MAX_UNDOS	4

/* What a recording has to do with its trace. */
enum tt_role {
	TT_BYSTANDER,	/* of the main trace */
	TT_GUEST,	/* in another recording's */
	TT_CLAIMANT,	/* of the main trace, or of one of its own */
};

/**
 * struct tt_recording - one open private file, and all that belongs to it
 * @mutex: held during each request, and guards the rest
 * @may_patch: it has done more than ask, so its end may patch code
 * @trace: what it reads and notes, and where its probes record
 * @role: in that
 * @stops_at: the TT_AT_* bits for its own rings
 * @keeps: its own trace is to outlast it, if that is frozen
 * @has_grown: it has a share in the main rings' larger size
 * @owner: what its probes belong to
 * @has_probes: it has added some
 * @has_whole: one of them ignores the scope
 * @under: what it records beneath its roots, or NULL
 * @stand_ins: from the claim to the start, if costs are wanted; otherwise NULL
 * @flags: those of its start
 * @began: the counter then
 * @stopped: it has been stopped
 * @frozen: a tt_freeze() stood before that
 * @at_start: see tt_at_start()
 * @at_stop: the same at its stop
 * @once_emptied: those counts if the next emptying is that of the text that it has read
 * @keeper: keeps the counts in its notes up to date
 * @tallies: for that, one for each probe
 * @ntallies: how many of those are in use
 * @text: the pass through its trace that is open, or NULL
 * @oldest_note: the serial number of the trace's first note, when that was opened
 * @drain: for its stream, or NULL; once it is set, it lasts until the close
 * @undos: what to write at the close, and where
 * @nundos: how many of @undos there are
 */
struct tt_recording {
	struct mutex mutex;
	bool may_patch;
	struct tt_trace *trace;
	enum tt_role role;
	unsigned int stops_at;
	bool keeps;
	bool has_grown;
	struct tt_owner owner;
	bool has_probes;
	bool has_whole;
	struct tt_under *under;
	struct tt_stand_ins *stand_ins;
	u64 flags;
	u64 began;
	bool stopped;
	bool frozen;
	struct tt_interference at_start;
	struct tt_interference at_stop;
	struct tt_interference once_emptied;
	struct tt_note_keeper keeper;
	struct tt_tally *tallies;
	size_t ntallies;
	struct tt_reader *text;
	u64 oldest_note;
	struct tt_drain *drain;
	struct {
		struct file *file;
		char text[32];
	} undos[TT_MAX_UNDOS];
	unsigned int nundos;
};

static inline bool tt_has_own_rings(const struct tt_recording *r)
{
	return r->role == TT_CLAIMANT && r->trace != tt_main_trace;
}

/* The counts of interference since the load, at the start. Guests share a recording's own. */
static inline struct tt_interference *tt_at_start(struct tt_recording *r)
{
	return r->trace == tt_main_trace ? &r->at_start : &r->trace->at_start;
}

/* Take the next @size bytes of what a request came with. False if it has not so many. */
bool tt_take(struct tt_request *request, void *to, size_t size);

/* Take all the rest, as a string of less than @size bytes; a longer one is cut. */
bool tt_take_text(struct tt_request *request, char *to, size_t size);

/* Add to a request's answer. */
int tt_give(struct tt_request *request, const void *from, size_t size);

/* Each carries out the request of its name. */
#define TT_HANDLER(name) int tt_do_##name(struct tt_recording *r, struct tt_request *request)

/* claim.c */
TT_HANDLER(visit);
TT_HANDLER(claim);
TT_HANDLER(claim_main);
TT_HANDLER(claim_kept);
TT_HANDLER(freeze);
TT_HANDLER(resume);
TT_HANDLER(done);
int tt_claim_start(struct tt_recording *r);
void tt_claim_end(struct tt_recording *r);

/* grow.c */
TT_HANDLER(grow_main);
void tt_grow_end(struct tt_recording *r);

/* recording.c */
TT_HANDLER(weigh);
TT_HANDLER(add);
TT_HANDLER(undo);
TT_HANDLER(start);
TT_HANDLER(stop);
void tt_recording_end(struct tt_recording *r);

/* scope.c */
TT_HANDLER(scope);
TT_HANDLER(ask_scope);

/* report.c */
TT_HANDLER(ask_status);
TT_HANDLER(ask_report);
TT_HANDLER(ask_probes);
TT_HANDLER(ask_symbol);
TT_HANDLER(ask_gaps);
struct tt_interference tt_interference_now(void);

/* noting.c */
TT_HANDLER(note_child);
TT_HANDLER(note_gap);
TT_HANDLER(note_added);
TT_HANDLER(ask_notes);
int tt_noting_start(struct tt_recording *r, int (*listen)(struct tt_recording *r));
int tt_noting_anew(struct tt_recording *r);
void tt_noting_stop(struct tt_recording *r);

/* under.c */
TT_HANDLER(under);
TT_HANDLER(add_callees);
TT_HANDLER(note_callees);

/* text.c */
TT_HANDLER(open_text);
ssize_t tt_read_text(struct tt_recording *r, char __user *to, size_t count);
void tt_close_text(struct tt_recording *r, bool saved);
void tt_abandon_text(struct tt_recording *r);

/* drain.c */
TT_HANDLER(open_stream);
TT_HANDLER(finish_stream);
ssize_t tt_drain_read(struct tt_drain *drain, char __user *to, size_t count);
void tt_drain_close(struct tt_drain *drain, bool saved);

/* measure.c */
TT_HANDLER(measure);

#endif /* _TT_PROC_RECORDING_H */
