/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The freeze word, as the table in ring/freeze.c has it, with the rules of
 * reading from read/share.c. Two callers of tt_freeze() and tt_unfreeze() and
 * a dump's request can come between any two steps, as NMIs do. Two readers and
 * the dump's worker share reads. What is checked:
 *
 * - Events are recorded exactly while there is no hold and no tt_freeze() stands.
 * - A read empties the rings exactly if it was read to the end, and no
 *   tt_freeze() or dump has come since it started.
 * - No mark is written under a snapshot, and no reader loses its snapshot.
 * - Each stop of a running trace gets one mark, and so does each resumption that
 *   tt_unfreeze() asked for.
 *
 * A cmpxchg() loop is one step here. Each WITHOUT_ symbol takes out one protective step.
 */

#define CALLERS	2
#define CALLS	3
#define READERS	2

#define STOPPED	1
#define KEEP	2
#define LIFTED	4
#define HOLD	8
#define FLAGS	(HOLD - 1)

byte state;
bool mutex, shared, read_to_end;
byte marking;		/* a bit for each process that has preemption off, for its mark */

/* What only the model knows. */
byte calls, holders;
bool standing;		/* a tt_freeze() that nobody has cancelled or read */
bool asked;		/* a tt_freeze() or a dump has come since the read started */
bool owed;		/* a tt_unfreeze() has not had its mark */
short stops_unmarked, resumes_unmarked;

#define ME		(1 << _pid)
#define CHECK_STATE	assert((state == 0) == (holders == 0 && !standing))

#ifdef WITHOUT_PREEMPT_OFF
#define PREEMPT_OFF	skip
#else
#define PREEMPT_OFF	marking = marking | ME
#endif

inline mark(unmarked)
{
	d_step {
		if
		:: marks -> assert(!shared); unmarked--
		:: else
		fi;
		marks = false;
		marking = marking & ~ME
	}
}

/* The end of let_go(), within the step that has given up a stop or a hold. */
inline maybe_resume(emptied)
{
	if
	:: (state & ~(KEEP | LIFTED)) == 0 ->
		marks = (state & LIFTED) && !emptied;
#ifndef WITHOUT_CLEARING_FLAGS
		state = 0
#endif
	:: else
	fi;
	if
	:: holders == 0 && !standing -> resumes_unmarked = resumes_unmarked + (owed && !emptied);
		owed = false
	:: else
	fi;
	CHECK_STATE
}

inline stop()
{
#ifdef WITHOUT_ATOMIC_CHANGE
	old = state;
#endif
	d_step {
		PREEMPT_OFF;
#ifndef WITHOUT_ATOMIC_CHANGE
		old = state;
#endif
		if
		:: !(old & STOPPED) ->
#ifdef WITHOUT_KEEP_ON_STOP
			state = old | STOPPED;
#else
			state = old | STOPPED | KEEP;
#endif
			marks = (old == 0)
		:: else
		fi;
		old = 0;
		stops_unmarked = stops_unmarked + (holders == 0 && !standing);
		asked = asked || !standing;
		standing = true;
		CHECK_STATE
	}
#ifdef WITHOUT_OWN_CHANGE
	/* The caller looks at the word again to see whether the mark is its job. */
	marks = (state == (STOPPED | KEEP));
#endif
	mark(stops_unmarked)
}

inline lift()
{
	d_step {
		PREEMPT_OFF;
		if
		:: state & STOPPED ->
#ifdef WITHOUT_LIFTED
			state = state - STOPPED | (state < HOLD -> LIFTED : 0);
#else
			state = state - STOPPED | LIFTED;
#endif
			standing = false;
			owed = true;
			maybe_resume(false)
		:: else -> assert(!standing)
		fi
	}
	mark(resumes_unmarked)
}

active [CALLERS] proctype caller()
{
	byte old;
	bool marks;

end:	do
	:: d_step { calls < CALLS -> calls++ }
		if
		:: stop()
		:: lift()
		fi
	od
}

inline join()
{
	d_step { !mutex -> mutex = true }
	if
	:: !shared ->
		d_step {
#ifndef WITHOUT_START_READ
			state = state & ~KEEP;
#endif
			asked = false
		}
#ifndef WITHOUT_QUIESCE
		/* A grace period waits only for those who had preemption off at its start. */
		waits_for = marking;
		do
		:: d_step { waits_for & ~marking -> waits_for = waits_for & marking }
		:: waits_for == 0 -> break
		od;
#endif
		shared = true
	:: else
	fi;
	mutex = false
}

inline leave(finished)
{
	d_step { !mutex -> assert(shared && state); mutex = true; read_to_end = read_to_end || finished }
	if
#ifndef WITHOUT_WAITING_FOR_LAST
	:: d_step { state >= 2 * HOLD -> state = state - HOLD; holders--; CHECK_STATE }
	:: state < 2 * HOLD ->
#else
	:: true ->
#endif
		d_step {
			empties = read_to_end && !(state & KEEP);
			assert(empties == (read_to_end && !asked));
			if
			:: empties -> state = state & ~FLAGS; standing = false; owed = false
			:: else
			fi;
			CHECK_STATE;
			shared = false;
			read_to_end = false
		}
		d_step {
			PREEMPT_OFF;
			state = state - HOLD;
			holders--;
			maybe_resume(empties);
			empties = false
		}
		mark(resumes_unmarked)
	fi;
	mutex = false
}

active [READERS] proctype reader()
{
	byte waits_for;
	bool marks, empties, finished;

	d_step { state = state + HOLD; holders++ }
	join();
	if
	:: finished = true
	:: skip
	fi;
	leave(finished)
}

active proctype dump()
{
	byte waits_for;
	bool marks, empties;

	d_step {
#ifdef WITHOUT_KEEP_ON_DUMP
		state = state + HOLD;
#else
		state = state + HOLD | KEEP;
#endif
		holders++;
		asked = true
	}
	join();
	leave(false)
}

/* When everything has come to rest. */
active proctype marks_add_up()
{
	timeout -> assert(stops_unmarked == 0 && resumes_unmarked == 0)
}
