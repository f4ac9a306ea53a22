// SPDX-License-Identifier: GPL-2.0
/* A kernel, and with -DMODULE a module, that test_tt_names.py takes BTF and symbols from. */
#define __user	__attribute__((btf_type_tag("user")))

typedef _Bool bool;
typedef unsigned char u8;
typedef unsigned short __be16, __sum16, __fs16;
typedef unsigned int __le32;
typedef unsigned long long __be64, u64;
typedef unsigned long size_t;
typedef long long ktime_t;
typedef __be16 port_t;

struct counter {
	int value;
};

struct pair {
	int low, high;
	long second;
};

struct big {
	long words[3];
};

enum mode { MODE_BAD = -1, MODE_READ, MODE_WRITE };

struct node {
	unsigned long number;		/* 0 */
	struct counter users;		/* 8 */
	unsigned int dirty:1;		/* 12 */
	union {				/* 16 */
		long cookie;
		struct {
			short major, minor;
		};
	};
	char label[8];			/* 24 */
	u8 bytes[8];			/* 32 */
	const unsigned char *name;	/* 40 */
	int (*open)(void);		/* 48 */
	struct pair pair;		/* 56 */
	struct node *parent;		/* 72 */
	struct hidden *hidden;		/* 80 */
	int pid;			/* 88 */
};

enum wide { WIDE_LOW, WIDE_HIGH = 1ULL << 63 };

struct kinds {
	const volatile port_t port;	/* 0 */
	__sum16 check;			/* 2 */
	__le32 blocks;			/* 4 */
	unsigned int low:5;		/* 8 */
	int across:6;
	enum mode mode:2;
	bool flag:1;
	__fs16 foreign;			/* 10 */
	float ratio;			/* 12 */
	__int128 huge;			/* 16 */
	enum wide wide;			/* 32 */
	unsigned long ip;		/* 40 */
	int numbers[2];			/* 48 */
	char path[300];			/* 56 */
	u8 sector[512];			/* 356 */
	struct counter __attribute__((btf_type_tag("percpu"))) *counts;
	char none[0];			/* 880 */
	char tail[];
};

struct letters {
	char text[8];
};

struct bitmap {
	unsigned long bits[8 / sizeof(long)];
};

struct crooked {
	char first;
	int second;
} __attribute__((packed));

struct point {
	float x, y;
};

/* They are never called. */
#ifdef MODULE
int mod_read(struct node *node, u8 flag)
{
}

void __traceiter_mod_event(void *data, int depth, unsigned long call_site)
{
}
#else
long fs_read(struct node *node, char __user *buf, unsigned long count)
{
}

int fs_open(const char *path, enum mode mode, _Bool create, char letter, ...)
{
}

struct node *fs_lookup(struct node __user *node, int ret)
{
}

unsigned int fs_size(int count)
{
}

void fs_close(struct node *node)
{
}

int fs_twin(int first)
{
}

int count(int pid)
{
}

void by_value(struct counter users, struct pair pair, int after)
{
}

void by_memory(int before, struct big big, int after)
{
}

void straddles(int a, int b, int c, int d, int e, struct pair f, int g, struct pair h,
	       int after)
{
}

struct big returns_big(int first)
{
}

void too_many(int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k,
	      int l, int m, int n, int o, int p, int q)
{
}

__be64 kinds(struct kinds *restrict k, struct letters letters, const char __user *name,
	     struct bitmap flags)
{
}

unsigned long map(void *caller)
{
}

unsigned long page_mask(void)
{
}

size_t length(void)
{
}

u64 number(void)
{
}

ktime_t delta(void)
{
}

int namecmp(void)
{
}

struct counter wrapped(void)
{
}

void kvm_step(unsigned long pc)
{
}

void by_crooked(struct crooked crooked, int after)
{
}

void by_point(struct point point, int after)
{
}

void __traceiter_fs_event(void *data, struct node *node, int pid)
{
}
#endif
