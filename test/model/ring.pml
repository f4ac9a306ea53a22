/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring, as ring/writer.h describes it, and a reader on another.
 *
 * A writer takes a step only while it is the innermost, so that a task, an
 * interrupt and an NMI nest at every step. An event has two words, both equal
 * to its serial number, so a mixture shows. Memory is sequentially consistent:
 * the barriers that make it so are in the header's table.
 *
 * With CRASH the reader cannot wait, so a writer may be anywhere, for any time.
 * Each WITHOUT_ symbol takes out one protective step.
 */

#define SLOTS	2
#define DEPTH	3
#define EVENTS	5
#define NONE	255
#ifdef CRASH
#define READS	1
#else
#define READS	2
#endif

typedef Slot { byte seq = NONE; byte a; byte b };

Slot slot[SLOTS];
byte head, frozen, dropped;

/* What only the model knows. */
byte depth;		/* writers under way; preemption is off while there are any */
byte offered;		/* events begun */
byte owner[EVENTS];	/* the serial number that claimed each position */
byte scribbling;	/* a bit for each lapped writer between a store and its commit */
bool any_lapped;

#define MINE	(depth == level)
#define LAPPED	(head - pos > SLOTS)
#define AT(pos)	slot[(pos) % SLOTS]

inline fill(word)
{
	atomic {
		MINE -> word = serial;
		scribbling = scribbling | (LAPPED -> 1 << level : 0)
	}
}

inline commit()
{
	atomic {
		MINE -> AT(pos).seq = pos;
		any_lapped = any_lapped || LAPPED;
		scribbling = scribbling & ~(1 << level)
	}
}

active [DEPTH] proctype writer()
{
	byte level = _pid + 1, serial, pos;

end:	do
	:: atomic { depth == level - 1 && offered < EVENTS -> depth++; offered++; serial = offered }
		if
#ifndef WITHOUT_GATE
		:: MINE && frozen ->
#ifdef WITHOUT_ATOMIC_DROP
			atomic { MINE -> pos = dropped }
			atomic { MINE -> dropped = pos + 1 }
#else
			atomic { MINE -> dropped++ }
#endif
		:: MINE && !frozen ->
#else
		:: MINE ->
#endif
#ifdef WITHOUT_ATOMIC_CLAIM
			atomic { MINE -> pos = head }
			atomic { MINE -> head = pos + 1; owner[pos] = serial }
#else
			atomic { MINE -> pos = head; head++; owner[pos] = serial }
#endif
#ifdef WITHOUT_COMMIT_LAST
			commit();
#endif
			fill(AT(pos).a);
			fill(AT(pos).b);
#ifndef WITHOUT_COMMIT_LAST
			commit();
#endif
		fi;
		atomic { MINE -> depth--; serial = 0; pos = 0 }
	od
}

#ifdef WITHOUT_LAP_IN_SEQ
#define WHOLE(pos)	(AT(pos).seq != NONE)
#else
#define WHOLE(pos)	(AT(pos).seq == pos)
#endif

#if defined(WITHOUT_HEAD_RECHECK)
#define TAKEN(pos)	(!WHOLE(pos))
#elif defined(WITHOUT_SEQ_RECHECK)
#define TAKEN(pos)	LAPPED
#else
#define TAKEN(pos)	(!WHOLE(pos) || LAPPED)
#endif

active proctype reader()
{
	byte start, start_dropped, cut, cut_dropped, pos, a, b;
	byte shown, lost, reads;
	bool excused;

	do
	:: reads < READS ->
		frozen++;
#if !defined(CRASH) && !defined(WITHOUT_DRAIN)
		depth == 0;
#endif
		cut = head;
		cut_dropped = dropped;
		pos = (cut - start > SLOTS -> cut - SLOTS : start);
		lost = lost + pos - start;

		do
		:: pos < cut ->
			if
			:: WHOLE(pos) ->
				atomic { a = AT(pos).a; excused = scribbling }
				atomic { b = AT(pos).b; excused = excused || scribbling }
				if
				:: TAKEN(pos) -> lost++
				:: else ->
#if defined(CRASH) && !defined(WITHOUT_THE_LIMIT)
					/* The stated limit: a lapped writer, stopped before its commit. */
					assert(a == owner[pos] && b == a || excused);
#else
					assert(a == owner[pos] && b == a);
#endif
					shown++
				fi
			:: else -> lost++
			fi;
#ifndef CRASH
			/* Under a reader nothing changes, and only lapping costs an event. */
			assert(head == cut && (WHOLE(pos) || any_lapped));
#endif
			d_step { pos++; a = 0; b = 0; excused = false }
		:: else -> break
		od;

		/* Emptying: what came after the cut belongs to the next trace. */
		start = cut;
		lost = lost + cut_dropped - start_dropped;
#ifdef WITHOUT_DROPS_AT_CUT
		start_dropped = dropped;
#else
		start_dropped = cut_dropped;
#endif
		frozen--;
		reads++
	:: else -> break
	od;

	/* Every event is counted once, in a trace so far or in the one to come. */
	atomic {
		depth == 0 ->
		assert(offered == shown + lost + head - start + dropped - start_dropped)
	}
}
