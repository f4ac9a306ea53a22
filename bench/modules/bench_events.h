/* SPDX-License-Identifier: GPL-2.0 */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM bench

#if !defined(_BENCH_EVENTS_H) || defined(TRACE_HEADER_MULTI_READ)
#define _BENCH_EVENTS_H

#include <linux/tracepoint.h>

TRACE_EVENT(bench_four,
	TP_PROTO(int a, int b, int c, int d),
	TP_ARGS(a, b, c, d),
	TP_STRUCT__entry(__field(int, a) __field(int, b) __field(int, c) __field(int, d)),
	TP_fast_assign(__entry->a = a; __entry->b = b; __entry->c = c; __entry->d = d;),
	TP_printk("a=%d b=%d c=%d d=%d", __entry->a, __entry->b, __entry->c, __entry->d)
);

#endif

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH bench/modules
#define TRACE_INCLUDE_FILE bench_events
#include <trace/define_trace.h>
