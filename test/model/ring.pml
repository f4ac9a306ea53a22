/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's ring, as ring/writer.h describes it, and a reader on another.
 *
 * A writer takes a step only while it is the innermost, so that a task, an
 * interrupt and an NMI nest at every step. A slot has two words, both equal to
 * its event's serial number, so a mixture shows. Memory is sequentially
 * consistent: the barriers that make it so are listed in ring/writer.h. The
 * freeze word is a plain count here; freeze.pml has its states.
 *
 * With CRASH the reader cannot wait, so a writer may be anywhere, for any time.
 * With FOLLOW there is no freeze, and the reader is that of read/follower.c.
 * With SEVERAL as well, there are two of those, and a copy as read/copy.c makes it.
 * With LONG an event takes one slot or two, written as tt_write() does.
 * Each WITHOUT_ symbol takes out one protective step.
 */

#if defined(SEVERAL)
#define SLOTS	2
#define DEPTH	2
#define EVENTS	3
#elif defined(LONG)
#define SLOTS	3
#define DEPTH	2
#define EVENTS	4
#else
#define SLOTS	2
#define DEPTH	3
#define EVENTS	5
#endif
#define NONE	255
#ifdef CRASH
#define READS	1
#else
#define READS	2
#endif

/* An id is the event's length in slots, or 0 in its second slot. */
typedef Slot { byte seq = NONE; byte id = 1; byte a; byte b };

Slot slot[SLOTS];
byte head, extra, frozen, dropped;

/* What only the model knows. */
byte depth;		/* writers under way; preemption is off while there are any */
byte offered;		/* events begun */
byte owner[2 * EVENTS];	/* the serial number that claimed each position */
byte starts[2 * EVENTS];	/* the length of the event that starts there, or 0 */
byte scribbling;	/* a bit for each lapped writer between a store and its commit */
bool any_lapped;

#define MINE	(depth == level)
#define LAPPED	(head - pos > SLOTS)
#define AT(pos)	slot[(pos) % SLOTS]

