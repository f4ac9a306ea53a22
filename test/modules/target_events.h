/* SPDX-License-Identifier: GPL-2.0 */
/* The tracepoints of probe_target.c. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM target

#if !defined(_TARGET_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _TARGET_EVENTS_H

#include <linux/tracepoint.h>

TRACE_EVENT(pt_every,
	TP_PROTO(long number, const char *text),
	TP_ARGS(number, text),
	TP_STRUCT__entry(__field(long, number)),
	TP_fast_assign(__entry->number = number;),
	TP_printk("%ld", __entry->number)
);

TRACE_EVENT(pt_eleven,
	TP_PROTO(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k),
	TP_ARGS(a, b, c, d, e, f, g, h, i, j, k),
	TP_STRUCT__entry(__field(int, a)),
	TP_fast_assign(__entry->a = a;),
	TP_printk("%d", __entry->a)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH test/modules
#define TRACE_INCLUDE_FILE target_events
#include <trace/define_trace.h>
