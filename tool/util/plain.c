// SPDX-License-Identifier: GPL-2.0
/* Brings a file's bytes into the one form that parsers know. */
#include "util/plain.h"

#include <errno.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>

#include "util/alloc.h"

#define ESCAPE '\033'
#define FIRST_ROOM ((size_t)64 << 10)

static const struct {
	const char *from, *to;
} replacements[] = {
	{ "\r\n", "\n" },	 { "\r", "\n" }, { "\xef\xbb\xbf", "" }, /* byte order mark */
	{ "\xe2\x80\x8b", "" },						 /* zero width space */
	{ "\xc2\xa0", " " },						 /* no-break space */
	{ "\xe2\x80\xaf", " " },					 /* narrow no-break space */
	{ "\xe2\x80\x89", " " },					 /* thin space */
	{ "\xe2\x80\x99", "'" },					 /* Swiss thousands */
	{ "\xd9\xac", "'" },						 /* Arabic thousands */
	{ "\xd9\xab", "." },						 /* and decimals */
};

char *plain_load(FILE *in, const char *head, size_t *size, size_t limit)
{
	size_t room = MAX(FIRST_ROOM, *size);
	struct stat status;
	char *bytes;

	if (!fstat(fileno(in), &status) && S_ISREG(status.st_mode) &&
	    (size_t)status.st_size > limit) {
		errno = EFBIG;
		return NULL;
	}
	bytes = memcpy(xcalloc(room, 1), head, *size);
	for (;;) {
		*size += fread(bytes + *size, 1, room - *size, in);
		if (*size < room || *size > limit)
			break;
		room = MIN(2 * room, limit + 1);
		bytes = xreallocarray(bytes, room, 1);
	}
	if (*size <= limit && !ferror(in))
		return bytes;
	if (!ferror(in))
		errno = EFBIG;
	free(bytes);
	return NULL;
}

/* PowerShell's ">" writes UTF-16. */
static const char *wide_encoding(const char *bytes, size_t size)
{
	if (size < 4)
		return NULL;
	if (!memcmp(bytes, "\xff\xfe", 2) || (bytes[0] && !bytes[1] && bytes[2] && !bytes[3]))
		return "UTF-16LE";
	if (!memcmp(bytes, "\xfe\xff", 2) || (!bytes[0] && bytes[1] && !bytes[2] && bytes[3]))
		return "UTF-16BE";
	return NULL;
}

/* Returns a copy in UTF-8 that ends in a NUL, past @size. */
static char *narrow_copy(const char *bytes, size_t *size)
{
	const char *encoding = wide_encoding(bytes, *size);
	size_t left = *size, room = 2 * *size;
	char *copy = xcalloc((encoding ? room : *size) + 1, 1), *from = (char *)bytes, *to = copy;
	iconv_t converter = encoding ? iconv_open("UTF-8", encoding) : (iconv_t)-1;

	if (converter == (iconv_t)-1)
		return memcpy(copy, bytes, *size);
	while (iconv(converter, &from, &left, &to, &room) == (size_t)-1 && left >= 2) {
		from += 2;
		left -= 2;
	}
	iconv_close(converter);
	*size = to - copy;
	return copy;
}

/* The length of the colour or cursor sequence at @text. */
static size_t escape_length(const char *text)
{
	size_t length;

	if (text[1] != '[')
		return 1;
	length = 2 + strspn(text + 2, "0123456789;?");
	return length + (text[length] >= '@' && text[length] <= '~');
}

/* Copies the unusual character at @from to @to, or its plain form. Returns its length. */
static size_t replace(const char *from, char **to, bool after_ascii)
{
	for (size_t i = 0; i < ARRAY_SIZE(replacements); i++) {
		size_t length = strlen(replacements[i].from);

		if (*from != replacements[i].from[0] ||
		    strncmp(from, replacements[i].from, length) != 0)
			continue;
		if (replacements[i].to[0])
			*(*to)++ = replacements[i].to[0];
		return length;
	}
	if (*from == ESCAPE)
		return escape_length(from);
	if (after_ascii && (*from == '\xa0' || *from == '\x92')) /* the same in Windows-1252 */
		*(*to)++ = *from == '\xa0' ? ' ' : '\'';
	else if ((unsigned char)*from >= 0x80)
		*(*to)++ = *from;
	return 1;
}

char *plain_text(const char *bytes, size_t size)
{
	char *text = narrow_copy(bytes, &size), *to = text;

	for (const char *from = text; from < text + size;) {
		if ((*from >= ' ' && *from <= '~') || *from == '\n' || *from == '\t')
			*to++ = *from++;
		else
			from += replace(from, &to, to > text && (unsigned char)to[-1] < 0x80);
	}
	*to = '\0';
	return text;
}
