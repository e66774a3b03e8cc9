/* SPDX-License-Identifier: GPL-2.0 */
/* A string that is put together piece by piece, and grows as far as it must. */
#ifndef UTIL_STRBUF_H
#define UTIL_STRBUF_H

#include <stddef.h>

struct strbuf {
	char *text; /* never NULL */
	size_t length;
};

/* Declares an empty one, which is freed when it goes out of scope. */
#define STRBUF(name) __attribute__((cleanup(strbuf_free))) struct strbuf name = { (char *)"", 0 }

/* Adds an item to a list: with @between before it, unless it is the first. */
void strbuf_join(struct strbuf *buf, const char *between, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
#define strbuf_add(buf, ...) strbuf_join(buf, "", __VA_ARGS__)
/* Leaves it empty, and ready for more. */
void strbuf_free(struct strbuf *buf);

/* The ending of a noun that follows @count. */
static inline const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

#endif
