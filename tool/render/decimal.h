/* SPDX-License-Identifier: GPL-2.0 */
/* Numbers for JSON and CSV. A big machine has 200,000 of them, too many for printf(). */
#ifndef RENDER_DECIMAL_H
#define RENDER_DECIMAL_H

#include <stdio.h>

/* Writes a finite @value with one to four decimals. */
void decimal_put(FILE *out, double value);

/* The same, rounded up: an interval must not narrow, nor a small coverage become none. */
void decimal_put_up(FILE *out, double value);

#endif
