#!/bin/sh
# SPDX-License-Identifier: GPL-2.0
# Run the in-kernel benchmarks in the kernel of THIS machine, for real nanoseconds. It loads
# timetrace and a benchmark module, and unloads them again. "make bench-here" runs it.
set -eu

top=$(cd "$(dirname "$0")/.." && pwd)
work=$top/build/here
KDIR=${KDIR:-/lib/modules/$(uname -r)/build}
sudo=
[ "$(id -u)" = 0 ] || sudo=sudo

if [ -e /proc/timetrace ]; then
	echo "timetrace is loaded, and this would overwrite its trace. Save it, and rmmod timetrace." >&2
	exit 1
fi

mkdir -p "$work"
cp "$top/bench/modules/tt_bench.c" "$work"
printf 'obj-m := tt_bench.o\nccflags-y := -I%s\n' "$top" >"$work/Kbuild"
make -s -C "$KDIR" M="$work" KBUILD_EXTRA_SYMBOLS="$top/Module.symvers" modules
${CC:-cc} -O2 -o "$work/time_read" "$top/test/programs/time_read.c"

make -s -C "$top/tools"

$sudo insmod "$top/timetrace.ko"
trap '$sudo rmmod tt_bench timetrace' EXIT
trap 'exit 130' INT TERM
$sudo insmod "$work/tt_bench.ko"

echo "Nanoseconds an event on $(uname -srm), net of the empty loop"
$sudo env PATH="$work:$PATH" sh "$top/bench/in_kernel.sh"
$sudo "$top/tools/tt" overhead
