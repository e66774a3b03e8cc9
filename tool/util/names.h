/* SPDX-License-Identifier: GPL-2.0 */
/* A pool of strings, each kept once: equal names from one pool are equal pointers. */
#ifndef UTIL_NAMES_H
#define UTIL_NAMES_H

struct names;

struct names *names_new(void);
void names_free(struct names *names);

/* NULL stays NULL. */
const char *names_add(struct names *names, const char *text);
/* NULL unless the pool has it already. */
const char *names_find(const struct names *names, const char *text);
const char *names_format(struct names *names, const char *format, ...)
	__attribute__((format(printf, 2, 3)));
/* A linker's symbol as its programmer wrote it, without parameters or a version. */
const char *names_demangle(struct names *names, const char *symbol);

/* Like strcmp(), with NULL last. */
int names_order(const char *a, const char *b);
/* What follows the last slash. */
const char *names_base(const char *path);

#endif
