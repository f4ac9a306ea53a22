/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Events for "tt record" from C and C++, with nothing to link; safe in threads and signal handlers.
 *
 *	tt_record(fmt, ...)		an event, with up to four integers or pointers
 *	tt_record_at(ticks, fmt, ...)	one that happened earlier, at a time from tt_clock()
 *	tt_begin(name), tt_end()	a span of the calling thread; spans nest
 *	tt_freeze()			have the recordings that watch this program keep their traces
 *
 * Arguments are not evaluated while nothing records, and never with TIMETRACE_DISABLE defined.
 * Names that begin with tt_user_ are private. docs/programs.md has the rules and the protocol.
 */
#ifndef _TIMETRACE_USER_H
#define _TIMETRACE_USER_H

#include <stdint.h>

#define tt_record(...)		 TT_USER_CHECKED(0, 0, __VA_ARGS__)
#define tt_record_at(ticks, ...) TT_USER_CHECKED(TT_USER_BACKDATED, ticks, __VA_ARGS__)
#define tt_begin(name)		 TT_USER_EVENT(TT_USER_BEGIN, 0, 0, name, 0, 0, 0, 0, 0)
#define tt_end()		 TT_USER_EVENT(TT_USER_END, 0, 0, "", 0, 0, 0, 0, 0)

#define TT_USER_INLINE	static inline __attribute__((__always_inline__, __unused__))

TT_USER_INLINE uint64_t tt_clock(void)
{
	uint64_t ticks = 0;

#if defined(__x86_64__) && defined(__LP64__)
	ticks = __builtin_ia32_rdtsc();
#elif defined(__powerpc64__)
	__asm__ __volatile__("mfspr %0, 268" : "=r"(ticks));
#elif defined(__aarch64__)
	__asm__ __volatile__("mrs %0, cntvct_el0" : "=r"(ticks));
#elif !defined(TIMETRACE_DISABLE)
#error "timetrace records on x86_64, ppc64 and arm64; elsewhere, define TIMETRACE_DISABLE"
#endif
	return ticks;
}

/* Version 1 of what a program shares with tt. Programs outlive releases, so it never changes. */
#define TT_USER_FILE		"timetrace-1"		/* the name of each memfd */
#define TT_USER_ENV		"TIMETRACE_KEYS"	/* each in hexadecimal, and a comma */
#define TT_USER_ID(type, words)	((uint32_t)(1U << 31 | (type) << 11 | (words)))

enum {
	TT_USER_FD = 63,	/* the board's, or the next that is free */
	TT_USER_ORDER = 31,	/* these bits of a key are log2 of the slots that it asks for */
	TT_USER_KEYS = 8, TT_USER_ENTRY_WORDS = 32752, TT_USER_MAX_TEXT = 4096,
	TT_USER_TYPE_COPIED_BEGIN = 1, TT_USER_TYPE_COPY, TT_USER_TYPE_END, TT_USER_TYPE_ENTRY,
	TT_USER_FORMAT = 1, TT_USER_BEGIN = 2, TT_USER_WIDE = 4, TT_USER_END = 8,
	TT_USER_BACKDATED = 1024
};

/* Slots, ids and entries are those of the kernel's rings, which tt checks as it is compiled. */
struct tt_user_slot { uint32_t seq, id; union { uint64_t word[3]; uint32_t half[6]; } as; };
struct tt_user_entry { uint32_t unused[2]; uint16_t len; uint8_t flags, nargs, signs; char text; };

/* A process's. @generation is 0 while nothing records, and the next @serial for each new @key. */
struct tt_user_board { uint32_t generation, serial; uint64_t key[TT_USER_KEYS], entry[TT_USER_ENTRY_WORDS]; };

/* A thread's; the slots follow. @extra counts those beyond each event's first. @taker is a key. */
struct tt_user_ring { uint64_t head, extra, tid, taker, unused[4]; };

