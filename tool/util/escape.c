// SPDX-License-Identifier: GPL-2.0
/* Writes what a terminal or a parser could act on as \xNN. */
#include "util/escape.h"

#include <jansson.h>
#include <string.h>

#include "util/alloc.h"

/* The length of the printable multi-byte character at @text, or 0. */
static size_t utf8_length(const unsigned char *text)
{
	size_t length = text[0] >= 0xf0 ? 4 : text[0] >= 0xe0 ? 3 : 2;
	json_t *checked;

	if (text[0] < 0xc2 || strnlen((const char *)text, length) < length)
		return 0;
	if (text[0] == 0xc2 && text[1] < 0xa0) /* C1 controls */
		return 0;
	checked = json_stringn((const char *)text, length);
	if (!checked)
		return 0;
	json_decref(checked);
	return length;
}

static char *escape(const char *text, bool keep_utf8)
{
	char *escaped = xcalloc(strlen(text) + 1, sizeof("\\xNN")), *end = escaped;
	const unsigned char *at = (const unsigned char *)text;

	while (*at) {
		size_t length = *at >= ' ' && *at <= '~' ? 1 : keep_utf8 ? utf8_length(at) : 0;

		if (length) {
			end = mempcpy(end, at, length);
			at += length;
		} else {
			end += sprintf(end, "\\x%02x", *at++);
		}
	}
	return escaped;
}

char *escape_ascii(const char *text)
{
	return escape(text, false);
}

char *escape_utf8(const char *text)
{
	return escape(text, true);
}

void escape_xml(FILE *out, const char *text, bool quotes)
{
	char *plain = escape_utf8(text);

	for (const char *at = plain; *at; at++) {
		/* U+FFFE and U+FFFF are good UTF-8, but not XML. */
		if (!strncmp(at, "\xef\xbf\xbe", 3) || !strncmp(at, "\xef\xbf\xbf", 3)) {
			fputc('?', out);
			at += 2;
		} else if (strchr(quotes ? "<>&\"'" : "<>&", *at)) {
			fprintf(out, "&#%d;", *at);
		} else {
			fputc(*at, out);
		}
	}
	free(plain);
}
