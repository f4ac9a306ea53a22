/* SPDX-License-Identifier: GPL-2.0 */
/*
 * As much of the kernel as the recorder and the reader need, so that their
 * real sources compile as a program. Every <linux/...> and <asm/...> is this.
 */
#ifndef _NATIVE_KERNEL_H
#define _NATIVE_KERNEL_H

#include <assert.h>
#include <ctype.h>
#include <limits.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A newer libc's <sched.h> wants these from <linux/types.h>, for which this file stands in. */
typedef int __s32;
typedef unsigned int __u32;
typedef unsigned long long __u64;

#define u8	unsigned char
#define u16	unsigned short
#define u32	unsigned int
#define u64	unsigned long long
#define s32	int
#define phys_addr_t u64
#define s64	long long

#define ENOENT	2
#define EINTR	4
#define ENOMEM	12
#define EEXIST	17
#define EBUSY	16
#define ENODEV	19
#define EINVAL	22
#define E2BIG	7
#define EFAULT	14
#define ERANGE	34
#define ETIMEDOUT 110

#define PAGE_SIZE	4096UL
#define SZ_32K		0x8000
#define SZ_1M		0x100000
#define SZ_2M		0x200000
#define NSEC_PER_SEC	1000000000L
#define U32_MAX		UINT_MAX
#define U64_MAX		ULLONG_MAX
#define PAGE_ALIGN(size) (DIV_ROUND_UP(size, 4096) * 4096)
#define KSYM_SYMBOL_LEN	512
#define UUID_STRING_LEN	36

#define __force
#define __aligned(n)	__attribute__((__aligned__(n)))
#define ____cacheline_aligned __aligned(64)
#define __user
#define __percpu
#define __read_mostly
#define __init
#define __exit
#define __weak		__attribute__((__weak__))
#define __printf(a, b)	__attribute__((__format__(printf, a, b)))
#define noinline	__attribute__((__noinline__))
#define likely(x)	__builtin_expect(!!(x), 1)
#define unlikely(x)	__builtin_expect(!!(x), 0)
#define OPTIMIZER_HIDE_VAR(x) ({ asm("" : "+r"(x)); })
#define barrier()	({ asm volatile("" : : : "memory"); })

#define BIT(n)			(1UL << (n))
#define BIT_ULL(n)		(1ULL << (n))
#define GENMASK(high, low)	(BIT((high) + 1) - BIT(low))
#define DIV_ROUND_UP(n, d)	(((n) + (d) - 1) / (d))
#define min(a, b)		({ __auto_type _a = a; __auto_type _b = b; _a < _b ? _a : _b; })
#define max(a, b)		({ __auto_type _c = a; __auto_type _d = b; _c > _d ? _c : _d; })
#define swap(a, b)		({ __auto_type _e = a; (a) = b; (b) = _e; })
#define container_of(p, type, member) ((type *)((char *)(p) - offsetof(type, member)))
#define abs(x)			llabs(x)
#define div64_u64(n, d)		((u64)(n) / (d))
#define mul_u64_u64_div_u64(a, b, d) ((u64)((__uint128_t)(a) * (b) / (d)))
#define DIV_ROUND_CLOSEST(n, d)	(((n) + (d) / 2) / (d))
#define ARRAY_SIZE(array)	(sizeof(array) / sizeof(*(array)))
#define PTR_ALIGN_DOWN(p, n)	((typeof(p))((unsigned long)(p) & -(n)))
#define min_t(type, a, b)	min((type)(a), (type)(b))
#define __fls(x)		(63UL - __builtin_clzl(x))
#define roundup_pow_of_two(x)	BIT(__fls((x) - 1) + 1)
#define struct_size(p, array, n) (sizeof(*(p)) + (n) * sizeof((p)->array[0]))

#define scnprintf(buf, size, ...) min((size_t)snprintf(buf, size, __VA_ARGS__), (size) - 1)
#define pr_err(...)		fprintf(stderr, __VA_ARGS__)
#define pr_info(...)		fprintf(stderr, __VA_ARGS__)

