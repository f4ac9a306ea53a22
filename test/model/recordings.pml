/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One entry of the table in read/trace.c, which two recordings take and leave in turn. Meanwhile
 * a probe hits, an NMI calls tt_freeze(), an oops saves the rings and has a worker write them,
 * and tt save copies them. What is checked:
 *
 * - Nobody touches rings that have been freed, or that are another recording's by now.
 * - In the end the rings are freed, unless they were kept for being frozen and unsaved.
 *
 * Each WITHOUT_ symbol takes out one protective step.
 */

#define RECORDINGS	2

byte users;
bool mutex, taken, listening, stops_at, stopped, claimed, kept, has_snapshot, turn;
byte atomic_part;	/* a bit for each process that has preemption off */

/* What only the model knows: whose rings are there, or 0. */
byte rings;

#define ME		(1 << _pid)
#define LOCK(lock)	d_step { !lock -> lock = true }

inline quiesce()
{
	waits_for = atomic_part;
	do
	:: d_step { waits_for & ~atomic_part -> waits_for = waits_for & atomic_part }
	:: waits_for == 0 -> break
	od;
	skip
}

inline get()
{
#ifdef WITHOUT_NOT_ZERO
	d_step { users++; mine = (rings -> rings : 9) }
#else
	d_step { mine = (users -> rings : 0); users = users + (users != 0) }
#endif
}

inline put()
{
	d_step { assert(mine == rings); users--; last = (users == 0) }
	if
	:: last ->
		LOCK(mutex);
#ifndef WITHOUT_TURN
		LOCK(turn);
		has_snapshot = false;
		turn = false;
#else
		has_snapshot = false;
#endif
		rings = 0;
		taken = false;
		mutex = false
	:: else
	fi
}

active [RECORDINGS] proctype recording()
{
	byte mine = _pid + 1, waits_for;
	bool last;

end:	d_step { !mutex && !taken -> mutex = true; taken = true }
	d_step { rings = mine; stopped = false; claimed = true }
	has_snapshot = true;
	users = 1;
	mutex = false;

	listening = true;
	stops_at = true;

	listening = false;
	quiesce();
	stops_at = false;
#ifndef WITHOUT_QUIESCE
	quiesce();
#endif
	d_step { !mutex -> claimed = false }
	if
	:: stopped -> kept = true
	:: put()
	fi
}

/* A hit writes an event; a tt_freeze() notes the main rings' counters. */
inline touch_if(wanted, stops)
{
	atomic_part = atomic_part | ME;
	d_step { mine = (wanted -> rings : 0) }
	d_step {
		if
		:: mine -> assert(mine == rings); stopped = stopped || stops
		:: else
		fi;
		atomic_part = atomic_part & ~ME
	}
}

active proctype hit()
{
	byte mine;

	touch_if(listening, false)
}

active proctype freezer()
{
	byte mine;

	touch_if(stops_at, true)
}

active proctype oops()
{
	byte mine;
	bool last;

	if
	:: stopped -> get()
	:: else
	fi;
	if
	:: d_step { !turn -> turn = true; last = has_snapshot && stopped }
		assert(!last || rings);
		d_step { turn = false; last = false }
	:: turn
	fi;
	if
	:: mine -> put()
	:: else
	fi
}

active proctype save()
{
	byte mine;
	bool last;

	LOCK(mutex);
	if
	:: claimed || kept -> get()
	:: else
	fi;
	mutex = false;
	if
	:: mine -> put()
	:: else
	fi
}

/* When everything has come to rest. */
active proctype nothing_is_left()
{
	timeout -> assert(users == kept && (rings != 0) == kept)
}
