/* SPDX-License-Identifier: GPL-2.0 */
/* A recording, and the requests that it takes. common/request.h says what each does. */
#ifndef _TT_PROC_RECORDING_H
#define _TT_PROC_RECORDING_H

#include "common/request.h"
#include "probe/registry.h"
#include "read/notes.h"

#define TT_MAX_UNDOS	4

/**
 * struct tt_recording - one open private file, and all that belongs to it
 * @mutex: held during each request, and guards the rest
 * @may_patch: it has done more than ask, so its end may patch code
 * @owner: what its probes belong to
 * @has_whole: one of them ignores the scope
 * @under: what it records beneath its roots, or NULL
 * @stand_ins: from the claim to the start, if costs are wanted; otherwise NULL
 * @flags: those of its start
 * @began: the counter then
 * @stopped: it has been stopped
 * @frozen: a tt_freeze() stood before that
 * @at_start: the counts of interference since the load, at its start
 * @at_stop: the same at its stop
 * @keeper: keeps the counts in its notes up to date
 * @tallies: for that, one for each probe
 * @ntallies: how many of those are in use
 * @drain: for its stream, or NULL; once it is set, it lasts until the close
 * @undos: what to write at the close, and where
 * @nundos: how many of @undos there are
 */
struct tt_recording {
	struct mutex mutex;
	bool may_patch;
	struct tt_owner owner;
	bool has_whole;
	struct tt_under *under;
	struct tt_stand_ins *stand_ins;
	u64 flags;
	u64 began;
	bool stopped;
	bool frozen;
	struct tt_interference at_start;
	struct tt_interference at_stop;
	struct tt_note_keeper keeper;
	struct tt_tally *tallies;
	size_t ntallies;
	struct tt_drain *drain;
	struct {
		struct file *file;
		char text[32];
	} undos[TT_MAX_UNDOS];
	unsigned int nundos;
};

/* Take the next @size bytes of what a request came with. False if it has not so many. */
bool tt_take(struct tt_request *request, void *to, size_t size);

/* Take all the rest, as a string of less than @size bytes; a longer one is cut. */
bool tt_take_text(struct tt_request *request, char *to, size_t size);

/* Add to a request's answer. */
int tt_give(struct tt_request *request, const void *from, size_t size);

/* Each carries out the request of its name. */
#define TT_HANDLER(name) int tt_do_##name(struct tt_recording *r, struct tt_request *request)

/* recording.c */
TT_HANDLER(claim);
TT_HANDLER(resize);
TT_HANDLER(scope);
TT_HANDLER(weigh);
TT_HANDLER(add);
TT_HANDLER(undo);
TT_HANDLER(start);
TT_HANDLER(stop);
bool tt_has_claim(const struct tt_recording *r);
void tt_recording_end(struct tt_recording *r);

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
TT_HANDLER(note_anew);
TT_HANDLER(forget_notes);
int tt_noting_start(struct tt_recording *r, int (*listen)(struct tt_recording *r));
void tt_noting_stop(struct tt_recording *r);

/* under.c */
TT_HANDLER(under);
TT_HANDLER(add_callees);
TT_HANDLER(note_callees);

/* drain.c */
TT_HANDLER(open_stream);
TT_HANDLER(finish_stream);
TT_HANDLER(close_stream);
ssize_t tt_drain_read(struct tt_drain *drain, char __user *to, size_t count);
void tt_drain_free(struct tt_drain *drain);

/* measure.c */
TT_HANDLER(measure);

#endif /* _TT_PROC_RECORDING_H */