/* The module's frame. A parameter NAME can be reached through param_NAME. */
#define module_init(function)	static_assert(sizeof(typeof(function) *))
#define module_exit(function)	static_assert(sizeof(typeof(function) *))
#define module_param_named(name, value, type, mode) void *const param_##name = &(value)
#define module_param(name, type, mode) module_param_named(name, name, type, mode)
#define NOTHING			extern int nothing
#define MODULE_PARM_DESC(...)	NOTHING
#define MODULE_DESCRIPTION(x)	NOTHING
#define MODULE_VERSION(x)	NOTHING
#define MODULE_LICENSE(x)	NOTHING
#define EXPORT_SYMBOL_GPL(x)	NOTHING
#define EXPORT_PER_CPU_SYMBOL_GPL(x) NOTHING
#define NOKPROBE_SYMBOL(x)	NOTHING
#define KERNEL_VERSION(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))
#define LINUX_VERSION_CODE	KERNEL_VERSION(6, 13, 0)
#define TT_HAS_HRTIMER_SETUP	1
#define TT_HAS_MODULE_MEMORY	1
#define TT_HAS_RESERVE_MEM	1

extern void *const param_events_per_cpu, *const param_keep_all;

#define kvmalloc(size, gfp)		malloc(size)
#define kvzalloc(size, gfp)		calloc(1, size)
#define kvcalloc(n, size, gfp)		calloc(n, size)
#define kvmalloc_array(n, size, gfp)	malloc((n) * (size))
#define kvzalloc_node(size, gfp, node)	memset(aligned_alloc(64, size), 0, size)
#define kvfree(p)			free(p)
#define kzalloc				kvzalloc
#define kfree				kvfree
#define virt_to_phys(p)			((u64)(p))
#define phys_to_virt(address)		((void *)(address))

/* There is one reader, and it does not run beside a writer. */
struct mutex { int held; };

#define DEFINE_MUTEX(name)		struct mutex name
#define mutex_init(mutex)		((mutex)->held = 0)
#define lockdep_assert_held(mutex)	assert((mutex)->held)
#define mutex_lock(mutex)		assert(!(mutex)->held++)
#define mutex_lock_killable(mutex)	(mutex_lock(mutex), 0)
#define mutex_unlock(mutex)		((mutex)->held--)
#define cond_resched()			barrier()

/* A wait queue counts its wake-ups, and an irq_work runs at once. */
struct wait_queue_head { bool active; unsigned int wakeups; };
struct irq_work { void (*func)(struct irq_work *work); };

#define wait_queue_head_t		struct wait_queue_head
#define DECLARE_WAIT_QUEUE_HEAD(name)	wait_queue_head_t name
#define waitqueue_active(queue)		((queue)->active) /* a test sets this */
#define wake_up_interruptible_all(queue) ((queue)->wakeups++)
#define DEFINE_IRQ_WORK(name, function)	struct irq_work name = { function }
#define irq_work_queue(work)		((work)->func(work))
#define irq_work_sync(work)		barrier()

/* Work waits in native_work until a test runs it. The bits of native_offline are CPUs. */
struct work_struct { void (*func)(struct work_struct *work); };

#define INIT_WORK(work, function)	((work)->func = (function))
#define queue_work_on(cpu, queue, work)	(native_work[cpu] = (work))
#define cancel_work_sync(work)		barrier()
#define cpus_read_trylock()		true
#define cpus_read_unlock()		barrier()
#define cpu_online(cpu)			(!(native_offline >> (cpu) & 1))
#define get_cpu()			native_cpu
#define put_cpu()			barrier()

/* A task that sleeps gives the waiting work its turn. */
#define usleep_range(least, most)	native_run_work()

void native_run_work(void);
extern struct work_struct *native_work[];
extern unsigned long native_offline;

/* A bit takes a byte here. */
#define test_bit(n, map)		((map)[n])
#define __set_bit(n, map)		((map)[n] = true)
#define DECLARE_BITMAP(name, bits)	bool name[bits]
#define bitmap_set(map, start, count)	memset((map) + (start), true, count)
#define bitmap_clear(map, start, count)	memset((map) + (start), false, count)

