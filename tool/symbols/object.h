/* SPDX-License-Identifier: GPL-2.0 */
/* One thing that holds code or data: a file, the kernel, or a process's generated code. */
#ifndef SYMBOLS_OBJECT_H
#define SYMBOLS_OBJECT_H

#include <elfutils/libdw.h>

#include "symbols/decode.h"
#include "symbols/fields.h"
#include "symbols/image.h"
#include "symbols/symbols.h"

struct object {
	enum object_kind kind;
	const char *path;
	pid_t pid; /* one that had it mapped */
	int fd;	   /* held from the first sample until it is loaded; else -1 */
	int attempts;

	/* From object_load() on. */
	bool loaded;
	struct image image, debug;
	struct symtab symtab;
	struct decoder *decoder;
	uint64_t slide; /* what the kernel's addresses are above those in its debug file */

	/* From object_dwarf() on. */
	bool dwarf_loaded;
	Dwarf *dwarf;
	struct variables variables;
};

/* Gets hold of the file while the process, and perhaps its container, still exists. */
void object_hold(struct object *object, const struct object_origin *origin);
void object_load(struct object *object);
/* NULL without debug information. */
Dwarf *object_dwarf(struct object *object);
void object_free(struct object *object);

#endif