/* A datagram to tt, which opens @board and @ring through /proc. Without a ring, it is a freeze. */
struct tt_user_call { uint64_t key; int32_t tid, board, ring, is_freeze; };
struct tt_user_address { uint16_t family; char name[18]; };

TT_USER_INLINE struct tt_user_address tt_user_address_of(uint64_t key)
{
	struct tt_user_address address = { 1 /* AF_UNIX */, "\0timetrace-" };

	for (int i = 11; i < 16; i++, key <<= 4)
		address.name[i] = "0123456789abcdef"[key >> 60];
	return address;
}

#define tt_user_load(place)	    __atomic_load_n(&(place), __ATOMIC_RELAXED)
#define tt_user_store(place, value) __atomic_store_n(&(place), value, __ATOMIC_RELAXED)

/* Sign up with an @old key of 0, or leave with a @key of 0. Returns whether a place had @old. */
TT_USER_INLINE int tt_user_swap_key(struct tt_user_board *board, uint64_t old, uint64_t key)
{
	uint32_t generation = __atomic_load_n(&board->generation, __ATOMIC_SEQ_CST);
	uint64_t found = 0, any = 0;

	for (int i = 0; i < TT_USER_KEYS; i++) {
		found = found || __sync_bool_compare_and_swap(&board->key[i], old, key);
		any |= __atomic_load_n(&board->key[i], __ATOMIC_SEQ_CST);
	}
	if (found && key)
		__atomic_store_n(&board->generation, __sync_add_and_fetch(&board->serial, 1), __ATOMIC_SEQ_CST);
	else if (!any)	/* unless another has signed up meanwhile */
		__sync_bool_compare_and_swap(&board->generation, generation, 0);
	return (int)found;
}

int tt_user_check(const char *fmt, ...) __attribute__((__format__(__printf__, 1, 2)));

#define TT_USER_TENTH(_1, _2, _3, _4, _5, _6, _7, _8, _9, n, ...) n
#define TT_USER_NARGS(...)	TT_USER_TENTH(__VA_ARGS__, 8, 7, 6, 5, 4, 3, 2, 1, 0, 0)
#define TT_USER_CHECKED(how, ticks, ...) do {						\
	TT_USER_ASSERT(TT_USER_NARGS(__VA_ARGS__) <= 4, "tt_record() takes at most four arguments"); \
	if (0)										\
		tt_user_check(__VA_ARGS__);						\
	TT_USER_EVENT(TT_USER_FORMAT + (how), TT_USER_NARGS(__VA_ARGS__), ticks, __VA_ARGS__,	\
		      0, 0, 0, 0, 0);							\
} while (0)

#ifdef __cplusplus
extern "C++" {
template<class T> T tt_user_decayed(T);
/* A static in an inline function could be shared with a library that has another board. */
template<class T> struct __attribute__((__visibility__("hidden"))) tt_user_site { static uint32_t id; };
template<class T> uint32_t tt_user_site<T>::id;
}
#define TT_USER_ASSERT		static_assert
#define TT_USER_IS_WIDE(x)	(sizeof(tt_user_decayed(x)) > 4)
#define TT_USER_SITE(name)	struct name##_tag; uint32_t &name = tt_user_site<name##_tag>::id
#else
#define TT_USER_ASSERT		__extension__ _Static_assert
#define TT_USER_IS_WIDE(x)	(sizeof(1 ? (x) : 0) > 4)
#define TT_USER_SITE(name)	static uint32_t name
#endif

#ifdef TIMETRACE_DISABLE
#define TT_USER_EVENT(how, n, ticks, text, ...)	((void)(0 && (ticks) > 0 && *(text)))
TT_USER_INLINE void tt_freeze(void) { }
#else

#include <errno.h>
#include <pthread.h>
#include <stdlib.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>

