// SPDX-License-Identifier: GPL-2.0
/* A kernel, and with -DMODULE a module, that test_tt_names.py takes BTF and symbols from. */
#define __user	__attribute__((btf_type_tag("user")))

#define RETURNS(type, name, ...)	\
	type name(__VA_ARGS__)		\
	{				\
		static type result;	\
		return result;		\
	}
#define VOID(name, ...)			\
	void name(__VA_ARGS__)		\
	{				\
	}

typedef unsigned char u8;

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

#ifdef MODULE
RETURNS(int, mod_read, struct node *node, u8 flag)
VOID(__traceiter_mod_event, void *data, int depth)
#else
RETURNS(long, fs_read, struct node *node, char __user *buf, unsigned long count)
RETURNS(int, fs_open, const char *path, enum mode mode, _Bool create, char letter, ...)
RETURNS(struct node *, fs_lookup, struct node __user *node, int ret)
RETURNS(unsigned int, fs_size, int count)
VOID(fs_close, struct node *node)
RETURNS(int, fs_twin, int first)
RETURNS(int, count, int pid)
VOID(by_value, struct counter users, struct pair pair, int after)
VOID(by_memory, int before, struct big big, int after)
VOID(straddles, int a, int b, int c, int d, int e, struct pair f, int g, struct pair h, int after)
RETURNS(struct big, returns_big, int first)
VOID(too_many, int a, int b, int c, int d, int e, int f, int g, int h, int i, int j, int k, int l,
     int m, int n, int o, int p, int q)
VOID(__traceiter_fs_event, void *data, struct node *node, int pid)
#endif