size_t bitmap_find_next_zero_area(const bool *map, size_t size, size_t start, size_t count,
				  size_t align_mask);

/* All the kernel's clocks show native_ns. */
#define ktime_get_raw_fast_ns	native_clock
#define ktime_get_mono_fast_ns	native_clock
#define ktime_get_real_fast_ns	native_clock

extern u64 native_ns;
u64 native_clock(void);
u64 sched_clock(void);
u64 local_clock(void);
void msleep(unsigned int ms);

/* A test suspends the machine, or unloads a module, by calling what has been registered. */
struct syscore_ops {
	int (*suspend)(void);
	void (*resume)(void);
};

struct notifier_block {
	int (*notifier_call)(struct notifier_block *nb, unsigned long state, void *data);
};

enum { MODULE_STATE_LIVE, MODULE_STATE_COMING, MODULE_STATE_GOING };
enum { MOD_TEXT, MOD_INIT_TEXT, MOD_MEM_NUM_TYPES };

struct module {
	struct { void *base; unsigned int size; } mem[MOD_MEM_NUM_TYPES];
};

#define CONFIG_MODULES			1
#define NOTIFY_DONE			0
#define for_each_mod_mem_type(type)	for (int type = 0; type < MOD_MEM_NUM_TYPES; type++)
#define mod_mem_type_is_init(type)	((type) == MOD_INIT_TEXT)
#define register_module_notifier(nb)	(native_module_notifier = (nb), 0)
#define unregister_module_notifier(nb)	(native_module_notifier = NULL)
#define register_syscore_ops(ops)	(native_syscore = (ops))
#define unregister_syscore_ops(ops)	(native_syscore = NULL)

extern struct syscore_ops *native_syscore;
extern struct notifier_block *native_module_notifier;

#define DECLARE_STATIC_KEY_FALSE(key)	extern bool key
#define DEFINE_STATIC_KEY_FALSE(key)	bool key
#define static_branch_enable(key)	(*(key) = true)
#define static_branch_disable(key)	(*(key) = false)

#define READ_ONCE(x)		__atomic_load_n(&(x), __ATOMIC_RELAXED)
#define WRITE_ONCE(x, value)	__atomic_store_n(&(x), value, __ATOMIC_RELAXED)
#define smp_load_acquire(p)	__atomic_load_n(p, __ATOMIC_ACQUIRE)
#define smp_rmb()		barrier()
#define smp_mb()		barrier()
#define xchg(p, value)		__atomic_exchange_n(p, value, __ATOMIC_SEQ_CST)
#define cmpxchg(p, old, new)	__sync_val_compare_and_swap(p, old, new)

#define atomic_t		int
#define atomic64_t		long long
#define atomic_long_t		unsigned long
#define ATOMIC_INIT(value)	(value)
#define atomic_read(p)		READ_ONCE(*(p))
#define atomic64_read(p)	READ_ONCE(*(p))
#define atomic_inc(p)		__sync_fetch_and_add(p, 1)
#define atomic_dec(p)		__sync_fetch_and_sub(p, 1)
#define atomic_dec_and_test(p)	(__sync_sub_and_fetch(p, 1) == 0)
#define atomic_inc_not_zero(p)	(*(p) && atomic_inc(p))
#define atomic_set_release(p, n) (*(p) = (n))
#define atomic_read_acquire	smp_load_acquire
#define atomic64_add(n, p)	__sync_fetch_and_add(p, n)
#define atomic_long_add(n, p)	__sync_fetch_and_add(p, n)
#define atomic_long_fetch_add_release(n, p) __sync_fetch_and_add(p, n)
#define atomic64_try_cmpxchg	atomic_try_cmpxchg
#define atomic_try_cmpxchg(p, old, new) \
	__atomic_compare_exchange_n(p, old, new, false, __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST)