/* The enum is settled before any inlining, which would make a wrapper's text look constant too. */
#define TT_USER_EVENT(how, n, ticks, text, a, b, c, d, ...) do {			\
	uint32_t tt_user_now = tt_user_load(*tt_user_process_1.generation);		\
	enum { tt_user_is_literal = __builtin_constant_p(text) };			\
	TT_USER_SITE(tt_user_id);							\
											\
	if (tt_user_now)								\
		tt_user_event(tt_user_now, (int)tt_user_is_literal ? &tt_user_id : NULL, (how) +	\
			      (TT_USER_IS_WIDE(a) | TT_USER_IS_WIDE(b) | TT_USER_IS_WIDE(c) |	\
			       TT_USER_IS_WIDE(d)) * TT_USER_WIDE, n, text, ticks,	\
			      (uint64_t)(a), (uint64_t)(b), (uint64_t)(c), (uint64_t)(d));	\
} while (0)

#define TT_USER_COLD		static __attribute__((__noinline__, __cold__, __unused__))
#define TT_USER_ONE(among)	__attribute__((__weak__, __visibility__(among)))

/* Linux's own values, which libc hides from strict C. Its wrappers could also cancel a thread. */
enum {
	TT_USER_ANONYMOUS = 0x22, TT_USER_POPULATE = 23, TT_USER_DONTFORK = 10, TT_USER_SETMASK = 2,
	TT_USER_WIPEONFORK = 18, TT_USER_DUPFD_CLOEXEC = 1030, TT_USER_ADD_SEALS = 1033,
	TT_USER_DGRAM = 02004002 /* | CLOEXEC | NONBLOCK */, TT_USER_POLLIN = 1, TT_USER_POLLOUT = 4,
	TT_USER_IF_FREE = 0x100000 /* MAP_FIXED_NOREPLACE */,
	TT_USER_PAGE = 65536, TT_USER_READY = 64 + (32 << 14), TT_USER_WRITABLE = PROT_READ | PROT_WRITE
};

long tt_user_syscall(long number, ...) __asm__("syscall");

/* It ends a page that any fork wipes, and its ring starts the next. @room is mapped for that. */
struct tt_user_thread { uint64_t generation, mask, room; };

/* @generation is the board's; before there is one, it is @never. @used counts words of entries. */
TT_USER_ONE("default") struct tt_user_process {
	uint32_t *generation, never, used, libraries, is_renewing;
	long fd, pid;
	uint64_t inode;
	struct tt_user_thread no_thread;
} tt_user_process_1 = { &tt_user_process_1.never, 0, TT_USER_TYPE_ENTRY, 0, 0, -1, 0, 0, { 0, 0, 0 } };
TT_USER_ONE("default") __thread struct tt_user_thread *tt_user_self_1
	__attribute__((__tls_model__("initial-exec"))) = &tt_user_process_1.no_thread;
TT_USER_ONE("default") __thread uint64_t tt_user_room_1 __attribute__((__tls_model__("initial-exec")));

/* Code can be unloaded, so each library has its own callbacks. */
TT_USER_ONE("hidden") struct tt_user_library { int files, has_key; pthread_key_t key; } tt_user_library_1;

#define tt_user_board()		((struct tt_user_board *)(void *)tt_user_process_1.generation)
#define tt_user_ring(self)	((struct tt_user_ring *)(void *)((self) + 1))
#define tt_user_slot(self, pos)	\
	((struct tt_user_slot *)(void *)((char *)(tt_user_ring(self) + 1) + ((pos) & (self)->mask)))

/* Only a signal handler can come between, so on x86 one instruction does it without a lock. */
TT_USER_INLINE uint64_t tt_user_add(uint64_t *counter, uint64_t amount)
{
#ifdef __x86_64__
	__asm__ __volatile__("xadd {%0, %1|%1, %0}" : "+r"(amount), "+m"(*counter) : : "memory", "cc");
	return amount;
#else
	return __atomic_fetch_add(counter, amount, __ATOMIC_RELAXED);
#endif
}

