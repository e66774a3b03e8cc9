/* SPDX-License-Identifier: GPL-2.0 */
/* Names the fields of kernel data from BTF, which a kernel carries without any debug package. */
#ifndef SYMBOLS_KERNEL_TYPES_H
#define SYMBOLS_KERNEL_TYPES_H

#include "symbols/fields.h"

struct btf;

/* Starts zeroed, and is loaded at the first question that needs it. */
struct kernel_types {
	bool loaded;
	struct btf *btf; /* NULL if the kernel has none */
};

/* The name of the type of a well-known global, or NULL. BTF has the types, but not the globals. */
const char *kernel_type_of(const char *global);

/* As field_find(), in a struct or typedef of this name. */
bool kernel_field_find(struct kernel_types *types, const char *type, uint64_t offset, int width,
		       struct field *field);
void kernel_types_free(struct kernel_types *types);

#endif
