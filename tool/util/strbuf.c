// SPDX-License-Identifier: GPL-2.0
/* An empty string owns no memory. */
#include "util/strbuf.h"

#include <string.h>

#include "util/alloc.h"

static void append(struct strbuf *buf, const char *text)
{
	size_t more = strlen(text);

	if (!more)
		return;
	buf->text = xreallocarray(buf->length ? buf->text : NULL, buf->length + more + 1, 1);
	memcpy(buf->text + buf->length, text, more + 1);
	buf->length += more;
}

void strbuf_join(struct strbuf *buf, const char *between, const char *format, ...)
{
	AUTO_FREE char *item = NULL;
	va_list args;

	va_start(args, format);
	item = xvasprintf(format, args);
	va_end(args);
	append(buf, buf->length ? between : "");
	append(buf, item);
}

void strbuf_free(struct strbuf *buf)
{
	if (buf->length)
		free(buf->text);
	*buf = (struct strbuf){ (char *)"", 0 };
}
