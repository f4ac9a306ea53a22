/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What probes on programs need to know of an architecture.
 *
 * OWN_MACHINE		its number in ELF
 * CALL_PUSHES		the bytes that a call puts on the stack
 * local_entry(other)	the offset in a function that all calls pass, from its symbol's st_other
 * can_probe(code)	can the kernel safely put a breakpoint on this instruction?
 * is_stepped(code)	does it run the instruction in a second trap, and not emulate it?
 * EMULATED, STEPPED	functions that start with such an instruction, and do nothing
 */
#ifndef TT_PROGRAM_ARCH_H
#define TT_PROGRAM_ARCH_H

#include <elf.h>

#include "util.h"

union code {
	u8 bytes[16];
	u32 words[4];
};

#if defined(__x86_64__)

#define OWN_MACHINE		EM_X86_64
#define CALL_PUSHES		8
#define local_entry(other)	0
#define EMULATED		{ { 0x53, 0x5b, 0xc3 } }	/* push %rbx; pop %rbx; ret */
#define STEPPED			{ { 0x48, 0x89, 0xf8, 0xc3 } }	/* mov %rdi,%rax; ret */

/*
 * The kernel takes some AVX instructions for jumps. It refuses the prefixes lock, es, cs, ss and
 * ds, and int3, int and hlt, but says so only if the file is in use at the time.
 */
static inline bool can_probe(const union code *code)
{
	static const u8 bad[] = { 0xc4, 0xc5, 0x62, 0xf0, 0x26, 0x2e, 0x36, 0x3e, 0xcc, 0xcd, 0xf4 };
	size_t at = 0;

	while (at + 1 < sizeof(code->bytes) && code->bytes[at] == 0x66)
		at++;
	return !memchr(bad, code->bytes[at], sizeof(bad));
}

/* It emulates a push, a nop, and a call or a jump to a fixed place. */
static inline bool is_stepped(const union code *code)
{
	u8 first = code->bytes[0], second = code->bytes[1];

	return ((first == 0x41 ? second : first) & 0xf8) != 0x50 && first != 0x90 &&
	       first != 0xe8 && first != 0xe9 && first != 0xeb && (first & 0xf0) != 0x70 &&
	       (first != 0x0f || (second & 0xf0) != 0x80);
}

#elif defined(__powerpc64__)

#define OWN_MACHINE		EM_PPC64
#define CALL_PUSHES		0
#define local_entry(other)	PPC64_LOCAL_ENTRY_OFFSET(other)
#define EMULATED		{ .words = { 0x7c0802a6, 0x4e800020 } }	/* mflr r0; blr */
#define STEPPED			EMULATED
#define is_stepped(code)	false

/* Not a trap; nor a load with a reservation, which the return from a probe would always cancel. */
static inline bool can_probe(const union code *code)
{
	static const u32 bad[] = { 4, 68, 20, 52, 84, 116, 276 };
	u32 major = code->words[0] >> 26, minor = code->words[0] >> 1 & 0x3ff;

	for (size_t i = 0; major == 31 && i < ARRAY_SIZE(bad); i++)
		if (minor == bad[i])
			return false;
	return major != 2 && major != 3;
}

#else

#define OWN_MACHINE		EM_AARCH64
#define CALL_PUSHES		0
#define local_entry(other)	0
#define EMULATED		{ .words = { 0x14000001, 0xd65f03c0 } }	/* b .+4; ret */
#define STEPPED			{ .words = { 0xaa0003e0, 0xd65f03c0 } }	/* mov x0, x0; ret */

/* Not an exclusive load or store. */
#define can_probe(code)		(((code)->words[0] & 0x3f800000) != 0x08000000)

/* It emulates b, bl, cbz, tbz and the like, and adr and adrp. */
static inline bool is_stepped(const union code *code)
{
	u32 word = code->words[0];

	return (word & 0x5c000000) != 0x14000000 && (word & 0x1f000000) != 0x10000000;
}

#endif

#endif
