// SPDX-License-Identifier: GPL-2.0
/* A sorted array, with the names in one block: the kernel alone has 200,000. */
#include "symbols/symtab.h"

#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/alloc.h"
#include "util/order.h"

#define MAX_NESTING 8

void symtab_add(struct symtab *symtab, uint64_t start, uint64_t size, const char *name,
		uint32_t rank)
{
	size_t length = strlen(name) + 1;

	if (symtab->text_size + length > UINT32_MAX)
		return;
	if (symtab->text_size + length > symtab->text_room) {
		symtab->text_room = 2 * (symtab->text_size + length);
		symtab->text = xreallocarray(symtab->text, symtab->text_room, 1);
	}
	*APPEND(symtab->at, symtab->nr) = (struct symbol){ start, size, symtab->text_size, rank };
	memcpy(symtab->text + symtab->text_size, name, length);
	symtab->text_size += length;
}

static int by_start(const void *left, const void *right)
{
	const struct symbol *a = left, *b = right;

	return ORDER(a->start, b->start) ?: ORDER(a->rank, b->rank) ?: ORDER(b->name, a->name);
}

void symtab_sort(struct symtab *symtab)
{
	if (symtab->at)
		qsort(symtab->at, symtab->nr, sizeof(*symtab->at), by_start);
}

void symtab_free(struct symtab *symtab)
{
	free(symtab->at);
	free(symtab->text);
	*symtab = (struct symtab){ 0 };
}

const struct symbol *symtab_find(const struct symtab *symtab, uint64_t address)
{
	size_t low = 0, high = symtab->nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (symtab->at[middle].start <= address)
			low = middle + 1;
		else
			high = middle;
	}
	for (size_t back = 1; back <= low && back <= MAX_NESTING; back++) {
		const struct symbol *symbol = &symtab->at[low - back];

		if (address - symbol->start < symbol->size)
			return symbol;
	}
	return NULL;
}

const char *symtab_name(const struct symtab *symtab, const struct symbol *symbol)
{
	return symtab->text + symbol->name;
}