/* Claim, fill and commit, as in the kernel. At a call site this becomes straight-line code. */
TT_USER_INLINE void tt_user_put(struct tt_user_thread *self, uint32_t id, unsigned int words,
				unsigned int halves, const uint64_t *value)
{
	uint64_t pos, slots = (words + 2) / 3;

	if (slots > 1)
		tt_user_add(&tt_user_ring(self)->extra, slots - 1);
	pos = tt_user_add(&tt_user_ring(self)->head, slots * sizeof(struct tt_user_slot));
#pragma GCC unroll 2
	for (unsigned int at = 0; at < words; at += 3, id = 0, pos += sizeof(struct tt_user_slot)) {
		struct tt_user_slot *slot = tt_user_slot(self, pos);

		__asm__("" : "+r"(slot));	/* or the address is worked out for each store */
#ifdef __x86_64__
		__builtin_prefetch(slot + 8, 1);	/* a ring is larger than the L1 cache */
#endif
#pragma GCC unroll 3
		for (unsigned int i = 0; i < 3; i++)
			if (at + i < words)
				tt_user_store(slot->as.word[i], value[at + i]);
#pragma GCC unroll 4
		for (unsigned int i = 0; i < halves; i++)
			tt_user_store(slot->as.half[2 + i], (uint32_t)value[1 + i]);
		slot->id = id;
		__atomic_store_n(&slot->seq, (uint32_t)pos, __ATOMIC_RELEASE);
	}
}

/* Returns a memfd that cannot shrink under tt, or -1. Past the limit, SIGXFSZ would be fatal. */
TT_USER_COLD long tt_user_create(uint64_t size)
{
	struct rlimit limit;
	long fd = getrlimit(RLIMIT_FSIZE, &limit) || limit.rlim_cur < size ? -1 :
		  tt_user_syscall(SYS_memfd_create, TT_USER_FILE, 3L /* CLOEXEC | ALLOW_SEALING */);

	if (!tt_user_syscall(SYS_ftruncate, fd, size) &&
	    !tt_user_syscall(SYS_fcntl, fd, (long)TT_USER_ADD_SEALS, 7L /* SEAL | SHRINK | GROW */))
		return fd;
	tt_user_syscall(SYS_close, fd);
	return -1;
}

/* The program may have closed the board's descriptor, and have used its number again. */
TT_USER_COLD int tt_user_has_fd(const struct tt_user_process *p)
{
	struct stat status;

	return !fstat((int)p->fd, &status) && status.st_ino == p->inode && !status.st_nlink;
}

/* Make sure that the process has a board of its own, open. A new one takes over from the old. */
TT_USER_COLD void tt_user_renew(struct tt_user_process *p)
{
	struct tt_user_board *old = p->generation == &p->never ? NULL : tt_user_board();
	long pid = tt_user_syscall(SYS_getpid), has_fd = tt_user_has_fd(p), fd;
	struct stat status;

	if (has_fd && pid == p->pid)
		return;
	tt_user_syscall(SYS_close, has_fd ? p->fd : -1L);
	fd = tt_user_create(sizeof(*old));
	p->fd = tt_user_syscall(SYS_fcntl, fd, (long)TT_USER_DUPFD_CLOEXEC, (long)TT_USER_FD);
	p->fd = p->fd < 0 ? tt_user_syscall(SYS_fcntl, fd, (long)TT_USER_DUPFD_CLOEXEC, 3L) : p->fd;
	tt_user_syscall(SYS_close, fd);
	p->pid = pid;
	p->inode = fstat((int)p->fd, &status) ? 0 : status.st_ino;
	if (old)
		tt_user_syscall(SYS_write, p->fd, old, sizeof(*old) - 8 * (TT_USER_ENTRY_WORDS - p->used));
	old = (struct tt_user_board *)mmap(old, sizeof(*old), TT_USER_WRITABLE, (old ? MAP_FIXED : 0) |
					   (p->fd < 0 ? (int)TT_USER_ANONYMOUS : MAP_SHARED), (int)p->fd, 0);
	p->generation = old == MAP_FAILED ? &p->never : &old->generation;
	if (*p->generation)
		tt_user_store(old->generation, ++old->serial);
}

