/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The *atlas* tells tt recover where the trace is in a dump of the machine's
 * memory. It needs no page table, symbol or note of the dump's. Dumps outlive
 * upgrades, so a released version never changes. Nor does the layout of what it
 * points to: a ring (ring.h), its bounds, an event (event.h), and the schema.
 *
 * Numbers are in the machine's byte order. Addresses are virtual unless they are
 * called physical. docs/formats.md says how the atlas is found and checked.
 */
#ifndef _TT_COMMON_ATLAS_H
#define _TT_COMMON_ATLAS_H

#include "common/read/bounds.h"
#include "common/schema.h"

#define TT_ATLAS_MAGIC		"timetrace atlas\n"
#define TT_ATLAS_VERSION	3
#define TT_ATLAS_ALIGN		0x8000	/* of the anchor's physical address */

/**
 * struct tt_anchor - what a search of physical memory finds. The first three stay in any version.
 * @magic: TT_ATLAS_MAGIC while the module is loaded
 * @self: the anchor's physical address, which tells it from a copy
 * @version: TT_ATLAS_VERSION
 * @nonce: a random number of this load
 * @loaded: the time of the load, in ns since 1970
 * @first_node: the physical address of a &struct tt_node
 * @page_size: of the pages in the maps
 * @image_offset: a virtual address in the kernel's image, less its physical address
 * @uts: the kernel's &struct new_utsname, in its image
 * @hz: the counter's rate
 * @present_cpus: for the trace's header
 * @ncpus: the entries in each of the next two arrays
 * @cpus: an array of &struct tt_atlas_cpu
 * @bounds: an array of &struct tt_ring_bounds, whose ends are not kept up to date
 * @since: a &struct tt_clocks, for the start of the trace
 * @until: another, for the latest crash since then; or zeros
 * @missed: a u64, the hits that probes had missed at that crash
 * @schema: the &struct tt_schema
 * @errors: what %pe prints, from -1 down
 * @vmcoreinfo: the text of the kernel's note of that name as of the load; may be empty
 * @boot: from version 2 on, the boot's id as %TT_BOOT_ID_SIZE characters; may be empty
 * @notes: likewise, a u64 with the physical address of the first &struct tt_note_page, or 0
 */
struct tt_anchor {
	char magic[16];
	u64 self;
	u64 version;
	u64 nonce;
	u64 loaded;
	u64 first_node;
	u64 page_size;
	u64 image_offset;
	u64 uts;
	u64 hz;
	u64 present_cpus;
	u64 ncpus;
	u64 cpus;
	u64 bounds;
	u64 since;
	u64 until;
	u64 missed;
	u64 schema;
	char errors[TT_ERROR_NAMES][TT_ERROR_NAME_SIZE];
	char vmcoreinfo[8192];
	u64 boot;
	u64 notes;
};

/**
 * struct tt_atlas_cpu - where one CPU's ring is; all zeros for a CPU that cannot exist
 * @ring: its &struct tt_ring
 * @slots: its slots
 * @size: their size in bytes
 * @witness: a u64 that equals the anchor's @nonce, in memory that the next boot clears early
 */
struct tt_atlas_cpu {
	u64 ring;
	u64 slots;
	u64 size;
	u64 witness;
};

#define TT_BOOT_ID_SIZE	37	/* with its NUL */

/**
 * struct tt_note_page - some of the notes that are kept with the trace
 * @next: the physical address of the next page, or 0
 * @size: the bytes in use in @records
 * @records: as in a binary trace, but their checksums mean nothing
 */
struct tt_note_page {
	u64 next;
	u64 size;
	char records[4096 - 2 * sizeof(u64)];
};

/**
 * struct tt_atlas_trace - where a trace is; from version 3 on, each recording has one
 * @cpus: as in &struct tt_anchor, which has these for the main trace
 * @bounds: likewise
 * @since: likewise
 * @until: likewise
 * @missed: likewise
 * @notes: likewise
 * @is_named: the user has given @name
 * @borrows: @bounds go on with where its time starts in each of the main rings
 * @name: the recording's
 */
struct tt_atlas_trace {
	u64 cpus;
	u64 bounds;
	u64 since;
	u64 until;
	u64 missed;
	u64 notes;
	u32 is_named;
	u32 borrows;
	char name[72];
};

enum tt_node_kind { TT_NODE_MAP = 1, TT_NODE_MODULE, TT_NODE_RECORDING };

/**
 * struct tt_node - an entry of the anchor's list
 * @next: the physical address of the next, or 0
 * @kind: an &enum tt_node_kind
 * @start: for a map, its first page; for a module, the start of its code; for a recording,
 *	its &struct tt_atlas_trace
 * @count: for a map, its pages; for a module, the bytes of its code
 * @module: for a module: its name, and its @nsymbols of Elf64_Sym with their strings
 * @page: for a map, the physical address of each page
 */
struct tt_node {
	u64 next;
	u64 kind;
	u64 start;
	u64 count;
	struct {
		char name[64];
		u64 symbols;
		u64 nsymbols;
		u64 strings;
	} module;
	u64 page[];
};

#define TT_NODE_PAGES	480	/* in a map, at most */

#endif /* _TT_COMMON_ATLAS_H */
