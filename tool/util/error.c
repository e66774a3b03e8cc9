// SPDX-License-Identifier: GPL-2.0
/* Records failures, and prints them. */
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/escape.h"

__attribute__((format(printf, 4, 0))) static void record(struct error *err, int code, int status,
							 const char *format, va_list args)
{
	/* Through a copy, so that a caller can quote the old message in the new one. */
	struct error fresh = { .code = code, .status = status };

	vsnprintf(fresh.message, sizeof(fresh.message), format, args);
	*err = fresh;
}

int fail(struct error *err, int code, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(err, code, EXIT_FAILURE, format, args);
	va_end(args);
	return -1;
}

int fail_usage(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	record(err, 0, EXIT_USAGE, format, args);
	va_end(args);
	return -1;
}

int remedy(struct error *err, const char *format, ...)
{
	va_list args;

	va_start(args, format);
	vsnprintf(err->remedy, sizeof(err->remedy), format, args);
	va_end(args);
	return -1;
}

static void put_line(const char *prefix, const char *text, size_t length)
{
	AUTO_FREE char *line = xasprintf("%.*s", (int)length, text);
	AUTO_FREE char *escaped = escape_utf8(line);

	fprintf(stderr, "%s%s\n", prefix, escaped);
}

int error_print(const struct error *err)
{
	notice("%s", err->message);
	for (const char *line = err->remedy; *line;) {
		size_t length = strcspn(line, "\n");

		put_line("", line, length);
		line += length + !!line[length];
	}
	return err->status;
}

/* The length of what the first @length bytes of @format print. */
__attribute__((format(printf, 1, 0))) static size_t printed_length(const char *format,
								   size_t length, va_list args)
{
	AUTO_FREE char *start = xasprintf("%.*s", (int)length, format);

	return vsnprintf(NULL, 0, start, args);
}

/* Lines end where the format has a break. One in an argument could forge a line, and is escaped. */
void notice(const char *format, ...)
{
	const char *end = format;
	size_t from = 0;
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	do {
		size_t to;

		end = strchrnul(end, '\n');
		va_start(args, format);
		to = printed_length(format, end - format, args);
		va_end(args);
		put_line(from ? "" : "tmactl: ", text + from, to - from);
		from = to + 1;
	} while (*end++);
	free(text);
}