/* The kernel takes the time that this has waited off the seconds and ns of @patience. */
TT_USER_COLD int tt_user_poll(long fd, short events, long *patience)
{
	struct { int fd; short events, revents; } polled = { (int)fd, events, 0 };

	return tt_user_syscall(SYS_ppoll, &polled, 1L, patience, 0L, 0L) > 0 && (patience[0] || patience[1]);
}

/* Call each recording, and wait for it. One that does not take the @ring loses its place. */
TT_USER_COLD void tt_user_call_all(struct tt_user_ring *ring, long ring_fd)
{
	int32_t tid = (int32_t)tt_user_syscall(SYS_gettid), board = (int32_t)tt_user_process_1.fd;

	for (int i = 0; i < TT_USER_KEYS; i++) {
		struct tt_user_call call = { tt_user_load(tt_user_board()->key[i]), tid, board, (int32_t)ring_fd, !ring };
		struct tt_user_address to = tt_user_address_of(call.key);
		long fd = call.key ? tt_user_syscall(SYS_socket, (long)to.family, (long)TT_USER_DGRAM, 0L) : -1;
		long patience[2] = { 1, 0 };

		if (fd >= 0 && !tt_user_syscall(SYS_bind, fd, &to, sizeof(to.family)) &&
		    !tt_user_syscall(SYS_connect, fd, &to, sizeof(to))) {
			while (tt_user_syscall(SYS_sendto, fd, &call, sizeof(call), 0L, 0L, 0L) < 0 &&
			       errno == EAGAIN && tt_user_poll(fd, TT_USER_POLLOUT, patience))
				continue;
			tt_user_poll(fd, TT_USER_POLLIN, patience);
		}
		if (fd >= 0)
			tt_user_syscall(SYS_close, fd);
		if (call.key && ring && tt_user_load(ring->taker) != call.key)
			tt_user_swap_key(tt_user_board(), call.key, 0);
	}
}

/* This may be a signal handler that has interrupted an event, so the old ring's addresses stay. */
TT_USER_COLD void tt_user_join(struct tt_user_thread *self)
{
	uint64_t generation = tt_user_load(*tt_user_process_1.generation), order = 6, size;
	long fd;

	for (int i = 0; generation && i < TT_USER_KEYS; i++) {
		size = tt_user_load(tt_user_board()->key[i]) & TT_USER_ORDER;
		order = size > order ? size : order;
	}
	size = sizeof(struct tt_user_ring) + (sizeof(struct tt_user_slot) << order);
	if (self->room)
		mmap(self + 1, self->room, TT_USER_WRITABLE, TT_USER_ANONYMOUS | MAP_FIXED, -1, 0);
	if (self->room < size) {
		void *area = mmap(NULL, TT_USER_PAGE + size, TT_USER_WRITABLE, TT_USER_ANONYMOUS, -1, 0);

		if (area == MAP_FAILED) {
			struct tt_user_ring none = { 0, 0, 0, 0, { 0, 0, 0, 0 } };

			tt_user_call_all(&none, -1);	/* so that the recordings count the loss */
			return;
		}
		tt_user_syscall(SYS_madvise, area, (long)TT_USER_PAGE, (long)TT_USER_WIPEONFORK);
		self = (struct tt_user_thread *)(void *)((char *)area + TT_USER_PAGE) - 1;
		self->room = size;
	}
	fd = tt_user_create(size);
	mmap(self + 1, size, TT_USER_WRITABLE, MAP_SHARED | MAP_FIXED, (int)fd, 0);
	tt_user_syscall(SYS_madvise, self + 1, size < TT_USER_READY ? size : +TT_USER_READY, (long)TT_USER_POPULATE);
	tt_user_syscall(SYS_madvise, self + 1, self->room, (long)TT_USER_DONTFORK);
	self->generation = generation;
	self->mask = size - sizeof(struct tt_user_ring) - 1;
	tt_user_ring(self)->tid = (uint64_t)tt_user_syscall(SYS_gettid);
	tt_user_self_1 = self;
	tt_user_room_1 = self->room;
	if (generation)
		tt_user_call_all(tt_user_ring(self), fd);
	tt_user_syscall(SYS_close, fd);
	if (tt_user_library_1.has_key)
		pthread_setspecific(tt_user_library_1.key, self);
}

