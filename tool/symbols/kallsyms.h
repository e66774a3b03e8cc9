/* SPDX-License-Identifier: GPL-2.0 */
/* The running kernel's symbols, its modules' included. */
#ifndef SYMBOLS_KALLSYMS_H
#define SYMBOLS_KALLSYMS_H

#include <stdbool.h>
#include <stdio.h>

#include "symbols/symtab.h"

struct kallsyms {
	struct symtab symtab; /* a module's symbol is named "name\t[module]" */
	uint64_t text;	      /* where the kernel's code starts */
	bool hidden;	      /* the addresses are withheld from this user */
};

/* Parses /proc/kallsyms; @file may be NULL. */
void kallsyms_read(struct kallsyms *kallsyms, FILE *file);

#endif
