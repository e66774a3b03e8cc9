// SPDX-License-Identifier: GPL-2.0
/* Demangles C++ and Rust names. It stands apart because libiberty's header clashes with alloc.h. */
#include <libiberty/demangle.h>
#include <stdlib.h>
#include <string.h>

#include "util/names.h"

const char *names_demangle(struct names *names, const char *symbol)
{
	const char *bare = names_format(names, "%.*s", (int)strcspn(symbol, "@"), symbol);
	/* Not cplus_demangle(): that would link a second xcalloc(). */
	char *plain = rust_demangle(bare, DMGL_NO_OPTS) ?: cplus_demangle_v3(bare, DMGL_NO_OPTS);
	const char *name = plain ? names_add(names, plain) : bare;

	free(plain);
	return name;
}