/* Every system call is made beneath this, with signals blocked. */
enum tt_user_errand { TT_USER_START, TT_USER_JOIN, TT_USER_FREEZE };

TT_USER_COLD void tt_user_do(enum tt_user_errand errand)
{
	struct tt_user_process *p = &tt_user_process_1;
	uint64_t all = UINT64_MAX, old;
	int error = errno;

	tt_user_syscall(SYS_rt_sigprocmask, (long)TT_USER_SETMASK, &all, &old, sizeof(all));
	/* A fork leaves behind the thread that had the lock. */
	while (__sync_lock_test_and_set(&p->is_renewing, 1) && p->pid == tt_user_syscall(SYS_getpid)) {
		long moment[2] = { 0, 100000 };

		tt_user_poll(-1, 0, moment);
	}
	tt_user_renew(p);
	__sync_lock_release(&p->is_renewing);
	if (errand == TT_USER_JOIN)
		tt_user_join(tt_user_self_1);
	if (errand == TT_USER_FREEZE && tt_user_load(*p->generation))
		tt_user_call_all(NULL, -1);
	tt_user_syscall(SYS_rt_sigprocmask, (long)TT_USER_SETMASK, &old, 0L, sizeof(all));
	errno = error;
}

/* Put a text on the board, and return its events' id; or 0 if there is no room. */
TT_USER_COLD uint32_t tt_user_enter(unsigned int how, unsigned int n, const char *text, unsigned int len)
{
	struct tt_user_entry head = { { 0, 0 }, (uint16_t)len, (uint8_t)how, (uint8_t)n, 0, 0 };
	uint32_t at = __builtin_offsetof(struct tt_user_entry, text), words = (at + len) / 8 + 1, type;

	do {
		type = tt_user_load(tt_user_process_1.used);
		if (type + words > TT_USER_ENTRY_WORDS)
			return 0;
	} while (!__sync_bool_compare_and_swap(&tt_user_process_1.used, type, type + words));
	__builtin_memcpy((char *)__builtin_memcpy(&tt_user_board()->entry[type], &head, at) + at, text, len);
	return TT_USER_ID(type, 1 + (how & TT_USER_WIDE ? n : (n + 1) / 2));
}

/* The first event of a thread or of a call site, and any whose text has to go into the ring. */
TT_USER_COLD void tt_user_slow(uint32_t *site, unsigned int how, unsigned int n, const char *text,
			       uint64_t ticks, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	uint32_t id = how & TT_USER_END ? TT_USER_ID(TT_USER_TYPE_END, 1) : site ? tt_user_load(*site) : 0;
	unsigned int len = 0;

	if (tt_user_self_1->generation != tt_user_load(*tt_user_process_1.generation))
		tt_user_do(TT_USER_JOIN);
	if (!tt_user_self_1->generation)
		return;
	while (len < TT_USER_MAX_TEXT && text[len])
		len++;
	if (site && !id)
		id = tt_user_enter(how, n, text, len);
	if (site)
		__atomic_store_n(site, id, __ATOMIC_RELEASE);
	ticks = how & TT_USER_BACKDATED ? ticks : tt_clock();
	if (id) {
		const uint64_t value[] = { ticks, a, b, c, d };

		tt_user_put(tt_user_self_1, id, how & TT_USER_WIDE ? 1 + n : 1, how & TT_USER_WIDE ? 0 : n, value);
	} else {
		uint64_t *copy = (uint64_t *)__builtin_alloca(8 * (7 + len / 8));
		const uint64_t head[] = { ticks, n, a, b, c, d };

		copy[6 + len / 8] = 0;
		__builtin_memcpy((uint64_t *)__builtin_memcpy(copy, head, sizeof(head)) + 6, text, len);
		id = how & TT_USER_BEGIN ? TT_USER_TYPE_COPIED_BEGIN : TT_USER_TYPE_COPY;
		tt_user_put(tt_user_self_1, TT_USER_ID(id, 7 + len / 8), 7 + len / 8, 0, copy);
	}
}

