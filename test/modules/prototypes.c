// SPDX-License-Identifier: GPL-2.0
/*
 * Functions that take and return their values in every way. Reading the "calls" parameter
 * calls each, and tells what each has got and given. "calls_and_interrupt" then does it again there.
 */
#include <linux/irq_work.h>
#include <linux/module.h>
#include <linux/stdarg.h>

#if __has_attribute(__noipa__)
#define __opaque __attribute__((__noipa__))
#else
#define __opaque noinline __used
#endif

#define WORD(n)		(0x0123456789abcdefL * (n))
#define DEPTH		40

struct pair { long a, b; };
struct triple { long a, b, c; };

static char *told;
static int told_len;

#define tell(fmt, ...)	(told_len += sysfs_emit_at(told, told_len, fmt "\n", ##__VA_ARGS__))

static __opaque long reg_six(long a, long b, long c, long d, long e, long f)
{
	tell("six %lx %lx %lx %lx %lx %lx", a, b, c, d, e, f);
	return a ^ f;
}

static __opaque short reg_narrow(s8 a, u16 b, bool c, int d)
{
	tell("narrow %d %u %d %d", a, b, c, d);
	return a;
}

static __opaque struct pair reg_pair(struct pair p, long c)
{
	tell("pair %lx %lx %lx", p.a, p.b, c);
	return (struct pair){ p.b, c };
}

static __opaque struct triple reg_triple(long a, long b, long c, long d, long e)
{
	tell("triple %lx %lx %lx %lx %lx", a, b, c, d, e);
	return (struct triple){ e, c, a };
}

static __opaque long reg_tail(long a)
{
	return reg_six(a, 2, 3, 4, 5, 6);
}

/* Its calls reach further down the stack than the trampoline goes. */
static __opaque long reg_deep(long depth)
{
	long room[12] = { depth };

	barrier_data(room);
	room[1] = depth > 1 ? reg_deep(depth - 1) : 0;
	barrier_data(room);
	return room[0] + room[1];
}

static __opaque long stack_ten(long a, long b, long c, long d, long e, long f, long g, long h,
			       long i, long j)
{
	tell("ten %lx %lx %lx %lx %lx %lx %lx %lx %lx %lx", a, b, c, d, e, f, g, h, i, j);
	return j;
}

static __opaque long stack_variadic(int count, ...)
{
	long sum = 0;
	va_list args;

	va_start(args, count);
	while (count--)
		sum = 3 * sum + va_arg(args, long);
	va_end(args);
	return sum;
}

static __opaque void call_each(struct irq_work *unused)
{
	struct pair pair = reg_pair((struct pair){ WORD(1), WORD(2) }, WORD(3));
	struct triple triple = reg_triple(WORD(1), WORD(2), WORD(3), WORD(4), WORD(5));
	long six = reg_six(WORD(1), WORD(2), WORD(3), WORD(4), WORD(5), WORD(6));
	long narrow = reg_narrow(-3, 65535, true, -70000), tail = reg_tail(1);
	long ten = stack_ten(1, 2, 3, 4, 5, 6, 7, 8, 9, 10);
	long variadic = stack_variadic(10, 1L, 2L, 3L, 4L, 5L, 6L, 7L, 8L, 9L, 10L);

	tell("gave %lx %lx, %lx %lx %lx, %lx, %ld, %ld, %ld, %ld", pair.a, pair.b,
	     triple.a, triple.b, triple.c, six, narrow, tail, ten, variadic);
}

static int get_calls(char *buf, const struct kernel_param *kp)
{
	struct irq_work work = IRQ_WORK_INIT_HARD(call_each);
	long deep = reg_deep(DEPTH);

	told = buf;
	told_len = 0;
	tell("deep %ld", deep);
	call_each(NULL);
	if (kp->arg) {
		irq_work_queue(&work);
		irq_work_sync(&work);
	}
	return told_len;
}

static const struct kernel_param_ops calls_ops = { .get = get_calls };
module_param_cb(calls, &calls_ops, NULL, 0400);
module_param_cb(calls_and_interrupt, &calls_ops, (void *)true, 0400);

MODULE_DESCRIPTION("Functions of every prototype, for timetrace's tests");
MODULE_LICENSE("GPL");
