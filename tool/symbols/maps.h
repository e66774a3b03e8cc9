/* SPDX-License-Identifier: GPL-2.0 */
/* The mappings of one address space. Private anonymous data, the bulk of them, is left out. */
#ifndef SYMBOLS_MAPS_H
#define SYMBOLS_MAPS_H

#include <stdio.h>

#include "source/record.h"

struct mapping {
	struct map map;		   /* owns its path */
	unsigned int object, name; /* their numbers, once they have been asked for */
	uint64_t origin;	   /* with @object: the address of its offset 0 */
};

/* Starts zeroed. */
struct maps {
	struct mapping *at; /* by address, none overlapping */
	size_t nr;
	size_t bytes; /* that all this takes */
};

/* @map replaces what it overlaps. Unless @with_data, it is itself kept only if it is code. */
void maps_insert(struct maps *maps, const struct map *map, bool with_data);
/* Inserts the lines of a /proc/PID/maps, until they take @limit bytes. */
void maps_read(struct maps *maps, FILE *file, bool with_data, size_t limit);
struct maps maps_copy(const struct maps *maps);
void maps_free(struct maps *maps);

struct mapping *maps_find(const struct maps *maps, uint64_t address);
/* The nearest code from a file that starts at or below @address. */
struct mapping *maps_code_below(const struct maps *maps, uint64_t address);
bool maps_have_file(const struct maps *maps, const char *base_name);

/* Whether a real file is behind it, and not one of the kernel's stand-ins for plain memory. */
bool map_is_file(const struct map *map);

#endif
