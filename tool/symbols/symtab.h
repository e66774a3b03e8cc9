/* SPDX-License-Identifier: GPL-2.0 */
/* Symbols by address, whether from an ELF file, the kernel or a JIT compiler. */
#ifndef SYMBOLS_SYMTAB_H
#define SYMBOLS_SYMTAB_H

#include <stddef.h>
#include <stdint.h>

struct symbol {
	uint64_t start, size;
	uint32_t name; /* in the table's text */
	uint32_t rank; /* among those that start at one address, the highest names it */
};

/* Starts zeroed. */
struct symtab {
	struct symbol *at;
	size_t nr;
	char *text;
	size_t text_size, text_room;
};

void symtab_add(struct symtab *symtab, uint64_t start, uint64_t size, const char *name,
		uint32_t rank);
/* Once, after the last addition. */
void symtab_sort(struct symtab *symtab);
void symtab_free(struct symtab *symtab);

/* The symbol that covers @address, or NULL. */
const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address);
const char *symtab_name(const struct symtab *symtab, const struct symbol *symbol);

#endif
