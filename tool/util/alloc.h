/* SPDX-License-Identifier: GPL-2.0 */
/* Allocation that never returns NULL: out of memory, the tool says so and exits. */
#ifndef UTIL_ALLOC_H
#define UTIL_ALLOC_H

#include <stdarg.h>
#include <stdlib.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

/* Before a pointer's declaration: it is freed when it goes out of scope. It needs a first value. */
#define AUTO_FREE __attribute__((cleanup(free_variable)))

static inline void free_variable(void *variable)
{
	free(*(void **)variable);
}

void *xcalloc(size_t count, size_t size) __attribute__((returns_nonnull));
void *xreallocarray(void *old, size_t count, size_t size) __attribute__((returns_nonnull));
char *xstrdup(const char *text) __attribute__((returns_nonnull));
char *xasprintf(const char *format, ...) __attribute__((returns_nonnull, format(printf, 1, 2)));
char *xvasprintf(const char *format, va_list args)
	__attribute__((returns_nonnull, format(printf, 1, 0)));

/*
 * For work that is done every second: has freed memory stay with the process, and takes more in
 * large steps.
 * Handing it back starts an RCU grace period in the kernel, which wakes idle CPUs.
 */
void alloc_keep_freed(void);

/* Makes room for element @count of an array that only this function has ever grown, zeroed. */
void *xgrow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Appends a zeroed element to @array, and yields its address. */
#define APPEND(array, count) ((array) = xgrow(array, count, sizeof(*(array))), &(array)[(count)++])

#endif
