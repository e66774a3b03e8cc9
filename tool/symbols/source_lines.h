/* SPDX-License-Identifier: GPL-2.0 */
/* Source lines and inlined functions, from DWARF. */
#ifndef SYMBOLS_SOURCE_LINES_H
#define SYMBOLS_SOURCE_LINES_H

#include <elfutils/libdw.h>

#include "symbols/code.h"
#include "util/names.h"

/* Fills in code->source and code->inlined for @address. code->function is already set. */
void source_locate(Dwarf *dwarf, uint64_t address, struct names *names, struct code *code);

#endif
