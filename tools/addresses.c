// SPDX-License-Identifier: GPL-2.0
#include "addresses.h"
#include "common/decode/line.h"

void make_plain(char *names, size_t len)
{
	for (; len--; names++)
		if (*names && !tt_is_plain(*names))
			*names = '?';
}

static char style_of(const char *fmt)
{
	return strchr(fmt, 'p')[1];
}

u64 address_to_name(const char *fmt, u64 value)
{
	return value - (style_of(fmt) == 'B');
}

static void name(char *text, size_t size, char style, u64 value, const struct kallsym *symbol)
{
	char offset[48] = "";

	if (!symbol) {
		snprintf(text, size, "0x%llx", value);
		return;
	}
	if (style != 's')
		sprintf(offset, "+0x%llx/0x%llx", value - symbol->address, symbol->size);
	snprintf(text, size, symbol->module ? "%s%s [%s]" : "%s%s", symbol->name, offset, symbol->module);
}

int print_address(char *buf, size_t size, const char *fmt, u64 value, const struct kallsym *symbol,
		  char errors[TT_ERROR_NAMES][TT_ERROR_NAME_SIZE])
{
	size_t flags = strcspn(fmt, "123456789.p");
	int width = atoi(fmt + flags), most = strchr(fmt, '.') ? atoi(strchr(fmt, '.') + 1) : 0;
	bool left = memchr(fmt, '-', flags), is_error = value >= (u64)-TT_MAX_ERRNO;
	char style = style_of(fmt), text[1024];

	if (style && strchr("SsB", style))
		name(text, sizeof(text), style, value, symbol);
	else if (style == 'e' && value >= (u64)-TT_ERROR_NAMES && *errors[~value])
		snprintf(text, sizeof(text), "%.*s", TT_ERROR_NAME_SIZE, errors[~value]);
	else if (style == 'e' && is_error)
		sprintf(text, "%lld", value);
	else if (style != 'x' && value == TT_NO_HASH)
		return snprintf(buf, size, "(____ptrval____)");	/* whatever the width */
	else if (!width || (!left && memchr(fmt, '0', flags)))
		return snprintf(buf, size, "%0*llx", width ?: 16, value);
	else
		return snprintf(buf, size, "%*llx", left ? -width : width, value);
	make_plain(text, strlen(text));
	return snprintf(buf, size, "%*.*s", left ? -width : width, most ?: -1, text);
}
