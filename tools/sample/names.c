// SPDX-License-Identifier: GPL-2.0
#include <setjmp.h>

#include "common/decode/line.h"
#include "sample/names.h"

#define MAX_LEN		400
#define CACHE_BITS	14
#define ELLIPSIS	"..."

char *names_clean(const char *text)
{
	char clean[MAX_LEN + 1];
	struct tt_line line = { clean, clean, clean + MAX_LEN };

	for (const char *c = text; *c && !line.cut; c++) {
		/* "operator=" can stay, but not " pid=" or "] timetrace frozen". */
		if (strchr(";\"\\", *c) || (*c == '=' && memchr(text, ' ', c - text)) ||
		    (*c == ' ' && (c == text || c[-1] == ']' || !c[1])))
			tt_line_escape(&line, *c);
		else
			tt_line_char(&line, *c);
	}
	*line.pos = '\0';
	if (line.cut)
		strcpy(line.pos - strlen(ELLIPSIS), ELLIPSIS);
	return format("%s", clean);
}

/* A short symbol can stand for a name of any length, so @full ends the demangling. */
struct demangled {
	jmp_buf full;
	size_t len;
	char text[4 * MAX_LEN];
};

/* This is in GCC's libsupc++. Unlike __cxa_demangle(), it allocates nothing and can be left. */
int __gcclibcxx_demangle_callback(const char *symbol, void (*put)(const char *, size_t, void *),
				  void *data) __attribute__((weak));

static void put_demangled(const char *text, size_t len, void *data)
{
	struct demangled *d = data;
	size_t fits = min(len, sizeof(d->text) - 1 - d->len);

	memcpy(d->text + d->len, text, fits);
	d->len += fits;
	if (fits < len)
		longjmp(d->full, 1);
}

static void drop_parameters(char *name)
{
	char *c = strrchr(name, ')');

	for (int depth = 0; c && c > name; c--) {
		depth += (*c == ')') - (*c == '(');
		if (!depth) {
			*c = '\0';
			return;
		}
	}
}

static bool demangle(const char *symbol, struct demangled *d)
{
	if (!__gcclibcxx_demangle_callback || !starts_with(symbol, "_Z"))
		return false;
	if (setjmp(d->full))
		return true;
	if (__gcclibcxx_demangle_callback(symbol, put_demangled, d))
		return false;
	drop_parameters(d->text);
	return true;
}

char *names_of_function(const char *symbol)
{
	char *bare = format("%.*s", (int)strcspn(symbol + 1, "@") + 1, symbol), *clean;
	struct demangled d = {};

	clean = names_clean(demangle(bare, &d) ? d.text : bare);
	free(bare);
	return clean;
}

static u64 last_unload, this_round;

static void ask(struct recording *module, u64 address, struct tt_address *symbol)
{
	struct tt_request request = {
		.kind = TT_ASK_SYMBOL, .arg = address,
		.out = (uintptr_t)symbol, .out_size = sizeof(*symbol),
	};

	*symbol = (struct tt_address){ last_unload, "0" };
	recording_try(module, &request);
	last_unload = symbol->last_unload;
}

void names_refresh(struct recording *module)
{
	ask(module, 0, &(struct tt_address){});
	this_round++;
}

/* A module's names last until one is unloaded. BPF programs come and go unannounced. */
const struct kernel_name *names_in_kernel(struct recording *module, u64 address)
{
	static struct kernel_name cache[1 << CACHE_BITS];
	struct kernel_name *known = &cache[hash_bits(address, CACHE_BITS)];
	struct tt_address symbol;
	char *name = symbol.name, *in_module;

	if (known->address == address && (!known->since || known->since == last_unload + 1) &&
	    (!known->round || known->round == this_round))
		return known;

	ask(module, address, &symbol);
	in_module = strchr(name, ' ');
	if (in_module)
		*in_module = '\0';
	free(known->name);
	*known = (struct kernel_name){
		.address = address,
		.since = in_module ? last_unload + 1 : 0,
		.round = *name == '0' || starts_with(name, "bpf_prog_") ? this_round : 0,
		.name = *name == '0' ? NULL : names_clean(name),
		.is_softirq = starts_with(name, "handle_softirqs") || !strcmp(name, "__do_softirq"),
		.is_entry = starts_with(name, "asm_"),
		.is_exec = !strcmp(name, "load_elf_binary"),
	};
	return known;
}
