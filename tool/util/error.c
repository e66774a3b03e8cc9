// SPDX-License-Identifier: GPL-2.0
/* Records failures, and prints them. */
#include "util/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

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

int error_print(const struct error *err)
{
	notice("%s", err->message);
	if (err->remedy[0])
		fprintf(stderr, "%s\n", err->remedy);
	return err->status;
}

void notice(const char *format, ...)
{
	va_list args;

	va_start(args, format);
	fputs("tmactl: ", stderr);
	vfprintf(stderr, format, args);
	fputc('\n', stderr);
	va_end(args);
}