/* As in the kernel, each CPU's variables lie at an offset from one section. */
#define NATIVE_MAX_CPUS		128
#define NATIVE_CPU_OFFSET(cpu)	(native_percpu_offset + (cpu) * 4096UL)
#define DEFINE_PER_CPU(type, name) __attribute__((__section__("percpu"))) type name
#define DEFINE_PER_CPU_ALIGNED(type, name) DEFINE_PER_CPU(type, name)
#define DECLARE_PER_CPU_ALIGNED(type, name) extern type name
#define per_cpu_ptr(p, cpu)	((typeof(p))((unsigned long)(p) + NATIVE_CPU_OFFSET(cpu)))
#define per_cpu(name, cpu)	(*per_cpu_ptr(&(name), cpu))
#define raw_cpu_ptr(p)		per_cpu_ptr(p, native_cpu)
#define num_possible_cpus()	nr_cpu_ids
#define cpu_possible(cpu)	((cpu) < nr_cpu_ids)
#define num_present_cpus()	nr_cpu_ids
#define for_each_possible_cpu(cpu) for ((cpu) = 0; (cpu) < nr_cpu_ids; (cpu)++)

extern unsigned long native_percpu_offset;
extern unsigned int nr_cpu_ids;
extern __thread unsigned int native_cpu;

#define preempt_disable()	preempt_disable_notrace()
#define preempt_enable()	preempt_enable_notrace()

#ifdef CONFIG_X86_64
#include "kernel_x86.h"
#else
#include "kernel_stepped.h"
#endif

/* What fetching a probe's arguments needs. A test that fetches supplies the memory and the task. */
#define BITS_PER_BYTE	8
#define TASK_COMM_LEN	16
#define TASK_SIZE	BIT(48)
#define THREAD_SIZE	0x4000

struct pt_regs { u64 regs[8], sp; };
struct task_struct { int pid, tgid; char comm[TASK_COMM_LEN]; };

#define swab64(word)			__builtin_bswap64(word)
#define glob_match(pattern, text)	false
#define regs_get_kernel_argument(r, n)	((r)->regs[n])
#define kernel_stack_pointer(r)		((r)->sp)
#define raw_smp_processor_id()		native_cpu

extern struct task_struct *current;
long copy_from_user_nofault(void *to, const void *from, size_t size);
long copy_from_kernel_nofault(void *to, const void *from, size_t size);

/* What a stream needs for addresses. A test that streams supplies the symbols. */
#define ERR_PTR(err)			((void *)(long)(err))
#define IS_ERR(pointer)			((unsigned long)(pointer) > -4096UL)
#define BITS_PER_TYPE(x)		(8 * sizeof(x))
#define hash_64(value, bits)		((value) * 0x9e3779b97f4a7c15 >> (64 - (bits)))
#define memchr_inv(bytes, zero, size)	memcmp(bytes, (char [size]) { 0 }, size)
#define kstrtoull(text, base, to)	(sscanf(text, "%llx", to) != 1)

int sprint_symbol(char *buffer, unsigned long address);

#define __NEW_UTS_LEN	64

struct new_utsname {
	char nodename[__NEW_UTS_LEN + 1], machine[__NEW_UTS_LEN + 1], release[__NEW_UTS_LEN + 1];
};

struct new_utsname *init_utsname(void);

/* The upper layers' headers, which timetrace.c includes, need no more than these names. */
struct hrtimer { };
struct list_head { };
struct rcu_head { };
struct hlist_node { };
struct llist_node { struct llist_node *next; };
struct file;
struct kprobe;
struct seq_file;

u32 jhash(const void *key, u32 len, u32 seed);
void sort_r(void *base, size_t count, size_t size,
	    int (*compare)(const void *, const void *, const void *), void *swap, const void *priv);

void native_set_cpus(unsigned int cpus);

/* Give the machine @cpus CPUs, and start the recorder with rings of @slots. */
void native_boot(unsigned int cpus, unsigned int slots);
void native_unload(void);

#endif /* _NATIVE_KERNEL_H */
