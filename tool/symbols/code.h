/* SPDX-License-Identifier: GPL-2.0 */
/* What is known about an instruction's place. Every string is other people's text. */
#ifndef SYMBOLS_CODE_H
#define SYMBOLS_CODE_H

#include <stdint.h>

#define CODE_MAX_INLINED 8

struct source_line {
	const char *function; /* NULL if not known */
	const char *file;     /* NULL without debug information */
	int line;
};

struct code {
	const char *object;   /* a path, "[kernel]", "[module]", "[jit]" or "[unknown]" */
	const char *function; /* the symbol, demangled; NULL if unresolved */
	uint64_t address;     /* as in the object's file, where that could be read */
	uint64_t start, size; /* of the function */
	/* The line to look at: the innermost one that is not in a system header. */
	struct source_line source;
	/* Functions that were inlined into the symbol, the innermost first. */
	int nr_inlined;
	struct source_line inlined[CODE_MAX_INLINED];
};

#endif
