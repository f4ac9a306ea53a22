# The method of the patch that brought optprobes to powerpc in 2016: two counter reads around an
# instruction in the fork path. The event names that instruction, so that a test can probe it.
# It is five bytes long, which leaves room for an optimised probe's jump.
/^#include <linux\/slab.h>/a\
#include <linux/timetrace.h>
/^\tp = copy_process(NULL, trace,/i\
	{\
		u64 start = rdtsc_ordered();\
		void *site;\
\
		asm volatile("1: nopl 1(%%rax,%%rax); lea 1b(%%rip), %0" : "=r" (site));\
		tt_record("Time Diff = 0x%llx at %pS", rdtsc_ordered() - start, site);\
	}
