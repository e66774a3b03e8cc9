/* SPDX-License-Identifier: GPL-2.0 */
/* The perf map in which a JIT compiler names its code: /tmp/perf-PID.map. */
#ifndef SYMBOLS_JIT_H
#define SYMBOLS_JIT_H

#include <stdio.h>
#include <sys/types.h>

#include "symbols/symtab.h"

/* As process @pid sees it, in its own root and by its own number. -1 if there is none to trust. */
int jit_open(pid_t pid);
void jit_read(struct symtab *symtab, FILE *file);

#endif
