/* SPDX-License-Identifier: GPL-2.0 */
/*
 * timetrace: record time-stamped events from any context, for a few
 * nanoseconds each, and read them later from /proc/timetrace.
 *
 * Every call here but tt_get_messages() is safe in a task, a softirq, a hard
 * interrupt, an NMI and a probe handler, with any lock held.
 *
 * With TIMETRACE_DISABLE defined, nothing is recorded and the module is not
 * needed. tt_clock() still reads the counter, tt_is_frozen() is true, and the
 * other calls do nothing.
 */
#ifndef _TIMETRACE_H
#define _TIMETRACE_H

#include <linux/build_bug.h>
#include <linux/compiler.h>
#include <linux/types.h>

#include "module/arch/writer.h"

/**
 * tt_clock() - read the counter that stamps events
 *
 * Return: rdtsc, mftb or the arm64 virtual counter, in ticks.
 */
static __always_inline u64 tt_clock(void)
{
	return tt_arch_counter();
}

/**
 * tt_record() - record an event now
 * @fmt: a printk format, applied when the trace is read
 * @...: up to four integers or pointers, each recorded at its full width
 *
 * Nothing is dereferenced for the format: %s, %n, a * and the %p forms that
 * follow their pointer print as "<?>". As with a tracepoint, the arguments
 * should have no side effects, for they are not evaluated while tracing is
 * off. A format that is not a literal is copied into each event, which is slower.
 */
#define tt_record(fmt, ...) __tt_checked(false, 0, fmt, ##__VA_ARGS__)

/**
 * tt_record_at() - record an event that happened earlier
 * @ticks: when, from tt_clock()
 * @fmt: as for tt_record()
 * @...: as for tt_record()
 */
#define tt_record_at(ticks, fmt, ...) __tt_checked(true, ticks, fmt, ##__VA_ARGS__)

/*
 * tt_record() without the compiler's check of the format, for code written
 * for Homa's timetrace. %d, %u and %x print the low 32 bits.
 */
#define tt_record1(fmt, a)		__tt_record(1, false, 0, fmt, a, 0, 0, 0)
#define tt_record2(fmt, a, b)		__tt_record(2, false, 0, fmt, a, b, 0, 0)
#define tt_record3(fmt, a, b, c)	__tt_record(3, false, 0, fmt, a, b, c, 0)
#define tt_record4(fmt, a, b, c, d)	__tt_record(4, false, 0, fmt, a, b, c, d)

/* The halves of a pointer. */
#define tt_hi(p)	((u32)((u64)(unsigned long)(p) >> 32))
#define tt_lo(p)	((u32)(unsigned long)(p))

#ifndef TIMETRACE_DISABLE

#include "module/ring/writer.h"

/**
 * tt_freeze() - record "timetrace frozen", and keep the trace until it is read
 *
 * Recording stops until /proc/timetrace has been read to its end, or until
 * tt_unfreeze(). Until then, further calls change nothing.
 */
void tt_freeze(void);

/**
 * tt_unfreeze() - cancel tt_freeze(), and record "timetrace resumed"
 *
 * The recorded events stay. If a read or a dump is under way, recording resumes
 * when that is over.
 */
void tt_unfreeze(void);

/**
 * tt_is_frozen() - would an event be left out if it were recorded now?
 *
 * Return: true after tt_freeze(), during a read or a dump, and while recording
 * is off or compiled out.
 */
static __always_inline bool tt_is_frozen(void)
{
	return !static_branch_likely(&tt_enabled) || atomic64_read(&tt_main_rings->freeze_word) < 0;
}

/**
 * tt_printk() - freeze now, and log the newest events as soon as that is safe
 *
 * Recording resumes after the dump, unless a tt_freeze() is in force.
 *
 * Return: 0, or -EBUSY if such a dump is already pending.
 */
int tt_printk(void);

/**
 * tt_print_file() - freeze now, and have a worker write and sync the trace
 * @path: an absolute path of up to 255 bytes; it is copied
 *
 * The outcome shows in the kernel log and in /proc/timetrace_ctl. Recording
 * resumes after the dump, unless a tt_freeze() is in force.
 *
 * Return: 0, -EINVAL for a bad @path, or -EBUSY if a file is already pending.
 */
int tt_print_file(const char *path);

/**
 * tt_get_messages() - get the messages alone, joined by "; ", for a test
 * @buf: receives as much as fits, and a NUL
 * @size: the size of @buf
 *
 * The events stay in the rings.
 *
 * Context: May sleep.
 * Return: 0, or -ENOMEM.
 */
int tt_get_messages(char *buf, size_t size);

#else /* TIMETRACE_DISABLE */

/* Dead code that uses the arguments, so that none becomes an unused variable. */
#define __tt_record(n, at, ticks, fmt, a, b, c, d, ...)			\
do {									\
	if (0)								\
		__tt_ignore(fmt, ticks, a, b, c, d);			\
} while (0)

static inline void __tt_ignore(const char *fmt, ...) { }
static inline void tt_freeze(void) { }
static inline void tt_unfreeze(void) { }
static inline bool tt_is_frozen(void) { return true; }
static inline int tt_printk(void) { return 0; }
static inline int tt_print_file(const char *path) { return 0; }

static inline int tt_get_messages(char *buf, size_t size)
{
	if (size)
		buf[0] = '\0';
	return 0;
}

#endif /* TIMETRACE_DISABLE */

static inline __printf(1, 2) void __tt_check_format(const char *fmt, ...) { }

#define __tt_tenth(_1, _2, _3, _4, _5, _6, _7, _8, _9, n, ...) n
#define __tt_nargs(fmt, ...) \
	__tt_tenth(fmt, ##__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0)

#define __tt_checked(at, ticks, fmt, ...)				\
do {									\
	static_assert(__tt_nargs(fmt, ##__VA_ARGS__) <= 4,		\
		      "tt_record() takes at most four arguments");	\
	if (0)								\
		__tt_check_format(fmt, ##__VA_ARGS__);			\
	__tt_record(__tt_nargs(fmt, ##__VA_ARGS__), at, ticks, fmt,	\
		    ##__VA_ARGS__, 0, 0, 0, 0);				\
} while (0)

#endif /* _TIMETRACE_H */
