/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A *note* is whatever a trace says besides its events. As a record it is some
 * words and then some texts, each with a NUL. A later release may add to the end
 * of either: a reader ignores what it does not know, and takes what is missing as
 * 0 or "". In a text trace, a note is a line that begins with "#".
 */
#ifndef _TT_DECODE_NOTE_H
#define _TT_DECODE_NOTE_H

#include <linux/utsname.h>

#include "common/binary.h"

#define TT_NOTE_WORDS		6
#define TT_NOTE_TEXTS		4
#define TT_NOTE_TEXT_SIZE	512	/* a longer text is cut */
#define TT_NOTE_MAX		(sizeof(struct tt_record_head) + TT_NOTE_WORDS * sizeof(u64) + \
				 TT_NOTE_TEXTS * TT_NOTE_TEXT_SIZE)

#define TT_UNCOUNTED		(~0ULL)
#define TT_COMPLETE_LINE	"# every CPU is complete from here\n"

/*
 * The hits of a probe, or %TT_UNCOUNTED; what one adds to the traced code, in ps, or 0; and whether
 * it sees every task.
 */
struct tt_cost_note {
	u64 hits;
	u64 missed;
	u64 hit_ps;
	u64 inside_ps;
	u64 rejected_ps;
	u64 is_whole;
};

/**
 * struct tt_note - a note
 * @kind: an &enum tt_record_kind, which says what the members of its name mean
 * @word: the numbers, whatever the kind
 * @machine: with the texts: the host, the architecture, the kernel's release, the boot's id
 * @clocks: no text
 * @recording: when it began; the text is its name, if it has one. @recording.id is 0.
 * @task: one that is older than the recording; the text is its name
 * @cost: the text is the probe's name
 * @symbol: it names events from the time @symbol.since on; the texts are its name and module
 * @lost: so many events come before the CPU's next, or before @lost.until, but are gone
 * @late: the next event is out of its place, and this is its real time
 * @counts: what became of all the events that were offered
 * @text: NULL is as good as "". %TT_RECORD_INCOMPLETE has the reason, and
 *	%TT_RECORD_COMMENT its lines.
 */
struct tt_note {
	unsigned int kind;
	union {
		u64 word[TT_NOTE_WORDS];
		struct { u64 hz, cpus; } machine;
		struct tt_clocks clocks;
		struct { u64 began, id; } recording;
		struct { u64 pid, tgid; } task;
		struct tt_cost_note cost;
		struct { u64 start, size, since; } symbol;
		struct { u64 cpu, events, until; } lost;
		struct { u64 cpu, ticks; } late;
		struct tt_counts counts;
	};
	const char *text[TT_NOTE_TEXTS];
};

/* @boot is empty if the id of the boot is not known. */
static inline struct tt_note
tt_machine_note(const struct new_utsname *uts, unsigned int cpus, u64 hz, const char *boot)
{
	return (struct tt_note){
		TT_RECORD_MACHINE, .machine = { hz, cpus },
		.text = { uts->nodename, uts->machine, uts->release, boot },
	};
}

/* Write @note as a record of at most %TT_NOTE_MAX bytes, and return its end. */
char *tt_note_pack(char *to, const struct tt_note *note);

/*
 * Read the note with this @head and @data, which are in this machine's byte order.
 * Its texts point into @data. Returns false if it makes no sense.
 */
bool tt_note_unpack(struct tt_note *note, const struct tt_record_head *head, const char *data);

/* Each gives the length of its line, which may be 0, and needs a @size of at least 512. */
size_t tt_rate_line(char *buf, u64 hz);
size_t tt_note_line(char *buf, size_t size, const struct tt_note *note);

#endif /* _TT_DECODE_NOTE_H */
