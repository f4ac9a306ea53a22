/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A machine for tests, which looks like arm64 to the module. Time passes only
 * when the counter is read and in msleep(). A test can supply the counter, and
 * can be called between a writer's steps to interrupt or stop the writer.
 */
#define IS_ENABLED(option)	0

/* The counter, its true rate, and the rate that the firmware states. */
extern u64 native_ticks, native_hz, native_stated_hz;

u64 native_counter(void);
void native_claimed(unsigned long pos, unsigned long bytes);
void native_before_commit(void);

#define arch_timer_reg_read_stable(reg)	native_counter()
#define arch_timer_get_cntfrq()		native_stated_hz
#define isb()				barrier()
#define static_branch_likely(key)	(*(key))
#define preempt_disable_notrace()	barrier()
#define preempt_enable_notrace()	barrier()
#define smp_wmb()			native_before_commit()

#define smp_store_release(p, value) ({			\
	if (sizeof(*(p)) == sizeof(u32))		\
		native_before_commit();			\
	*(p) = (value);					\
})

static inline unsigned long atomic_long_fetch_add_relaxed(unsigned long n, unsigned long *head)
{
	unsigned long pos = *head;

	*head += n;
	native_claimed(pos, n);
	return pos;
}
