# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=sh
# What the cases' scripts have besides test/programs/plant.c.
set -eu
cd /sys/kernel/debug/causes
G=/sys/fs/cgroup

# list ROLE PID: say which task plays a part, as plant does for its own. In /proc, a kernel
# thread's name is longer than in a trace.
list() {
	echo "$1 $2 $(sed '/^kworker/s/[-+].*//' "/proc/$2/comm" | cut -c -15)" >>/tmp/tasks
}

# list_thread IRQ: the thread of that interrupt, where it has one.
list_thread() {
	ps | sed -n "s|^ *\([0-9]*\) .*\[irq/[0-9]*-$1.*|\1|p" | while read -r pid; do
		list thread "$pid"
	done
}

# In the background until the case ends.
start() {
	"$@" >/dev/null 2>&1 &
	echo $! >>/tmp/started
}

stop() {
	xargs -r kill -9 </tmp/started
	: >/tmp/started
}

sleeper() {
	start plant -r 1000000 'sleeper : sleep=3'
}

# The busy ones take only the time that nobody else wants, so they are never the cause.
crowd() {
	sleeper
	start plant -r 1000000 'ping idle : compute=0.5 send receive' 'pong idle : receive send' \
		'spinner idle : compute=1'
}

cyclic() {
	start cyclictest --quiet --priority=80 --interval=1000 --affinity=0 --laptop
	until [ "$(echo /proc/$!/task/* | wc -w)" = 2 ]; do
		usleep 5000
	done
	# The main thread is an ordinary one, so it is late for other reasons too.
	for task in "/proc/$!/task"/*; do
		[ "${task##*/}" = $! ] || list measurer "${task##*/}"
	done
	usleep 20000
}

# limit GROUP FILE VALUE
limit() {
	mkdir -p "$G/$1"
	echo "$3" >"$G/$1/$2"
}

redis() {
	start redis-server --bind 127.0.0.1 --save '' --dir /tmp --enable-debug-command yes
	until redis-cli ping >/dev/null 2>&1; do
		usleep 50000
	done
	list redis $!
}

# One slow command among quick ones.
ask_redis() {
	printf '%s\n' ping ping ping ping "$1" ping ping | redis-cli >/dev/null
}

# fair_server PERIOD RUNTIME, in ms. Since Linux 6.12, this is what limits real-time tasks.
fair_server() {
	server=/sys/kernel/debug/sched/fair_server/cpu0
	echo 1000000 >$server/runtime
	echo "${1}000000" >$server/period
	echo "${2}000000" >$server/runtime
}
