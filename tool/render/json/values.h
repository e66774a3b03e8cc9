/* SPDX-License-Identifier: GPL-2.0 */
/* The values of a report's rows as JSON. A big machine has 100,000, too many for jansson. */
#ifndef RENDER_JSON_VALUES_H
#define RENDER_JSON_VALUES_H

#include <stdio.h>

#include "topdown/tree/tree.h"

struct values_writer;

struct values_writer *values_writer_new(const struct counts *counts);
void values_writer_free(struct values_writer *writer);

/* Writes the members of the values from @first to before @end, without the braces around them.
 * Every row must be divided alike. */
void values_write(struct values_writer *writer, FILE *out, const struct row *row, int first,
		  int end);

#endif
