// SPDX-License-Identifier: GPL-2.0
#include "words.h"

#define BLANKS		" \t\r\n"
#define BYTE_ORDER_MARK	"\xef\xbb\xbf"

/* Take the word at *@text out of its quotes, in place. Returns false if one is left open. */
static bool unquote(char **text)
{
	char *from = *text, *to = from, quote = 0;

	for (; *from && (quote || !strchr(BLANKS, *from)); from++) {
		if (quote ? *from == quote : *from == '\'' || *from == '"')
			quote = quote ? 0 : *from;
		else if (*from == '\\' && from[1] && (!quote || (quote == '"' && strchr("\"\\$", from[1]))))
			*to++ = *++from;
		else
			*to++ = *from;
	}
	*text = from + !!*from;
	*to = '\0';
	return !quote;
}

int words_read(const char *path, char ***words, size_t *count)
{
	char *text = read_file(path);

	if (!text)
		return fail("cannot read %s: %m", path);
	if (starts_with(text, "\xff\xfe") || starts_with(text, "\xfe\xff"))
		return fail("%s is UTF-16; save it as UTF-8", path);
	text += starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
	while (*(text += strspn(text, BLANKS))) {
		if (*text == '#' || starts_with(text, "\\\n") || starts_with(text, "\\\r")) {
			text += strcspn(text, "\r\n");
			continue;
		}
		APPEND(*words, *count) = text;
		if (!unquote(&text))
			return fail("%s: a quote is not closed", path);
	}
	return 0;
}