TT_USER_INLINE void tt_user_event(uint32_t generation, uint32_t *site, unsigned int how, unsigned int n,
				  const char *text, uint64_t ticks, uint64_t a, uint64_t b, uint64_t c, uint64_t d)
{
	struct tt_user_thread *self = tt_user_self_1;
	uint32_t id = site ? tt_user_load(*site) : 0;

	if (__builtin_expect(id && self->generation == generation, 1)) {
		const uint64_t value[] = { how & TT_USER_BACKDATED ? ticks : tt_clock(), a, b, c, d };

		tt_user_put(self, id, how & TT_USER_WIDE ? 1 + n : 1, how & TT_USER_WIDE ? 0 : n, value);
	} else {
		tt_user_slow(site, how, n, text, ticks, a, b, c, d);
	}
}

TT_USER_INLINE void tt_freeze(void)
{
	tt_record("timetrace frozen");
	if (tt_user_load(*tt_user_process_1.generation))
		tt_user_do(TT_USER_FREEZE);
}

/* The child lacks the ring, but a signal handler that has forked may return into an event. */
TT_USER_COLD void tt_user_after_fork(void)
{
	if (tt_user_self_1 != &tt_user_process_1.no_thread)
		mmap(tt_user_self_1 + 1, tt_user_room_1, TT_USER_WRITABLE, TT_USER_ANONYMOUS | TT_USER_IF_FREE, -1, 0);
	tt_user_do(TT_USER_START);
}

TT_USER_COLD void tt_user_after_thread(void *value)
{
	struct tt_user_thread *self = __atomic_exchange_n(&tt_user_self_1, &tt_user_process_1.no_thread, __ATOMIC_SEQ_CST);

	if (value && self != &tt_user_process_1.no_thread)
		munmap((char *)(self + 1) - TT_USER_PAGE, TT_USER_PAGE + self->room);
}

/* A program with more privileges than its caller takes no keys from that caller. */
TT_USER_COLD __attribute__((__constructor__(101))) void tt_user_start(void)
{
	char *keys = getauxval(AT_SECURE) || tt_user_process_1.pid ? NULL : getenv(TT_USER_ENV);

	if (tt_user_library_1.files++)
		return;
	tt_user_process_1.libraries++;
	tt_user_library_1.has_key = !pthread_key_create(&tt_user_library_1.key, tt_user_after_thread);
	pthread_atfork(NULL, NULL, tt_user_after_fork);
	tt_user_do(TT_USER_START);
	for (; keys && *keys && tt_user_process_1.generation != &tt_user_process_1.never; keys += !!*keys)
		tt_user_swap_key(tt_user_board(), 0, strtoull(keys, &keys, 16));
}

/* At an exit other threads may still record, so the mappings stay. */
TT_USER_COLD __attribute__((__destructor__(101))) void tt_user_stop(void)
{
	if (--tt_user_library_1.files)
		return;
	if (__sync_lock_test_and_set(&tt_user_library_1.has_key, 0))
		pthread_key_delete(tt_user_library_1.key);
	if (!--tt_user_process_1.libraries && tt_user_has_fd(&tt_user_process_1))
		tt_user_syscall(SYS_close, tt_user_process_1.fd);
}

#endif /* TIMETRACE_DISABLE */
#endif /* _TIMETRACE_USER_H */
