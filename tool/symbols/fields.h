/* SPDX-License-Identifier: GPL-2.0 */
/* Names the member or element of a variable that holds a given byte, from DWARF. */
#ifndef SYMBOLS_FIELDS_H
#define SYMBOLS_FIELDS_H

#include <elfutils/libdw.h>
#include <stdbool.h>
#include <stdint.h>

struct variable;

/* The variables that have a fixed address. Starts zeroed, and is filled at the first question. */
struct variables {
	struct variable *at;
	size_t nr;
	bool loaded;
};

struct field {
	char path[256];	 /* ".slot[2].hits"; empty for the variable as a whole */
	uint64_t offset; /* of the byte, in that field */
	uint64_t size;	 /* of the field if it is a scalar, else 0 */
};

/* For an access of @width bytes (0 if not known) at @offset in the variable at @address. */
bool field_find(struct variables *variables, Dwarf *dwarf, uint64_t address, uint64_t offset,
		int width, struct field *field);
/* Adds the three strings to its path. */
void field_extend(struct field *field, const char *before, const char *text, const char *after);
void variables_free(struct variables *variables);

#endif
