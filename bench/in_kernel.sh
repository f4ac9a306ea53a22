#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Time recording and reading in the kernel that this runs on, with timetrace and tt_bench loaded
# and time_read on the PATH. It overwrites the trace. Under instruction counting, a nanosecond is
# an instruction.
set -eu

CTL=/proc/timetrace_ctl
BENCH=/sys/module/tt_bench/parameters

picoseconds() {
	echo "$1" >$BENCH/run
	cat $BENCH/run
}

row() {
	awk -v name="$1" -v ps="$2" 'BEGIN { printf "%-50s %8.1f\n", name, ps / 1000 }'
}

# A row for a case, net of its baseline.
net() {
	row "$1" $(($(picoseconds "$2") - $(picoseconds "${3:-empty}")))
}

status() {
	sed -n "s/^$1: //p" $CTL
}

recording() {
	net "the counter read alone" clock
	net "tt_record, no arguments" record0
	net "tt_record4" record4
	net "tt_record4, 64-bit arguments" record4_wide
	net "tt_record4, alone in a function" call_record4 call_empty
	echo freeze >$CTL
	net "tt_record4, frozen" record4
	printf 'clear\noff\n' >$CTL
	net "tt_record4, off" record4
	echo on >$CTL
	net "trace_printk, four arguments" trace_printk
}

reading() {
	best=
	for _ in 1 2 3; do
		echo clear >$CTL
		status events_per_cpu >$BENCH/fill
		events=$(status offered)
		result=$(time_read /proc/timetrace)
		ns=${result% *}
		[ -n "$best" ] && [ "$best" -le "$ns" ] || best=$ns
	done
	row "reading one of $events events, $((${result#* } / events)) bytes each" \
		$((best * 1000 / events))
}

[ $# -gt 0 ] || set -- recording reading
for part; do
	"$part"
done
