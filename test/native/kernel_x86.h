/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A machine for benchmarks: the instructions of a preemptible x86_64 kernel,
 * with each thread's %gs at its CPU's variables.
 */
#define IS_ENABLED(option)	1

extern int native_preempt_count;
void native_schedule(void);

static __always_inline u64 rdtsc(void)
{
	unsigned long low, high;

	asm volatile("rdtsc" : "=a"(low), "=d"(high));
	return high << 32 | low;
}

#define tsc_khz			1000000	/* no benchmark turns ticks into time */
#define check_tsc_unstable()	false
#define barrier_nospec()	({ asm volatile("lfence" : : : "memory"); })
#define rdtsc_ordered()		({ barrier_nospec(); rdtsc(); })
#define smp_wmb()		barrier()
#define smp_store_release(p, value) __atomic_store_n(p, value, __ATOMIC_RELEASE)

/* The key is on, so its site is a five-byte nop. */
#define static_branch_likely(key) ({ asm volatile(".nops 5"); true; })

#define gs(variable)		(*(typeof(variable) __seg_gs *)(unsigned long)&(variable))
#define raw_cpu_read(variable)	gs(variable)
#define raw_cpu_add(variable, n) (gs(variable) += (n))

#define raw_cpu_add_return(variable, n) ({				\
	unsigned long _old = n;						\
									\
	asm volatile("xadd %0, %%gs:%1" : "+r"(_old), "+m"(variable));	\
	_old + (n);							\
})

#define preempt_disable_notrace() \
	({ asm volatile("incl %%gs:%0" : "+m"(native_preempt_count) : : "memory"); })

#define preempt_enable_notrace() ({					\
	bool _zero;							\
									\
	asm volatile("decl %%gs:%0"					\
		     : "+m"(native_preempt_count), "=@ccz"(_zero) : : "memory"); \
	if (unlikely(_zero))						\
		native_schedule();					\
})
