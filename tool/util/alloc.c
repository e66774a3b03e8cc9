// SPDX-License-Identifier: GPL-2.0
/* Allocation that never returns NULL. */
#include "util/alloc.h"

#include <malloc.h>
#include <stdio.h>
#include <string.h>

#define KEPT_BYTES (32 << 20) /* the most that glibc allows for M_MMAP_THRESHOLD */
#define GROWTH_BYTES (1 << 20)

void alloc_keep_freed(void)
{
	mallopt(M_TRIM_THRESHOLD, KEPT_BYTES);
	mallopt(M_TOP_PAD, GROWTH_BYTES);
	mallopt(M_MMAP_THRESHOLD, KEPT_BYTES);
}

static void *must(void *memory)
{
	if (!memory) {
		fputs("tmactl: out of memory\n", stderr);
		exit(EXIT_FAILURE);
	}
	return memory;
}

void *xcalloc(size_t count, size_t size)
{
	return must(calloc(count ? count : 1, size));
}

void *xreallocarray(void *old, size_t count, size_t size)
{
	return must(reallocarray(old, count ? count : 1, size));
}

char *xstrdup(const char *text)
{
	return must(strdup(text));
}

char *xvasprintf(const char *format, va_list args)
{
	char *text;

	return must(vasprintf(&text, format, args) < 0 ? NULL : text);
}

char *xasprintf(const char *format, ...)
{
	va_list args;
	char *text;

	va_start(args, format);
	text = xvasprintf(format, args);
	va_end(args);
	return text;
}

void *xgrow(void *array, size_t count, size_t size)
{
	/* The capacity is the next power of two, so it need not be stored. */
	if (!(count & (count - 1)))
		array = xreallocarray(array, count ? 2 * count : 1, size);
	memset((char *)array + count * size, 0, size);
	return array;
}
