/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for JSON and CSV. A big machine has 200,000 of them, too many for printf(). */
#ifndef RENDER_DECIMAL_H
#define RENDER_DECIMAL_H

#include <stdio.h>

#define DECIMAL_SIZE 32

/* Writes a finite @value with one to four decimals. */
void decimal_put(FILE *out, double value);

/* The same, rounded up: an interval must not narrow, nor a small coverage become none. */
void decimal_put_up(FILE *out, double value);

/* Both again, into DECIMAL_SIZE bytes at @at. They return the end, and do not terminate it. */
char *decimal_write(char *at, double value);
char *decimal_write_up(char *at, double value);

#endif