inline fill(word, value)
{
	atomic {
		MINE -> word = value;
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

inline write_slot(slot_id)
{
#ifdef WITHOUT_COMMIT_LAST
	commit();
#endif
	fill(AT(pos).a, serial);
	fill(AT(pos).b, serial);
#ifdef LONG
	fill(AT(pos).id, slot_id);
#endif
#ifndef WITHOUT_COMMIT_LAST
	commit();
#endif
}

inline claim(from, count)
{
	pos = from;
	head = pos + count;
	owner[pos] = serial;
	owner[head - 1] = serial;
	starts[pos] = length
}

active [DEPTH] proctype writer()
{
	byte level = _pid + 1, serial, pos, length = 1;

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
#ifdef LONG
			if
			:: MINE
#ifdef WITHOUT_EXTRA
			:: atomic { MINE -> length = 2 }
#else
			:: atomic { MINE -> length = 2; extra++ }
#endif
			fi;
#endif
#if defined(WITHOUT_ATOMIC_CLAIM)
			atomic { MINE -> pos = head }
			atomic { MINE -> claim(pos, length) }
#elif defined(WITHOUT_ONE_CLAIM)
			atomic { MINE -> claim(head, 1) }
#else
			atomic { MINE -> claim(head, length) }
#endif
			write_slot(length);
#ifdef LONG
			if
			:: atomic { MINE && length == 2 ->
#ifdef WITHOUT_ONE_CLAIM
				pos = head; head++; owner[pos] = serial
#else
				pos++
#endif
				}
#ifdef WITHOUT_TAIL_ID
				write_slot(1)
#else
				write_slot(0)
#endif
			:: MINE && length == 1
			fi
#endif
		fi;
		atomic { MINE -> depth--; serial = 0; pos = 0; length = 1 }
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

#ifdef WITHOUT_TAIL_CHECK
#define TAIL_IS_WHOLE(pos)	true
#else
#define TAIL_IS_WHOLE(pos)	WHOLE(pos)
#endif
#define CONTINUES(pos)		(TAIL_IS_WHOLE(pos) && AT(pos).id == 0)

/* Copy one slot of the event at pos, and note whether it was that event's. */
inline copy(at)
{
	atomic { right = right && AT(at).a == owner[pos]; excused = excused || scribbling }
	atomic { right = right && AT(at).b == owner[pos]; excused = excused || scribbling }
}

#ifdef FOLLOW

/* The work item: a task on the ring's CPU, which so runs only between events. */
inline settle()
{
#ifdef WITHOUT_SETTLING
	atomic { settled = head; before_settled = head - extra }
#else
	atomic { depth == 0 -> settled = head; before_settled = head - extra }
#endif
}

inline walk_back()
{
	at = settled;
	oldest = settled;
	do
	:: at > pos && head - at < SLOTS ->
		at--;
		if
#ifdef WITHOUT_STOP_AT_SPOILT
		:: true ->
#else
		:: !WHOLE(at) -> break
		:: else ->
#endif
			atomic {
				if
				:: AT(at).id -> oldest = at; left++
				:: else
				fi
			}
		fi
	:: break	/* it leaves some room to a writer, or reaches the limit */
	od;
	pos = oldest;
#ifndef WITHOUT_RECHECK_AFTER_WALK
	atomic {
		if
		:: LAPPED -> pos = settled; left = 0
		:: else
		fi
	}
#endif
}

#ifdef SEVERAL
#define FOLLOWERS	2

/* Each slot from the floor on is the event that was recorded there, or shows that it is torn. */
active proctype copier()
{
	byte settled, before_settled, pos, floor, seq, a, b;

	settle();
	atomic { floor = (head > SLOTS -> head - SLOTS : 0); pos = floor }
	do
	:: pos < settled ->
		seq = AT(pos).seq;
		a = AT(pos).a;
		b = AT(pos).b;
		d_step {
#ifndef WITHOUT_RAISING_THE_FLOOR
			floor = (LAPPED -> head - SLOTS : floor);
#endif
			assert(pos < floor || (seq != pos && any_lapped) || (a == owner[pos] && b == a));
			seq = 0; a = 0; b = 0; pos++
		}
	:: else -> break
	od
}
#else
#define FOLLOWERS	1
#endif

active [FOLLOWERS] proctype follower()
{
	byte pos, passed, settled, before_settled, at, oldest, left, length;
	bool right = true, excused;

	do
	:: LAPPED ->
		settle();
		walk_back();
		/* The count of what it has jumped over is exact. */
		d_step {
			passed = before_settled - left;
			left = 0;
			for (at : 1 .. pos) {
				left = left + (starts[at - 1] != 0)
			}
			assert(passed == left && (pos == head || starts[pos]));
			settled = 0; before_settled = 0; at = 0; oldest = 0; left = 0
		}
	:: pos < head && WHOLE(pos) ->
		length = AT(pos).id;
		copy(pos);
		if
		:: length == 2 && TAIL_IS_WHOLE(pos + 1) -> copy(pos + 1)
		:: length == 1
		:: else -> length = 0
		fi;
		d_step {
			if
#ifdef WITHOUT_HEAD_RECHECK
			:: length ->
#else
			:: length && !LAPPED ->
#endif
				assert(right && length == starts[pos]);
				pos = pos + length;
				passed++
			:: else
			fi;
			length = 0; right = true; excused = false
		}
	/* It never waits for good, and has accounted for every event in the end. */
	:: timeout -> assert(pos == head && passed == offered); break
	od
}

#else

active proctype reader()
{
	byte start, start_dropped, cut, cut_dropped, pos, length = 1;
	byte shown, lost, reads;	/* the first two count slots */
	bool right = true, excused, found;

	do
	:: reads < READS ->
		frozen++;
#if !defined(CRASH) && !defined(WITHOUT_QUIESCE)
		depth == 0;
#endif
		cut = head;
		cut_dropped = dropped;
		pos = (cut - start > SLOTS -> cut - SLOTS : start);
		lost = lost + pos - start;

		do
		:: pos < cut ->
			found = WHOLE(pos);
#ifdef LONG
			atomic { length = AT(pos).id; excused = scribbling }
			found = found && (length == 1 || length == 2 && CONTINUES(pos + 1));
#endif
			if
			:: found ->
				copy(pos);
#ifdef LONG
				if
				:: length == 2 -> copy(pos + 1)
				:: else
				fi;
#endif
				found = !TAKEN(pos) && (length == 1 || TAIL_IS_WHOLE(pos + 1))
			:: else
			fi;
			d_step {
				if
				:: found ->
#if defined(CRASH) && !defined(WITHOUT_THE_LIMIT)
					/* The stated limit: a lapped writer, stopped before its commit. */
					assert(right && length == starts[pos] || excused);
#else
					assert(right && length == starts[pos]);
#endif
					shown = shown + length
				:: else -> length = 1; lost++
				fi;
#ifndef CRASH
				/* Under a reader nothing changes, and only lapping costs an event. */
				assert(head == cut && (found || !starts[pos] || any_lapped));
#endif
				pos = pos + length;
				length = 1; right = true; excused = false; found = false
			}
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
		assert(offered == shown + lost + head - start - extra + dropped - start_dropped)
	}
}

#endif
